"""Where the run stands: its step, epoch and progress, and the shape of its network."""

import logging
import math
import time

from pypolygames.checkpoint.format import Checkpoint
from pypolygames.params.train import RunSettings

log = logging.getLogger(__name__)

# A process that uses no processor for so long is taken to have been suspended.
_LEAST_PAUSE_SECONDS = 3.0

Span = tuple[float, float | None]  # how much is used, and the limit if there is one


class RunState:
    def __init__(
        self, start: Checkpoint, settings: RunSettings, started: float, epochs_found: list[int]
    ) -> None:
        """`started` is when the clock began, by `time.monotonic`."""
        self.start = start  # what this invocation began from: for a new run, its epoch 0
        self.epochs_found = epochs_found  # those that had a checkpoint in the folder then
        self.resumed = bool(epochs_found)
        self.spec = start.spec  # until the network grows
        self.epoch, self.step, self.steps_in_epoch = start.counters.epoch, start.counters.step, 0
        self.progress = Progress(
            settings, start.progress, start.steps_warmed, started, start.counters.seconds
        )

    def count_step(self) -> None:
        self.step += 1
        self.steps_in_epoch += 1
        self.progress.steps_done += 1

    def count_epoch(self) -> None:
        self.epoch += 1
        self.steps_in_epoch = 0


class Progress:
    """Spreads what is left of the run's `fraction` over this invocation's time or steps.

    An interrupted run goes on from where it was. A finished one starts over, with a warm-up, and so
    does one that is resumed with no limit: it has no end to decay towards.
    """

    def __init__(
        self,
        settings: RunSettings,
        fraction: float,
        steps_warmed: int,
        started: float,
        seconds_before: float = 0.0,
    ) -> None:
        self._started, self._paused = started, 0.0
        self._seen = time.monotonic(), time.process_time()
        self._max_time, total = settings.max_time, settings.max_total_time
        self._total_left = None if total is None else max(total - seconds_before, 0)
        self._steps = settings.num_epoch and settings.num_epoch * settings.epoch_len
        self._follows_clock = not settings.deterministic
        self.has_limit = (self._max_time, self._total_left, self._steps) != (None, None, None)
        starts_over = fraction >= 1 or (fraction > 0 and not self.has_limit)
        self._first, self._warmed_before = (0.0, 0) if starts_over else (fraction, steps_warmed)
        # The share of the limit at which the run had come to `_first`.
        self._share_at_first = 0.0
        self.steps_done = 0

    def poll(self) -> None:
        """Call it often. A suspension counts towards --max_time, but not in the schedule."""
        (before, cpu_before), self._seen = self._seen, (time.monotonic(), time.process_time())
        gap, cpu = self._seen[0] - before, self._seen[1] - cpu_before
        if gap < _LEAST_PAUSE_SECONDS or cpu > 0.05 * gap:
            return
        log.info("The run was suspended for %.0f s; its schedule goes on from where it was.", gap)
        self._started += gap  # as if it were still that moment
        reached = self.fraction
        self._started -= gap
        self._paused += gap
        self._first, self._share_at_first = reached, self._share_of_schedule()

    @property
    def seconds(self) -> float:
        """Of training, since this invocation began."""
        return time.monotonic() - self._started - self._paused

    @property
    def is_over(self) -> bool:
        return self._share_used() >= 1

    @property
    def is_out_of_time(self) -> bool:
        return _largest_share(self._spans()[1:]) >= 1

    @property
    def wants_steps(self) -> bool:
        return 0 not in (self._steps, self._total_left)

    @property
    def ran_out_at_once(self) -> bool:
        """Steps were wanted, and the time went on starting and on self-play's warm-up."""
        return self.is_over and self.steps_done == 0 and self.wants_steps

    @property
    def fraction(self) -> float:
        if self._share_at_first >= 1:  # the time ran out while it was suspended
            return self._first
        used = (self._share_of_schedule() - self._share_at_first) / (1 - self._share_at_first)
        return 1.0 if used >= 1 else self._first + (1 - self._first) * used

    @property
    def share_done(self) -> float | None:
        """Of this invocation's limit."""
        return min(self._share_used(), 1.0) if self.has_limit else None

    @property
    def seconds_left(self) -> float | None:
        used = self._share_used()
        return max(0.0, (self.seconds + self._paused) * (1 / used - 1)) if used > 0 else None

    @property
    def steps_warmed(self) -> int:
        return self._warmed_before + self.steps_done

    def restart_warmup(self) -> None:
        self._warmed_before = -self.steps_done

    def extrapolate(self, count: float) -> float:
        """What a count of this invocation's will be at the schedule's end, if it keeps its pace."""
        used = self._share_of_schedule()
        return count / used if used else math.inf

    def _spans(self) -> list[Span]:
        wall = self.seconds + self._paused
        return [
            (self.steps_done, self._steps),
            (wall, self._max_time),
            (self.seconds, self._total_left),
        ]

    def _share_used(self) -> float:
        return _largest_share(self._spans())

    def _share_of_schedule(self) -> float:
        steps, _, total = spans = self._spans()
        if not self._follows_clock:
            return _largest_share([steps])
        return _largest_share(spans if self._total_left is None else [total])


def _largest_share(spans: list[Span]) -> float:
    shares = (used / limit if limit else 1.0 for used, limit in spans if limit is not None)
    return max(shares, default=0.0)
