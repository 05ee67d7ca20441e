"""Makes the network deeper and wider as the run's data grows, and keeps what it has learnt.

Evaluators take their size from the weights that they are sent, so actors, workers and the league
know nothing of it.
"""

import dataclasses
import logging

from pypolygames.checkpoint.conversion import enlarged
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.errors import UserError
from pypolygames.machine import usable_memory
from pypolygames.models.spec import ModelSpec
from pypolygames.params.train import TrainSettings
from pypolygames.training.control.state import RunState
from pypolygames.training.learner.learner import Learner
from pypolygames.training.metrics.tracker import MetricsTracker
from pypolygames.training.recipe.memory import check_memory
from pypolygames.training.recipe.resources import Resources
from pypolygames.training.saving.checkpoints import Checkpoints

log = logging.getLogger(__name__)

MORE_BLOCKS, MORE_CHANNELS = 2, 16  # the kernels work on 16 channels at a time
CHANNELS_PER_BLOCK = 8  # the shape that growth keeps to
# As shares of the positions that a size needs: those that a run must expect to play with it, and
# those since its last growth, which matter where a resumed run has the data for several sizes.
LEAST_TO_COME, LEAST_BETWEEN = 0.5, 0.2


def next_size(spec: ModelSpec) -> ModelSpec:
    """Deeper and wider in turn: 4x32, 6x32, 6x48, 8x48, 8x64."""
    blocks, channels = spec.model.blocks, spec.model.channels
    if CHANNELS_PER_BLOCK * blocks <= channels:
        return spec.resized(blocks + MORE_BLOCKS, channels)
    return spec.resized(blocks, channels + MORE_CHANNELS)


class NetworkGrowth:
    """All ranks call its methods together, between epochs."""

    def __init__(
        self,
        settings: TrainSettings,
        resources: Resources,
        state: RunState,
        learner: Learner,
        metrics: MetricsTracker,
        checkpoints: Checkpoints,
    ) -> None:
        self._settings, self._resources, self._state = settings, resources, state
        self._learner, self._metrics, self._checkpoints = learner, metrics, checkpoints
        self._larger = next_size(state.spec) if settings.grow_after else None
        self._grown_at = 0  # in positions

    def is_due(self) -> bool:
        if self._larger is None:
            return False
        needed = self._settings.grow_after * self._larger.parameter_count
        played, before = self._metrics.counters().num_add, self._state.start.counters.num_add
        to_come = self._state.progress.extrapolate(played - before) - (played - before)
        due = played >= max(needed, self._grown_at + LEAST_BETWEEN * needed)
        due = due and to_come >= LEAST_TO_COME * needed
        return self._resources.ranks.gather(due)[0]

    def grow(self) -> None:
        """The optimiser starts again, with a warm-up."""
        state = self._state
        self._checkpoints.wait()  # a save may draw from torch's generator, as new weights do
        present = Checkpoint(spec=state.spec, weights=dict(self._learner.synchronize()))
        try:
            with self._resources.ranks.failing_together():
                larger = self._enlarged(present)
        except UserError as error:
            log.warning("the network stays at %s, as with more %s", state.spec, error)
            self._larger = None
            return
        counters = self._metrics.counters()
        self._learner.load(dataclasses.replace(larger, counters=counters))
        self._grown_at = counters.num_add
        state.spec, self._larger = larger.spec, next_size(larger.spec)
        state.progress.restart_warmup()
        log.info("The network grows to %s.", state.spec)

    def _enlarged(self, present: Checkpoint) -> Checkpoint:
        spec, resources = next_size(present.spec), self._resources
        larger = enlarged(present, spec, self._state.step)
        room = usable_memory() // resources.ranks.local_size
        check_memory(spec, spec.build(), self._settings, resources, room)
        return larger
