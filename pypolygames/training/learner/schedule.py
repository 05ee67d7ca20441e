"""The learning rate and the regularisation, from how far along the run is."""

import math
from collections.abc import Callable

from pypolygames.params.train import LearnerSettings
from pypolygames.training.control.state import Progress

FINAL_SHARE = 0.02
STEPS_AT_PEAK = 500  # after which it falls as the root of the steps: with `root`, or with no limit
# Of mirror descent: the magnet's pull falls as a power of the steps, counted in units of so many,
# and by the last factor more over a run with a limit.
ANNEALING_POWER, ANNEALING_STEPS, LAST_ANNEALING = 0.3, 300, 3
EXPLORATION = 0.15  # at first, the share of self-play's policy that is spread evenly
# The share of the peak learning rate, by progress.
SHAPES: dict[str, Callable[[float], float]] = {
    "trapezoid": lambda progress: min(2 * (1 - progress), 1),
    "constant": lambda progress: 1,
    "linear": lambda progress: 1 - progress,
    "cosine": lambda progress: (1 + math.cos(math.pi * progress)) / 2,
    "exponential": lambda progress: math.pow(FINAL_SHARE, progress),
}
SHAPES["root"] = SHAPES["trapezoid"]


def learning_rate(settings: LearnerSettings, progress: Progress) -> float:
    warmup = min((progress.steps_warmed + 1) / max(settings.warmup_steps, 1), 1)
    root = max(math.sqrt(STEPS_AT_PEAK / max(progress.steps_warmed, STEPS_AT_PEAK)), FINAL_SHARE)
    share = max(SHAPES[settings.scheduler](progress.fraction), FINAL_SHARE)
    if not progress.has_limit and settings.scheduler != "constant":
        share = root
    elif settings.scheduler == "root":
        share *= root
    return settings.lr * (warmup * share)


def annealing(step: int, progress: Progress) -> float:
    """The share of the first regularisation, and of the first exploration, that is left."""
    left = 1 - progress.fraction * (1 - 1 / LAST_ANNEALING)
    return left / math.pow(1 + step / ANNEALING_STEPS, ANNEALING_POWER)
