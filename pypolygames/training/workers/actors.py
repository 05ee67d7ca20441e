"""What a worker plays with, as its learner's job describes it."""

import dataclasses
import secrets

import torch

from pypolygames import _core
from pypolygames.checkpoint.format import read_spec
from pypolygames.errors import UserError
from pypolygames.games import loading
from pypolygames.models import own_model
from pypolygames.params.train import ActorSettings, SelfPlaySettings
from pypolygames.setting import check_values
from pypolygames.training.recipe.resources import share_machine
from pypolygames.training.selfplay.assembler import actor_params, make_backend
from pypolygames.training.selfplay.league import POOL_SIZE, OpponentPool
from pypolygames.training.workers import protocol

CALIBRATION_POSITIONS = 4096  # of its own games, kept to quantise new weights on


class WorkerActors:
    """The actors and networks of one job. They start paused, and with no weights."""

    def __init__(
        self, job: protocol.Job, settings: ActorSettings, devices: list[torch.device]
    ) -> None:
        self.job = dataclasses.replace(job, route={})
        try:
            self.spec, league_spec = read_spec(job.spec), read_spec(job.league_spec)
            change = loading.change_since(job.spec["game"], self.spec.game)
            name = self.spec.model.model_name
            if change := change or own_model.change_since(job.spec.get("model_digest"), name):
                raise UserError(f"its code is not the same as this worker's. {change}")
            checked = check_values(SelfPlaySettings, job.self_play)
            self_play = SelfPlaySettings(**checked)
        except (UserError, KeyError, TypeError) as error:
            raise UserError(f"cannot serve this learner: {error}") from None
        # With no learner here, every device serves self-play.
        resources = share_machine([devices[0], *devices], self.spec, settings)
        self.cores = resources.cores
        self.backend = make_backend(self.spec, settings, resources, tuned=True)
        params = actor_params(self_play, resources, self.backend, job.league_share)
        params.seed = secrets.randbits(64)
        params.outbox, params.sample_ratio = True, 0
        params.replay.capacity = CALIBRATION_POSITIONS
        self.assembler = _core.ChannelAssembler(self.backend.model, params)
        members = range(min(job.league_size, POOL_SIZE))
        backends = (make_backend(league_spec, settings, resources, tuned=False) for _ in members)
        self.pool = OpponentPool(self.assembler, backends)
        self.step = 0  # of its weights
        self._counted = self.assembler.stats()
        self.assembler.pause(True)
        self.assembler.start()

    def take_counts(self) -> dict[str, int]:
        before, self._counted = self._counted, self.assembler.stats()
        names = protocol.WORK_COUNTS
        return {name: getattr(self._counted, name) - getattr(before, name) for name in names}

    def close(self) -> None:
        self.assembler.close()
        self.pool.close()
        self.backend.close()
