"""Positions of Go, Hex and Othello as two sets of stones, and which of Go's are dead."""

from collections.abc import Collection, Sequence

from pypolygames import _core
from pypolygames.errors import UserError

FAMILIES = ("Go", "Hex", "Othello")  # whose positions games/core/setup.h reads
_PLAYOUTS = 500
_LEAST_SURVIVAL = (
    0.3  # of a chain's stones, in playouts. Those of one that is unsettled are near a half
)


def stones_of(state: _core.State) -> list[set[str]]:
    """By seat."""
    cells = state.board().cells
    return [{cell.name for cell in cells if cell.owner == seat} for seat in (0, 1)]


def set_up(game: _core.Game, stones: Sequence[Collection[str]], mover: int) -> _core.State:
    """A position with no history. Raises UserError if the game has none like it."""
    if game.family not in FAMILIES:
        raise UserError(f"stones cannot be set up in {game.name}")
    cells = sorted(_core.State(game).board().cells, key=lambda cell: (cell.y, cell.x))
    marks = {name: "XO"[seat] for seat in (0, 1) for name in stones[seat]}
    if marks.keys() - {cell.name for cell in cells} or len(marks) < sum(map(len, stones)):
        raise UserError("a stone is off the board, or on another")
    return _core.State(game, "".join(marks.get(c.name, "-") for c in cells) + " " + "XO"[mover])


def dead_chains(game: _core.Game, state: _core.State) -> list[set[str]]:
    """In Go: those that seldom outlast random playouts, in which no eye or seki is filled."""
    start = set_up(game, stones_of(state), 0).start
    shares = _core.go_survival(game.encoders[0].width, start, _PLAYOUTS)
    survival = {cell.name: own for cell, own in zip(state.board().cells, shares, strict=True)}
    return [c for c in chains(state) if sum(survival[s] for s in c) < _LEAST_SURVIVAL * len(c)]


def chains(state: _core.State) -> list[set[str]]:
    """Of stones that touch along the lines of a square grid."""
    left = {(cell.x, cell.y): cell for cell in state.board().cells if cell.owner >= 0}
    found = []
    while left:
        chain = [left.popitem()[1]]
        for cell in chain:
            for dx, dy in (1, 0), (-1, 0), (0, 1), (0, -1):
                if (place := (cell.x + dx, cell.y + dy)) in left and left[
                    place
                ].owner == cell.owner:
                    chain.append(left.pop(place))
        found.append({cell.name for cell in chain})
    return found
