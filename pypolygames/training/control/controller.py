"""Decides, with all ranks, whether to step, wait or stop."""

from collections.abc import Callable, Sequence

from pypolygames.params.train import LearnerSettings
from pypolygames.training.control.ranks import Ranks, RankVote
from pypolygames.training.control.state import Progress
from pypolygames.training.control.stopwatch import Stopwatch
from pypolygames.training.learner.schedule import learning_rate
from pypolygames.training.selfplay.sampler import Batch, Sampler


class LoopController:
    learning_rate = 0.0  # for the latest batch

    def __init__(
        self,
        settings: LearnerSettings,
        progress: Progress,
        ranks: Ranks,
        sampler: Sampler,
        stopwatch: Stopwatch,
        *,
        stop_if: Sequence[Callable[[], object]],
        polls: Sequence[Callable[[], None]],
    ) -> None:
        """`polls` are called before each step, and often while there is none. They may raise."""
        self._settings, self._progress, self._ranks = settings, progress, ranks
        self._sampler, self._stopwatch = sampler, stopwatch
        self._stop_if, self._polls = stop_if, polls

    def next_batch(self) -> Batch | None:
        """Once every rank has one; None once any wants to stop.

        No rank waits for another for longer than a moment, whatever its throttle says.
        """
        batch = None
        while True:
            for poll in self._progress.poll, *self._polls:
                poll()
            if not (stop := self._wants_to_stop()):
                batch = batch or self._sampler.sample()
            own = RankVote(stop, batch is None, learning_rate(self._settings, self._progress))
            with self._stopwatch("agreeing"):
                stop, wait, self.learning_rate = self._ranks.agree(own)
            if stop or not wait:
                return None if stop else batch

    def is_stopping(self) -> bool:
        """If so, the epoch is ended after the actors have stopped, so that its counts are final."""
        return any(self._ranks.gather(self._wants_to_stop()))

    def _wants_to_stop(self) -> bool:
        return self._progress.is_over or any(condition() for condition in self._stop_if)
