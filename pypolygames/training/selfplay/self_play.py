"""A rank's self-play: actors that fill the replay buffer, with the weights that they are sent."""

from collections.abc import Mapping
from typing import NamedTuple

from torch import Tensor

from pypolygames.inference.backend import SELF_PLAY_CACHE_AGE
from pypolygames.models.weights import weights_blob
from pypolygames.training.config.resources import Resources
from pypolygames.training.config.settings import RunConfig
from pypolygames.training.config.traits import FIRST_SIMULATIONS, least_simulations
from pypolygames.training.metrics.counters import Metrics, self_play_totals
from pypolygames.training.selfplay.assembler import make_assembler, make_backend
from pypolygames.training.selfplay.league import League
from pypolygames.training.selfplay.prefill import PrefillGames
from pypolygames.training.selfplay.search_budget import AdaptiveSimulations
from pypolygames.training.state import RunState
from pypolygames.training.stopwatch import Stopwatch


class WeightSnapshot(NamedTuple):
    blob: bytes
    step: int


class SelfPlay:
    def __init__(
        self, config: RunConfig, resources: Resources, state: RunState, stopwatch: Stopwatch
    ) -> None:
        settings, least = config.settings, least_simulations(state.spec.game)
        self._stopwatch, self._players = stopwatch, state.spec.game.players
        asked = settings.num_rollouts
        self.budget = AdaptiveSimulations(
            max(state.start.num_rollouts or FIRST_SIMULATIONS, least) if asked is None else asked,
            least,
            fixed=asked is not None or settings.deterministic,
        )
        tuned = not settings.deterministic
        self.backend = make_backend(
            state.spec, settings, resources, tuned=tuned, cache_age=SELF_PLAY_CACHE_AGE
        )
        self.assembler = make_assembler(config, resources, state, self.backend)
        self._added_before = self.assembler.buffer_num_add()
        self._prefill_totals: Metrics = {}
        self.league = League(config, resources, state.start, self.assembler)
        self.newest = WeightSnapshot(weights_blob(state.start.weights), state.step)

    def start(self, prefill: PrefillGames | None = None) -> None:
        if prefill:
            self.assembler.restore(prefill.records)
            self._prefill_totals = self_play_totals(prefill.stats, self._players)
        self._update_actors()
        self.assembler.start()

    def push_weights(self, weights: Mapping[str, Tensor], step: int) -> None:
        actors_waited = self.assembler.stats().actors_held_seconds
        self.budget.update(actors_waited, self._stopwatch.totals["waiting"])
        with self._stopwatch("sync"):
            self.newest = WeightSnapshot(weights_blob(weights), step)
            self._update_actors()
        self.backend.check_drift()

    def _update_actors(self) -> None:
        self.assembler.update_model(self.newest.blob)
        self.assembler.set_simulations(self.budget.simulations)

    def totals(self) -> Metrics:
        assembler, stats = self.assembler, self.assembler.stats()
        played = self_play_totals(stats, self._players)
        return {
            "num_add": assembler.buffer_num_add() - self._added_before,
            "num_sample": assembler.buffer_num_sample(),
            "buffer_size": assembler.buffer_size(),
            "time_actors_waiting": stats.actors_held_seconds,
            **{name: total + self._prefill_totals.get(name, 0) for name, total in played.items()},
        }

    def gauges(self) -> Metrics:
        drift = self.backend.check_drift()
        return {"num_rollouts": self.budget.simulations, **drift, **self.league.gauges()}

    def stop(self) -> None:
        """Games that are not finished are lost."""
        self.assembler.close()

    def close(self) -> None:
        self.stop()
        self.league.close()
        self.backend.close()
