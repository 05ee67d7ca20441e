"""The parts that every kind of network is built from."""

import dataclasses
from typing import TypeVar

import torch
from torch import Tensor, nn

Layer = TypeVar("Layer", bound=nn.Module)

# A layer's inputs or outputs, as runs laid end to end. Each run is a shape, in which a length may
# be one of the three names below. `convert` reads this to find each weight's place in a new shape.
Axis = list[tuple[int | str, ...]]
PLANES, MOVES, VALUES = "planes", "moves", "values"

# Of the learning rate, for layers that read pooled features. These are all positive, so a step
# moves a unit's weights all one way, and without this most units soon stop firing for good.
POOLED_LR_SCALE = 0.1


@dataclasses.dataclass(frozen=True)
class LayerAxes:
    """What a layer's rows and columns stand for."""

    inputs: Axis | None = None  # by default one plain run
    outputs: Axis | None = None
    ends_branch: bool = False  # with zero weights here, its block changes nothing


def with_axes(layer: Layer, axes: LayerAxes) -> Layer:
    vars(layer)["axes"] = vars(axes)  # plain values, which TorchScript passes over
    return layer


def axes_of(layer: nn.Module) -> LayerAxes:
    return LayerAxes(**vars(layer).get("axes", {}))


def lr_scale_of(layer: nn.Module) -> float:
    return float(vars(layer).get("lr_scale", 1))


def pool(features: Tensor) -> Tensor:
    """Each channel's mean over the board, then each channel's maximum: [N, 2C]."""
    if features.requires_grad:  # far quicker backwards than amax
        cells = features.permute(0, 2, 3, 1).flatten(1, 2)
        return torch.cat([cells.mean(1), cells.max(1)[0]], 1)
    return torch.cat([features.mean((2, 3)), features.amax((2, 3))], 1)


def from_pool(channels: int, outputs: int, axis: Axis | None = None) -> nn.Linear:
    layer = nn.Linear(2 * channels, outputs)
    vars(layer)["lr_scale"] = POOLED_LR_SCALE
    return with_axes(layer, LayerAxes([(channels,), (channels,)], axis))


class ConvNorm(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, side: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, side, padding=side // 2, bias=False)
        self.norm = nn.BatchNorm2d(outputs)
