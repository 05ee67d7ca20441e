"""Train with several values of a flag, on several seeds, and rate them against each other."""

from pypolygames.cli.arguments import Invocation
from pypolygames.evaluation.text import describe_comparison
from pypolygames.params.compare import CompareSettings

Settings = CompareSettings
MAIN_FLAGS = "game game_options vary seeds max_time num_epoch move_time num_game_eval out config"


def run(invocation: Invocation) -> None:
    from pypolygames.training.compare import compare

    summary = compare(invocation.values, invocation.command_line)
    invocation.report(summary, describe_comparison(summary))
