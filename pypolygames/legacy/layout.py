"""How Polygames laid out the planes and the policy of the five games whose networks load here."""

import functools
import itertools

from pypolygames import _core

FAMILIES = ("Connect4", "Hex", "Havannah", "Breakthrough", "Othello")
ENCODER = "polygames"
BREAKTHROUGH_V2 = "polygames-v2"  # its planes are transposed, to match its policy

Place = tuple[int, int, int]


def encoder_names(game: _core.Game) -> list[str]:
    if game.family == "Breakthrough":
        return [ENCODER, BREAKTHROUGH_V2]
    return [ENCODER] if game.family in FAMILIES else []


def adapter(game: _core.Game, name: str) -> _core.Encoder:
    """An encoder that gives a network from Polygames what it was trained on."""
    height, width = game.encoders[0].height, game.encoders[0].width
    cells = [_row_and_column(cell.name) for cell in _core.State(game).board().cells]
    if game.family in ("Havannah", "Breakthrough"):
        cells = [(height - 1 - row, column) for row, column in cells]
    if name == BREAKTHROUGH_V2:
        cells, height, width = [cell[::-1] for cell in cells], width, height
    planes, rows, columns = policy_shape(game)
    dense = game.family == "Connect4"
    layout = _core.LegacyLayout(
        name=name,
        width=width,
        height=height,
        places=[row * width + column for row, column in cells],
        marks_cells=game.family in ("Connect4", "Havannah"),
        second_first=game.family == "Breakthrough",
        by_turn=game.family == "Connect4",
        has_swap=game.name.endswith("pie"),
        policy_planes=0 if dense else planes,
        extra_logits=planes if dense else 0,
        logits={move: (x * rows + y) * columns + z for move, (x, y, z) in _places(game).items()},
    )
    return _core.make_adapter(game, layout)


def policy_shape(game: _core.Game) -> Place:
    height, width = game.encoders[0].height, game.encoders[0].width
    shapes = {
        "Connect4": (width, 1, 1),
        "Breakthrough": (3, width, height),
        "Othello": (2, width, height),
    }
    return shapes.get(game.family, (1, height, width))


def place_of(game: _core.Game, state: _core.State, move: str) -> Place:
    """Where Polygames' policy has a legal move."""
    return _places(game)[state.moves()[0] if move == "swap" else move]


@functools.lru_cache(maxsize=8)
def _places(game: _core.Game) -> dict[str, Place]:
    height, width = game.encoders[0].height, game.encoders[0].width
    cells = {cell.name: _row_and_column(cell.name) for cell in _core.State(game).board().cells}
    match game.family:
        case "Connect4":
            return {str(column + 1): (column, 0, 0) for column in range(width)}
        case "Hex":
            return {name: (0, row, column) for name, (row, column) in cells.items()}
        case "Havannah":
            return {name: (0, height - 1 - row, column) for name, (row, column) in cells.items()}
        case "Othello":
            places = {name: (0, column, row) for name, (row, column) in cells.items()}
            return places | {"pass": (1, width // 2, height // 2)}
    return {
        origin + target: (to_column - column + 1, column, height - 1 - row)
        for (origin, (row, column)), (target, (to_row, to_column)) in itertools.product(
            cells.items(), repeat=2
        )
        if abs(to_row - row) == 1 and abs(to_column - column) <= 1
    }


def _row_and_column(name: str) -> tuple[int, int]:
    return int(name[1:]) - 1, ord(name[0]) - ord("a")
