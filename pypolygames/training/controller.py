"""Decides, with all ranks, whether to step, wait or stop."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pypolygames.params.train import LearnerSettings
from pypolygames.training.control.ranks import Ranks, RankVote
from pypolygames.training.control.state import Progress
from pypolygames.training.control.stopwatch import Stopwatch
from pypolygames.training.learner.schedule import learning_rate
from pypolygames.training.selfplay.sampler import Batch, Sampler


class Turn(NamedTuple):
    batch: Batch | None  # once every rank has one
    learning_rate: float


class LoopController:
    def __init__(
        self,
        settings: LearnerSettings,
        progress: Progress,
        ranks: Ranks,
        sampler: Sampler,
        stopwatch: Stopwatch,
        stop_if: Sequence[Callable[[], object]],
    ) -> None:
        self._settings, self._progress, self._ranks = settings, progress, ranks
        self._sampler, self._stopwatch, self._stop_if = sampler, stopwatch, stop_if
        self._batch: Batch | None = None

    def next_turn(self) -> Turn | None:
        """None once any rank wants to stop. No rank waits long, whatever its throttle says."""
        self._progress.poll()
        if not (stop := self._wants_to_stop()):
            self._batch = self._batch or self._sampler.sample()
        own = RankVote(stop, self._batch is None, learning_rate(self._settings, self._progress))
        with self._stopwatch("agreeing"):
            stop, wait, lr = self._ranks.agree(own)
        batch, self._batch = (None, self._batch) if wait else (self._batch, None)
        return None if stop else Turn(batch, lr)

    def is_stopping(self) -> bool:
        """If so, the epoch is ended after the actors have stopped, so that its counts are final."""
        return any(self._ranks.gather(self._wants_to_stop()))

    def _wants_to_stop(self) -> bool:
        return self._progress.is_over or any(condition() for condition in self._stop_if)
