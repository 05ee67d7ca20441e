"""Players that use our own search: with a network, or with random playouts."""

import contextlib
import dataclasses
import functools
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pypolygames import _core
from pypolygames.params.common import InferenceSettings
from pypolygames.players.player import Player

if TYPE_CHECKING:  # they bring NumPy, which only networks need
    from pypolygames.checkpoint.format import Checkpoint
    from pypolygames.inference.backend import EvaluatorBackend


@dataclasses.dataclass(frozen=True)
class SearchPlayer(Player):
    """Pure MCTS, which with no simulations moves at random."""

    search: str = "uct"
    level: int | None = None  # until evaluation/levels.py turns it into the budget

    @property
    def identity(self) -> str:
        return f"mcts {self.budget}"

    @property
    def survives_a_fork(self) -> bool:
        return not self.takes_batches

    @property
    def takes_batches(self) -> bool:
        return False

    def model(self, game: _core.Game) -> _core.Model:
        return _core.RolloutModel(game)

    def search_agent(self, game: _core.Game) -> _core.SearchAgent:
        budget = dataclasses.astuple(self.budget)
        return _core.SearchAgent(self.model(game), _core.Algorithm[self.search], *budget)

    def agent(
        self, game: _core.Game, abandoned: threading.Event
    ) -> contextlib.AbstractContextManager[_core.Agent]:
        return contextlib.nullcontext(self.search_agent(game))


@dataclasses.dataclass(frozen=True, kw_only=True)
class NetworkPlayer(SearchPlayer):
    checkpoint: "Checkpoint"
    search: str = "puct"
    inference: InferenceSettings = InferenceSettings()  # noqa: RUF009
    run: str = ""  # the folder that it came from, to group checkpoints in a plot
    backend: "EvaluatorBackend | None" = None  # once it is loaded

    @classmethod
    def read(cls, source: str | Path, settings: InferenceSettings) -> Self:
        """From a checkpoint, or a run's folder."""
        from pypolygames.checkpoint.folder import load_checkpoint

        checkpoint = dataclasses.replace(load_checkpoint(source), optimizer={})
        return cls(str(source), checkpoint=checkpoint, inference=settings)

    @functools.cached_property
    def network_digest(self) -> str:
        return self.checkpoint.network_digest()

    @property
    def identity(self) -> str:
        precision = self.inference.precision or "fast"
        return f"network {self.network_digest} {self.budget} {self.search} {precision}"

    @property
    def takes_batches(self) -> bool:
        return bool(self.backend and self.backend.parallel_leaves)

    def for_game(self, game: _core.Game) -> Self:
        return dataclasses.replace(self, checkpoint=self.checkpoint.for_game(game, self.name))

    def load(self) -> Self:
        from pypolygames.inference.backend import load_backend

        if self.backend:
            return self
        return dataclasses.replace(self, backend=load_backend(self.checkpoint, self.inference))

    def close(self) -> None:
        if self.backend:
            self.backend.close()

    def games_per_thread(self, threads: int) -> int:
        """Each game is sure of one leaf under way, and no more."""
        return self.backend.leaves_per_thread(threads) if self.backend else 1

    def model(self, game: _core.Game) -> _core.Model:
        assert self.backend, "it must be loaded first"
        # The cache applies symmetries to positions, which the raw network must not see.
        return self.backend.model if self.budget.simulations else self.backend.uncached


def known_game(players: Iterable[Player | None]) -> _core.Game | None:
    """That of the first network among them."""
    return next((p.checkpoint.spec.game for p in players if isinstance(p, NetworkPlayer)), None)
