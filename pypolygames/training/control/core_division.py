"""Divides a CPU's cores between the learner and self-play, from their measured speeds.

Actors run at low priority and fill whatever the learner leaves, so the one thing to choose is the
learner's number of threads. More threads shorten a step, but make it cost more core-seconds.
"""

from collections.abc import Callable
from typing import NamedTuple

LEAST_SECONDS = 1.0  # between decisions
LEAST_GAIN = 1.05  # in steps a second, that more threads must bring
REMEMBERED_DECISIONS = 60  # after so many, a number of threads is worth timing again


class WaitTotals(NamedTuple):
    """Totals for this invocation."""

    steps: float
    seconds: float
    learner_waited: float
    actors_waited: float


class CoreDivision:
    def __init__(
        self,
        cores: int,
        threads: int,
        usage: Callable[[], WaitTotals],
        search_surplus: Callable[[], float],
        use_threads: Callable[[int], None],
    ) -> None:
        """`search_surplus` is how many times its usual simulations self-play has time for."""
        self.threads = threads
        self._cores = cores
        self._usage, self._search_surplus, self._use_threads = usage, search_surplus, use_threads
        self._last = usage()
        self._decisions = 0
        self._timings: dict[int, tuple[float, int]] = {}  # by threads: a step's seconds, and when

    def poll(self) -> None:
        """Between steps."""
        usage = self._usage()
        if self._last.steps == 0:  # the warm-up and the first step say nothing of the others
            self._last = usage
        spent = WaitTotals(*(now - before for now, before in zip(usage, self._last, strict=True)))
        if spent.seconds < LEAST_SECONDS or not spent.steps:
            return
        self._last = usage
        self._decisions += 1
        learning = spent.seconds - spent.learner_waited
        self._timings[self.threads] = learning / spent.steps, self._decisions
        # The learner is busy for all the time that the actors wait.
        playing = self._cores * (spent.seconds - spent.actors_waited)
        playing -= self.threads * (learning - spent.actors_waited)
        best = self._best_threads(max(playing, 0) / spent.steps / self._search_surplus())
        if best != self.threads:
            self.threads = best
            self._use_threads(best)

    def _best_threads(self, playing_cost: float) -> int:
        """`playing_cost` is the core-seconds of self-play for one step, at the usual search."""

        def steps_per_second(threads: int) -> float:
            step = self._step_seconds(threads)
            return min(1 / step, self._cores / (threads * step + playing_cost))

        now, stride = self.threads, max(1, self.threads // 3)
        more, fewer = min(now + stride, max(1, self._cores - 1)), max(1, now - stride)
        if steps_per_second(more) > LEAST_GAIN * steps_per_second(now):
            return more
        return fewer if LEAST_GAIN * steps_per_second(fewer) >= steps_per_second(now) else now

    def _step_seconds(self, threads: int) -> float:
        """A number that has not been timed of late gets the best case, so that it is tried."""
        seconds, when = self._timings.get(threads, (0.0, -REMEMBERED_DECISIONS))
        if self._decisions - when < REMEMBERED_DECISIONS:
            return seconds
        return self._timings[self.threads][0] * min(self.threads / threads, 1)
