"""The search that every way of playing shares: on several threads, keeping its tree."""

import contextlib
import dataclasses
import random
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self

from pypolygames import _core
from pypolygames.checkpoint.sources import PRETRAINED, pretrained_games
from pypolygames.errors import UserError
from pypolygames.games import loading
from pypolygames.machine import usable_cores, usable_memory
from pypolygames.params.play import EngineSettings, ThinkingSettings
from pypolygames.play.clock import Clock, Limit, limit_for

if TYPE_CHECKING:  # they bring torch, which pure MCTS can do without
    from pypolygames.checkpoint.format import Checkpoint
    from pypolygames.inference.backend import Backend

_USUAL_MOST_THREADS = 8
# More leaves at once would fill a GPU better, and blunt a short search.
_CHANNEL_LEAVES = 32
_POLL_SECONDS = 0.05


@dataclasses.dataclass(frozen=True)
class Opponent:
    """A network, or with no checkpoint pure MCTS."""

    name: str
    checkpoint: "Checkpoint | None" = None

    @classmethod
    def load(cls, name: str) -> Self:
        from pypolygames.checkpoint.folder import load_checkpoint

        return cls(name, dataclasses.replace(load_checkpoint(name), optimizer={}))

    def for_game(self, game: _core.Game) -> Self:
        """Raises UserError if it cannot play the game."""
        checkpoint = self.checkpoint and self.checkpoint.for_game(game, self.name)
        return dataclasses.replace(self, checkpoint=checkpoint)

    def open_backend(self, settings: ThinkingSettings) -> "Backend | None":
        if self.checkpoint is None:
            return None
        from pypolygames.inference.backend import load_backend

        return load_backend(self.checkpoint, settings, fast=settings.precision != "float32")


PURE_MCTS = Opponent("pure MCTS")


class Engine:
    """It searches one position at a time. Only `stop` may be called from a second thread."""

    def __init__(self, game: _core.Game, opponent: Opponent, settings: ThinkingSettings) -> None:
        self.game = game
        self.opponent = opponent.for_game(game)
        self._backend = self.opponent.open_backend(settings)
        self._random = random.Random(settings.seed)
        self.configure(settings)

    def configure(self, settings: ThinkingSettings) -> None:
        """Takes new threads and memory, and forgets the tree."""
        self.settings = settings
        usual = min(settings.num_threads or usable_cores(), _USUAL_MOST_THREADS)
        # Rules in Python hold the GIL, so more threads would only queue for it.
        self.threads = settings.num_actor or (1 if self.game.is_hosted else usual)
        batched = self._backend is not None and self._backend.parallel_games > 0
        self._thinker = _core.Thinker(
            self._backend.model if self._backend else _core.RolloutModel(self.game),
            self.threads,
            max(1, _CHANNEL_LEAVES // self.threads) if batched else 1,
            min(settings.tree_memory << 20, usable_memory() // 2),
            self._random.getrandbits(64),
        )

    def change_game(self, game: _core.Game) -> None:
        """Raises UserError, and changes nothing, if its network cannot play that one."""
        opponent = self.opponent.for_game(game)
        backend = opponent.open_backend(self.settings)
        self.close()
        self.game, self.opponent, self._backend = game, opponent, backend
        self.configure(self.settings)

    def think(
        self, state: _core.State, limit: Limit, cut_short: Callable[[], bool] = lambda: False
    ) -> _core.Findings:
        self.start(state, limit)
        try:
            while not self.wait(_POLL_SECONDS) and not cut_short():
                pass  # between waits, Ctrl-C gets through
        finally:
            self.stop()
        return self.findings()

    def choose(self, state: _core.State, settings: EngineSettings, clock: Clock | None) -> str:
        """Its move, whose time comes off the clock."""
        limit = limit_for(settings, clock.allowance(settings.time_ratio) if clock else None)
        with clock.running() if clock else contextlib.nullcontext():
            return self.think(state, limit).candidates[0].move

    def start(self, state: _core.State, limit: Limit, only: Sequence[str] = ()) -> None:
        """In the background. If moves are given, it chooses among those `only`."""
        self._thinker.start(state, limit.simulations, float(limit.seconds or 0), only)

    def wait(self, seconds: float) -> bool:
        """True once the search is over."""
        return self._thinker.wait(float(seconds))

    def stop(self) -> None:
        self._thinker.stop()

    def findings(self) -> _core.Findings:
        return self._thinker.findings()

    def roll(self, state: _core.State) -> str:
        """Chance's move."""
        return state.random_move(self._random.getrandbits(64))

    def close(self) -> None:
        del self._thinker  # its threads end before the evaluator that they use
        if self._backend:
            self._backend.close()


def open_engine(settings: EngineSettings) -> Engine:
    if settings.pure_mcts and settings.checkpoint is not None:
        raise UserError("give either --checkpoint or --pure_mcts")
    if settings.pure_mcts:
        return Engine(settings.load_game(), PURE_MCTS, settings)
    opponent = Opponent.load(settings.checkpoint or _shipped_for(settings))
    assert opponent.checkpoint
    return Engine(settings.load_game(opponent.checkpoint.spec.game), opponent, settings)


def _shipped_for(settings: EngineSettings) -> str:
    name = None if settings.game is None else loading.name_here(settings.load_game())
    if name in pretrained_games():
        return f"{PRETRAINED}{name}"
    raise UserError(
        "give --checkpoint, or --game with --pure_mcts; --game alone is enough for "
        + ", ".join(pretrained_games())
    )
