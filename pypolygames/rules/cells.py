"""Cells and directions, and what the symmetries of a board do to them."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from pypolygames.errors import UserError


class Direction(NamedTuple):
    """A step on a board: down so many rows, and right so many columns."""

    rows: int
    columns: int

    def __add__(self, other: tuple[int, int]) -> Any:  # type: ignore[override]
        kind = Cell if isinstance(other, Cell) else Direction
        return kind(self[0] + other[0], self[1] + other[1])

    def __sub__(self, other: tuple[int, int]) -> "Direction":
        return Direction(self[0] - other[0], self[1] - other[1])

    def __neg__(self) -> "Direction":
        return Direction(-self.rows, -self.columns)

    def __mul__(self, times: int) -> "Direction":  # type: ignore[override]
        return Direction(times * self.rows, times * self.columns)

    def __rmul__(self, times: int) -> "Direction":  # type: ignore[override]
        return self * times


class Cell(NamedTuple):
    """Counted from 0 at the top left, which people call a1. Add a `Direction` to take a step."""

    row: int
    column: int

    def __add__(self, step: tuple[int, int]) -> "Cell":  # type: ignore[override]
        return _new(Cell, (self[0] + step[0], self[1] + step[1]))

    def __sub__(self, other: tuple[int, int]) -> Any:
        """A cell less a cell is a direction, and less a direction is a cell."""
        kind = Cell if isinstance(other, Direction) else Direction
        return kind(self[0] - other[0], self[1] - other[1])


_new: Callable[..., Cell] = tuple.__new__  # a named tuple's own constructor is written in Python

STRAIGHT = Direction(-1, 0), Direction(0, 1), Direction(1, 0), Direction(0, -1)
DIAGONAL = Direction(-1, 1), Direction(1, 1), Direction(1, -1), Direction(-1, -1)
HEXAGONAL = *STRAIGHT[:1], DIAGONAL[0], *STRAIGHT[1:3], DIAGONAL[2], STRAIGHT[3]

_SQUARE_TURNS: dict[str, Callable[[int, int, int, int], tuple[int, int]]] = {
    "left_right": lambda row, column, bottom, right: (row, right - column),
    "up_down": lambda row, column, bottom, right: (bottom - row, column),
    "half_turn": lambda row, column, bottom, right: (bottom - row, right - column),
    "diagonal": lambda row, column, bottom, right: (column, row),
    "quarter_turn": lambda row, column, bottom, right: (column, bottom - row),
}
# On axial coordinates about a hexagon's centre. The two corners of the square that lie outside it
# follow the square's symmetry that is named, so that all combine as the hexagon's do.
_HEXAGON_TURNS: dict[str, tuple[Callable[[int, int], tuple[int, int]], list[str]]] = {
    "sixth_turn": (lambda row, column: (row + column, -row), ["half_turn"]),
    "hex_left_right": (lambda row, column: (row, -row - column), ["diagonal"]),
    "hex_up_down": (lambda row, column: (-row, row + column), ["diagonal", "half_turn"]),
}
SYMMETRIES = [*_SQUARE_TURNS, *_HEXAGON_TURNS]
_FAR = 1000  # the centre of a board on which any direction fits


@dataclasses.dataclass(frozen=True)
class Turn:
    """Symmetries, by their names, one after another. With none it changes nothing."""

    names: tuple[str, ...] = ()

    def on(self, rows: int, columns: int) -> Callable[[int, int], tuple[int, int]]:
        """For the cells of such a board. Raises UserError if it has no such symmetry."""
        turns = [_turn_named(name, rows, columns) for name in self.names]
        return lambda *cell: functools.reduce(lambda at, turn: turn(*at), turns, cell)

    def direction(self, step: Direction) -> Direction:
        row, column = self.on(2 * _FAR + 1, 2 * _FAR + 1)(_FAR + step[0], _FAR + step[1])
        return Direction(row - _FAR, column - _FAR)

    def directions_in(self, value: Any) -> Any:
        """The same value, with any direction in it turned."""
        if isinstance(value, Direction):
            return self.direction(value)
        return tuple(map(self.directions_in, value)) if isinstance(value, tuple) else value


def cell_name(row: int, column: int) -> str:
    if column in range(26) and row in range(1000):
        return f"{chr(ord('a') + column)}{row + 1}"
    return f"{row}-{column}"


def is_pair(value: object) -> bool:
    """Whether it could be a row and a column."""
    is_plain = isinstance(value, Cell) or (type(value) is tuple and len(value) == 2)
    return is_plain and all(hasattr(own, "__index__") for own in value)  # type: ignore[attr-defined]


@functools.cache
def _turn_named(name: str, rows: int, columns: int) -> Callable[[int, int], tuple[int, int]]:
    if name not in SYMMETRIES:
        raise UserError(f"there is no symmetry {name!r}; choose from {', '.join(SYMMETRIES)}")
    if name in ("diagonal", "quarter_turn") and rows != columns:
        raise UserError(f"the symmetry {name} needs a square board, not {rows} by {columns}")
    if name in _SQUARE_TURNS:
        return lambda row, column: _SQUARE_TURNS[name](row, column, rows - 1, columns - 1)
    if rows != columns or rows % 2 == 0:
        raise UserError(
            f"the symmetry {name} needs a square board with an odd side, not {rows} by {columns}"
        )
    (within, outside), centre = _HEXAGON_TURNS[name], rows // 2

    def turn(row: int, column: int) -> tuple[int, int]:
        if abs(row + column - 2 * centre) <= centre:
            row, column = within(row - centre, column - centre)
            return row + centre, column + centre
        for other in outside:
            row, column = _SQUARE_TURNS[other](row, column, rows - 1, columns - 1)
        return row, column

    return turn
