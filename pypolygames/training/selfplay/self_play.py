"""A rank's self-play: actors that fill the replay buffer, with the weights that they are sent."""

import collections
import logging
from collections.abc import Mapping

from torch import Tensor

from pypolygames import _core
from pypolygames.inference.backend import SELF_PLAY_CACHE_AGE, EvaluatorBackend
from pypolygames.inference.devices import wait_for
from pypolygames.models.weights import WeightSnapshot
from pypolygames.params.common import describe_game
from pypolygames.training.control.state import RunState
from pypolygames.training.control.stopwatch import Stopwatch
from pypolygames.training.metrics.counters import Metrics, self_play_totals
from pypolygames.training.recipe.resources import Resources
from pypolygames.training.recipe.settings import RunConfig
from pypolygames.training.recipe.traits import FIRST_SIMULATIONS, least_simulations
from pypolygames.training.selfplay.assembler import learner_params, make_assembler, make_backend
from pypolygames.training.selfplay.curriculum import Curriculum
from pypolygames.training.selfplay.imitation import Imitation
from pypolygames.training.selfplay.league import League
from pypolygames.training.selfplay.prefill import PrefillGames
from pypolygames.training.selfplay.sampler import Sampler
from pypolygames.training.selfplay.search_budget import AdaptiveSimulations

log = logging.getLogger(__name__)


class SelfPlay:
    def __init__(
        self, config: RunConfig, resources: Resources, state: RunState, stopwatch: Stopwatch
    ) -> None:
        settings, least = config.settings, least_simulations(state.spec.game)
        self._config, self._resources, self._state = config, resources, state
        self._stopwatch, self._players = stopwatch, state.spec.game.players
        asked = settings.num_rollouts
        self.budget = AdaptiveSimulations(
            max(state.start.num_rollouts or FIRST_SIMULATIONS, least) if asked is None else asked,
            least,
            fixed=asked is not None or settings.deterministic,
        )
        self._curriculum = Curriculum(config, resources, state)
        self.backend = self._make_backend()
        self.assembler = make_assembler(config, resources, state, self.backend)
        self.sampler = Sampler(self.assembler, settings, resources.learner_device, stopwatch)
        # What the assembler's own counts must be added to.
        self._earlier = collections.Counter(num_add=-self.assembler.buffer_num_add())
        self.league = League(config, resources, state.start, self.assembler)
        self.newest = WeightSnapshot(state.start.weights, state.step)
        self._imitation, self._restored = None, 0
        if config.recorded:  # the actors wait meanwhile
            params = learner_params(settings, resources, state, self.backend)
            self._imitation = Imitation(config.recorded, config, state, self.backend.model, params)
            self.sampler.assembler = self._imitation.assembler
            self.assembler.pause(True)

    def start(self, prefill: PrefillGames | None = None) -> None:
        kind = describe_game(self.backend.spec.game), self.backend.spec.encoder.version
        if prefill and (prefill.game, prefill.encoder_version) == kind:
            self.assembler.restore(prefill.records)
            self._earlier.update(self_play_totals(prefill.stats, self._players))
        self._restored = self.assembler.buffer_num_add()
        self._update_actors()
        self.assembler.start()

    def push_weights(self, weights: Mapping[str, Tensor], step: int) -> None:
        if not self._imitation:
            held, waited = self.totals()["time_actors_waiting"], self._stopwatch.totals["waiting"]
            self.budget.update(held, waited)
        with self._stopwatch("sync"):
            newest = WeightSnapshot(weights, step)
            wait_for(self._resources.learner_device)  # other streams will read the copy
            self.newest = newest
            self._update_actors()
        self.backend.check_drift()
        if self._curriculum.advance():
            self._change_game()
        if self._imitation and self._imitation.is_over():
            self._end_imitation()

    @property
    def is_imitating(self) -> bool:
        return self._imitation is not None

    def _end_imitation(self) -> None:
        self._earlier.update(num_sample=self.sampler.assembler.buffer_num_sample())
        self._imitation, self.sampler.assembler = None, self.assembler
        self.assembler.pause(False)
        log.info("Self-play takes over from the recorded games.")

    def _update_actors(self) -> None:
        if self.backend.parallel_games:
            self.backend.share_weights(self.newest.tensors)
        else:
            self.assembler.update_model(self.newest.blob)
        self.assembler.set_simulations(self.budget.simulations)

    def _make_backend(self) -> EvaluatorBackend:
        spec, settings = self._curriculum.spec, self._config.settings
        tuned, age = not settings.deterministic, SELF_PLAY_CACHE_AGE
        return make_backend(spec, settings, self._resources, tuned=tuned, cache_age=age)

    def _change_game(self) -> None:
        """The replay buffer starts again, with a warm-up."""
        self.stop()
        self.backend.close()
        self._earlier, self.backend = collections.Counter(self.totals()), self._make_backend()
        del self._earlier["buffer_size"]
        params = learner_params(self._config.settings, self._resources, self._state, self.backend)
        self.assembler = self.sampler.assembler = _core.ChannelAssembler(self.backend.model, params)
        log.info("Self-play moves on to %s.", describe_game(self.backend.spec.game))
        self.start()

    def totals(self) -> Metrics:
        assembler, stats = self.assembler, self.assembler.stats()
        own = {
            "num_add": assembler.buffer_num_add(),
            "num_sample": self.sampler.assembler.buffer_num_sample(),
            "buffer_size": assembler.buffer_size(),
            "time_actors_waiting": stats.actors_held_seconds,
            **self_play_totals(stats, self._players),
        }
        return {name: total + self._earlier[name] for name, total in own.items()}

    def gauges(self) -> Metrics:
        drift = self.backend.check_drift()
        own = {
            "num_rollouts": self.budget.simulations,
            "board_width": self.backend.spec.encoder.width,
        }
        if not self.sampler.assembler.is_warm():
            stats = self.assembler.stats()
            in_play = max(0, stats.positions - (self.assembler.buffer_num_add() - self._restored))
            own["warmup_positions"] = self.assembler.buffer_size() + in_play
        return own | drift | self.league.gauges()

    def stop(self, *, keep_unfinished: bool = False) -> None:
        """Games in play are lost, or else kept with the search's value for their result."""
        self.assembler.close()
        if keep_unfinished:
            self.assembler.deliver_unfinished()

    def close(self) -> None:
        self.stop()
        self.sampler.close()
        self.league.close()
        self.backend.close()
