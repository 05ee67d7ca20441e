"""The names of moves whose rules give them none."""

from collections.abc import Iterable
from typing import Any

from pypolygames.rules.cells import cell_name, is_pair
from pypolygames.rules.views import word


def joined(words: Iterable[str]) -> str:
    """Each run of spaces, and of the signs that part names, becomes one underscore."""
    spaced = "".join(" " if own in ',;#"' else own for own in "-".join(words))
    return "_".join(f"<{spaced}>".split())[1:-1]


def usual_name(move: Any, *, has_board: bool = True) -> str:
    """On a board, a leading row and column are a cell, as is any pair: (1, 2) is c2."""
    parts = list(move) if isinstance(move, tuple) else [move]
    if has_board and _begins_with_cell(parts):
        parts[:2] = [cell_name(*parts[:2])]
    return joined(cell_name(*own) if has_board and is_pair(own) else word(own) for own in parts)


def stored_name(move: Any) -> str:
    """What stored game records may call it."""
    parts = list(move) if isinstance(move, tuple) else [move]
    if _begins_with_cell(parts):
        parts[:2] = [cell_name(*parts[:2])]
    return joined(map(str, parts))


def _begins_with_cell(parts: list[Any]) -> bool:
    return len(parts) >= 2 and parts[1] in range(26) and parts[0] in range(1000)
