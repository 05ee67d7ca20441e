"""From the flags that a user gave to a whole network."""

import dataclasses
import logging
from collections.abc import Mapping
from typing import Any

import torch
from torch import nn

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.machine import usable_memory, used_memory
from pypolygames.models import own_model, zoo
from pypolygames.models.building import check_own
from pypolygames.models.equivariance import Equivariance
from pypolygames.models.family import family_of
from pypolygames.models.names import settled, standard_name, unread_settings
from pypolygames.models.spec import ModelSpec, extend
from pypolygames.models.tables import TableNet
from pypolygames.params.common import CHANNELS
from pypolygames.params.model import (
    DEFAULT_MODEL,
    SIZES,
    TABLE_MODEL,
    ModelSettings,
    PlaneSettings,
    ZooSettings,
)
from pypolygames.setting import values_for

log = logging.getLogger(__name__)

MOST_PARAMETERS = 100_000_000  # with its optimiser's state, about what a checkpoint may hold
BYTES_TO_BUILD = 12  # for each parameter: it is built, and then tried, from a copy
MANY_NUMBERS, FEW_INPUTS = 32, 200
SHALLOW_BLOCKS, MOST_SHALLOW_SIDE = 2, 8
# What the default network is, in the terms of Polygames' models.
_DEFAULT_AS_ZOO = dataclasses.asdict(ZooSettings(nb_layers_per_net=2, bn=True)) | {"fcsize": None}


def choose_spec(
    game: _core.Game,
    encoder: _core.Encoder,
    given: Mapping[str, Any],
    inherited: ModelSettings | None = None,
    device: str = "cpu",
) -> ModelSpec:
    """What is not given comes from `inherited`, or else suits the game and the kind of device."""
    asked = values_for(ModelSettings, given)
    values = (dataclasses.asdict(inherited) if inherited else {}) | asked
    name = standard_name(values["model_name"]) if "model_name" in values else _kind_for(asked)
    for flag in sorted(asked.keys() & unread_settings(name)):
        if name in zoo.DESIGNS:  # nor had it in the original, whose commands give them freely
            log.warning("--%s has no effect on the network %s", flag, name)
        elif name != DEFAULT_MODEL or asked[flag] != _DEFAULT_AS_ZOO[flag]:
            raise UserError(f"the network {name} has no --{flag}: leave it out")

    if name == TABLE_MODEL and (game.hides_information or not game.is_two_player_zero_sum):
        raise UserError(f"the network {name} is for games of two opponents who see everything")
    if encoder.feature_planes and not inherited and not _reads_features(name, given):
        encoder = game.encoders[-1]
    has_features = encoder.feature_planes > 0
    if (
        game.encoders[0].feature_planes
        and given.get("input_features", has_features) != has_features
    ):
        raise UserError("this network's input planes are fixed: leave out --input_features")
    planes = PlaneSettings(**values_for(PlaneSettings, values))
    inputs = extend(game, encoder, planes).channels
    size = default_size(game, device)
    if name == DEFAULT_MODEL:
        size["predict_end_state"] = _learns_from_end_state(game, encoder)
        if device == "cpu" and _starts_shallow(encoder, given):
            size["blocks"] = SHALLOW_BLOCKS
    if design := zoo.DESIGNS.get(name):
        size = {"blocks": design.blocks, "channels": min(design.nnsize * inputs, CHANNELS[1])}
    if "nnsize" in given:
        values["channels"] = int(given["nnsize"] * inputs)
        if asked.get("channels", values["channels"]) != values["channels"]:
            raise UserError("give either --nnsize or --channels")
    return ModelSpec(game, encoder, settled(size | values | {"model_name": name}))


def default_size(game: _core.Game, device: str) -> dict[str, int]:
    """Deep enough to see across the board. On a GPU it fits, with its batches, in 4 GB."""
    encoder = game.encoders[0]
    side = max(encoder.width, encoder.height)
    tiny = encoder.width * encoder.height <= 16
    if side == 1 and game.hides_information:  # it takes many more steps, and a critic's too
        blocks, channels = (
            (3, 256) if device == "cuda" else (2, 64 if encoder.channels <= FEW_INPUTS else 128)
        )
    elif side == 1:  # flat inputs
        blocks, channels = (4, 256) if device == "cuda" else (3, 96)
    elif encoder.number_planes > MANY_NUMBERS:  # hands and counters need channels of their own
        blocks, channels = (6, 96) if device == "cuda" else (3 if tiny else 4, 48)
    elif device == "cuda":
        blocks, channels = (3, 32) if tiny else (6, 64) if side <= 8 else (8, 96)
    else:
        blocks, channels = (2, 16) if tiny else (4, 32) if side <= 10 else (5, 32)
    return {"blocks": blocks, "channels": channels}


def _reads_features(name: str, given: Mapping[str, Any]) -> bool:
    """Not if its width follows from the number of planes, or its code must know that number."""
    if "nnsize" in given or not given.get("input_features", True):
        return False
    if name == TABLE_MODEL:  # they would cost more than all the rest of a node
        return False
    return own_model.takes_inputs(name) if family_of(name).is_own else name not in zoo.DESIGNS


def _starts_shallow(encoder: _core.Encoder, given: Mapping[str, Any]) -> bool:
    """Input features do the work of the first blocks, until the network has the data to grow."""
    will_grow = given.get("grow_after") != 0 and not given.keys() & SIZES
    small_board = max(encoder.width, encoder.height) <= MOST_SHALLOW_SIDE
    return will_grow and small_board and encoder.feature_planes > 0


def _learns_from_end_state(game: _core.Game, encoder: _core.Encoder) -> bool:
    """Where it has been shown to help: see docs/methods.md."""
    planes = encoder.bit_planes + encoder.field_planes
    is_searched = game.is_two_player_zero_sum and not game.hides_information
    return is_searched and planes > 0 and encoder.width * encoder.height > 1


def new_module(spec: ModelSpec, seed: int, init_method: str | None = None) -> nn.Module:
    if (count := spec.parameter_count) > MOST_PARAMETERS:
        raise UserError(f"that network has {count:,} parameters; the most is {MOST_PARAMETERS:,}")
    if (size := BYTES_TO_BUILD * count) > (room := usable_memory() - used_memory()):
        raise UserError(
            f"that network takes {size // 10**6:,} MB of memory to build, and this machine allows "
            f"{room // 10**6:,} MB more"
        )
    with torch.random.fork_rng([]):
        if spec.family.is_own:
            check_own(spec.build(), spec.game, spec.encoder, str(spec))
        torch.default_generator.manual_seed(seed)  # and not the GPUs' too
        module = spec.build()
        for layer in module.modules() if init_method else ():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                getattr(nn.init, f"{init_method}_")(layer.weight)
    if isinstance(module, TableNet):
        module.design(spec.game, spec.encoder)
    if equivariance := Equivariance.find(module, spec.encoder):
        equivariance.impose()
    return module


def _kind_for(asked: Mapping[str, Any]) -> str:
    """The default network, unless a flag asks for what only one of Polygames' has."""
    if all(asked.get(flag, usual) == usual for flag, usual in _DEFAULT_AS_ZOO.items()):
        return DEFAULT_MODEL
    return "GenericModel" if "fcsize" in asked else "ResConvConvLogitPoolModelV2"
