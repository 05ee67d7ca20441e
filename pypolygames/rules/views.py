"""What rules get when they read a field of several values: a live window on the store."""

import enum
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

from pypolygames.rules import chance
from pypolygames.rules.cells import Cell, Direction, cell_name

_MOST_SHOWN = 8
_COMPASS = dict(enumerate(["nw", "n", "ne", "w", "here", "e", "sw", "s", "se"]))


def word(value: Any) -> str:
    """As people read it."""
    if isinstance(value, Cell):
        return cell_name(*value)
    if isinstance(value, Direction) and max(map(abs, value)) <= 1:
        return _COMPASS[3 * value.rows + value.columns + 4]
    if isinstance(value, enum.Enum):
        return value.name.lower()
    if isinstance(value, tuple) and type(value).__str__ is object.__str__:
        return "-".join(word(own) for own in value if own is not None)
    return str(value)


def listed(values: Sequence[Any]) -> str:
    ends = [*values[:_MOST_SHOWN], *values[_MOST_SHOWN:][-1:]]
    shown = [word(own) if isinstance(own, Cell) else f"{own!r:.30}" for own in ends]
    shown[_MOST_SHOWN:] = [f"... {own}" for own in shown[_MOST_SHOWN:]]
    return ", ".join(shown) or "none"


class View:
    __slots__ = "field", "store"

    def __init__(self, field: Any, store: Any) -> None:
        self.field, self.store = field, store

    def detach(self, store: Any) -> None:
        """Its field is being replaced. As with a list, whoever holds it keeps the old contents."""
        self.store = store

    def plain(self) -> Any:
        return list(self)

    def copy(self) -> Self:
        """One that can be changed, and changes nothing in the game."""
        return type(self)(self.field, self.store[:])

    def __iter__(self) -> Iterator[Any]:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        other = other.plain() if isinstance(other, View) else other
        return bool(self.plain() == (list(other) if isinstance(other, tuple) else other))

    def __add__(self, other: Iterable[Any]) -> list[Any]:
        return [*self, *other]

    def __radd__(self, other: Iterable[Any]) -> list[Any]:
        return [*other, *self]

    def __repr__(self) -> str:
        return repr(self.plain())


class Table(View):
    """Of `Each`, `PerPlayer` and the boards. A board's geometry is read through it."""

    __slots__ = "_slots", "_values"

    def __init__(self, field: Any, store: Any) -> None:
        self.field, self.store = field, store
        self._slots = field.slots
        self._values: Any = getattr(field.first, "values", None)

    def __getitem__(self, key: Any) -> Any:
        try:
            return self._values[self.store[self._slots[key]]]
        except (KeyError, TypeError):
            return self._sliced(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._part(key).write(self.store, value)

    def get(self, key: Any, default: Any = None) -> Any:
        """The `default` is for a cell that is off the board."""
        return self[key] if key in self.field.parts else default

    def keys(self) -> Sequence[Any]:
        return self.field.keys  # type: ignore[no-any-return]

    def values(self) -> list[Any]:
        values, at = self._values, self.field.at
        return [values[code] for code in self.store[at : at + self.field.size]]

    def items(self) -> Iterator[tuple[Any, Any]]:
        return zip(self.field.keys, self.values(), strict=True)

    def count(self, value: Any) -> int:
        return self.values().count(value)

    def where(self, value: Any) -> list[Any]:
        """The cells, or the keys, that hold it."""
        return [key for key, own in self.items() if own == value]

    def index(self, value: Any) -> Any:
        """The first of those."""
        if value not in (values := self.values()):
            raise ValueError(f"{self.field.name} holds no {value!r:.60}")
        return self.field.keys[values.index(value)]

    def clear(self) -> None:
        """Back to how it was declared."""
        self.field.reset(self.store)

    def plain(self) -> Any:
        return self.values() if self.field.is_list else dict(self.items())

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values() if self.field.is_list else self.field.keys)

    def __contains__(self, item: Any) -> bool:
        return item in (self.values() if self.field.is_list else self._slots)

    def __len__(self) -> int:
        return len(self.field.keys)

    def neighbours(self, cell: Any) -> Sequence[Any]:
        return self.field.neighbours(cell)  # type: ignore[no-any-return]

    def __getattr__(self, name: str) -> Any:
        if name in ("cells", "rows", "columns", "directions", "ray") and hasattr(self.field, name):
            return getattr(self.field, name)
        raise AttributeError(f"{self.field.name} has no {name}")

    def _part(self, key: Any) -> Any:
        try:
            return self.field.found[key]
        except (KeyError, TypeError):
            raise self.field.no_such(key) from None

    def _sliced(self, key: Any) -> Any:
        if isinstance(key, slice) and self.field.is_list:
            return self.values()[key]
        raise self.field.no_such(key) from None


class NestedTable(Table):
    """Where each key has several values."""

    __slots__ = ("_views",)

    def __init__(self, field: Any, store: Any) -> None:
        super().__init__(field, store)
        self._views: dict[int, View] = {}  # by slot

    def __getitem__(self, key: Any) -> Any:
        try:
            view = self._views.get(slot := self._slots[key])
        except (KeyError, TypeError):
            return self._sliced(key)
        if view is None:
            view = self._views[slot] = self.field.found[key].read(self.store)
        return view

    def __setitem__(self, key: Any, value: Any) -> None:
        part = self._part(key)
        replace(self._views, part.at, part, self.store, value)

    def values(self) -> list[Any]:
        return [self[key] for key in self.field.keys]

    def detach(self, store: Any) -> None:
        self.store = store
        for view in self._views.values():
            view.detach(store)


def replace(views: dict[Any, Any], key: Any, field: Any, store: Any, value: Any) -> None:
    """Assigns to a field of several values, whose view may be among `views`."""
    if (before := views.get(key)) is value:  # as after +=
        return
    if before is not None:
        views.pop(key).detach(store[:])
    field.write(store, value)


class PileView(View):
    __slots__ = ()

    def count(self, card: Any) -> int:
        slot = self.field.slots.get(card)
        return 0 if slot is None else self.store[slot]

    def kinds(self) -> list[Any]:
        """Each that it holds, once."""
        return [card for card, count in zip(self.field.keys, self._counts(), strict=True) if count]

    def append(self, card: Any, count: int = 1) -> None:
        self._set(card, self.count(card) + self._amount(count))

    def extend(self, cards: Iterable[Any]) -> None:
        for card in list(cards):
            self.append(card)

    def remove(self, card: Any, count: int = 1) -> None:
        if (held := self.count(card)) < self._amount(count):
            raise ValueError(
                f"{self.field.name} has {held} of {card!r:.60}, so cannot lose {count}"
            )
        self._set(card, held - count)

    def clear(self) -> None:
        for slot in range(self.field.at, self.field.at + self.field.size):
            self.store[slot] = 0

    def draw(self, count: int | None = None) -> Any:
        """Takes one out at random, or a list of so many."""
        if count is not None:
            return [self.draw() for _ in range(count)]
        if not self:
            raise IndexError(f"{self.field.name} is empty, so nothing can be drawn from it")
        card = chance.outcome(lambda: (self.kinds(), list(filter(None, self._counts()))))
        self.store[self.field.slots[card]] -= 1
        return card

    def __iter__(self) -> Iterator[Any]:
        pairs = zip(self.field.keys, self._counts(), strict=True)
        return iter([card for card, count in pairs if count for _ in range(count)])

    def __contains__(self, card: Any) -> bool:
        return self.count(card) > 0

    def __len__(self) -> int:
        return sum(self._counts())

    def __getitem__(self, index: Any) -> Any:
        """Cards are in the order in which they were declared."""
        return list(self)[index]

    def __iadd__(self, cards: Iterable[Any]) -> Self:  # type: ignore[override]
        self.extend(cards)
        return self

    def _counts(self) -> Any:
        return self.store[self.field.at : self.field.at + self.field.size]

    def _amount(self, count: int) -> int:
        if count < 0:
            raise ValueError(f"{self.field.name} cannot gain or lose {count} of anything")
        return count

    def _set(self, card: Any, count: int) -> None:
        field = self.field
        if card not in field.slots:
            raise ValueError(f"{field.name} cannot hold {card!r:.60}, only {listed(field.keys)}")
        if count > field.most[card]:
            raise ValueError(
                f"{field.name} cannot hold {count} of {card!r:.60}: it was declared with "
                f"{field.most[card]}. Was one added without being taken from elsewhere?"
            )
        self.store[field.slots[card]] = count


class DiceView(PileView):
    __slots__ = ()

    def roll(self, count: int | None = None) -> tuple[Any, ...]:
        """All the dice, or so many, in place of those that it held. Gives them, lowest first."""
        faces, dice = self.field.faces, self.field.count if count is None else count
        if not 0 <= dice <= self.field.count:
            raise ValueError(
                f"{self.field.name} has {self.field.count} dice, so cannot roll {dice}"
            )
        self.clear()
        at_once = dice if self.field.throws(dice) <= chance.MOST_OUTCOMES else 1
        for _ in range(0, dice, at_once or 1):
            self.extend(chance.outcome(lambda: chance.throws_of(faces, at_once)))
        return tuple(self)


class StackView(View):
    __slots__ = ()

    @property
    def top(self) -> Any:
        """None if it is empty."""
        return self.field.first.values[self.store[self.field.at]]

    def append(self, thing: Any) -> None:
        field, store, height = self.field, self.store, len(self)
        if not (code := field.first.code_of(thing)) or height == field.size - 1:
            cause = f"it holds up to {height}" if code else "a stack has no gaps"
            raise ValueError(f"{field.name} cannot take {thing!r:.60}: {cause}")
        store[field.at + 1 : field.at + 1 + height] = store[field.at : field.at + height]
        store[field.at] = code

    def extend(self, things: Iterable[Any]) -> None:
        for thing in list(things):
            self.append(thing)

    def pop(self, index: int = -1) -> Any:
        height, at = len(self), self.field.at
        if not -height <= index < height:
            raise IndexError(f"{self.field.name} holds {height}, so cannot give up number {index}")
        slot = at + height - 1 - index % height
        thing = self.field.first.values[self.store[slot]]
        self.store[slot : at + height] = self.store[slot + 1 : at + height + 1]
        return thing

    def remove(self, thing: Any) -> None:
        self.pop(self.index(thing))

    def index(self, thing: Any) -> int:
        if thing not in (things := list(self)):
            raise ValueError(f"{self.field.name} holds no {thing!r:.60}")
        return things.index(thing)

    def count(self, thing: Any) -> int:
        return list(self).count(thing)

    def clear(self) -> None:
        self.field.reset(self.store)

    def __iter__(self) -> Iterator[Any]:
        values, at = self.field.first.values, self.field.at
        return iter([values[code] for code in self.store[at : at + len(self)][::-1]])

    def __len__(self) -> int:
        return self.store.index(0, self.field.at) - self.field.at  # type: ignore[no-any-return]

    def __getitem__(self, index: Any) -> Any:
        return list(self)[index]

    def __setitem__(self, index: Any, thing: Any) -> None:
        (things := list(self))[index] = thing
        self.field.write(self.store, things)

    def __iadd__(self, things: Iterable[Any]) -> Self:  # type: ignore[override]
        self.extend(things)
        return self
