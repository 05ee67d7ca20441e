"""The methods of fields that read the store. Their others are compiled as they stand."""

from typing import Any

from pypolygames.rules import chance, moves, policy_layout, views
from pypolygames.rules.base import Rules
from pypolygames.rules.compiler.library.registry import members_of, native, stands_for
from pypolygames.rules.fields import Dice, Each, Pile, Scalar, Stack

_ANY_NUMBER = 10**6


@stands_for(chance.outcome)
def _outcome(odds: Any) -> Any:
    outcomes, weights = odds()
    return native.choose(outcomes, weights)


@stands_for(moves.fields_of)
def _fields_of(value: Any) -> Any:
    return value._fields_marked  # which classes.py works out for each class


@stands_for(policy_layout.without_addresses)
def _without_addresses(text: str) -> str:
    return text  # as `repr` is a fault for anything that would have one


@members_of(Rules)
class _Rules:
    def copy(self) -> Any:
        return native.copy_rules(self)

    @property
    def _store(self) -> Any:
        """Fields alone can read it."""
        return self


@members_of(Scalar, Each, Pile, Dice, Stack)
class _Field:
    def read(self, store: Any) -> Any:
        return native.read(self, store)


_DONE_NATIVELY = "getitem iter len contains"


@members_of(views.View, native_ones=_DONE_NATIVELY)
class _View:
    @property
    def field(self) -> Any:
        return native.field_of_view(self)

    def copy(self) -> Any:
        return native.copy_view(self)

    def _fill(self: Any, value: Any) -> None:
        things = list(value)
        self.clear()
        self.extend(things)


@members_of(views.Table, views.NestedTable, native_ones=f"{_DONE_NATIVELY} setitem")
class _Table:
    cells = property(lambda self: self.field.cells)
    rows = property(lambda self: self.field.rows)
    columns = property(lambda self: self.field.columns)
    directions = property(lambda self: self.field.directions)

    def ray(self: Any, cell: Any, direction: Any) -> Any:
        return self.field.ray(cell, direction)

    def get(self, key: Any, default: Any = None) -> Any:
        return native.table_get(self, key, default)

    def values(self) -> Any:
        return native.table_values(self)

    def count(self, value: Any) -> Any:
        return native.table_count(self, value)

    def where(self, value: Any) -> Any:
        return native.table_where(self, value, _ANY_NUMBER)

    def index(self, value: Any) -> Any:
        for key in native.table_where(self, value, 1):
            return key
        raise ValueError

    def neighbours(self, cell: Any) -> Any:
        return native.neighbours(self, cell)

    def clear(self) -> None:
        native.reset(self)

    def _fill(self: Any, value: Any) -> None:
        given = list(enumerate(value) if self.field.is_list else value.items())
        if self.field.is_list and len(given) != len(self):
            raise ValueError
        native.reset(self)
        for key, own in given:
            self[key] = own


@members_of(views.PileView, native_ones=_DONE_NATIVELY)
class _Pile:
    def count(self, card: Any) -> Any:
        return native.pile_count(self, card)

    def kinds(self) -> Any:
        return native.pile_kinds(self)

    def append(self, card: Any, count: int = 1) -> None:
        if count < 0:
            raise ValueError
        native.pile_change(self, card, count)

    def remove(self, card: Any, count: int = 1) -> None:
        if count < 0:
            raise ValueError
        native.pile_change(self, card, -count)

    def clear(self) -> None:
        native.pile_clear(self)

    def draw(self, count: int | None = None) -> Any:
        if count is None:
            return native.pile_draw(self)
        return [native.pile_draw(self) for _ in range(count)]


@members_of(views.StackView, native_ones=_DONE_NATIVELY)
class _Stack:
    @property
    def top(self) -> Any:
        return native.stack_top(self)

    def append(self, thing: Any) -> None:
        native.stack_append(self, thing)

    def pop(self, index: int = -1) -> Any:
        return native.stack_pop(self, index)

    def clear(self) -> None:
        native.reset(self)

    def __setitem__(self, index: Any, thing: Any) -> None:
        (things := list(self))[index] = thing  # type: ignore[call-overload]
        _View._fill(self, things)
