"""What people need beside a board description: coordinates, and the cells that a move concerns."""

import collections
import functools
import itertools
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pypolygames import _core
from pypolygames.rules.board import colour_names


class Label(NamedTuple):
    text: str
    x: float
    y: float


def describe_game(game: _core.Game) -> dict[str, Any]:
    """All that is fixed about it, as the page takes it."""
    rules = (family.rules for family in _core.families() if family.name == game.family)
    return {
        "rules": "" if game.digest else next(rules, ""),
        "seats": seat_names(game),
        "colours": seat_colours(game),
        "twoPlayerZeroSum": game.is_two_player_zero_sum,
        "hides": game.hides_information,
        "labels": [label._asdict() for label in coordinates(game)],
        "columns": [{"x": x, "move": move} for x, move in column_moves(game).items()],
    }


def seat_names(game: _core.Game) -> list[str]:
    """Those that the rules give, or else the colours of their pieces."""
    return game.seats or (["Player"] if game.players == 1 else seat_colours(game))


def seat_colours(game: _core.Game) -> list[str]:
    return colour_names(game.players, white_first=_core.State(game).board().white_first)


def cell_pattern(names: Iterable[str]) -> re.Pattern[str]:
    """It finds cells in the name of a move."""
    return re.compile("|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True))))


def cells_of(state: _core.State, moves: Sequence[str]) -> list[list[str]]:
    """Those that each of these legal moves concerns."""
    cells = dict(zip(state.legal_moves(), state.cells_of_moves(), strict=True))
    return [cells[move] for move in moves]


def column_moves(game: _core.Game) -> dict[float, str]:
    """By x, if every move is a column, as where stones drop."""
    state = _core.State(game)
    places = {cell.name: cell.x for cell in state.board().cells}
    moves = state.legal_moves() if state.player >= 0 else []
    found = zip(moves, cells_of(state, moves), strict=True)
    columns = {places[cells[0]]: move for move, cells in found if cells and cells[0] not in move}
    return columns if 1 < len(columns) == len(moves) == len(set(places.values())) else {}


@functools.lru_cache(maxsize=16)
def coordinates(game: _core.Game) -> list[Label]:
    """Each letter and number of the cells' names, just beyond the line of cells that share it."""
    cells = [cell for cell in _core.State(game).board().cells if cell.size == 1]
    if columns := column_moves(game):
        return [Label(move, x, min(cell.y for cell in cells) - 1) for x, move in columns.items()]
    parts = [re.fullmatch(r"([a-z]+|[0-9]+)([a-z]+|[0-9]+)", cell.name) for cell in cells]
    axes: list[dict[str, list[_core.Cell]]] = [collections.defaultdict(list) for _ in range(2)]
    for cell, match in zip(cells, parts, strict=True):
        if match is None:
            return []
        for axis, part in zip(axes, match.groups(), strict=True):
            axis[part].append(cell)
    if min(map(len, axes)) < 2:  # on a track each cell has a label above it, if there is room
        labels = [Label(cell.name, cell.x, cell.y - 1) for cell in cells]
        return [] if {*map(_spot, labels)} & {*map(_spot, cells)} else labels
    is_upright = all(len({cell.x for cell in own}) == 1 for own in axes[0].values())
    if game.digest and is_upright and len(cells) < len(axes[0]) * len(axes[1]):  # it has gaps
        left, top = min(cell.x for cell in cells) - 1, min(cell.y for cell in cells) - 1
        labels = [Label(text, own[0].x, top) for text, own in axes[0].items()]
        return labels + [Label(text, left, own[0].y) for text, own in axes[1].items()]
    ways = (_place(axes, sides, cells) for sides in itertools.product((0, -1), repeat=2))
    return min(ways, key=lambda way: way[0])[1]


def _place(
    axes: Sequence[dict[str, list[_core.Cell]]], sides: Sequence[int], cells: Sequence[_core.Cell]
) -> tuple[int, list[Label]]:
    """How many labels found their place taken and moved further out, and all the labels.

    Side 0 of a line is its top or left end, and -1 the other.
    """
    taken, labels, crowding = {_spot(cell) for cell in cells}, [], 0
    for axis, side in zip(axes, sides, strict=True):
        lines = {text: sorted((cell.y, cell.x) for cell in own) for text, own in axis.items()}
        pairs = itertools.chain.from_iterable(map(itertools.pairwise, lines.values()))
        steps = ((b[0] - a[0], b[1] - a[1]) for a, b in pairs if a != b)
        dy, dx = min(steps, key=lambda step: math.hypot(*step), default=(1.0, 0.0))
        scale = (1 if side else -1) / max(abs(dy), abs(dx), 1)
        for text, line in lines.items():
            y, x = line[side]
            outwards = (Label(text, x + n * scale * dx, y + n * scale * dy) for n in range(1, 999))
            moved, label = next(pair for pair in enumerate(outwards) if _spot(pair[1]) not in taken)
            crowding += moved
            labels.append(label)
            taken.add(_spot(label))
    return crowding, labels


def _spot(thing: Label | _core.Cell) -> tuple[int, int]:
    return round(2 * thing.x), round(2 * thing.y)
