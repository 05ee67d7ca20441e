"""Works out what a `train` command means, from its flags and its folder, and writes nothing."""

import dataclasses
import time
from collections.abc import Mapping
from typing import Any

from pypolygames import _core
from pypolygames.errors import UserError, explaining_storage
from pypolygames.games.checking import check_quickly
from pypolygames.games.loading import is_built_in
from pypolygames.inference.devices import find_devices, use_device
from pypolygames.machine import usable_memory
from pypolygames.params.common import GameSettings
from pypolygames.params.train import TrainSettings
from pypolygames.setting import check_values, values_for
from pypolygames.training.control.ranks import SINGLE_PROCESS, Ranks
from pypolygames.training.control.state import RunState
from pypolygames.training.learner.optimizers import Optimizers
from pypolygames.training.learner.views import learns_natively
from pypolygames.training.recipe import job
from pypolygames.training.recipe.memory import check_memory
from pypolygames.training.recipe.resources import Resources, gains_from_a_gpu, share_machine
from pypolygames.training.recipe.settings import RunConfig, make_config
from pypolygames.training.recipe.start import begin, find_folder, resume

_TIMING_SECONDS = 0.03

PreparedRun = tuple[RunConfig, Resources, RunState]


def prepare_run(
    values: Mapping[str, Any], command: str, started: float | None, ranks: Ranks = SINGLE_PROCESS
) -> PreparedRun:
    """What the user chose, what the machine offers, and where the run stands.

    Its clock counts from `started`, or else from the end of this call.
    Raises UserError if the settings are invalid, or do not fit the run that is there.
    """
    restarts = ranks.gather(job.was_restarted())  # torchrun counts them on each host
    with ranks.failing_together(), explaining_storage():
        given = check_values(TrainSettings, values)
        restarted = any(restarts)
        game = GameSettings(**values_for(GameSettings, given))
        devices = ranks.own_devices(given.get("devices", ()))
        use_device(devices[0])
        memory = usable_memory() // ranks.local_size

        folder = find_folder(game, given)
        given = job.flags_to_go_on(given, folder, command) if restarted else given
        epochs = folder.epochs()
        resumed = resume(folder, game, given)
        start = resumed or begin(game, given, devices[0])
        if not (given.get("devices") or gains_from_a_gpu(start.spec, given)):
            devices = find_devices(["cpu"])
        folder.check_metrics()
        if restarted and started is not None:  # a program may make one call again and again
            given |= job.limits_left(given, folder, command, start.counters)
        if resumed:
            check_quickly(start.spec.game, given.get("max_time"), resumed=True)

        config = make_config(given, command, folder, start, devices[0], memory)
        if not is_built_in(start.spec.game):  # now, while nothing runs beside it
            cost = _core.step_seconds(start.spec.game, start.spec.encoder, _TIMING_SECONDS)
            config = dataclasses.replace(config, step_seconds=cost)
        settings, trial = config.settings, start.spec.build()
        resources = share_machine(
            devices, start.spec, settings, ranks, deterministic=settings.deterministic
        )
        check_memory(start.spec, trial, settings, resources, memory)
        Optimizers(trial, settings)  # for its refusals
        learns_natively(trial, settings, devices[0])  # likewise
    if len(set(ranks.gather((bool(epochs), start.counters.step)))) > 1:
        raise UserError(f"the ranks find different runs in {folder.path}: it must be shared")
    state = RunState(start, settings, started or time.monotonic(), epochs)
    return dataclasses.replace(config, was_restarted=restarted), resources, state
