"""Simulations a move, when the user leaves them open."""

import time

MOST = 800
_GAIN = 0.25  # per update, if one side waited for all of it


class AdaptiveSimulations:
    """Gives the search whatever time the actors would spend held back by the throttle.

    Deeper searches make better targets, so no core need idle, on any game and any machine.
    """

    def __init__(self, simulations: float, least: float, *, fixed: bool) -> None:
        self.level = simulations
        self.least = least
        self._fixed = fixed
        self._last: tuple[float, float] | None = None

    @property
    def simulations(self) -> int:
        return round(self.level)

    def update(self, actors_waited: float, learner_waited: float) -> None:
        """Both are totals, in seconds. The first call only notes them, as it covers the warm-up."""
        now, lead = time.monotonic(), actors_waited - learner_waited
        if self._last is not None and not self._fixed and now > self._last[0]:
            share = (lead - self._last[1]) / (now - self._last[0])
            self.level = min(max(self.level * (1 + _GAIN * share), self.least), MOST)
        self._last = now, lead
