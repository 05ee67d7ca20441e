"""A trained network and a search: what a program plays with."""

import dataclasses
import functools
import os
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from pypolygames import _core
from pypolygames.checkpoint.folder import load_checkpoint
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.errors import UserError
from pypolygames.games import Game, GameName, State, load_game
from pypolygames.machine import leaving_torch_as_it_was
from pypolygames.notation.record import replay
from pypolygames.own_code import load_own_code, model_name_of
from pypolygames.params.common import InferenceSettings, SearchSettings
from pypolygames.players.budget import Budget
from pypolygames.players.executor import Executor
from pypolygames.players.searching import NetworkPlayer
from pypolygames.setting import check_values

if TYPE_CHECKING:
    from torch import nn

# Every game's tree is held until its batch is done, so large searches go a few at a time.
_SIMULATIONS_PER_BATCH = 1 << 17
_SIMULATIONS_PER_TASK = 1 << 10


@dataclasses.dataclass(frozen=True)
class Analysis:
    move: str  # the best or, where information is hidden, one that is drawn from the policy
    value: float  # from -1 to 1, for the side to move
    policy: dict[str, float]  # the probability of each legal move
    visits: dict[str, int] = dataclasses.field(default_factory=dict)
    # Of each legal move, for its mover; None if the search did not try it.
    values: dict[str, float | None] = dataclasses.field(default_factory=dict)
    principal_variation: list[str] = dataclasses.field(default_factory=list)  # from `move` on


class Agent:
    """Made by `load_agent`."""

    def __init__(self, checkpoint: Checkpoint, settings: InferenceSettings, name: str = "") -> None:
        self._checkpoint = checkpoint
        self._game = Game(checkpoint.spec.game)
        settings = dataclasses.replace(settings, precision=settings.precision or "float32")
        self._player = NetworkPlayer(name, checkpoint=checkpoint, inference=settings).load()

    @property
    def game(self) -> Game:
        """The game that it plays."""
        return self._game

    @functools.cached_property
    def model(self) -> "nn.Module":
        """The network, on the CPU and in evaluation mode. Changing it does not change the agent."""
        import torch

        with torch.random.fork_rng([]):
            return self._checkpoint.spec.build(self._checkpoint.weights).eval()

    @property
    def card(self) -> dict[str, str]:
        """How it was trained and how strong it is, if it came from a .player file."""
        return dict(self._checkpoint.card)

    def planes(self, state: State) -> NDArray[np.float32]:
        """The input of `model`: the state's own planes, with any that the network adds."""
        if state.game != self._game:
            raise UserError(f"a network for {self._game.name} cannot read {state.game.name}")
        # An encoder belongs to one loading of a game.
        own = replay(self._game._core, state.moves, state._core.start)
        return State(self._game, own)._planes(self._checkpoint.spec.encoder)

    @overload
    def analyze(self, state: State, num_rollouts: int = ...) -> Analysis: ...
    @overload
    def analyze(self, state: Iterable[State], num_rollouts: int = ...) -> list[Analysis]: ...
    def analyze(
        self, state: State | Iterable[State], num_rollouts: int = SearchSettings.num_rollouts
    ) -> Analysis | list[Analysis]:
        """Searches a state in which a player is to move. With 0 it gives the raw network.

        A list of states is searched on all cores, and gives a list.
        """
        settings = SearchSettings(**check_values(SearchSettings, {"num_rollouts": num_rollouts}))
        if isinstance(state, State):
            return self._drawn(analysis_of(self._search([state._core.copy()], settings)[0]))
        states = []
        for index, own in enumerate(state if isinstance(state, Iterable) else [state]):
            if not isinstance(own, State):
                raise UserError(f"analyze takes a state or a list of them, not {own!r:.60}")
            if own.player is None:
                raise UserError(f"no player is to move in state {index} of the list")
            states.append(own._core.copy())
        return list(map(self._drawn, self._search_all(states, settings, analysis_of)))

    def _drawn(self, found: Analysis) -> Analysis:
        if not self._game.hides_information:
            return found
        (move,) = random.choices(list(found.policy), list(found.policy.values()))
        return dataclasses.replace(found, move=move, principal_variation=[move])

    def _search_all(
        self,
        states: Sequence[_core.State],
        settings: SearchSettings,
        summarize: Callable[[_core.SearchResult], Any] | None = None,
    ) -> Iterator[Any]:
        """In order, and on all cores. A result cannot leave a process, as its summary can."""
        game, player = self._game._core, self._player
        executor = Executor(game, [player], player.inference.num_threads, may_fork=bool(summarize))
        # A task must be worth handing to a core, and yet leave the cores enough to share.
        simulations, cores = max(settings.num_rollouts, 1), executor.cores
        size = min(_SIMULATIONS_PER_TASK // max(simulations, 16), len(states) // (8 * cores))
        size = max(player.games_per_thread(cores), size)
        size = max(1, min(size, _SIMULATIONS_PER_BATCH // simulations))

        def search(first: int) -> list[Any]:
            results = self._search(states[first : first + size], settings, executor.poll)
            return list(map(summarize, results)) if summarize else results

        for done in executor.map(search, range(0, len(states), size)):
            yield from done

    def _search(
        self,
        states: Sequence[_core.State],
        settings: SearchSettings,
        poll: Callable[[], None] = lambda: None,
    ) -> list[_core.SearchResult]:
        """`poll` is called now and then, which also lets Ctrl-C through on the main thread."""
        budget = Budget(settings.num_rollouts)
        player = dataclasses.replace(self._player, budget=budget, search=settings.search)
        return _core.analyze(player.search_agent(self._game._core), states, 0, poll)


def analysis_of(result: _core.SearchResult) -> Analysis:
    candidates, best = result.candidates, result.best
    return Analysis(
        best.move,
        _within_range(result.value),
        {own.move: own.policy for own in candidates},
        {own.move: own.visits for own in candidates},
        {
            own.move: _within_range(own.value) if own.visits or own.proven else None
            for own in candidates
        },
        best.line,
    )


def _within_range(value: float) -> float:
    return min(max(value, -1.0), 1.0) + 0.0  # rounding, and -0.0


def load_agent(
    checkpoint: str | os.PathLike[str],
    *,
    game: Game | GameName | None = None,
    device: str = "cpu",
    model: "str | type[nn.Module] | None" = None,
    trust_code: bool = False,
) -> Agent:
    """From a checkpoint, a run's folder or a .player. Raises ValueError if it cannot be read.

    `game` is needed for a game of your own, and to play at another size than it was trained at.
    `model`, a class or FILE.py:Class, is needed for a network of your own.
    A .player carries both, but runs their code only with `trust_code`.
    """
    named = {"checkpoint": os.fspath(checkpoint), "trust_code": trust_code}
    load_own_code(named | {"model_name": model_name_of(model)})
    given = game if isinstance(game, Game) or game is None else load_game(game)
    loaded = load_checkpoint(checkpoint)
    with leaving_torch_as_it_was():  # building a network draws from the caller's generator
        if given is not None and (given is game or given.name != loaded.spec.game.name):
            loaded = loaded.for_game(given._core, os.fspath(checkpoint))
        return Agent(loaded, InferenceSettings(devices=(device,)), os.fspath(checkpoint))
