"""Train, evaluate each checkpoint, and plot the results in TensorBoard."""

import dataclasses
import threading
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor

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
    from pypolygames.training.recipe.prepare import PreparedRun
    from pypolygames.training.run import train

    settings = EvalSettings(**values_for(EvalSettings, invocation.values))
    due, trained, abandoned = threading.Event(), threading.Event(), threading.Event()
    evaluations: list[Future[None]] = []

    def poll() -> None:
        if abandoned.is_set():
            raise CancelledError

    def prepare(prepared: PreparedRun) -> None:
        (config, resources, state), own = prepared, settings
        if settings.real_time:  # training keeps most cores, and its GPU
            threads = max(1, resources.cores // 4)
            own = dataclasses.replace(
                own, num_threads=threads, devices=("cpu",), device_eval=(), device_opponent=()
            )
        gauntlet = Gauntlet(state.spec.game, load_opponent(own), own, poll)

        def evaluate() -> None:
            due.wait()
            poll()
            players = series.checkpoints(
                config.folder,
                own,
                first_epoch=state.start.counters.epoch + state.resumed,
                more_to_come=lambda: not trained.is_set(),
                poll=poll,
            )
            for summary in series.plotted(config.folder, map(gauntlet.play, players)):
                invocation.report(summary, text.describe_match(summary))

        if resources.ranks.is_rank_zero:
            evaluations.append(thread.submit(evaluate))

    with ThreadPoolExecutor(1, "evaluation") as thread:
        try:
            ended = train(
                values_for(TrainSettings, invocation.values),
                invocation.command_line,
                invocation.started,
                on_prepared=prepare,
                on_epoch=(lambda _: due.set()) if settings.real_time else None,
            )
            if ended.signals.received is None:
                trained.set()
                due.set()
                for evaluation in evaluations:
                    evaluation.result()
        finally:
            abandoned.set()
            due.set()
