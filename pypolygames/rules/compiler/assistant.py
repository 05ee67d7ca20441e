"""What cpp/bindings/compiled_game.cc asks of the interpreter."""

from array import array
from collections.abc import Sequence
from typing import Any

from pypolygames.errors import UserError
from pypolygames.logs import warn_once
from pypolygames.rules.adapter import RulesAdapter
from pypolygames.rules.compiler.translation import Translation
from pypolygames.rules.declared import with_store
from pypolygames.rules.hosted import Entry
from pypolygames.rules.positions import Position


class Assistant:
    def __init__(self, adapter: RulesAdapter, translation: Translation) -> None:
        self.adapter, self.translation = adapter, translation

    def logits(self, mover: int, moves: Sequence[Any]) -> Sequence[int]:
        """None if one is no proper move. The interpreter then takes over, and says why."""
        try:
            return self.adapter.presenter.logits(mover, moves)
        except (KeyError, TypeError, UserError):
            return ()

    def twin(self, store: list[int], mover: int, options: list[Any], is_mid_move: bool) -> Entry:
        """One that can be drawn, and have its options named, but not be played on."""
        position = Position(self._rules(store))
        position.mover, position.options = mover, options
        position.pending = (position.rules, None, []) if is_mid_move else None
        return position, mover, range(len(options)), ()

    def take_over(
        self, store: list[int] | None, options: list[Any], reason: str, *sites: int
    ) -> Entry:
        """Raises UserError, unless the fault was only that of a limit of compiled code."""
        referee = self.adapter.referee
        entry = self._after(referee.at(self._rules(store)) if store else referee.start(), options)
        warn_once(
            f"in some positions {self.adapter.name} falls back on the interpreter, which is slow, "
            f"since {self.translation.explain(reason, *sites)}"
        )
        return entry

    def replay(self, options: list[Any]) -> Entry:
        return self._after(self.adapter.referee.start(), options)

    def _after(self, position: Position, options: list[Any]) -> Entry:
        for option in options:
            position = self.adapter.referee.after(position, option)
        return self.adapter.entry(position)

    def _rules(self, store: list[int]) -> Any:
        return with_store(self.adapter.rules, array("i", store))
