"""Train, evaluate each checkpoint, and plot the results in TensorBoard."""

import dataclasses
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from pypolygames.cli.arguments import Invocation
from pypolygames.params.match import EvalSettings
from pypolygames.params.setting import settings_of
from pypolygames.params.train import TrainSettings

if TYPE_CHECKING:
    from pypolygames.training.distributed import Team


@dataclasses.dataclass(frozen=True, kw_only=True)
class TrainEvalSettings(EvalSettings, TrainSettings):
    """It has those of both commands."""


SETTINGS = TrainEvalSettings
MAIN_FLAGS = """
    game checkpoint_dir max_time num_epoch config devices real_time checkpoint_opponent
    num_game_eval num_rollouts_eval num_rollouts_opponent
"""


def run(invocation: Invocation) -> None:
    from pypolygames.training.distributed import join_team

    with join_team() as team:
        _run(invocation, team)


def _run(invocation: Invocation, team: "Team") -> None:
    from pypolygames.evaluation import series, text
    from pypolygames.evaluation.gauntlet import Gauntlet, load_opponent
    from pypolygames.training.plan import make_plan
    from pypolygames.training.run import start_run

    def values_for(group: type) -> dict[str, Any]:
        return {name: v for name, v in invocation.values.items() if name in settings_of(group)}

    trained, abandoned = threading.Event(), threading.Event()

    def poll() -> None:
        if abandoned.is_set():
            raise CancelledError

    def evaluate() -> None:
        if not team.leads:
            return
        players = series.checkpoints(
            plan.folder,
            settings,
            first_epoch=plan.start.counters.epoch + plan.resumed,
            more_to_come=lambda: not trained.is_set(),
            poll=poll,
        )
        for summary in series.plotted(plan.folder, map(gauntlet.play, players)):
            invocation.report(summary, text.describe_match(summary))

    plan = make_plan(values_for(TrainSettings), invocation.command_line, team)
    settings = EvalSettings(**values_for(EvalSettings))
    if settings.real_time:
        # Training keeps most of the cores, and its GPU: CUDA graphs are captured at the start only.
        threads = max(1, plan.resources.cores // 4)
        settings = dataclasses.replace(
            settings, num_threads=threads, devices=("cpu",), device_eval=(), device_opponent=()
        )
    gauntlet = Gauntlet(plan.start.spec.game, load_opponent(settings), settings, poll)

    with ThreadPoolExecutor(1, "evaluation") as thread:
        try:
            with start_run(plan, invocation.started) as training:
                evaluation = thread.submit(evaluate) if settings.real_time else None
                training.train()
            if training.signal is None:
                trained.set()
                (evaluation or thread.submit(evaluate)).result()
        finally:
            abandoned.set()
