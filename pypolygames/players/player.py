"""What a match, a tournament or an engine asks of a player, whatever its kind."""

import contextlib
import dataclasses
import threading
from typing import Self

from pypolygames import _core
from pypolygames.players.budget import Budget


@dataclasses.dataclass(frozen=True)
class Player:
    """On its own it is only a name, as in the record of a match."""

    name: str  # as it was typed
    budget: Budget = Budget()  # noqa: RUF009

    @property
    def identity(self) -> str:
        """Equal for players that play alike, whatever they are called."""
        raise NotImplementedError

    def agent(
        self, game: _core.Game, abandoned: threading.Event
    ) -> contextlib.AbstractContextManager[_core.Agent]:
        """For a match's threads, once it is loaded. `abandoned` ends any long wait."""
        raise NotImplementedError

    def plays_as(self, other: "Player") -> bool:
        return self.identity == other.identity

    def for_game(self, game: _core.Game) -> Self:
        """Raises UserError if it cannot play the game."""
        return self

    def with_budget(self, budget: Budget) -> Self:
        return dataclasses.replace(self, budget=budget)

    def load(self) -> Self:
        """The same player, with any network on its device until `close`."""
        return self

    def close(self) -> None:
        pass

    def games_per_thread(self, threads: int) -> int:
        """How many it takes to fill its batches."""
        return 1

    @property
    def shares_a_thread(self) -> bool:
        """Whether other games may go on between its moves. A clock would run on meanwhile."""
        return not self.budget.seconds

    @property
    def survives_a_fork(self) -> bool:
        """A fork has no thread that served it, and what it remembers there is lost."""
        return False

    def adjudicate(self, game: _core.Game, start: str, outcome: _core.Outcome) -> _core.Outcome:
        """The result of one of its games, where it stops before our rules can tell that."""
        return outcome
