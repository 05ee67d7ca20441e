"""The learning rate, from how far along the run is."""

import math
from collections.abc import Callable

from pypolygames.params.train import LearnerSettings
from pypolygames.training.control.state import Progress

FINAL_SHARE = 0.02
STEPS_AT_PEAK = 500  # of a run with no limit, after which it falls as the root of the steps
# The share of the peak learning rate, by progress.
SHAPES: dict[str, Callable[[float], float]] = {
    "trapezoid": lambda progress: min(2 * (1 - progress), 1),
    "constant": lambda progress: 1,
    "linear": lambda progress: 1 - progress,
    "cosine": lambda progress: (1 + math.cos(math.pi * progress)) / 2,
    "exponential": lambda progress: math.pow(FINAL_SHARE, progress),
}


def learning_rate(settings: LearnerSettings, progress: Progress) -> float:
    warmup = min((progress.steps_warmed + 1) / max(settings.warmup_steps, 1), 1)
    share = SHAPES[settings.scheduler](progress.fraction)
    if not progress.has_limit and settings.scheduler != "constant":
        share = math.sqrt(STEPS_AT_PEAK / max(progress.steps_warmed, STEPS_AT_PEAK))
    return settings.lr * (warmup * max(share, FINAL_SHARE))
