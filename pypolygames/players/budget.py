"""How much a player searches for a move, and how strictly it follows what it finds."""

import contextlib
import dataclasses
from typing import Self

from pypolygames.errors import UserError
from pypolygames.params.common import MOST_SIMULATIONS
from pypolygames.params.match import SECONDS_A_MOVE


@dataclasses.dataclass(frozen=True)
class Budget:
    """A search ends at whichever limit it meets first."""

    simulations: int = MOST_SIMULATIONS
    seconds: float = 0.0  # 0 for no limit
    temperature: float = 0.0  # above 0 the move is drawn: see cpp/play/temperature.h

    def __str__(self) -> str:
        limit = f"{self.seconds}s" if self.seconds else str(self.simulations)
        return f"{limit} at temperature {self.temperature}" if self.temperature else limit

    def weakened_to(self, level: Self) -> Self:
        simulations = min(self.simulations, level.simulations)
        return dataclasses.replace(self, simulations=simulations, temperature=level.temperature)

    @classmethod
    def parse(cls, text: str) -> Self:
        with contextlib.suppress(ValueError):
            if text.endswith("s") and SECONDS_A_MOVE[0] <= float(text[:-1]) <= SECONDS_A_MOVE[1]:
                return cls(MOST_SIMULATIONS, float(text[:-1]))
            if 0 <= int(text) <= MOST_SIMULATIONS:
                return cls(int(text))
        raise UserError(
            f"{text[:40]!r} is not a budget: give simulations (0 to {MOST_SIMULATIONS:,}), "
            "seconds a move, as in 0.5s, or a level, as in level3"
        )
