"""How far along the run is, when it ends, and the learning rate that follows from that."""

import math
import time
from collections.abc import Callable

from pypolygames.params.train import TrainSettings

FINAL_SHARE = 0.02
STEPS_AT_PEAK = 500  # of a run with no limit, whose rate then falls as the root of its steps
# The share of the peak rate, by progress.
SHAPES: dict[str, Callable[[float], float]] = {
    "trapezoid": lambda progress: min(2 * (1 - progress), 1),
    "constant": lambda progress: 1,
    "linear": lambda progress: 1 - progress,
    "cosine": lambda progress: (1 + math.cos(math.pi * progress)) / 2,
    "exponential": lambda progress: math.pow(FINAL_SHARE, progress),
}


class Schedule:
    """Spreads what is left of `progress` over this invocation's time or steps.

    An interrupted run goes on from where it was. A finished one starts over, with a warm-up, and so
    does one that is resumed with no limit: it has no end to decay towards.
    """

    def __init__(
        self, settings: TrainSettings, progress: float, steps_warmed: int, started: float
    ) -> None:
        self._started = started
        self._seconds = settings.max_time
        self._steps = (
            None if settings.num_epoch is None else settings.num_epoch * settings.epoch_len
        )
        self._follows_clock = not settings.deterministic
        limited = self._seconds is not None or self._steps is not None
        starts_over = progress >= 1 or (progress > 0 and not limited)
        self._first_progress, self._warmed_before = (
            (0.0, 0) if starts_over else (progress, steps_warmed)
        )
        self._shape, self._warmup = SHAPES[settings.scheduler], settings.warmup_steps
        self._falls_with_steps = not limited and settings.scheduler != "constant"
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
    def progress(self) -> float:
        used = self._share_used(clock=self._follows_clock)
        return 1.0 if used >= 1 else self._first_progress + (1 - self._first_progress) * used

    @property
    def seconds_left(self) -> float | None:
        used = self._share_used(clock=True)
        return max(0.0, self.seconds * (1 / used - 1)) if used > 0 else None

    @property
    def steps_warmed(self) -> int:
        return self._warmed_before + self.steps_done

    def learning_rate_share(self) -> float:
        warmup = min((self.steps_warmed + 1) / max(self._warmup, 1), 1)
        share = self._shape(self.progress)
        if self._falls_with_steps:
            share = math.sqrt(STEPS_AT_PEAK / max(self.steps_warmed, STEPS_AT_PEAK))
        return warmup * max(share, FINAL_SHARE)

    def _share_used(self, *, clock: bool) -> float:
        spans = [(self.steps_done, self._steps), (self.seconds, self._seconds if clock else None)]
        shares = (used / limit if limit else 1.0 for used, limit in spans if limit is not None)
        return max(shares, default=0.0)
