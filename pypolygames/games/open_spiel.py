"""Adapts OpenSpiel's games: those that have a tensor for what a player sees."""

import collections
import difflib
import itertools
import math
import operator
import random
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from pypolygames import _core
from pypolygames.errors import UserError, require_extra
from pypolygames.rules.board import BoardDescription
from pypolygames.rules.hosted import MOST_ACTIONS, MOST_PLIES, Entry, GameAdapter

PREFIX = "openspiel:"
_LONGEST_SIDE = 32  # a matrix with a longer one is not taken for a board
_ENDINGS = 24  # of random games, from which the utilities are judged
_MOST_GAME_BYTES = 24 << 20  # of a record, so that a worker can send it
_units: dict[str, float] = {}  # by the game's name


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
        "it is a mean-field game": kind.dynamics.name == "MEAN_FIELD",
        "it draws chance inside its moves, where a search would see the future": (
            kind.chance_mode.name == "SAMPLED_STOCHASTIC"
        ),
        "it has no observation tensor": not (kind.provides_observation_tensor or _recalls(game)),
        "it has more than six players": game.num_players() > 6,
        f"it has more than {MOST_ACTIONS:,} actions": (
            max(game.num_distinct_actions(), game.max_chance_outcomes()) > MOST_ACTIONS
        ),
    }
    return next((reason for reason, applies in faults.items() if applies), None)


def _hides_information(game: Any) -> bool:
    kind = game.get_type()
    return bool(
        kind.information.name != "PERFECT_INFORMATION" or kind.dynamics.name != "SEQUENTIAL"
    )


def _recalls(game: Any) -> bool:
    """Whether a player is to be given the tensor of its information state."""
    return _hides_information(game) and bool(game.get_type().provides_information_state_tensor)


def utility_unit(game: _core.Game) -> float:
    """What a return of 1 is in OpenSpiel's own units; 1 for a game from elsewhere."""
    return _units.get(game.name, 1.0)


class OpenSpielAdapter(GameAdapter):
    def __init__(self, game: Any) -> None:
        import pyspiel

        self.name = PREFIX + str(game).removesuffix("()")
        self.hides_information, self.needs_memory = _hides_information(game), not _recalls(game)
        if game.get_type().dynamics.name == "SIMULTANEOUS":
            game = pyspiel.convert_to_turn_based(game)
        self._game = game
        self._named: tuple[Any, list[str]] = None, []
        self.players = game.num_players()
        self.zero_sum = self.players == 2 and game.get_type().utility.name == "ZERO_SUM"
        self._least, self._most = self._utilities()
        _units[self.name] = (self._most - self._least) / 2
        actions, recalls = game.num_distinct_actions(), not self.needs_memory
        shape = (
            game.information_state_tensor_shape() if recalls else game.observation_tensor_shape()
        )
        self.max_actions = max(actions, game.max_chance_outcomes())
        self.shape = math.prod(shape), 1, 1
        if len(shape) in (2, 3) and not self.hides_information and max(shape[-2:]) <= _LONGEST_SIDE:
            self.shape = math.prod(shape[:-2]), shape[-2], shape[-1]
        numbers = math.prod(shape) * (self.players + 1 if self.hides_information else 1)
        affordable = _MOST_GAME_BYTES // (4 * (numbers + min(actions, 1000)) + 64)
        self.max_plies = min(game.max_history_length(), affordable, MOST_PLIES)
        self.cyclic = True
        layout = self._layout(self.shape)
        if not self.hides_information and (board := self._board_shape(shape)) != self.shape:
            self.earlier_layouts, layout = [layout], self._layout(board)
        self.shape, self.policy_planes, self.extra_logits = layout

    def start(self) -> Entry:
        return self._entry(self._game.new_initial_state())

    def step(self, position: Any, action: int) -> Entry:
        return self._entry(position.child(action))

    def given_planes(self, position: Any, viewer: int) -> Any:
        if self.needs_memory:
            return position.observation_tensor(viewer)
        return position.information_state_tensor(viewer)

    def action_name(self, position: Any, index: int) -> str:
        if (named := self._named)[0] is not position:
            named = self._named = position, self._names(position)
        return named[1][index]

    def _names(self, position: Any) -> list[str]:
        """OpenSpiel's own as one word or, where two would be alike, with the action's number."""
        actions = self._entry(position)[2]
        words = [re.sub(r"[\s,;#\"]+", "_", position.action_to_string(a).strip()) for a in actions]
        uses = collections.Counter(words)
        return [
            word if word and uses[word] == 1 else f"{word}:{action}"
            for word, action in zip(words, actions, strict=True)
        ]

    def board(self, position: Any, viewer: int | None = None) -> BoardDescription:
        kind = self._game.get_type()
        if viewer is None:
            text = str(position)
        elif kind.provides_observation_string:
            text = position.observation_string(viewer)
        elif kind.provides_information_state_string:
            text = position.information_state_string(viewer)
        else:
            text = " ".join(f"{own:g}" for own in self.given_planes(position, viewer))
        return BoardDescription(re.sub(r"\x1b\[[0-9;]*m", "", text).splitlines() or [""])

    def playout(self, position: Any, seed: int, plies: int) -> Sequence[float]:
        state = _played_out(position.clone(), seed, plies)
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

    def _utilities(self) -> tuple[float, float]:
        """A game may declare the range of its most players, though every win is worth the same."""
        game = self._game
        least, most = game.min_utility(), game.max_utility()
        if (least, most) != (-1, 1) and game.get_type().utility.name == "ZERO_SUM":
            lasts = (_played_out(game.new_initial_state(), i, MOST_PLIES) for i in range(_ENDINGS))
            endings = {(min(s.returns()), max(s.returns())) for s in lasts} - {(0, 0)}
            if len(endings) == 1:
                least, most = endings.pop()
        return least, most

    def _layout(self, shape: tuple[int, int, int]) -> tuple[tuple[int, int, int], int, int]:
        planes = int(self._actions_are_cells(cells := shape[1] * shape[2]))
        return shape, planes, self._game.num_distinct_actions() - planes * cells

    def _board_shape(self, declared: Sequence[int]) -> tuple[int, int, int]:
        """Some games declare their cells as one row, or their columns before their rows."""
        cells = declared[-1] if len(declared) == 2 else self.shape[1] * self.shape[2]
        state = self._game.new_initial_state()
        if not (self._actions_are_cells(cells) and {*range(cells)} <= {*state.legal_actions()}):
            return self.shape
        # Where a row ends, both coordinates in the name of the move change.
        names = [re.findall(r"[a-z]+|[0-9]+", state.action_to_string(a)) for a in range(cells)]
        changes = (sum(map(operator.ne, *pair)) for pair in itertools.pairwise(names))
        columns = next((index for index, count in enumerate(changes, 1) if count == 2), 0)
        if not columns or cells % columns or max(columns, cells // columns) > _LONGEST_SIDE:
            return self.shape
        return math.prod(declared) // cells, cells // columns, columns

    def _actions_are_cells(self, cells: int) -> bool:
        """Whether each first move changes the cell that has its number, as in Hex or Go."""
        state = self._game.new_initial_state()
        if (
            cells == 1
            or state.is_chance_node()
            or self._game.num_distinct_actions() - cells not in (0, 1)
        ):
            return False
        before = np.reshape(state.observation_tensor(0), (-1, cells))
        for action in state.legal_actions():
            after = np.reshape(state.child(action).observation_tensor(0), (-1, cells))
            if action < cells and (after[:, action] == before[:, action]).all():
                return False
        return True


def _played_out(state: Any, seed: int, plies: int) -> Any:
    rng = random.Random(seed)
    for _ in range(plies):
        if state.is_terminal():
            break
        if state.is_chance_node():
            state.apply_action(rng.choices(*zip(*state.chance_outcomes(), strict=True))[0])
        else:
            state.apply_action(rng.choice(state.legal_actions()))
    return state
