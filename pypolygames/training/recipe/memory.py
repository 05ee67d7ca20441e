"""Refuses at the start a run that would run out of memory later."""

import torch
from torch import Tensor, nn

from pypolygames.errors import UserError
from pypolygames.games.survey import survey_of
from pypolygames.machine import used_memory
from pypolygames.models.spec import ModelSpec
from pypolygames.params.train import TrainSettings
from pypolygames.training.recipe.defaults import position_bytes
from pypolygames.training.recipe.resources import Resources
from pypolygames.training.recipe.traits import FIRST_SIMULATIONS

# Of each weight: itself, its gradient and momentum, and the copies for recovery and for saving.
COPIES_ON_DEVICE, COPIES_ON_HOST = 7, 2
_NODE_BYTES, _SLOT_BYTES = 32, 4096


def check_memory(
    spec: ModelSpec, module: nn.Module, settings: TrainSettings, resources: Resources, room: int
) -> None:
    """`room` is this rank's share of the host's memory. The figures err on the low side."""
    device, games = resources.learner_device, resources.actors * max(resources.games, 1)
    weights = sum(weight.nbytes for weight in module.parameters())
    network, batch = f"the network ({spec})", f"--batchsize {settings.batchsize:,}"
    learner = {
        network: COPIES_ON_DEVICE * weights,
        batch: settings.batchsize * _activation_bytes(spec, module) // (2 if settings.amp else 1),
    }
    host = {
        "the program": used_memory(),
        f"--replay_capacity {settings.replay_capacity:,}": (
            settings.replay_capacity * position_bytes(spec.game, spec.encoder)
        ),
        network: COPIES_ON_HOST * weights,
        f"{games:,} games at once (--num_game, --per_thread_batchsize)": (
            games * _game_bytes(spec, settings)
        ),
    }
    if device.type == "cuda":
        _require(learner, torch.cuda.get_device_properties(device).total_memory, str(device))
    else:
        host |= {name: host.get(name, 0) + size for name, size in learner.items()}
    _require(host, room, "this machine")


def _game_bytes(spec: ModelSpec, settings: TrainSettings) -> int:
    """For a game in play: its tree, and its positions so far."""
    survey = survey_of(spec.game)
    tree = (settings.num_rollouts or FIRST_SIMULATIONS) * survey.choices * _NODE_BYTES
    return round(
        _SLOT_BYTES + tree + survey.decisions * position_bytes(spec.game, spec.encoder) / 2
    )


def _activation_bytes(spec: ModelSpec, module: nn.Module) -> int:
    """For one position: what the layers give, which is kept for the backward pass."""
    outputs: dict[int, Tensor] = {}

    def note(layer: nn.Module, inputs: object, output: object) -> None:
        if isinstance(output, Tensor):
            outputs[output.data_ptr()] = output  # some layers give back what they were given

    for layer in module.modules():
        if not any(layer.children()):
            layer.register_forward_hook(note)
    encoder = spec.encoder
    with torch.no_grad():
        module.eval()(torch.zeros(1, encoder.channels, encoder.height, encoder.width))
    return sum(output.nbytes for output in outputs.values())


def _require(needs: dict[str, int], room: int, owner: str) -> None:
    if (total := sum(needs.values())) > room:
        largest_first = sorted(needs, key=needs.__getitem__, reverse=True)
        raise UserError(
            f"the run needs at least {_size(total)} of memory, and {owner} allows it "
            f"{_size(room)}: "
            + ", ".join(f"{_size(needs[name])} for {name}" for name in largest_first[:3])
        )


def _size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"
