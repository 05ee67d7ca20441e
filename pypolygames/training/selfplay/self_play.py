"""A rank's source of games: a replay buffer, and the actors that fill it in the present stage."""

import collections
import dataclasses
from collections.abc import Mapping

from torch import Tensor

from pypolygames import _core
from pypolygames.checkpoint.saver import Replay
from pypolygames.inference.backend import SELF_PLAY_CACHE_AGE, EvaluatorBackend
from pypolygames.inference.devices import wait_for
from pypolygames.models.weights import WeightSnapshot
from pypolygames.training.control.state import RunState
from pypolygames.training.control.stopwatch import Stopwatch
from pypolygames.training.learner.schedule import EXPLORATION, annealing
from pypolygames.training.learner.views import takes_packed_batches
from pypolygames.training.metrics.counters import Metrics, self_play_totals
from pypolygames.training.recipe.resources import Resources
from pypolygames.training.recipe.settings import RunConfig
from pypolygames.training.recipe.stages import Source, Stage
from pypolygames.training.recipe.traits import (
    FIRST_SIMULATIONS,
    least_alphabeta_simulations,
    least_simulations,
)
from pypolygames.training.selfplay.assembler import make_assembler, make_backend
from pypolygames.training.selfplay.league import League
from pypolygames.training.selfplay.sampler import Sampler
from pypolygames.training.selfplay.search_budget import AdaptiveSimulations


@dataclasses.dataclass(frozen=True)
class StageActors:
    """They are replaced as one, so that another thread sees those of a single stage."""

    number: int
    source: Source
    backend: EvaluatorBackend
    assembler: _core.ChannelAssembler
    league: League

    def close(self) -> None:
        self.assembler.close()
        self.league.close()
        self.backend.close()


class SelfPlay:
    def __init__(
        self, config: RunConfig, resources: Resources, state: RunState, stopwatch: Stopwatch
    ) -> None:
        self._config, self._resources, self._state = config, resources, state
        settings, least = config.settings, self._least_at(state.step)
        first = least if state.spec.family.has_tables else FIRST_SIMULATIONS
        self._stopwatch, self._players = stopwatch, state.spec.game.players
        asked = 0 if state.spec.game.hides_information else settings.num_rollouts
        self.budget = AdaptiveSimulations(
            max(state.start.num_rollouts or first, least) if asked is None else asked,
            least,
            fixed=asked is not None or settings.deterministic,
        )
        self.newest = WeightSnapshot(state.start.weights, state.step)
        self.actors = self._make_actors(config.recipe.stage, None)
        device = resources.learner_device
        is_packed = takes_packed_batches(state.spec, settings, device)
        self.sampler = Sampler(self.assembler, settings, device, stopwatch, is_packed=is_packed)
        # What the assembler's own counts must be added to.
        self._earlier = collections.Counter(num_add=-self.assembler.buffer_num_add())

    @property
    def assembler(self) -> _core.ChannelAssembler:
        return self.actors.assembler

    @property
    def exploration(self) -> float:
        """Where information is hidden."""
        return EXPLORATION * annealing(self._state.step, self._state.progress)

    def start(self) -> None:
        self._restored = self.assembler.buffer_num_add()
        self._update_actors()
        self.assembler.start()

    def begin(self, stage: Stage, weights: Mapping[str, Tensor]) -> None:
        """With another game or source, the replay buffer starts again, with a warm-up.

        Evaluators take their size from the weights, so a larger network needs nothing new.
        """
        self.push_weights(weights, self._state.step)
        before = self.actors
        if stage.source is before.source and stage.spec.game is before.backend.spec.game:
            return
        before.close()
        self._earlier = collections.Counter(self.totals())
        del self._earlier["buffer_size"]
        self.actors = self._make_actors(stage, before)
        self.sampler.assembler = self.assembler
        self.start()

    def push_weights(self, weights: Mapping[str, Tensor], step: int) -> None:
        if self.actors.source is not Source.RECORDED:
            held, waited = self.totals()["time_actors_waiting"], self._stopwatch.totals["waiting"]
            self.budget.least = self._least_at(step)
            self.budget.update(held, waited)
        with self._stopwatch("sync"):
            newest = WeightSnapshot(weights, step)
            wait_for(self._resources.learner_device)  # other streams will read the copy
            self.newest = newest
            self._update_actors()
        self.actors.backend.check_drift()

    def replay(self) -> Replay | None:
        """The games to save. Recorded ones have their own files."""
        if self.actors.source is Source.RECORDED:
            return None
        return self.actors.backend.spec, self.assembler.snapshot()

    def totals(self) -> Metrics:
        assembler, stats = self.assembler, self.assembler.stats()
        own = {
            "num_add": assembler.buffer_num_add(),
            "num_sample": assembler.buffer_num_sample(),
            "buffer_size": assembler.buffer_size(),
            "time_actors_waiting": stats.actors_held_seconds,
            **self_play_totals(stats, self._players),
        }
        return {name: total + self._earlier[name] for name, total in own.items()}

    def gauges(self) -> Metrics:
        backend, assembler = self.actors.backend, self.assembler
        own: Metrics = {
            "num_rollouts": self.budget.simulations,
            "board_width": backend.spec.encoder.width,
        }
        if backend.spec.game.hides_information:
            own = {"exploration": self.exploration, "board_width": own["board_width"]}
        own["stage"] = self.actors.number
        if not assembler.is_warm():
            in_play = assembler.stats().positions - (assembler.buffer_num_add() - self._restored)
            own["warmup_positions"] = assembler.buffer_size() + max(0, in_play)
        return own | backend.check_drift() | self.actors.league.gauges()

    def stop(self, *, keep_unfinished: bool = False) -> None:
        """Games in play are lost, or else kept with the search's value for their result."""
        self.assembler.close()
        if keep_unfinished:
            self.assembler.deliver_unfinished()

    def close(self) -> None:
        self.stop()
        self.sampler.close()
        self.actors.close()

    def _make_actors(self, stage: Stage, before: StageActors | None) -> StageActors:
        config, resources, state = self._config, self._resources, self._state
        tuned, age = not config.settings.deterministic, SELF_PLAY_CACHE_AGE
        backend = make_backend(stage.spec, config.settings, resources, tuned=tuned, cache_age=age)
        assembler = make_assembler(config, resources, state, backend, restores=before is None)
        league = League(
            config, resources, assembler, state.start, before.league if before else None
        )
        return StageActors(
            before.number + 1 if before else 0, stage.source, backend, assembler, league
        )

    def _least_at(self, step: int) -> float:
        spec = self._state.spec
        if spec.family.has_tables:
            return least_alphabeta_simulations(spec.game, step * self._config.settings.batchsize)
        return least_simulations(spec)

    def _update_actors(self) -> None:
        if self.actors.backend.parallel_leaves:
            self.actors.backend.share_weights(self.newest.tensors)
        else:
            self.assembler.update_model(self.newest.blob)
        self.assembler.set_simulations(self.budget.simulations)
        self.assembler.set_exploration(self.exploration)
