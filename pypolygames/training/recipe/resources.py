"""What the machine offers: its cores and devices, shared between the learner and self-play."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import torch

from pypolygames.games import loading
from pypolygames.inference.backend import choose_evaluator
from pypolygames.inference.devices import describe_device, is_cuda
from pypolygames.models import own_model
from pypolygames.models.spec import ModelSpec
from pypolygames.params.train import ActorSettings
from pypolygames.training.control.ranks import SINGLE_PROCESS, Ranks


@dataclasses.dataclass(frozen=True)
class Resources:
    learner_device: torch.device
    learner_threads: int
    inference_devices: list[torch.device]
    inference_threads: int  # of the channel's server, on a CPU
    actors: int
    games: int  # for each actor; 0 for as many as the evaluator needs
    cores: int
    # Processes that take the actors' place, for rules that the GIL would hold to one core.
    local_workers: int
    ranks: Ranks

    def __str__(self) -> str:
        devices = map(
            describe_device, dict.fromkeys([self.learner_device, *self.inference_devices])
        )
        shares = [f"for the first of {self.ranks.size} ranks"] * (self.ranks.size > 1)
        return ", ".join([*devices, f"{self.cores} core{'s' * (self.cores > 1)}", *shares])


def gains_from_a_gpu(spec: ModelSpec, given: Mapping[str, Any]) -> bool:
    """Tables learn far quicker in our own kernels, and those keep up with the interpreter."""
    waits_for_rules = spec.game.in_python and not given.get("no_self_play")
    return not (spec.family.has_tables or (waits_for_rules and spec.family.runs_natively))


def share_machine(
    devices: list[torch.device],
    spec: ModelSpec,
    settings: ActorSettings,
    ranks: Ranks = SINGLE_PROCESS,
    *,
    deterministic: bool = False,
) -> Resources:
    """Actors run at low priority on every core, and so fill whatever the others leave."""
    cores = settings.num_threads or ranks.own_cores()
    # Only one thread may use Apple's GPU, and that is the learner's.
    inference_devices = [
        torch.device("cpu") if d.type == "mps" else d for d in devices[1:] or devices
    ]
    on_channel = choose_evaluator(settings.evaluator, inference_devices, spec) == "channel"
    # The sums of a convolution, and so the weights, depend on how it is split among threads.
    half = 1 if deterministic else max(1, cores // 2)
    # On the channel an actor is idle while its batch runs, so others must fill the next ones.
    actors = max(cores, 3 * len(inference_devices) if on_channel else 1)
    actors = max(actors, 3 * cores * is_cuda(inference_devices[0]))
    in_files = loading.name_elsewhere(spec.game) and own_model.is_in_a_file(spec.model.model_name)
    needs_processes = spec.game.in_python and in_files
    return Resources(
        learner_device=devices[0],
        # Batches of a small network do not spread over more threads than this.
        learner_threads=min(half, 8) if devices[0].type == "cpu" else 1,
        inference_devices=inference_devices,
        inference_threads=half if inference_devices[0].type == "cpu" else 1,
        actors=1 if deterministic else settings.num_game or actors,
        games=settings.per_thread_batchsize,
        cores=cores,
        local_workers=cores if needs_processes and not deterministic else 0,
        ranks=ranks,
    )
