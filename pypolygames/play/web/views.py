"""Positions and searches, as the page draws them."""

import random
from typing import Any

from pypolygames import _core
from pypolygames.games import drawing, layout

_CANDIDATES_WITH_LINES = 5


def describe_game(game: _core.Game) -> dict[str, Any]:
    rules = (family.rules for family in _core.families() if family.name == game.family)
    return {
        "rules": "" if game.digest else next(rules, ""),
        "seats": layout.seat_names(game),
        "twoPlayerZeroSum": game.is_two_player_zero_sum,
        "labels": [label._asdict() for label in layout.coordinates(game)],
        "columns": [{"x": x, "move": move} for x, move in layout.column_moves(game).items()],
    }


def describe_position(game: _core.Game, state: _core.State) -> dict[str, Any]:
    """`mover` is a seat, or null if chance moves, as `roll` says, or the game is over."""
    board = state.board()
    legal = state.legal_moves() if state.player >= 0 else []
    cells = layout.cells_of(state, legal)
    return {
        "mover": state.player if state.player >= 0 else None,
        "roll": state.random_move(random.getrandbits(64)) if state.player == _core.CHANCE else None,
        "returns": state.returns if state.player == _core.NOBODY else None,
        "legal": [{"name": move, "cells": own} for move, own in zip(legal, cells, strict=True)],
        "last": layout.last_cells(game, state),
        "board": {
            **_fields(board, "shape notes checkered"),
            "cells": [_fields(cell, "name x y owner piece symbol") for cell in board.cells],
            "lines": [_fields(line, "x1 y1 x2 y2 owner") for line in board.lines],
            "segments": [_fields(line, "x1 y1 x2 y2 owner") for line in board.segments],
            "picture": board.svg and drawing.svg_url(board.svg),
        },
    }


def describe_moves(game: _core.Game, last: _core.State) -> list[dict[str, Any]]:
    state, described = _core.State(game, last.start), []
    for move in last.moves():
        described.append({"name": move, "seat": state.player if state.player >= 0 else None})
        state.play(move)
    return described


def describe_search(game: _core.Game, result: _core.SearchResult) -> dict[str, Any]:
    shown = "move policy prior visits value proven proof_plies"
    return {
        "simulations": result.simulations,
        "returns": result.returns[: game.players],
        "candidates": [
            _fields(own, shown) | {"line": own.line if rank < _CANDIDATES_WITH_LINES else []}
            for rank, own in enumerate(result.ranked)
        ],
    }


def _fields(thing: object, names: str) -> dict[str, Any]:
    return {name: getattr(thing, name) for name in names.split()}
