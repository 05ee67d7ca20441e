"""The network's planes, from the fields. Networks depend on every detail here.

What has a place is a plane of bits, and all else is a number for the whole board. Seats are counted
from the viewer, and what it cannot see is set apart, for the critic.
C++ reads a store by the rules that are worked out here.
"""

import collections
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pypolygames.errors import UserError
from pypolygames.rules.boards import BoardField, Graph, Track
from pypolygames.rules.cells import Cell, Turn
from pypolygames.rules.declared import Layout
from pypolygames.rules.fields import (
    Choice,
    Each,
    Field,
    Number,
    Owner,
    PerPlayer,
    Piece,
    Pile,
    Scalar,
    Stack,
)
from pypolygames.rules.hosted import PlaneRule
from pypolygames.rules.policy_layout import fixed_order
from pypolygames.rules.space import Space
from pypolygames.rules.visibility import Veil

EXACT_LEVELS, LEVEL_RATIO = 12, 1.3  # a number is told exactly so far from zero, and then roughly
PILE_LEVELS = 4  # of each kind in a pile
TRACK_BANDS = 6
MOST_PLANES = 20_000
_ANY = 2**31 - 1

Key = tuple[Any, ...]  # of a plane


class _Reading(NamedTuple):
    key: Key
    cell: int  # -1 for a number
    slot: int
    low: int
    high: int
    base: float = 1.0
    scale: float = 0.0
    thing: Any = None  # the card, or the value of a choice, that it shows
    is_secret: bool = False


class Features:
    def __init__(
        self,
        readings: Sequence[Sequence[_Reading]],
        symmetries: Sequence[Turn],
        like: "Features | None",
    ) -> None:
        """From those of each viewer. It has the planes of `like`."""
        bits = {own.key for own in itertools.chain(*readings) if own.cell >= 0}
        bits |= {turn.directions_in(key) for key in bits for turn in symmetries}
        numbers = {own.key for own in itertools.chain(*readings) if own.cell < 0}
        if len(bits) + len(numbers) > MOST_PLANES:
            ((name, count),) = collections.Counter(key[0] for key in bits | numbers).most_common(1)
            raise UserError(
                f"the fields make over {MOST_PLANES:,} inputs for the network, {count:,} of them "
                f"from {name}: give it fewer values or parts"
            )
        if odd := [k for k in numbers for turn in symmetries if turn.directions_in(k) != k]:
            raise UserError(f"{min(odd)[0]} holds a direction but has no cell: drop `symmetries`")
        self.bits: dict[Key, int] = like.bits if like else _numbered(bits)
        self.numbers: dict[Key, int] = like.numbers if like else _numbered(numbers)
        self.rules: list[list[PlaneRule]] = [
            [
                (slot, low, high, (self.numbers if cell < 0 else self.bits)[key], cell, base, scale)
                for key, cell, slot, low, high, base, scale, _, _ in own
                if key in (self.numbers if cell < 0 else self.bits)
            ]
            for own in readings
        ]
        self.things = {own.key: own.thing for own in itertools.chain(*readings)}

    def table(self, turn: Turn) -> list[int]:
        """Where each plane of bits goes."""
        return [self.bits[turn.directions_in(key)] for key in self.bits]


class FieldPlanes(NamedTuple):
    seen: Features
    secret: Features


def field_planes(
    layout: Layout,
    space: Space,
    facings: Sequence[Turn],
    symmetries: Sequence[Turn],
    veils: Sequence[Veil],
    like: FieldPlanes | None,
) -> FieldPlanes:
    """`facings` has, for each player, how it sees the board."""
    readings = [
        [
            *_Reader(layout, space, seat, turn, veils[seat]).read_all(),
            *_landmarks(space, symmetries),
        ]
        for seat, turn in enumerate(facings)
    ]
    seen = [[own for own in viewer if not own.is_secret] for viewer in readings]
    secret = [[own for own in viewer if own.is_secret] for viewer in readings]
    return FieldPlanes(
        Features(seen, symmetries, like.seen if like else None),
        Features(secret, (), like.secret if like else None),
    )


class _Reader:
    def __init__(self, layout: Layout, space: Space, viewer: int, turn: Turn, veil: Veil) -> None:
        self._layout, self._space, self._viewer, self._turn = layout, space, viewer, turn
        self._players, self._veil = layout.players or 1, veil

    def read_all(self) -> Iterator[_Reading]:
        if self._players > 1:
            yield _Reading(("", "seat", self._viewer), -1, 0, 0, _ANY)
        for name, field in self._layout.fields.items():
            for own in self._read(field, (name,), None):
                yield own._replace(key=self._turn.directions_in(own.key))

    def _read(self, field: Field, key: Key, place: Any) -> Iterator[_Reading]:
        """`place` is a board and one of its cells, if the field lies on one."""
        if isinstance(field, Number):
            for own in self._number(field, key, place, _levels(field.low, field.high)):
                yield own._replace(is_secret=self._veil.hides(field))
        elif isinstance(field, Scalar):
            yield from self._one_of(field, key, place)
        elif isinstance(field, Pile):
            yield from self._pile(field, key, place)
        elif isinstance(field, Each):
            is_board = not place and field in self._space.boards
            for name, part in field.parts.items():
                seen = self._seat(name) if isinstance(field, PerPlayer) else name
                yield from self._read(
                    part, *((key, (field, name)) if is_board else ((*key, seen), place))
                )
                if isinstance(field, Stack) and (
                    self._veil.hides(part) or part.at in self._veil.owners
                ):
                    yield from self._bit((*key, seen, "any"), place, part.at, 1, _ANY)

    def _one_of(self, field: Scalar, key: Key, place: Any) -> Iterator[_Reading]:
        board = None if place else self._board_of(field, field.values[1:])
        for code, value in enumerate(field.values[1:], 1):
            name, where = ("at", (board, value)) if board else (self._as_seen(field, value), place)
            thing = value if isinstance(field, Choice) and not board else None
            is_secret = self._veil.hides(field, value)
            for own in self._bit((*key, name), where, field.at, code, code):
                yield own._replace(thing=thing, is_secret=is_secret)
            if is_secret and isinstance(field, Piece):
                yield from self._bit((*key, "of", name[0]), place, field.at, code, code)

    def _pile(self, pile: Pile, key: Key, place: Any) -> Iterator[_Reading]:
        board = None if place else self._board_of(pile, pile.keys)
        is_secret, most = self._veil.hides(pile), max(pile.most.total(), 1)
        # Sums of a power of two are exact, so their rounding tells nothing of what is summed.
        scale = 0.5 ** (most - 1).bit_length() if is_secret else 1 / most
        for card, part in pile.parts.items():
            assert isinstance(part, Number)
            name, where = ("at", (board, card)) if board else (card, place)
            levels = range(1, min(part.high, PILE_LEVELS) + 1)
            for own in self._number(part, (*key, name), where, levels):
                yield own._replace(thing=None if board else card, is_secret=is_secret)
            if not place:
                yield _Reading((*key, "all"), -1, part.at, 0, _ANY, 0, scale)

    def _number(self, field: Number, key: Key, place: Any, levels: Any) -> Iterator[_Reading]:
        for level in levels:
            code = level - field.low
            reach = (code, _ANY) if level > 0 else (0, code)
            yield from self._bit((*key, level), place, field.at, *reach)
        if not place and field.high - field.low > 1:
            scale = 1 / max(-field.low, field.high)
            yield _Reading((*key, "size"), -1, field.at, 0, _ANY, field.low * scale, scale)

    def _bit(self, key: Key, place: Any, slot: int, low: int, high: int) -> Iterator[_Reading]:
        if place is None:
            yield _Reading(key, -1, slot, low, high)
            return
        board, cell = place
        # The side is turned with the rest of the key.
        sides = [side for _, side in self._space.spots(board, cell, Turn())]
        for (index, _), side in zip(self._space.spots(board, cell, self._turn), sides, strict=True):
            yield _Reading((*key, side), index, slot, low, high)
        if isinstance(board, Graph):  # a network cannot see the links
            for near in board.neighbours(cell):
                ((index, _),) = self._space.spots(board, near, self._turn)
                yield _Reading((*key, "near"), index, slot, low, high)

    def _board_of(self, field: Field, values: Sequence[Any]) -> BoardField | None:
        return board_of_values(self._space, field, values)

    def _as_seen(self, field: Scalar, value: Any) -> Any:
        if isinstance(field, Piece):
            return self._seat(value.owner), value.kind
        return self._seat(value) if isinstance(field, Owner) else value

    def _seat(self, player: int) -> int:
        return (player - self._viewer) % self._players


def board_of_values(space: Space, field: Field, values: Sequence[Any]) -> BoardField | None:
    """If these values of a choice or a pile are cells."""
    if board := getattr(field, "board", None):
        return board if board in space.boards else None
    return space.board_for(values) if values and all(type(v) is Cell for v in values) else None


def _levels(low: int, high: int) -> list[int]:
    """A plane says whether a number has reached each of them, going away from zero."""
    levels, start = [], min(max(low, 0), high)
    for sign, room in (1, high - start), (-1, start - low):
        step = 1
        while step <= room:
            levels.append(start + sign * step)
            step = step + 1 if step < EXACT_LEVELS else math.ceil(step * LEVEL_RATIO)
    return levels


def _landmarks(space: Space, symmetries: Sequence[Turn]) -> Iterator[_Reading]:
    """What tells cells apart, which a convolution otherwise can only by the edge."""
    if not space.boards:
        return
    board, tables = space.boards[0], [space.table(turn) for turn in [Turn(), *symmetries]]
    cells = [row * space.columns + column for row, column in board.places.values()]
    orbits = sorted({min(table[cell] for table in tables) for cell in cells})
    for cell in cells:
        rank = orbits.index(min(table[cell] for table in tables))
        marks: list[Key] = [("on",)] * (len(cells) < space.rows * space.columns)
        if isinstance(board, Track | Graph):
            marks += [("bit", bit) for bit in range(rank.bit_length()) if rank >> bit & 1]
        if isinstance(board, Track):
            marks += [("past", band) for band in range(rank * TRACK_BANDS // len(orbits))]
        yield from (_Reading(("", *mark), cell, 0, 0, _ANY) for mark in marks)


def _numbered(keys: set[Key]) -> dict[Key, int]:
    return {key: index for index, key in enumerate(sorted(keys, key=fixed_order))}
