"""Reads moves as their rules write them: cells, numbers and labels, in tuples of any shape."""

import collections
import dataclasses
import enum
import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from pypolygames.errors import UserError
from pypolygames.rules.boards import BoardField, Graph, Track
from pypolygames.rules.cells import Cell, Direction, Turn, is_pair
from pypolygames.rules.naming import joined
from pypolygames.rules.policy_layout import fixed_order
from pypolygames.rules.space import Space
from pypolygames.rules.views import word

MOST_PARTS = 64


class Kind(enum.StrEnum):
    CELL = "cell"
    LABEL = "label"  # a number too
    NONE = "None"


class Shape(NamedTuple):
    title: str  # of its class, if it has one
    kinds: tuple[Kind, ...]


class Parts(NamedTuple):
    """Equal for moves that are the same."""

    shape: Shape
    values: tuple[Any, ...]


class Grammar:
    """What the parts of a game's moves are, as far as a sample of them shows."""

    def __init__(self, space: Space, sample: Iterable[Any]) -> None:
        self.space, self._pairs_are_cells = space, True
        moves = list(sample)
        self._is_sampling = True
        read = list(map(self.parts_of, moves))
        self._is_sampling = False
        if not self._pairs_are_cells:  # as it has turned out
            read = list(map(self.parts_of, moves))
        self.values: dict[tuple[Shape, int], set[Any]] = {}
        for shape, values in read:
            for index, value in enumerate(values):
                self.values.setdefault((shape, index), set()).add(value)
        self.shapes = sorted({own.shape for own in read}, key=fixed_order)
        self._boards = {
            (shape, index): space.board_for(values)
            for (shape, index), values in self.values.items()
            if shape.kinds[index] is Kind.CELL
        }

    def parts_of(self, move: Any) -> Parts:
        """Raises UserError for a move that is made of anything else."""
        parts = list(self._read(move, move, is_cell=False))
        if len(parts) > MOST_PARTS:
            raise UserError(f"the move {move!r:.80} has over {MOST_PARTS} parts")
        has_title = fields_of(move) is not None and not isinstance(move, Cell | Direction)
        shape = Shape(type(move).__name__ * has_title, tuple(kind for kind, _ in parts))
        return Parts(shape, tuple(value for _, value in parts))

    def board_of(self, shape: Shape, index: int, cell: Any) -> BoardField:
        board = self._boards.get((shape, index))
        board = board if board and cell in board.places else self.space.board_for([cell])
        assert board
        return board

    def turned(self, move: Any, turn: Turn) -> Parts:
        shape, values = self.parts_of(move)
        images = (
            self.board_of(shape, index, value).turned(value, turn)
            if kind is Kind.CELL
            else turn.directions_in(value)
            for index, (kind, value) in enumerate(zip(shape.kinds, values, strict=True))
        )
        return Parts(shape, tuple(images))

    def names(self, moves: Sequence[Any]) -> list[str]:
        """Of moves that are legal together. Each is short, unless another's is the same."""
        keys: list[Any] = [(type(move), move) for move in moves]
        short = [self._short_name(key) for key in keys]
        uses = collections.Counter(short)
        return [
            name if uses[name] == 1 else self._name(*self.parts_of(move), is_short=False)
            for move, name in zip(moves, short, strict=True)
        ]

    @functools.lru_cache(maxsize=50_000)  # noqa: B019
    def _short_name(self, key: Any) -> str:
        """Of a class and a move, as named tuples of different classes may be equal."""
        return self._name(*self.parts_of(key[1]), is_short=True)

    def _name(self, shape: Shape, values: tuple[Any, ...], *, is_short: bool) -> str:
        words = [
            self.space.cell_name(self.board_of(shape, i, own), own)
            if kind is Kind.CELL
            else word(own)
            for i, (kind, own) in enumerate(zip(shape.kinds, values, strict=True))
            if not (is_short and kind is Kind.NONE)
        ]
        has_rival = any(own != shape and own.kinds == shape.kinds for own in self.shapes)
        if shape.title and (has_rival or not is_short or Kind.CELL not in shape.kinds):
            words.insert(0, _in_snake_case(shape.title))
        return joined(words) or "none"

    def _read(self, value: Any, move: Any, *, is_cell: bool | None) -> Iterator[tuple[Kind, Any]]:
        """`is_cell` if it is annotated as one; and None if as a row of numbers, which is none."""
        if value is None:
            yield Kind.NONE, None
        elif is_cell is not None and self._is_cell(value, is_cell=is_cell):
            yield Kind.CELL, Cell(*map(int, value)) if is_pair(value) else value
        elif is_cell and not (is_pair(value) or isinstance(value, int | str)):
            raise UserError(f"the move {move!r:.80} has {value!r:.40} where it should have a Cell")
        elif isinstance(value, Direction | enum.Enum | str | int):
            yield Kind.LABEL, value
        elif (fields := fields_of(value)) is not None:
            for name, is_marked in fields.items():
                yield from self._read(getattr(value, name), move, is_cell=is_marked)
        elif isinstance(value, tuple | frozenset):
            for own in value if isinstance(value, tuple) else sorted(value, key=fixed_order):
                yield from self._read(own, move, is_cell=False)
        elif hasattr(value, "__index__") and not hasattr(value, "__len__"):  # as NumPy's integers
            yield Kind.LABEL, int(value)
        else:
            raise UserError(
                f"the move {move!r:.80} holds a {type(value).__name__}, but a move is made of "
                "cells, whole numbers, strings, enums and None, in tuples or named tuples"
            )

    def _is_cell(self, value: Any, *, is_cell: bool) -> bool:
        if not self.space.boards or not (
            is_pair(value) or isinstance(value, int | str | enum.Enum)
        ):
            return False
        if is_pair(value) and not (is_cell or isinstance(value, Cell)):
            fits = self.space.board_for([value]) is not None
            if self._is_sampling and not fits:
                self._pairs_are_cells = False
            return fits and self._pairs_are_cells
        needs_mark = isinstance(value, int) and isinstance(self.space.boards[0], Track | Graph)
        return (is_cell or not needs_mark) and self.space.board_for([value]) is not None


def _in_snake_case(title: str) -> str:
    pairs = zip(f" {title}", title, strict=False)
    return "".join("_" * ("a" <= a <= "z" and "A" <= b <= "Z") + b for a, b in pairs).lower()


def fields_of(value: object) -> dict[str, bool | None] | None:
    kind: Any = type(value)
    return fields_of_class(kind)


@functools.cache
def fields_of_class(kind: type) -> dict[str, bool | None] | None:
    """Of a named tuple or a frozen dataclass: whether each is annotated as a Cell."""
    is_frozen = getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
    names = (
        [own.name for own in dataclasses.fields(kind)]
        if is_frozen
        else getattr(kind, "_fields", None)
    )
    if names is None:
        return None
    types = {
        n: str(t) for base in kind.__mro__ for n, t in vars(base).get("__annotations__", {}).items()
    }
    plain = {name: types.get(name, "") for name in names}
    return {
        name: None
        if "tuple[int, ...]" in own.lower()
        else bool(re.search(r"\bCell\b", own)) and "tuple[" not in own.lower()
        for name, own in plain.items()
    }
