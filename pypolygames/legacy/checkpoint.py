"""Translates what Polygames saved."""

import re
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.legacy import layout
from pypolygames.models import zoo
from pypolygames.models.arrays import LazyTensors
from pypolygames.models.names import settled, standard_name
from pypolygames.models.spec import ModelSpec, extend
from pypolygames.params.model import ModelSettings, PlaneSettings, ZooSettings
from pypolygames.params.train import TrainSettings
from pypolygames.setting import settings_of


class _StandIn:
    """Stands in for a class that its pickles name. It keeps attributes, and does nothing."""

    def __init__(self, *ignored: object) -> None:
        pass


_CLASSES = [
    *(f"pypolygames.params.{kind}Params" for kind in ("Game", "Model", "Optim", "Simulation")),
    "pypolygames.params.ExecutionParams",
    "pypolygames.utils.command_history.CommandHistory",
    "pathlib.PosixPath",
]
# For `torch.serialization.safe_globals`.
STAND_INS: list[Any] = [(type("StandIn", (_StandIn,), {}), name) for name in _CLASSES]

# Those of its flags that hold for a run that is resumed here, if the user typed them there.
_CARRIED = {
    "optim_params": ["epoch_len", "batchsize", "lr", "eps", "grad_clip"],
    "simulation_params": [
        *("num_rollouts", "replay_capacity", "replay_warmup", "sync_period", "rewind"),
        *("randomized_rollouts", "sample_before_step_idx"),
    ],
    "execution_params": ["saving_period", "seed", "tournament_mode"],
    "model_params": ["batchnorm_momentum"],
}
_KEY = re.compile(r"(conv_nets\.\d+|(?:res|u)nets\.\d+\.\d+|\w+)((?:\.\d+)*)\.(\w+)")


def read_weights(content: Mapping[str, Any], spec: ModelSpec) -> dict[str, Tensor]:
    weights = {
        rename(key, spec.model): tensor
        for key, tensor in LazyTensors(content["model_state_dict"]).items()
        if "training" not in key and not key.startswith("predict_pi_logit")
    }
    if spec.model.model_name == "Connect4BenchModel":  # it reads only the first two planes
        stem = weights["trunk.stem.weight"]
        inputs = spec.encoder.channels * spec.encoder.height * spec.encoder.width
        weights["trunk.stem.weight"] = torch.nn.functional.pad(stem, (0, inputs - stem.shape[1]))
    counts = [name for name in spec.skeleton().state_dict() if "num_batches" in name]
    return {name: torch.tensor(0) for name in counts} | weights  # old ones lack the counts


def read_commands(content: Mapping[str, Any]) -> list[str]:
    history = getattr(content.get("command_history"), "_commands", [])
    return [" ".join(map(str, command)) for command in history]


def rename(key: str, model: ModelSettings) -> str:
    """Our name for one of its tensors; the same name if it has no such tensor."""
    match = _KEY.fullmatch(key)
    design = zoo.DESIGNS.get(str(model.model_name))
    if match is None or design is None:
        return key
    layer, nesting, tensor = match.groups()
    # Each batch norm wraps what came before it, and so is second in a list.
    part = "norm" if nesting.strip(".0") else "conv"
    if model.model_name == "Connect4BenchModel":
        places = {"fc1": "trunk.stem", "fc2": "trunk.blocks.0", "fc3": "trunk.blocks.1"}
        places |= {"fc_pi": "policy.out", "fc_val": "value.out"}
    elif "." in layer:
        kind, block, *index = layer.split(".")
        doubled = kind == "resnets" and not str(model.model_name).endswith("V2")
        if nesting == ".1" and (doubled or (kind == "conv_nets" and model.pooling)):
            part = "late_norm"
        places = {layer: ".layers.".join([f"trunk.blocks.{block}", *index]) + f".{part}"}
    else:
        places = dict.fromkeys(["mono", "net", "net1"], f"trunk.stem.{part}")
        places |= {f"net{i + 2}": f"trunk.blocks.{i}.{part}" for i in range(3)}
        places |= {"pi_logit": "policy.out", "pi3": "policy.out"}
        values = [["v"], ["v", "v2"], ["v1", "v2", "v3"]][design.depth]
        part = part.replace("conv", "linear")
        for head, hidden in ("value", values[:-1]), ("policy", ["pi1", "pi2"]):
            places |= {name: f"{head}.hidden.{i}.{part}" for i, name in enumerate(hidden)}
        places[values[-1]] = "value.out"
    return f"{places[layer]}.{tensor}" if layer in places else key


def read_spec(content: Mapping[str, Any]) -> ModelSpec:
    """Raises UserError for what cannot be used, and KeyError or the like for what is damaged."""
    stored = {**vars(content["game_params"]), **vars(content["model_params"])}
    flags = {name: value for name, value in stored.items() if value is not None}
    name = str(flags["game_name"])
    known = r"Connect4|(Hex|Havannah)\d*(pie)?|Breakthrough(V2)?|(Othello|Reversi)(Opt)?\d*"
    if not re.fullmatch(known, name, re.IGNORECASE):
        raise UserError(
            f"it is Polygames' checkpoint for {name[:60]!r}; those load only for "
            + ", ".join(layout.FAMILIES)
            + " (without Ext)" * name.lower().endswith("ext")
        )
    game = _core.load_game(name)
    encoder = layout.adapter(
        game, layout.BREAKTHROUGH_V2 if name.lower().endswith("v2") else layout.ENCODER
    )
    kind = standard_name(flags.get("model_name", "GenericModel"))
    if kind not in zoo.DESIGNS or kind == "AmazonsModel":
        raise UserError(f"it is Polygames' checkpoint of {kind[:60]}, which does not load here")
    design, declared = zoo.DESIGNS[kind], settings_of(PlaneSettings)
    planes = {key: declared[key].check(flags[key]) for key in declared if key in flags}
    inputs = extend(game, encoder, PlaneSettings(**planes)).channels
    values = planes | {key: flags[key] for key in settings_of(ZooSettings) if key in flags}
    values["blocks"] = flags.get("nb_nets", design.blocks)
    values["channels"] = int(flags.get("nnsize", design.nnsize) * inputs)
    return ModelSpec(game, encoder, settled(values | {"model_name": kind}))


def typed_flags(content: Mapping[str, Any], commands: list[str]) -> dict[str, Any]:
    typed, declared = set(re.findall(r"--(\w+)", " ".join(commands))), settings_of(TrainSettings)
    given = {}
    for group, names in _CARRIED.items():
        for name in typed.intersection(names):
            try:
                given[name] = declared[name].check(getattr(content[group], name))
            except (UserError, KeyError, AttributeError):
                continue  # ours stands, as the network matters more than a flag
    return given
