"""Gives each move of a game in Python its logit, and works out what symmetries do to them."""

import dataclasses
import itertools
import numbers
import re
from collections.abc import Callable, Collection
from typing import Any

from pypolygames.errors import UserError
from pypolygames.rules.base import Rules
from pypolygames.rules.hosted import MOST_ACTIONS, SymmetryTables

# Board-free moves are read from pooled features, which cannot tell many apart.
_MOST_BOARD_FREE_MOVES = 16
_TURNS: dict[str, Callable[[int, int, int, int], tuple[int, int]]] = {
    "left_right": lambda row, column, bottom, right: (row, right - column),
    "up_down": lambda row, column, bottom, right: (bottom - row, column),
    "half_turn": lambda row, column, bottom, right: (bottom - row, right - column),
    "diagonal": lambda row, column, bottom, right: (column, row),
    "quarter_turn": lambda row, column, bottom, right: (column, bottom - row),
}
# On axial coordinates about a hexagon's centre. The two corners of the planes that lie outside it
# follow the square's symmetry that is named, so that all combine as the hexagon's do.
_HEXAGON_TURNS: dict[str, tuple[Callable[[int, int], tuple[int, int]], list[str]]] = {
    "sixth_turn": (lambda row, column: (row + column, -row), ["half_turn"]),
    "hex_left_right": (lambda row, column: (row, -row - column), ["diagonal"]),
    "hex_up_down": (lambda row, column: (-row, row + column), ["diagonal", "half_turn"]),
}


@dataclasses.dataclass(frozen=True)
class PolicyLayout:
    logits: dict[Any, int]  # by move
    policy_planes: int
    extra_logits: int


def fixed_order(move: Any) -> tuple[int, Any]:
    """A key that sorts moves alike in every process, as the order of a set of strings does not."""
    if isinstance(move, numbers.Real):
        return 0, move
    if isinstance(move, str):
        return 1, move
    if isinstance(move, tuple):
        return 2, list(map(fixed_order, move))
    if isinstance(move, frozenset):
        return 3, sorted(map(fixed_order, move))
    return 4, re.sub(r" at 0x\w+", "", repr(move))


def lay_out(moves: Collection[Any], rows: int, columns: int) -> PolicyLayout:
    """What follows a move's row and column chooses its plane."""
    moves = sorted(dict.fromkeys(moves), key=fixed_order)
    if not 1 <= len(moves) <= MOST_ACTIONS:
        raise UserError(f"all_moves must hold 1 to {MOST_ACTIONS:,} moves, not {len(moves):,}")
    cells = {cell: i for i, cell in enumerate(itertools.product(range(rows), range(columns)))}
    placed = {m: cells[m[:2]] for m in moves if isinstance(m, tuple) and m[:2] in cells}
    free = [move for move in moves if move not in placed]
    planes = {tail: plane for plane, tail in enumerate(dict.fromkeys(m[2:] for m in placed))}
    on_board = len(planes) * len(cells)
    too_many = len(free) > _MOST_BOARD_FREE_MOVES or on_board + len(free) > MOST_ACTIONS
    if len(cells) == 1 or not placed or too_many:
        return PolicyLayout({move: logit for logit, move in enumerate(moves)}, 0, len(moves))
    logits = {move: planes[move[2:]] * len(cells) + cell for move, cell in placed.items()}
    return PolicyLayout(
        logits | {m: on_board + i for i, m in enumerate(free)}, len(planes), len(free)
    )


def symmetry_tables(
    rules: Rules, layout: PolicyLayout, shape: tuple[int, int, int]
) -> list[SymmetryTables]:
    """Those that the rules name, and all that they combine into, but not the identity."""
    names = [rules.symmetries] if isinstance(rules.symmetries, str) else rules.symmetries
    named = [_tables(name, rules, layout, shape) for name in names]
    found: list[SymmetryTables] = []
    waiting = list(named)
    while waiting:
        cells, logits, planes = waiting.pop()
        if cells != sorted(cells) and all(cells != known[0] for known in found):
            found.append((cells, logits, planes))
            waiting += [
                ([a[i] for i in cells], [b[i] for i in logits], [c[i] for i in planes])
                for a, b, c in named
            ]
    return found


def _tables(
    name: str, rules: Rules, layout: PolicyLayout, shape: tuple[int, int, int]
) -> SymmetryTables:
    depth, rows, columns = shape
    turn = _turn_named(name, rows, columns)
    cells = itertools.starmap(turn, itertools.product(range(rows), range(columns)))
    logits = list(range(layout.policy_planes * rows * columns + layout.extra_logits))
    for move, logit in layout.logits.items():
        if (image := rules.turn_move(move, turn)) not in layout.logits:
            raise UserError(f"the symmetry {name} turns {move!r} into {image!r}: not in all_moves")
        logits[logit] = layout.logits[image]
    if len(set(logits)) < len(logits):
        raise UserError(f"the symmetry {name} turns two moves into one")
    planes = [rules.turn_plane(plane, turn) for plane in range(depth)]
    if set(planes) != set(range(depth)):
        raise UserError(f"turn_plane must give each of the {depth} planes once, not {planes}")
    return [row * columns + column for row, column in cells], logits, list(map(int, planes))


def _turn_named(name: str, rows: int, columns: int) -> Callable[[int, int], tuple[int, int]]:
    if name not in (known := [*_TURNS, *_HEXAGON_TURNS]):
        raise UserError(f"there is no symmetry {name!r}; choose from {', '.join(known)}")
    if name in ("diagonal", "quarter_turn") and rows != columns:
        raise UserError(f"the symmetry {name} needs square planes, not {rows} by {columns}")
    if name in _TURNS:
        return lambda row, column: _TURNS[name](row, column, rows - 1, columns - 1)
    if rows != columns or rows % 2 == 0:
        raise UserError(
            f"the symmetry {name} needs square planes with an odd side, not {rows} by {columns}"
        )
    (within, outside), centre = _HEXAGON_TURNS[name], rows // 2

    def turn(row: int, column: int) -> tuple[int, int]:
        if abs(row + column - 2 * centre) <= centre:
            row, column = within(row - centre, column - centre)
            return row + centre, column + centre
        for other in outside:
            row, column = _TURNS[other](row, column, rows - 1, columns - 1)
        return row, column

    return turn
