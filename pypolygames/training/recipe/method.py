"""Chooses how a new run learns: by MCTS, or by alpha-beta with tables."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games.pieces import pieces_of
from pypolygames.games.survey import survey_of
from pypolygames.models.family import family_of
from pypolygames.params.model import ALPHABETA, MCTS, TABLE_MODEL
from pypolygames.params.train import FLAGS_OF_METHOD

LEAST_ATTRITION, LEAST_TURNOVER = 0.15, 1.0  # see games/pieces.py
MOST_FLIPPED_CELLS = 64  # tables win on a board of 64, and lose on one of 100
PLAIN_KINDS = 3  # a stone of each side, and nothing


class Method(NamedTuple):
    name: str
    reason: str

    def __str__(self) -> str:
        return f"{'alpha-beta' if self.name == ALPHABETA else 'MCTS'}, as {self.reason}"


def choose_method(game: _core.Game, given: Mapping[str, Any], *, on_cpu: bool) -> Method:
    """Raises UserError if the flags ask for both, or for one that does not fit the game."""
    if asked := asked_method(given):
        if asked.name == ALPHABETA and (obstacle := _obstacle(game)):
            raise UserError(f"{asked.reason}, but alpha-beta cannot be used, as {obstacle}")
        return asked
    if not on_cpu:
        return Method(MCTS, "that is what gains from a GPU")
    if game.in_python:
        return Method(MCTS, "rules in the interpreter are too slow for alpha-beta")
    if obstacle := _obstacle(game):
        return Method(MCTS, obstacle)
    if given.get("no_self_play"):
        return Method(MCTS, "there is no self-play, from whose searches tables learn")
    return _by_pieces(game)


def asked_method(given: Mapping[str, Any]) -> Method | None:
    asked: dict[str, str] = {}
    for method, flags in FLAGS_OF_METHOD.items():
        if names := flags & given.keys():
            asked[method] = f"--{min(names)}"
    if given.get("num_rollouts") == 0:
        asked[MCTS] = "--num_rollouts 0"
    if (model := given.get("model_name")) is not None:
        asked[family_of(model).method] = f"--model_name {model}"
    if "method" in given:
        asked[given["method"]] = f"--method {given['method']}"
    if len(asked) > 1:
        raise UserError(
            f"{asked[ALPHABETA]} is for alpha-beta, and {asked[MCTS]} for MCTS: leave one out"
        )
    return next((Method(name, f"{flag} asks for it") for name, flag in asked.items()), None)


def with_its_network(method: Method, given: Mapping[str, Any]) -> dict[str, Any]:
    return {**given, "model_name": TABLE_MODEL} if method.name == ALPHABETA else dict(given)


def _by_pieces(game: _core.Game) -> Method:
    """Tables know material and patterns, but not races and shapes: see docs/methods.md."""
    encoder = game.encoders[-1]
    glance = pieces_of(game, encoder, at_a_glance=True)
    keeps_changing = glance.turnover >= LEAST_TURNOVER
    if keeps_changing and glance.kinds == PLAIN_KINDS:
        if encoder.width * encoder.height > MOST_FLIPPED_CELLS:
            return Method(MCTS, "its board is too large for tables of patterns")
        return Method(ALPHABETA, "its stones keep changing sides, on a small board")
    has_armies = not keeps_changing and glance.attrition > -LEAST_ATTRITION
    if not has_armies or (pieces := pieces_of(game, encoder)).attrition < LEAST_ATTRITION:
        return Method(MCTS, "it is no fight for material")
    if pieces.kinds > PLAIN_KINDS:
        return Method(ALPHABETA, "its pieces are of several kinds, and take each other")
    if pieces.go_back:
        return Method(ALPHABETA, "its pieces move to and fro, and take each other")
    return Method(MCTS, "its pieces are all alike, and never go back")


def _obstacle(game: _core.Game) -> str:
    if game.hides_information:
        return "the game hides information"
    if not game.is_two_player_zero_sum:
        return "the game is not one of two players, of whom one loses what the other wins"
    return "the game has chance" if survey_of(game).has_chance else ""
