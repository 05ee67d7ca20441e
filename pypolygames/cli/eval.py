"""Play a match against pure MCTS, a checkpoint or an outside engine."""

from pypolygames.cli.arguments import Invocation
from pypolygames.evaluation.text import describe_exploitability, describe_match
from pypolygames.params.match import EvalCommandSettings

Settings = EvalCommandSettings
MAIN_FLAGS = """
    checkpoint checkpoint_dir checkpoint_opponent game num_game_eval num_rollouts_eval
    num_rollouts_opponent sprt exploitability openings out devices
"""


def run(invocation: Invocation) -> None:
    from pypolygames.evaluation.commands import run_eval

    if invocation.values.get("exploitability"):
        from pypolygames.training.exploitability import measure_exploitability

        found = measure_exploitability(invocation.values)
        invocation.report(found, describe_exploitability(found))
        return
    for summary in run_eval(EvalCommandSettings(**invocation.values)):
        invocation.report(summary, describe_match(summary))
