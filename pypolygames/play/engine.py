"""The search that every way of playing shares: on several threads, keeping its tree."""

import dataclasses
import math
import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import closing

from pypolygames import _core
from pypolygames.checkpoint.sources import PRETRAINED, pretrained_games
from pypolygames.errors import UserError
from pypolygames.games import loading
from pypolygames.machine import usable_cores, usable_memory
from pypolygames.params.play import LEVELS, EngineSettings, ThinkingSettings
from pypolygames.play.clock import Clock, budget_for
from pypolygames.players import Budget, NetworkPlayer, SearchPlayer, known_game
from pypolygames.players.executor import useful_threads

_USUAL_MOST_THREADS = 8
# Leaves under way at once. A short search takes fewer: see cpp/play/search_driver.cc.
_CHANNEL_LEAVES = 255
_POLL_SECONDS = 0.05
_MOST_ROLLOUTS = 8192  # where information is hidden: more only go over the same worlds again

PURE_MCTS = SearchPlayer("pure MCTS")


class Engine:
    """It searches one position at a time. Only `search.stop` may be called from a second thread."""

    def __init__(self, game: _core.Game, player: SearchPlayer, settings: ThinkingSettings) -> None:
        self.game = game
        self.player = player.for_game(game).load()
        self._random = random.Random(settings.seed)
        self._given, self._levels = player, dict[int, Budget]()
        self.configure(settings)

    def configure(self, settings: ThinkingSettings) -> None:
        """Takes new threads and memory, and forgets the tree."""
        self.settings = settings
        usual = min(settings.num_threads or usable_cores(), _USUAL_MOST_THREADS)
        self.threads = settings.num_actor or useful_threads(self.game, usual)
        self.search = _core.ParallelSearch(
            self.player.model(self.game),
            self.threads,
            max(1, _CHANNEL_LEAVES // self.threads) if self.player.takes_batches else 1,
            min(settings.tree_memory << 20, usable_memory() // 2),
            self._random.getrandbits(64),
        )

    def change_game(self, game: _core.Game) -> None:
        """Raises UserError, and changes nothing, if its network cannot play that one."""
        player = self._given.for_game(game).load()
        self.close()
        self.game, self.player = game, player
        self.configure(self.settings)

    def at_level(
        self, budget: Budget, level: int, poll: Callable[[], None] = lambda: None
    ) -> Budget:
        """The first call for a lower level may calibrate them all, while `poll` may raise."""
        if level == LEVELS:
            return budget
        from pypolygames.evaluation.levels import budget_at

        if level not in self._levels:
            self._levels[level] = budget_at(level, self._given, self.game, poll)
        return budget.weakened_to(self._levels[level])

    def calibrate(self, level: int, seconds: float = math.inf) -> None:
        """Before any clock runs. What is not measured in time is guessed, until the next start."""
        deadline = time.monotonic() + seconds

        def poll() -> None:
            if time.monotonic() > deadline:
                raise TimeoutError

        self.at_level(Budget(), level, poll)

    def result(self, state: _core.State, budget: Budget) -> _core.SearchResult:
        """Of the search that has ended. Its best move is the one to play."""
        return self.search.result().sampled(state, budget.temperature, self._random.getrandbits(64))

    def think(
        self,
        state: _core.State,
        budget: Budget,
        cut_short: Callable[[], bool] = lambda: False,
        only: Sequence[str] = (),
    ) -> _core.SearchResult:
        self.search.start(state, budget.simulations, budget.seconds, only)
        try:
            while not self.search.wait(_POLL_SECONDS) and not cut_short():
                pass  # between waits, Ctrl-C gets through
        finally:
            self.search.stop()
        return self.result(state, budget)

    def choose(
        self,
        state: _core.State,
        settings: EngineSettings,
        clock: Clock | None,
        only: Sequence[str] = (),
    ) -> _core.SearchResult:
        """A search for its move, whose time comes off the clock."""
        budget = budget_for(settings, clock.allowance(settings.time_ratio) if clock else None)
        budget = self.at_level(budget, settings.level)
        began = time.monotonic()
        result = self.think(state, budget, only=only)
        if clock:
            clock.spend(time.monotonic() - began)
        return result

    def require_open_game(self) -> None:
        if self.game.hides_information:
            raise UserError(f"{self.game.name} hides information, and this protocol would show it")

    def roll(self, state: _core.State) -> str:
        """Chance's move."""
        return state.random_move(self._random.getrandbits(64))

    def close(self) -> None:
        del self.search  # its threads end before the evaluator that they use
        self.player.close()


class SeatEngine(Engine):
    """For a game that hides information. It has no `search` that could be shown the true state."""

    def configure(self, settings: ThinkingSettings) -> None:
        self.settings, self.threads = settings, 1

    def think(
        self,
        state: _core.State,
        budget: Budget,
        cut_short: Callable[[], bool] = lambda: False,
        only: Sequence[str] = (),
    ) -> _core.SearchResult:
        def poll() -> None:
            if cut_short():
                raise CancelledError

        if isinstance(self.player, NetworkPlayer):
            budget = dataclasses.replace(
                budget, simulations=min(budget.simulations, _MOST_ROLLOUTS)
            )
        agent = self.player.with_budget(budget).search_agent(self.game)
        return _core.analyze(agent, [state], self._random.getrandbits(64), poll)[0]

    def close(self) -> None:
        self.player.close()


def make_engine(game: _core.Game, player: SearchPlayer, settings: ThinkingSettings) -> Engine:
    return (SeatEngine if game.hides_information else Engine)(game, player, settings)


def open_engine(settings: EngineSettings, *, calibrates: bool = True) -> closing[Engine]:
    """A protocol calibrates its level later, once it has answered a GUI's greeting."""
    if settings.pure_mcts and settings.checkpoint is not None:
        raise UserError("give either --checkpoint or --pure_mcts")
    if settings.pure_mcts:
        return closing(make_engine(settings.load_game(), PURE_MCTS, settings))
    player = NetworkPlayer.read(settings.checkpoint or _shipped_for(settings), settings)
    engine = make_engine(settings.load_game(known_game([player])), player, settings)
    if calibrates:
        engine.calibrate(settings.level)
    return closing(engine)


def _shipped_for(settings: EngineSettings) -> str:
    name = None if settings.game is None else loading.name_here(settings.load_game())
    if name in pretrained_games():
        return f"{PRETRAINED}{name}"
    raise UserError(
        "give --checkpoint, or --game with --pure_mcts; --game alone is enough for "
        + ", ".join(pretrained_games())
    )
