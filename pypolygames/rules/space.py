"""The one board of rows and columns on which a network reads all that has a place.

It is the game's largest. Others of the same size lie on it as layers, and those that are a row or
a column short lie between its cells, as walls do.
"""

import dataclasses
import itertools
from collections.abc import Iterable, Sequence
from typing import Any, Self

from pypolygames.errors import UserError
from pypolygames.rules.boards import BoardField, Grid, Track
from pypolygames.rules.cells import Cell, Direction, Turn
from pypolygames.rules.declared import Layout

Spot = tuple[int, Direction]  # a cell's number, and which way from its centre a thing lies


@dataclasses.dataclass(frozen=True)
class Space:
    boards: Sequence[BoardField] = ()  # that lie on it, the largest first

    @classmethod
    def of(cls, layout: Layout) -> Self:
        fields = list(layout.walk())
        boards = [own for own in fields if isinstance(own, BoardField)]
        boards += filter(None, (getattr(own, "board", None) for own in fields))
        boards = sorted(dict.fromkeys(boards), key=lambda own: -own.rows * own.columns)
        if not boards or len(boards[0].places) == 1:
            return cls()
        return cls([own for own in boards if _lies_on(own, boards[0])])

    @classmethod
    def of_planes(cls, rows: int, columns: int) -> Self:
        return cls([Grid(rows, columns)] if rows * columns > 1 else ())

    @property
    def rows(self) -> int:
        return self.boards[0].rows if self.boards else 1

    @property
    def columns(self) -> int:
        return self.boards[0].columns if self.boards else 1

    def board_for(self, cells: Iterable[Any]) -> BoardField | None:
        """The smallest that these span, or else the largest that has them all."""
        own = list(cells)
        having = [board for board in self.boards if all(cell in board.places for cell in own)]
        for board in reversed(having[1:] if own else ()):
            last = tuple(map(max, zip(*(board.places[cell] for cell in own), strict=True)))
            if last == (board.rows - 1, board.columns - 1):
                return board
        return having[0] if having else None

    def spots(self, board: BoardField, cell: Any, turn: Turn) -> list[Spot]:
        """One for a cell, two for an edge, and four for a corner."""
        row, column = board.places[cell]
        downs = [(0, 0)] if board.rows == self.rows else [(0, 1), (1, -1)]
        rights = [(0, 0)] if board.columns == self.columns else [(0, 1), (1, -1)]
        turned, found = turn.on(self.rows, self.columns), []
        for (down, below), (right, beside) in itertools.product(downs, rights):
            at = turned(row + down, column + right)
            found.append((at[0] * self.columns + at[1], turn.direction(Direction(below, beside))))
        return found

    def table(self, turn: Turn) -> list[int]:
        """Where each cell goes."""
        cells = itertools.product(range(self.rows), range(self.columns))
        turned = itertools.starmap(turn.on(self.rows, self.columns), cells)
        return [row * self.columns + column for row, column in turned]

    def check(self, name: str) -> Turn:
        """Raises UserError unless the boards have that symmetry."""
        if not self.boards:
            raise UserError(f"the symmetry {name} needs a board")
        for board, turn in itertools.product(self.boards, [Turn((name,))]):
            if None in (board.turned(cell, turn) for cell in board.keys):
                raise UserError(f"the symmetry {name} does not fit the shape of the board")
        return Turn((name,))

    def group(self, names: Iterable[str]) -> list[Turn]:
        """Those symmetries and all that they combine into, but not the identity."""
        named = [self.check(name) for name in names]
        found, waiting = {tuple(self.table(Turn())): Turn()}, list(named)
        while waiting:
            if found.setdefault(tuple(self.table(turn := waiting.pop())), turn) is turn:
                waiting += [Turn(turn.names + other.names) for other in named]
        return list(found.values())[1:]

    def check_facing(self, name: str, symmetries: Sequence[Turn]) -> None:
        """Symmetries are applied to what a player sees, so each must be one from every seat."""
        before = {tuple(self.table(Turn((name, *own.names)))) for own in symmetries}
        if before != {tuple(self.table(Turn((*own.names, name)))) for own in symmetries}:
            raise UserError(
                f"with facing = {name!r}, the symmetries are not the same from each seat"
            )

    def cell_name(self, board: BoardField, cell: Any) -> str:
        """What lies between cells is named after the one above it, or to its left."""
        short = board.rows < self.rows, board.columns < self.columns
        name = board.key_name(Cell(*cell) if isinstance(cell, tuple) else cell)
        return name + {(True, True): "+", (True, False): "_", (False, True): "|"}.get(short, "")


def _lies_on(board: BoardField, main: BoardField) -> bool:
    short = main.rows - board.rows, main.columns - board.columns
    if (
        isinstance(board, Track) != isinstance(main, Track)
        or board.is_hexagonal != main.is_hexagonal
    ):
        return False
    may_be_short = isinstance(board, Grid) and not board.is_hexagonal
    return set(short) <= ({0, 1} if may_be_short else {0})
