"""The opponents of `--tournament_mode` and `--opponent_model_path`. C++ draws and rates them."""

import logging
from collections.abc import Collection, Iterable

from pypolygames import _core
from pypolygames.checkpoint.format import Checkpoint, read_checkpoint
from pypolygames.errors import UserError
from pypolygames.inference.backend import EvaluatorBackend
from pypolygames.models.arrays import weights_blob
from pypolygames.training.recipe.resources import Resources
from pypolygames.training.recipe.settings import RunConfig
from pypolygames.training.recipe.stages import Source
from pypolygames.training.selfplay.assembler import make_backend

log = logging.getLogger(__name__)

POOL_SIZE = 8
_FIXED = "opponent"  # the others are named by their epochs


class OpponentPool:
    """Opponents for an assembler's actors. Close it after the assembler.

    It is given all of its evaluators at the start: a GPU's cannot safely be set up during a run.
    """

    def __init__(
        self, assembler: _core.ChannelAssembler, backends: Iterable[EvaluatorBackend]
    ) -> None:
        self.weights: dict[str, bytes] = {}
        self._assembler = assembler
        self._spare = list(backends)
        self._backends: dict[str, EvaluatorBackend] = {}
        self.size = len(self._spare)

    def add(self, name: str, weights: bytes, elo: float, keep: Collection[str] = ()) -> None:
        """In a full pool it takes the place of the weakest member that is not to be kept."""
        if not self._spare:
            ratings = {member: elo for member, elo in self.ratings().items() if member not in keep}
            weakest = min(ratings, key=ratings.__getitem__)
            self._spare.append(self._backends.pop(weakest))
            del self.weights[weakest]
        self._backends[name], self.weights[name] = self._spare.pop(), weights
        self._backends[name].model.update(weights)
        self.rate(name, elo)

    def rate(self, name: str, elo: float) -> None:
        self._assembler.add_tournament_model(name, self._backends[name].model, elo)

    def ratings(self) -> dict[str, float]:
        """Each member's lead over the learner."""
        return self._assembler.tournament_ratings()

    def close(self) -> None:
        for backend in [*self._backends.values(), *self._spare]:
            backend.close()


class League(OpponentPool):
    """A stage's pool: the run's own earlier checkpoints, one fixed opponent, or nobody."""

    def __init__(
        self,
        config: RunConfig,
        resources: Resources,
        assembler: _core.ChannelAssembler,
        start: Checkpoint,
        before: "League | None",
    ) -> None:
        """It takes over the members of the stage `before`, or else those that `start` names."""
        stage, opponent = config.recipe.stage, config.opponent
        opponent = opponent and opponent.for_game(stage.spec.game, _FIXED)
        self.spec, self._grows = (opponent or stage).spec, stage.source is Source.LEAGUE
        size = POOL_SIZE if self._grows else int(opponent is not None)
        super().__init__(
            assembler,
            (make_backend(self.spec, config.settings, resources, tuned=False) for _ in range(size)),
        )
        if opponent:
            self.add(_FIXED, weights_blob(opponent.weights), 0.0)
        elif before and before.weights:
            for name, elo in before.ratings().items():
                self.add(name, before.weights[name], elo)
        elif self._grows:
            for epoch, elo in start.league.items():
                try:
                    self.admit(read_checkpoint(config.folder.checkpoint(epoch)), elo)
                except UserError as error:
                    log.warning("the league goes on without epoch %d: %s", epoch, error)
            self.admit(start)

    def admit(self, checkpoint: Checkpoint, elo: float = 0.0) -> None:
        name = str(checkpoint.counters.epoch)
        if self._grows and name not in self.weights:
            self.add(name, weights_blob(checkpoint.weights), elo)

    def by_epoch(self) -> dict[int, float]:
        return {int(name): elo for name, elo in self.ratings().items() if name != _FIXED}

    def gauges(self) -> dict[str, float]:
        ratings = self.ratings().values()
        return {"league_size": len(ratings), "league_elo": -max(ratings)} if ratings else {}
