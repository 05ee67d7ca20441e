"""Who the workers are: what each has delivered, and which rank each is to serve."""

import dataclasses
import math
import time

from pypolygames.training.workers.protocol import JOIN_SECONDS

MOST_WORKERS = 20_000  # that are remembered; those silent for longest are forgotten
SILENT_SECONDS = 10.0  # after which a worker is taken to have left
_SPEED_SECONDS = 10.0  # a speed looks back about this far


@dataclasses.dataclass
class _Worker:
    joined: float
    heard: float
    last_number: int = -1
    recent_positions: float = 0.0  # fading with age


class WorkerRegistry:
    """Of one rank's workers."""

    def __init__(self) -> None:
        self._workers: dict[str, _Worker] = {}  # in the order in which they were last heard

    def is_new(self, name: str, number: int) -> bool:
        return name not in self._workers or number > self._workers[name].last_number

    def note(self, name: str, number: int, positions: int) -> None:
        now = time.monotonic()
        worker = self._workers[name] = self._workers.pop(name, _Worker(now, now))
        worker.recent_positions = positions + worker.recent_positions * _fading(now - worker.heard)
        worker.heard, worker.last_number = now, number
        if len(self._workers) > MOST_WORKERS:
            del self._workers[next(iter(self._workers))]

    def speeds(self) -> dict[str, float]:
        """Positions a second, of those that are present."""
        now = time.monotonic()
        return {
            name: worker.recent_positions
            * _fading(now - worker.heard)
            / (_SPEED_SECONDS * (1 - _fading(max(now - worker.joined, 1))))
            for name, worker in self._workers.items()
            if now - worker.heard < SILENT_SECONDS
        }


class LoadBalancer:
    """Spreads workers evenly over the ranks. Each asks again now and then, or is forgotten."""

    def __init__(self, ranks: int) -> None:
        self._counts = [0] * ranks
        self._assigned: dict[str, tuple[int, float]] = {}  # the rank and the time, oldest first

    def rank_for(self, name: str) -> int:
        now = time.monotonic()
        while self._assigned:
            oldest, (_, asked) = next(iter(self._assigned.items()))
            if now - asked < 2 * JOIN_SECONDS and len(self._assigned) < MOST_WORKERS:
                break
            self._take_back(oldest)
        before = self._take_back(name) if name in self._assigned else None
        rank = min(range(len(self._counts)), key=lambda r: (self._counts[r], r != before))
        self._counts[rank] += 1
        self._assigned[name] = rank, now
        return rank

    def _take_back(self, name: str) -> int:
        rank, _ = self._assigned.pop(name)
        self._counts[rank] -= 1
        return rank


def _fading(seconds: float) -> float:
    return math.exp(-seconds / _SPEED_SECONDS)
