"""Chooses how a new run learns: by MCTS, or by alpha-beta with a table network. It needs no torch."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games.pieces import pieces_of
from pypolygames.games.survey import survey_of
from pypolygames.models.family import family_of
from pypolygames.params.model import ALPHABETA, MCTS, TABLE_MODEL
from pypolygames.params.train import FLAGS_OF_METHOD

LEAST_ATTRITION = 0.3  # see games/pieces.py


class Method(NamedTuple):
    name: str
    reason: str

    def __str__(self) -> str:
        return f"{'alpha-beta' if self.name == ALPHABETA else 'MCTS'}, as {self.reason}"


def choose_method(game: _core.Game, given: Mapping[str, Any], *, on_cpu: bool) -> Method:
    """Raises UserError if the flags ask for both, or for one that does not fit the game."""
    obstacle = _obstacle(game)
    if asked := asked_method(given):
        if asked.name == ALPHABETA and obstacle:
            raise UserError(f"{asked.reason}, but alpha-beta cannot be used, as {obstacle}")
        return asked
    if obstacle:
        return Method(MCTS, obstacle)
    if not on_cpu:
        return Method(MCTS, "that is what gains from a GPU")
    if game.in_python:
        return Method(MCTS, "rules in the interpreter are too slow for alpha-beta")
    pieces = pieces_of(game, game.encoders[-1])
    if pieces.roam and pieces.attrition >= LEAST_ATTRITION:
        return Method(ALPHABETA, "its pieces roam and take each other, so tactics decide")
    return Method(MCTS, "it is no fight for material between roaming pieces")


def asked_method(given: Mapping[str, Any]) -> Method | None:
    asked = {}
    for method, flags in FLAGS_OF_METHOD.items():
        asked |= {method: f"--{name}" for name in sorted(flags & given.keys())[:1]}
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


def _obstacle(game: _core.Game) -> str:
    if game.hides_information:
        return "the game hides information"
    if not game.is_two_player_zero_sum:
        return "the game is not one of two players, of whom one loses what the other wins"
    return "the game has chance" if survey_of(game).has_chance else ""
