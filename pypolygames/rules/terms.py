"""Gives a move its place in the policy, with no list of all moves. Networks depend on every detail.

A move's logit is the sum of a few terms: one for each cell, label, and pair of them. A term with a
cell is read from a policy plane at that cell. So the policy grows with the parts' values, and not
with their product. The terms are those that a sample of moves has; any other gets a spare one.
"""

import collections
import itertools
import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from pypolygames.rules.boards import BoardField, Track
from pypolygames.rules.cells import Direction, Turn
from pypolygames.rules.hosted import MOST_ACTIONS
from pypolygames.rules.moves import Grammar, Kind, Shape
from pypolygames.rules.policy_layout import fixed_order

MOST_PLANES, MOST_FREE_TERMS, SPARE_TERMS, MOST_TERMS = 128, 4096, 15, 24
MOST_LABELS_AT_A_CELL = 32
MOST_PAIRED_LABELS = 4  # beyond that, only neighbours are paired
MOST_MARKED_PARTS = 8  # each of which has an input plane, that marks where it is legal
FARTHEST_ON_A_TRACK = 12
_MOST_REMEMBERED = 200_000


class Term(NamedTuple):
    key: tuple[Any, ...]
    cell: int = -1  # if it has none
    is_needed: bool = True  # to tell moves apart. Otherwise it only refines the others


class TermLayout:
    def __init__(
        self,
        grammar: Grammar,
        sample: Iterable[tuple[int, Any]],
        facings: Sequence[Turn],
        symmetries: Sequence[Turn],
        like: "TermLayout | None" = None,
    ) -> None:
        """The `sample` has a mover for each move. With `like`, it has that one's terms."""
        self.grammar, self._cells = grammar, grammar.space.rows * grammar.space.columns
        self._values: dict[tuple[Shape, int], set[Any]] = like._values if like else grammar.values
        seen = [list(self._terms(move, facings[mover])) for mover, move in sample]
        uses = collections.Counter((own.key, own.cell >= 0) for own in itertools.chain(*seen))
        ranked = sorted(uses, key=lambda own: (-uses[own], fixed_order(own)))

        def numbered(placed: bool, most: int) -> dict[Any, int]:
            keys: set[Any] = set()
            for key in (key for key, has_cell in ranked if has_cell == placed):
                orbit = {key, *(turn.directions_in(key) for turn in symmetries)}
                keys |= orbit if len(keys) + len(orbit) <= most else set()
            return {key: index for index, key in enumerate(sorted(keys, key=fixed_order))}

        self._free: dict[Any, int] = like._free if like else numbered(False, MOST_FREE_TERMS)
        # After the spare ones comes a blank, which fills each move's terms up to the same number.
        self.extra_logits = len(self._free) + SPARE_TERMS + 1
        room = (MOST_ACTIONS - self.extra_logits) // self._cells - 1
        self._planes: dict[Any, int] = (
            like._planes if like else numbered(True, min(MOST_PLANES, room))
        )
        self.policy_planes = len(self._planes) + bool(self._planes)  # the last is spare
        self.terms: int = like.terms if like else min(max(map(len, seen), default=1), MOST_TERMS)
        self.fingerprint = repr([[*self._planes], [*self._free], self.terms])
        self.facings = facings
        known = {turn: _Logits(self, turn) for turn in facings}
        self._known = [known[turn] for turn in facings]

    def of_moves(self, mover: int, moves: Iterable[Any]) -> bytes:
        """`terms` logits for each, of 16 bits."""
        known = self._known[mover]
        return b"".join([known[type(move), move] for move in moves])

    def logits(self, move: Any, facing: Turn) -> list[int]:
        first, found = self.policy_planes * self._cells, []
        for key, cell, is_needed in self._terms(move, facing):
            if cell >= 0 and self._planes and (key in self._planes or is_needed):
                found.append(self._planes.get(key, len(self._planes)) * self._cells + cell)
            elif key in self._free:
                found.append(first + self._free[key])
            elif is_needed:
                plain = repr(fixed_order(_without_directions((key, cell)))).encode()
                found.append(first + len(self._free) + zlib.crc32(plain) % SPARE_TERMS)
        return [*found, *[first + self.extra_logits - 1] * self.terms][: self.terms]

    def parts_by_plane(self) -> list[int]:
        """For each policy plane, a number for the shape and the part whose cell it is read at."""
        parts = list(dict.fromkeys(key[:2] for key in self._planes))[:MOST_MARKED_PARTS]
        return [parts.index(key[:2]) if key[:2] in parts else -1 for key in self._planes]

    def table(self, turn: Turn) -> list[int]:
        """Where each logit goes."""
        planes = [self._planes[turn.directions_in(key)] for key in self._planes]
        planes += [len(planes)] * bool(planes)
        cells, first = self.grammar.space.table(turn), self.policy_planes * self._cells
        free = [first + self._free[turn.directions_in(key)] for key in self._free]
        spare = range(first + len(free), first + self.extra_logits)
        return [*(plane * self._cells + cell for plane in planes for cell in cells), *free, *spare]

    def _terms(self, move: Any, facing: Turn) -> Iterator[Term]:
        grammar, (shape, values) = self.grammar, self.grammar.parts_of(move)
        parts = {
            kind: [(i, values[i]) for i, k in enumerate(shape.kinds) if k is kind] for kind in Kind
        }
        labels = [(index, facing.directions_in(value)) for index, value in parts[Kind.LABEL]]
        cells = [(i, grammar.board_of(shape, i, cell), cell) for i, cell in parts[Kind.CELL]]

        def at(place: Any, *key: Any, is_needed: bool = True) -> Iterator[Term]:
            for cell, side in grammar.space.spots(place[1], place[2], facing):
                yield Term((shape, place[0], *key, side), cell, is_needed)

        near = [own for own in labels if cells and self._count(shape, own) <= MOST_LABELS_AT_A_CELL]
        for label in near:
            yield from at(cells[0], "with", label)
        for place in cells[bool(near) :]:
            yield from at(place, "alone")
        yield from (Term((shape, own)) for own in labels if own not in near)
        if not (cells or labels):
            yield Term((shape,))
        for source, target in itertools.pairwise(cells):
            step = _sector(source[1], source[1].places[source[2]], target[1].places[target[2]])
            if (source[1].rows, source[1].columns) == (target[1].rows, target[1].columns):
                yield from at(source, "towards", facing.direction(step), is_needed=False)
        yield from (Term((shape, *own), is_needed=False) for own in self._groups(shape, labels))

    def _groups(self, shape: Shape, labels: list[Any]) -> Iterable[Sequence[Any]]:
        varied = [own for own in labels if self._count(shape, own) > 1]
        few = len(varied) <= MOST_PAIRED_LABELS
        return itertools.combinations(varied, 2) if few else itertools.pairwise(varied)

    def _count(self, shape: Shape, label: tuple[int, Any]) -> int:
        return len(self._values.get((shape, label[0]), ()))


class _Logits(dict[tuple[type, Any], bytes]):
    """By a move and its class, as named tuples of different classes may be equal."""

    def __init__(self, layout: TermLayout, facing: Turn) -> None:
        self._layout, self._facing = layout, facing

    def __missing__(self, key: tuple[type, Any]) -> bytes:
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        found = self[key] = array("H", self._layout.logits(key[1], self._facing)).tobytes()
        return found


def _sector(board: BoardField, source: Any, target: Any) -> Direction:
    """One step for all that go the same way, and are alike in being to a neighbour or not."""
    rows, columns = step = target - source
    if isinstance(board, Track):
        return Direction(0, max(-FARTHEST_ON_A_TRACK, min(columns, FARTHEST_ON_A_TRACK)))
    axes = (rows, columns, -rows - columns) if board.is_hexagonal else (rows, columns)
    if (length := max(map(abs, axes))) <= 1:
        return step  # type: ignore[no-any-return]
    # Twice a step to a neighbour for a straight line, and otherwise the nearest knight's move.
    return Direction(*(((own > 0) - (own < 0)) * (1 + (abs(own) == length)) for own in axes[:2]))


def _without_directions(key: Any) -> Any:
    """So that a symmetry leaves a spare term as it is."""
    if isinstance(key, Direction):
        return 0
    return tuple(map(_without_directions, key)) if isinstance(key, tuple) else key
