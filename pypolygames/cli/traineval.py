"""Train, evaluate each checkpoint, and plot the results in TensorBoard."""

import dataclasses
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

from pypolygames.cli.arguments import Invocation
from pypolygames.params.match import EvalSettings
from pypolygames.params.train import TrainSettings
from pypolygames.setting import values_for


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings(EvalSettings, TrainSettings):
    """It has those of both commands."""


MAIN_FLAGS = """
    game checkpoint_dir max_time num_epoch config devices real_time checkpoint_opponent
    num_game_eval num_rollouts_eval num_rollouts_opponent
"""


def run(invocation: Invocation) -> None:
    from pypolygames.evaluation import series, text
    from pypolygames.evaluation.gauntlet import Gauntlet, load_opponent
    from pypolygames.training import loop
    from pypolygames.training.control.ranks import join_ranks
    from pypolygames.training.recipe.prepare import prepare_run
    from pypolygames.training.run import open_run

    trained, abandoned = threading.Event(), threading.Event()

    def poll() -> None:
        if abandoned.is_set():
            raise CancelledError

    def evaluate() -> None:
        if not ranks.is_rank_zero:
            return
        players = series.checkpoints(
            config.folder,
            settings,
            first_epoch=state.start.counters.epoch + state.resumed,
            more_to_come=lambda: not trained.is_set(),
            poll=poll,
        )
        for summary in series.plotted(config.folder, map(gauntlet.play, players)):
            invocation.report(summary, text.describe_match(summary))

    with join_ranks() as ranks, ThreadPoolExecutor(1, "evaluation") as thread:
        config, resources, state = prepare_run(
            values_for(TrainSettings, invocation.values),
            invocation.command_line,
            invocation.started,
            ranks,
        )
        settings = EvalSettings(**values_for(EvalSettings, invocation.values))
        if settings.real_time:
            # Training keeps most cores, and its GPU: CUDA graphs are captured at the start only.
            threads = max(1, resources.cores // 4)
            settings = dataclasses.replace(
                settings, num_threads=threads, devices=("cpu",), device_eval=(), device_opponent=()
            )
        gauntlet = Gauntlet(state.spec.game, load_opponent(settings), settings, poll)
        try:
            with open_run(config, resources, state) as training:
                evaluation = thread.submit(evaluate) if settings.real_time else None
                loop.train(training)
            if training.signals.received is None:
                trained.set()
                (evaluation or thread.submit(evaluate)).result()
        finally:
            abandoned.set()
