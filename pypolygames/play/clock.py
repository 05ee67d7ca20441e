"""How long a move may take."""

import dataclasses

from pypolygames.params.play import USUAL_SECONDS, EngineSettings, SeatSettings
from pypolygames.players import Budget

# Kept back for all that surrounds a search: threads, the tree's copy, the pipe, a busy machine.
_RESERVE_SECONDS = 0.5
_SHARE_OF_RESERVE = 0.01  # for a move, once nothing else is left
_LEAST_SECONDS = 1e-6  # a search always makes one simulation


def budget_for(settings: EngineSettings, allowed: float | None = None) -> Budget:
    """`allowed` is what a clock gives this move, in seconds."""
    times = [max(s, _LEAST_SECONDS) for s in (settings.move_time, allowed) if s is not None]
    if settings.num_rollouts is None:
        return Budget(seconds=min(times, default=USUAL_SECONDS))
    return Budget(settings.num_rollouts, min(times, default=0.0))


def allowance(left: float, share: float, bonus: float = 0.0) -> float:
    """Seconds for a move. `bonus` is what the clock gives back after it."""
    return min(left * share + bonus, max(left - _RESERVE_SECONDS, left * _SHARE_OF_RESERVE))


@dataclasses.dataclass
class Clock:
    """Main time and then, if there is a `period`, so many `stones` to play in each."""

    left: float
    period: float = 0.0
    stones: int = 0
    stones_left: int = 0  # in this period; 0 during the main time

    def allowance(self, share: float) -> float:
        if self.stones_left:
            return allowance(self.left, 1 / self.stones_left)
        if self.stones:
            # What the main time cannot cover comes out of the first period.
            return max(self.left * share, 0) + allowance(self.period, 1 / self.stones)
        return allowance(self.left, share)

    def spend(self, seconds: float) -> None:
        """On one move."""
        self.left -= seconds
        if self.stones and not self.stones_left and self.left < 0:
            self.left, self.stones_left = self.left + self.period, self.stones
        if self.stones_left == 1:
            self.left, self.stones_left = self.period, self.stones
        elif self.stones_left:
            self.stones_left -= 1


def game_clock(settings: SeatSettings) -> Clock | None:
    return Clock(settings.total_time) if settings.total_time else None
