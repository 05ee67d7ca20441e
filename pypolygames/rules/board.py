"""How rules in Python describe a position to the terminal, the page and the reports."""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from pypolygames.errors import UserError
from pypolygames.rules.cells import cell_name

Place = tuple[int, int]  # a row and a column
Segment = tuple[float, float, float, float, int]  # x and y of each end, and its owner

STONES = "XOABCD"  # each player's, in text
HEXAGON_ROW_HEIGHT = math.sqrt(3) / 2


@dataclasses.dataclass(frozen=True, kw_only=True)
class Board:
    """What `Rules.draw` may return. A cell is a row and a column; an owner is a player, or None."""

    cells: Iterable[Place] = ()  # all that are on the board
    # By cell: the owner of a plain stone, or an owner and a short name, such as (0, "K").
    pieces: Mapping[Place, int | tuple[int | None, str]] = dataclasses.field(default_factory=dict)
    # Of cells that are not called a1, b1 and so on. A click on a cell plays the move that names it.
    names: Mapping[Place, str] = dataclasses.field(default_factory=dict)
    hexagonal: bool = False  # each row lies half a cell to the right of the one above
    # The owner of each, by the two cells that it parts, or joins.
    walls: Mapping[tuple[Place, Place], int | None] = dataclasses.field(default_factory=dict)
    links: Mapping[tuple[Place, Place], int | None] = dataclasses.field(default_factory=dict)
    notes: str = ""  # what the cells do not show
    svg: str = ""  # a picture, which pages stretch over the cells, in place of their own


class DrawnCell(NamedTuple):
    name: str
    x: float
    y: float
    owner: int  # of its piece, or -1
    piece: str = ""
    size: float = 1.0


class BoardDescription(NamedTuple):
    """As cpp/bindings/python_game.cc takes it, for games/core/board.h."""

    notes: list[str]
    cells: Iterable[DrawnCell] = ()
    segments: Iterable[Segment] = ()
    shape: str = "square"
    svg: str = ""
    white_first: bool = False
    scores: Sequence[float] = ()


def colour_names(players: int, *, white_first: bool = False) -> list[str]:
    first = ("White", "Black") if white_first else ("Black", "White")
    return [*first, "Orange", "Blue", "Green", "Pink"][:players]


def describe(board: Board, players: int) -> BoardDescription:
    """Raises UserError if it cannot be drawn."""
    places = list(dict.fromkeys((int(row), int(column)) for row, column in board.cells))
    if strays := board.pieces.keys() - set(places):
        raise UserError(f"draw() has a piece at {strays.pop()!r}, which is not among its cells")

    def centre(place: Place) -> tuple[float, float]:
        return place[1] + place[0] / 2 * board.hexagonal, place[0]

    def seat(owner: int | None) -> int:
        if owner is not None and owner not in range(players):
            raise UserError(f"draw() names the owner {owner!r}, not None or 0 to {players - 1}")
        return -1 if owner is None else int(owner)

    def cell(place: Place) -> DrawnCell:
        piece = board.pieces.get(place)
        owner, name = piece if isinstance(piece, tuple) else (piece, "")
        return DrawnCell(
            str(board.names.get(place, cell_name(*place))),
            *centre(place),
            seat(owner),
            str(name),
        )

    links = [(*centre(a), *centre(b), seat(owner)) for (a, b), owner in board.links.items()]
    walls = [
        (*_border(*centre(a), *centre(b), hexagonal=board.hexagonal), seat(owner))
        for (a, b), owner in board.walls.items()
    ]
    cells, notes = list(map(cell, places)), str(board.notes).splitlines()
    shape = "hexagon" if board.hexagonal else "square"
    return BoardDescription(notes, cells, links + walls, shape, str(board.svg))


def _border(
    x1: float, y1: float, x2: float, y2: float, *, hexagonal: bool
) -> tuple[float, float, float, float]:
    """The side that two neighbouring cells share."""
    height, reach = (HEXAGON_ROW_HEIGHT, 0.5 / math.sqrt(3)) if hexagonal else (1, 0.5)
    x, y = (x1 + x2) / 2, (y1 + y2) / 2
    dx, dy = (y1 - y2) * height * reach, (x2 - x1) * reach / height
    return x - dx, y - dy, x + dx, y + dy
