"""What rules declare their state with. All of a position lies in one array of integers, its store.

A field is first a description. `placed` gives a copy that knows its name and its slots.
"""

import collections
import copy
import math
from array import array
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

from pypolygames.rules import views

MOST_SLOTS = 100_000
VIEWERS = "all", "nobody", "owner", "others", "team"
_MOST_LISTED = 4096  # of a number's values, for the speed of a table

Store: TypeAlias = "array[int]"


class Field:
    name, at, size = "", 0, 1

    def __init__(self, *, seen_by: str | None = None) -> None:
        """By default it is seen by whoever sees the field that it lies in, or else by all."""
        if seen_by not in (None, *VIEWERS):
            raise ValueError(f"seen_by must be one of {views.listed(VIEWERS)}, not {seen_by!r:.60}")
        self.seen_by = seen_by

    def placed(self, name: str, at: int, players: int) -> Self:
        own = copy.copy(self)
        own.name, own.at = name, at
        own._place(players)
        return own

    def _place(self, players: int) -> None:
        raise NotImplementedError

    def read(self, store: Store) -> Any:
        raise NotImplementedError

    def write(self, store: Store, value: Any) -> None:
        raise NotImplementedError

    def reset(self, store: Store) -> None:
        """To what it holds in a new game."""
        raise NotImplementedError

    def walk(self) -> Iterator["Field"]:
        """Itself, and all within it."""
        yield self


class Scalar(Field):
    """One of `values`. Its slot holds the index of that."""

    values: Sequence[Any]
    start: Any = None

    def _place(self, players: int) -> None:
        if not hasattr(self, "codes"):
            self.codes = {value: code for code, value in enumerate(self.values)}

    def code_of(self, value: Any) -> int:
        try:
            return self.codes[value]
        except (KeyError, TypeError):
            raise self._refusal(value) from None

    def read(self, store: Store) -> Any:
        return self.values[store[self.at]]

    def write(self, store: Store, value: Any) -> None:
        store[self.at] = self.code_of(value)

    def reset(self, store: Store) -> None:
        self.write(store, self.start)

    def _refusal(self, value: Any) -> ValueError:
        return ValueError(f"{self.name} cannot hold {value!r:.60}: it holds {self._allowed()}")

    def _allowed(self) -> str:
        return f"one of {views.listed(self.values)}"


class Number(Scalar):
    """A whole number from `low` to `high`. By default it starts at the one nearest to zero."""

    def __init__(
        self, low: int, high: int, *, start: int | None = None, seen_by: str | None = None
    ) -> None:
        super().__init__(seen_by=seen_by)
        if not (
            isinstance(low, int) and isinstance(high, int) and -(10**9) <= low <= high <= 10**9
        ):
            raise ValueError(
                f"a Number needs its least and its greatest, each within a billion of zero, not "
                f"{low!r} and {high!r}"
            )
        self.low, self.high = low, high
        self.start = min(max(low, 0), high) if start is None else start
        self.values = range(low, high + 1)
        if len(self.values) <= _MOST_LISTED:
            self.values = tuple(self.values)
        self.codes = {value: value - low for value in self.values[:_MOST_LISTED]}

    def code_of(self, value: Any) -> int:
        if hasattr(value, "__index__") and self.low <= value <= self.high:
            return int(value) - self.low
        return super().code_of(value)

    def _allowed(self) -> str:
        return f"a whole number from {self.low} to {self.high}"


class Flag(Scalar):
    """True or False."""

    def __init__(self, *, start: bool = False, seen_by: str | None = None) -> None:
        super().__init__(seen_by=seen_by)
        self.values, self.start = (False, True), start


class Choice(Scalar):
    """One of these values, or None. They may be the cells of a board: give the board itself."""

    def __init__(
        self, values: Iterable[Hashable], *, start: Hashable = None, seen_by: str | None = None
    ) -> None:
        super().__init__(seen_by=seen_by)
        self.board, values = _cells_if_board(values)
        self.values, self.start = tuple(dict.fromkeys([None, *values])), start
        self._place(0)


class Owner(Scalar):
    """A player, or None."""

    def __init__(self, *, start: int | None = None, seen_by: str | None = None) -> None:
        super().__init__(seen_by=seen_by)
        self.start = start

    def _place(self, players: int) -> None:
        self.values = None, *range(players)
        super()._place(players)

    def _allowed(self) -> str:
        return f"None, or a player from 0 to {len(self.values) - 2}"


class OwnedPiece(NamedTuple):
    owner: int
    kind: Any


class Piece(Scalar):
    """A player's piece of one of these kinds, as (owner, kind), or None."""

    def __init__(self, kinds: Iterable[Hashable], *, seen_by: str | None = None) -> None:
        super().__init__(seen_by=seen_by)
        self.kinds = _in_order(kinds)

    def _place(self, players: int) -> None:
        self.values = None, *(OwnedPiece(s, kind) for s in range(players) for kind in self.kinds)
        super()._place(players)

    def _allowed(self) -> str:
        return f"None, or a player and one of {views.listed(self.kinds)}"


class Each(Field):
    """One field for each key. Given a number of them it is used as a list, and otherwise a dict."""

    keys: Sequence[Any]
    parts: dict[Any, Field]
    wraps = True  # as a list does, at a negative index

    def __init__(
        self, keys: int | Iterable[Hashable], holds: Field, *, seen_by: str | None = None
    ) -> None:
        super().__init__(seen_by=seen_by)
        self.is_list = isinstance(keys, int)
        self.keys = range(keys) if isinstance(keys, int) else tuple(dict.fromkeys(_in_order(keys)))
        self.holds = holds

    def _place(self, players: int) -> None:
        if not isinstance(self.holds, Field):
            raise TypeError(
                f"{self.name} must be given a field, such as Number(0, 9), not {self.holds!r:.60}"
            )
        self.parts, at = {}, self.at
        for key in self.keys:
            part = self._holds_at(key).placed(f"{self.name}[{self.key_name(key)}]", at, players)
            self.parts[key], at = part, at + part.size
            if at > MOST_SLOTS:
                raise ValueError(f"with {self.name} the state has over {MOST_SLOTS:,} values")
        self.size, self.found = at - self.at, dict(self.parts)
        if self.is_list and self.wraps:
            self.found |= {key - len(self.keys): part for key, part in self.parts.items()}
        self.slots = {key: part.at for key, part in self.found.items()}
        self.first = next(iter(self.parts.values()), self.holds)

    def _holds_at(self, key: Any) -> Field:
        return self.holds

    def key_name(self, key: Any) -> str:
        return views.word(key)

    def no_such(self, key: Any) -> LookupError:
        kind = IndexError if self.is_list else KeyError
        return kind(f"{self.name} has no {key!r:.60}: it has {views.listed(self.keys)}")

    def read(self, store: Store) -> Any:
        return (views.Table if isinstance(self.holds, Scalar) else views.NestedTable)(self, store)

    def write(self, store: Store, value: Any) -> None:
        if hasattr(value, "items") and not self.is_list:
            given = dict(value.items())
        elif (
            self.is_list
            and isinstance(value, Iterable)
            and len(value := [*value]) == len(self.keys)
        ):
            given = dict(enumerate(value))
        else:
            wanted = f"a list of {len(self.keys)}" if self.is_list else "a dict"
            raise ValueError(f"{self.name} can be given only {wanted}, not {value!r:.60}")
        self.reset(store)
        for key, own in given.items():
            if key not in self.parts:
                raise self.no_such(key)
            self.parts[key].write(store, own)

    def reset(self, store: Store) -> None:
        for part in self.parts.values():
            part.reset(store)

    def walk(self) -> Iterator[Field]:
        yield self
        for part in self.parts.values():
            yield from part.walk()


class PerPlayer(Each):
    """A list, with one of these for each player."""

    def __init__(self, holds: Field, *, seen_by: str | None = None) -> None:
        super().__init__(0, holds, seen_by=seen_by)

    def _place(self, players: int) -> None:
        self.keys = range(players)
        super()._place(players)


class Pile(Each):
    """Cards or tiles in no order. `cards` is all that it could hold at once, repeats included."""

    def __init__(
        self,
        cards: Iterable[Hashable] | Mapping[Any, int],
        *,
        full: bool = False,
        seen_by: str | None = None,
    ) -> None:
        self.board, cards = _cells_if_board(cards)
        self.most, self.is_full = collections.Counter(cards), full
        super().__init__(self.most, Number(0, 0), seen_by=seen_by)

    def _holds_at(self, key: Any) -> Field:
        return Number(0, self.most[key], start=self.most[key] * self.is_full)

    def read(self, store: Store) -> Any:
        return views.PileView(self, store)

    def write(self, store: Store, value: Any) -> None:
        cards, pile = list(value), self.read(store)
        pile.clear()
        pile.extend(cards)


class Dice(Pile):
    """A pile of the faces that up to `count` dice show. `sides` may also list the faces."""

    def __init__(
        self, count: int, sides: int | Iterable[Hashable] = 6, *, seen_by: str | None = None
    ) -> None:
        self.count = count
        self.faces = tuple(range(1, sides + 1) if isinstance(sides, int) else _in_order(sides))
        super().__init__(dict.fromkeys(self.faces, count), seen_by=seen_by)

    def read(self, store: Store) -> Any:
        return views.DiceView(self, store)

    def throws(self, dice: int) -> int:
        return math.comb(len(self.most) + dice - 1, dice)


class Stack(Each):
    """A list of up to `height` things, from the bottom up. By default they are players' pieces."""

    def __init__(
        self,
        height: int,
        holds: Choice | Owner | Piece | None = None,
        *,
        seen_by: str | None = None,
    ) -> None:
        if not isinstance(holds, Choice | Owner | Piece | None):
            raise TypeError("a Stack holds a Choice, an Owner or a Piece")
        super().__init__(height, holds or Owner(), seen_by=seen_by)

    def _place(self, players: int) -> None:
        """The top is its first slot, so that a network finds it there. The last stays empty."""
        super()._place(players)
        self.size += 1

    def read(self, store: Store) -> Any:
        return views.StackView(self, store)

    def write(self, store: Store, value: Any) -> None:
        things = list(value)
        self.reset(store)
        self.read(store).extend(things)

    def reset(self, store: Store) -> None:
        for slot in range(self.at, self.at + self.size):
            store[slot] = 0


def _cells_if_board(values: Any) -> tuple[Any, Any]:
    board = values.field if isinstance(values, views.View) else values
    if hasattr(board, "places"):
        return board, board.keys
    return None, values if isinstance(values, Mapping) else _in_order(values)


def _in_order(values: Iterable[Any]) -> list[Any]:
    """A set of strings has another order in each process."""
    return sorted(values, key=repr) if isinstance(values, set | frozenset) else list(values)
