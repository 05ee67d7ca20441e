"""Positions as people type them."""

import re

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.user_input import name_of_source, read_text


def read_positions(game: _core.Game, source: str) -> dict[int, _core.State]:
    """By line number, from a file or "-" with the moves of one position on each line."""
    positions = {}
    for number, line in enumerate(read_text(source).split("\n"), 1):
        if moves := words_of(line):
            try:
                positions[number] = play_moves(game, moves)
            except UserError as error:
                raise UserError(f"{name_of_source(source)}, line {number}: {error}") from None
    if not positions:
        raise UserError(f"{name_of_source(source)} holds no position; `start` is the opening one")
    return positions


def words_of(line: str) -> list[str]:
    return re.findall(r"[^\s,;\"\ufeff\u200b]+", line.partition("#")[0])


def play_moves(game: _core.Game, moves: list[str]) -> _core.State:
    """Where every move is one digit, they may be run together, as in Connect4's `4453`."""
    state = _core.State(game)
    short_names = game.max_actions <= 9 and all(len(move) == 1 for move in state.legal_moves())
    for word in moves[1:] if moves[0].lower() == "start" else moves:
        run_together = short_names and word.isdigit()
        for move in word if run_together else [word]:
            state.play(move)
    return state
