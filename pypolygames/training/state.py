"""Where the run stands: its step, epoch and progress, and the shape of its network."""

import math
import time

from pypolygames.checkpoint.format import Checkpoint
from pypolygames.params.train import RunSettings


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
        self.progress = Progress(settings, start.progress, start.steps_warmed, started)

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
        self, settings: RunSettings, fraction: float, steps_warmed: int, started: float
    ) -> None:
        self._started = started
        self._seconds = settings.max_time
        self._steps = settings.num_epoch and settings.num_epoch * settings.epoch_len
        self._follows_clock = not settings.deterministic
        self.has_limit = self._seconds is not None or self._steps is not None
        starts_over = fraction >= 1 or (fraction > 0 and not self.has_limit)
        self._first, self._warmed_before = (0.0, 0) if starts_over else (fraction, steps_warmed)
        self.steps_done = 0

    @property
    def seconds(self) -> float:
        """Since this invocation began."""
        return time.monotonic() - self._started

    @property
    def is_over(self) -> bool:
        return self._share_used(clock=True) >= 1

    @property
    def ran_out_at_once(self) -> bool:
        """Steps were wanted, and the time went on starting and on self-play's warm-up."""
        return self.is_over and self.steps_done == 0 and self._steps != 0

    @property
    def fraction(self) -> float:
        used = self._share_used(clock=self._follows_clock)
        return 1.0 if used >= 1 else self._first + (1 - self._first) * used

    @property
    def seconds_left(self) -> float | None:
        used = self._share_used(clock=True)
        return max(0.0, self.seconds * (1 / used - 1)) if used > 0 else None

    @property
    def steps_warmed(self) -> int:
        return self._warmed_before + self.steps_done

    def restart_warmup(self) -> None:
        self._warmed_before = -self.steps_done

    def extrapolate(self, count: float) -> float:
        """What a count of this invocation's will be at its limit, if it keeps its pace."""
        used = self._share_used(clock=self._follows_clock)
        return count / used if used else math.inf

    def _share_used(self, *, clock: bool) -> float:
        spans = [(self.steps_done, self._steps), (self.seconds, self._seconds if clock else None)]
        shares = (used / limit if limit else 1.0 for used, limit in spans if limit is not None)
        return max(shares, default=0.0)
