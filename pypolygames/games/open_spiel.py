"""Adapts OpenSpiel's games: those of turns and perfect information, with an observation tensor."""

import collections
import difflib
import math
import random
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pypolygames import _core
from pypolygames.errors import UserError, require_extra
from pypolygames.games.adapter import MOST_ACTIONS, MOST_PLIES, Entry, GameAdapter
from pypolygames.games.board import BoardDescription

PREFIX = "openspiel:"
_LONGEST_SIDE = 32  # a matrix with a longer one is not taken for a board
_MOST_GAME_BYTES = 24 << 20  # of a record, so that a worker can send it


def load(name: str) -> _core.Game:
    require_extra("openspiel", "pyspiel")
    import pyspiel

    text = name[len(PREFIX) :].strip()
    short_name, bracket, parameters = text.partition("(")
    short_name = short_name.strip().lower()
    if short_name not in (known := pyspiel.registered_names()):
        nearest = ", ".join(difflib.get_close_matches(short_name[:40], known, cutoff=0))
        raise UserError(f"OpenSpiel has no game {short_name[:40]!r}; the nearest are {nearest}")
    if "filename" in parameters:  # a checkpoint names its game, and must not open other files
        raise UserError("OpenSpiel's games that read a file are not supported")
    try:
        game = pyspiel.load_game(short_name + bracket + parameters.replace(" ", ""))
        if reason := _why_not(game):
            raise UserError(f"cannot play {PREFIX}{short_name}: {reason}")
        return _core.make_python_game(OpenSpielAdapter(game), _core.Origin(PREFIX + short_name, {}))
    except (pyspiel.SpielError, IndexError) as error:
        raise UserError(f"cannot load {name[:100]}: {str(error)[:300]}") from None


def _why_not(game: Any) -> str | None:
    kind = game.get_type()
    faults = {
        "its players move at the same time": kind.dynamics.name != "SEQUENTIAL",
        "it has hidden information": kind.information.name != "PERFECT_INFORMATION",
        "it draws chance inside its moves, where a search would see the future": (
            kind.chance_mode.name == "SAMPLED_STOCHASTIC"
        ),
        "it has no observation tensor": not kind.provides_observation_tensor,
        "it has more than six players": game.num_players() > 6,
        f"it has more than {MOST_ACTIONS:,} actions": (
            max(game.num_distinct_actions(), game.max_chance_outcomes()) > MOST_ACTIONS
        ),
    }
    return next((reason for reason, applies in faults.items() if applies), None)


class OpenSpielAdapter(GameAdapter):
    def __init__(self, game: Any) -> None:
        self._game = game
        self.name = PREFIX + str(game).removesuffix("()")
        self.players = game.num_players()
        self.zero_sum = self.players == 2 and game.get_type().utility.name == "ZERO_SUM"
        self._least, self._most = game.min_utility(), game.max_utility()
        actions, shape = game.num_distinct_actions(), game.observation_tensor_shape()
        self.max_actions = max(actions, game.max_chance_outcomes())
        self.shape = math.prod(shape), 1, 1
        if len(shape) in (2, 3) and max(shape[-2:]) <= _LONGEST_SIDE:
            self.shape = math.prod(shape[:-2]), shape[-2], shape[-1]
        affordable = _MOST_GAME_BYTES // (4 * (math.prod(shape) + min(actions, 1000)) + 64)
        self.max_plies = min(game.max_history_length(), affordable, MOST_PLIES)
        self.cyclic = True
        self.policy_planes = int(self._actions_are_cells())
        self.extra_logits = actions - self.policy_planes * self.shape[1] * self.shape[2]

    def start(self) -> Entry:
        return self._entry(self._game.new_initial_state())

    def step(self, position: Any, action: int) -> Entry:
        return self._entry(position.child(action))

    def planes(self, position: Any, viewer: int) -> NDArray[np.float32]:
        return np.array(position.observation_tensor(viewer), np.float32)

    def names(self, position: Any) -> list[str]:
        """OpenSpiel's own as one word or, where two would be alike, with the action's number."""
        actions = self._entry(position)[2]
        words = [re.sub(r"[\s,;#\"]+", "_", position.action_to_string(a).strip()) for a in actions]
        uses = collections.Counter(word.lower() for word in words)
        return [
            word if word and uses[word.lower()] == 1 else f"{word}:{action}"
            for word, action in zip(words, actions, strict=True)
        ]

    def board(self, position: Any) -> BoardDescription:
        return BoardDescription(re.sub(r"\x1b\[[0-9;]*m", "", str(position)).splitlines() or [""])

    def playout(self, position: Any, seed: int, plies: int) -> Sequence[float]:
        rng, state = random.Random(seed), position.clone()
        for _ in range(plies):
            if state.is_terminal():
                break
            if state.is_chance_node():
                state.apply_action(rng.choices(*zip(*state.chance_outcomes(), strict=True))[0])
            else:
                state.apply_action(rng.choice(state.legal_actions()))
        return self._returns(state) if state.is_terminal() else ()

    def _entry(self, state: Any) -> Entry:
        if state.is_terminal():
            return state, _core.NOBODY, (), self._returns(state)
        if state.is_chance_node():
            outcomes = {action: odds for action, odds in state.chance_outcomes() if odds > 0}
            return state, _core.CHANCE, list(outcomes), list(outcomes.values())
        return state, state.current_player(), state.legal_actions(), ()

    def _returns(self, state: Any) -> list[float]:
        """The game's own range of utilities becomes -1 to 1."""
        span = (self._most - self._least) or 1
        return [min(max(2 * (u - self._least) / span - 1, -1), 1) for u in state.returns()]

    def _actions_are_cells(self) -> bool:
        """Whether each first move changes the cell that has its number, as in Hex or Go."""
        cells, state = self.shape[1] * self.shape[2], self._game.new_initial_state()
        if (
            cells == 1
            or state.is_chance_node()
            or self._game.num_distinct_actions() - cells not in (0, 1)
        ):
            return False
        before = self.planes(state, 0).reshape(-1, cells)
        for action in state.legal_actions():
            after = self.planes(state.child(action), 0).reshape(-1, cells)
            if action < cells and (after[:, action] == before[:, action]).all():
                return False
        return True
