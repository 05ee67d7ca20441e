"""Gives each of `all_moves` its logit, and works out what symmetries do to them."""

import dataclasses
import itertools
import numbers
import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

from pypolygames.errors import UserError
from pypolygames.rules.base import Rules
from pypolygames.rules.cells import Turn
from pypolygames.rules.hosted import MOST_ACTIONS, SymmetryTables

# Board-free moves are read from pooled features, which cannot tell many apart.
_MOST_BOARD_FREE_MOVES = 16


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
    return 4, without_addresses(repr(move))


def without_addresses(text: str) -> str:
    return re.sub(r" at 0x\w+", "", text)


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
    rules: Rules,
    names: Iterable[str],
    layout: PolicyLayout,
    shape: tuple[int, int, int],
    planes_after: Callable[[Turn], list[int]],
) -> list[SymmetryTables]:
    """Those symmetries, and all that they combine into, but not the identity."""
    turns = [Turn((name,)) for name in names]
    named = [(*_tables(turn, rules, layout, *shape[1:]), planes_after(turn)) for turn in turns]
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


def planes_after(rules: Rules, turn: Turn, shape: tuple[int, int, int]) -> list[int]:
    """Where each of the rules' own planes goes."""
    planes = [rules.turn_plane(plane, turn.on(*shape[1:])) for plane in range(shape[0])]
    if set(planes) != set(range(shape[0])):
        raise UserError(f"turn_plane must give each of the {shape[0]} planes once, not {planes}")
    return list(map(int, planes))


def _tables(
    symmetry: Turn, rules: Rules, layout: PolicyLayout, rows: int, columns: int
) -> tuple[list[int], list[int]]:
    turn, name = symmetry.on(rows, columns), symmetry.names[0]
    cells = itertools.starmap(turn, itertools.product(range(rows), range(columns)))
    logits = list(range(layout.policy_planes * rows * columns + layout.extra_logits))
    for move, logit in layout.logits.items():
        if (image := rules.turn_move(move, turn)) not in layout.logits:
            raise UserError(f"the symmetry {name} turns {move!r} into {image!r}: not in all_moves")
        logits[logit] = layout.logits[image]
    if len(set(logits)) < len(logits):
        raise UserError(f"the symmetry {name} turns two moves into one")
    return [row * columns + column for row, column in cells], logits
