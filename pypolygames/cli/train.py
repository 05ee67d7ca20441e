"""Train a network by self-play, or resume a run."""

from pypolygames.cli.arguments import Invocation
from pypolygames.machine import importing_quickly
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
        return

    from pypolygames.training.selfplay.prefill import ReplayPrefill

    prefill = ReplayPrefill(invocation.values)
    with importing_quickly():
        from pypolygames.training import loop
        from pypolygames.training.control.ranks import join_ranks
        from pypolygames.training.recipe.prepare import prepare_run
        from pypolygames.training.run import open_run

    with join_ranks() as ranks:
        parts = prepare_run(invocation.values, invocation.command_line, invocation.started, ranks)
        with open_run(*parts, prefill=prefill) as training:
            loop.train(training)
