"""A trained network and a search: what a program plays with."""

import dataclasses
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor

from pypolygames import _core
from pypolygames.checkpoint.folder import load_checkpoint
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.games import Game, GameName, State, load_game
from pypolygames.inference.player import Budget, PlayerSpec
from pypolygames.machine import usable_cores
from pypolygames.own_code import load_own_code
from pypolygames.params.common import InferenceSettings, SearchSettings
from pypolygames.params.setting import check_values

# Every game's tree is held until its batch is done, so large searches go a few at a time.
_SIMULATIONS_PER_BATCH = 1 << 17


@dataclasses.dataclass(frozen=True)
class Analysis:
    move: str  # the best
    value: float  # from -1 to 1, for the side to move
    policy: dict[str, float]  # the probability of each legal move


class Agent:
    """Made by `load_agent`."""

    def __init__(self, checkpoint: Checkpoint, settings: InferenceSettings) -> None:
        self._game = Game(checkpoint.spec.game)
        self._threads = settings.num_threads or usable_cores()
        settings = dataclasses.replace(settings, precision=settings.precision or "float32")
        self._player = PlayerSpec("", checkpoint=checkpoint, inference=settings).load()

    @property
    def game(self) -> Game:
        """The game that it plays."""
        return self._game

    def analyze(self, state: State, num_rollouts: int = SearchSettings.num_rollouts) -> Analysis:
        """Searches a state in which a player is to move. With 0 it gives the raw network."""
        settings = SearchSettings(**check_values(SearchSettings, {"num_rollouts": num_rollouts}))
        return analysis_of(self._search([state._core.copy()], settings)[0])

    def _search_all(
        self, states: Sequence[_core.State], settings: SearchSettings
    ) -> Iterator[_core.SearchResult]:
        """In order, and on all cores."""
        most = max(1, _SIMULATIONS_PER_BATCH // max(settings.num_rollouts, 1))
        size = min(self._player.games_per_thread(self._threads), most)
        batches = [states[first : first + size] for first in range(0, len(states), size)]
        abandoned = threading.Event()

        def poll() -> None:
            if abandoned.is_set():
                raise CancelledError

        with ThreadPoolExecutor(self._threads) as pool:
            try:
                for done in pool.map(lambda batch: self._search(batch, settings, poll), batches):
                    yield from done
            finally:
                abandoned.set()
                pool.shutdown(cancel_futures=True)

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
    return Analysis(
        result.best.move,
        min(max(result.value, -1.0), 1.0) + 0.0,  # rounding, and -0.0
        {candidate.move: candidate.policy for candidate in result.candidates},
    )


def load_agent(
    checkpoint: str | os.PathLike[str],
    *,
    game: Game | GameName | None = None,
    model_name: str | None = None,
    device: str = "cpu",
) -> Agent:
    """From a checkpoint, or a run's folder. Raises ValueError if it cannot be read.

    `game` is needed for a game of your own, and to play at another size than it was trained at.
    `model_name` is needed for a network of your own.
    """
    load_own_code({"model_name": model_name})
    given = game if isinstance(game, Game) or game is None else load_game(game)
    loaded = load_checkpoint(checkpoint)
    if given is not None and (given is game or given.name != loaded.spec.game.name):
        loaded = loaded.for_game(given._core, os.fspath(checkpoint))
    return Agent(loaded, InferenceSettings(devices=(device,)))
