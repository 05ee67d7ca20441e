"""A playtest's pictures of the board: maps, games to step through, and puzzles."""

import json
from collections.abc import Container, Mapping, Sequence

from pypolygames import _core
from pypolygames.games import layout
from pypolygames.games.drawing import svg_elements

_GOOD, _BAD = "#2f9be0", "#f0702a"
_MOST_CELLS_DRAWN = 100_000  # over all the positions of one game


def position(game: _core.Game, state: _core.State) -> str:
    return f'<div class="board">{_picture(game, state, marked=state.last_cells())}</div>'


def first_move_map(game: _core.Game, scores: Mapping[str, float]) -> str:
    """Each cell has the best move that ends there. Empty if the moves are not on a board."""
    state, shades = _core.State(game), {}
    if state.player < 0:
        return ""
    worst_first = list(scores)[::-1]
    for move, cells in zip(worst_first, layout.cells_of(state, worst_first), strict=True):
        if cells:
            colour = _tinted(_GOOD if scores[move] > 0.5 else _BAD, abs(2 * scores[move] - 1))
            shades[cells[-1]] = colour, f"{100 * scores[move]:.0f}"
    return _picture(game, state, shades) if shades else ""


def usage_map(game: _core.Game, shares: Mapping[str, float]) -> str:
    shades = {
        name: (_tinted(_GOOD, share), f"{max(100 * share, 1):.0f}") if share else (_BAD, "0")
        for name, share in shares.items()
    }
    return _picture(game, _core.State(game), shades)


def stepper(game: _core.Game, start: _core.State, moves: Sequence[str]) -> str:
    """Controls that play the moves on the `position` of their figure."""
    # Positions share most of their elements, so each is a list of places in one table.
    state, table, frames = start.copy(), dict[str, int](), []
    stride = 1 + len(moves) * len(state.board().cells) // _MOST_CELLS_DRAWN

    def add_frame(ply: int, caption: str, marked: Container[str]) -> None:
        elements = svg_elements(state.board(), layout.coordinates(game), marked=marked)
        frames.append([ply, caption, [table.setdefault(own, len(table)) for own in elements]])

    add_frame(0, "the start", state.last_cells())
    seats = layout.seat_names(game)
    for ply, move in enumerate(moves, 1):
        shown = ply % stride == 0 or ply == len(moves)
        mover = seats[state.player] if state.player >= 0 else "Chance"
        marked = layout.cells_of(state, [move])[0] if shown and state.player >= 0 else []
        state.play(move)
        if shown:
            add_frame(ply, f"{ply}. {mover}: {move}", marked)
    data = json.dumps({"elements": list(table), "frames": frames}, separators=(",", ":"))
    data = data.replace("<", "\\u003c")  # or a name could end the script element
    return (
        f'<p class="controls"><button data-by="-{len(frames)}" aria-label="Start">&laquo;</button>'
        '<button data-by="-1" aria-label="Back">&lsaquo;</button>'
        f'<input type="range" max="{len(frames) - 1}" value="0" aria-label="Ply">'
        '<button data-by="1" aria-label="Forward">&rsaquo;</button>'
        f'<button data-by="{len(frames)}" aria-label="End">&raquo;</button></p>'
        f'<output></output><script type="application/json">{data}</script>'
    )


def _picture(
    game: _core.Game,
    state: _core.State,
    shades: Mapping[str, tuple[str, str]] | None = None,
    marked: Container[str] = (),
) -> str:
    return "".join(svg_elements(state.board(), layout.coordinates(game), shades, marked))


def _tinted(colour: str, strength: float) -> str:
    """From white, for none."""
    channels = (255 - (255 - own) * min(strength, 1) for own in bytes.fromhex(colour[1:]))
    return "#" + bytes(map(round, channels)).hex()
