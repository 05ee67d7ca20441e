"""Train a network by self-play, or resume a run."""

from pypolygames.cli.arguments import Invocation
from pypolygames.params.train import TrainSettings

Settings = TrainSettings
MAIN_FLAGS = """
    game game_options checkpoint_dir max_time num_epoch init_checkpoint init_games config
    blocks channels num_rollouts devices seed
"""


def run(invocation: Invocation) -> None:
    if "connect" in invocation.values:
        from pypolygames.training.workers.worker import work

        work(invocation.values, invocation.started)
    else:
        from pypolygames.training.run import train

        train(invocation.values, invocation.command_line, invocation.started)
