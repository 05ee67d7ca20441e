"""The parts that every kind of network is built from."""

import dataclasses
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

Layer = TypeVar("Layer", bound=nn.Module)

# A layer's inputs or outputs, as runs laid end to end. Each run is a shape, in which a length may
# be one of the three names below. `convert` reads this to find each weight's place in a new shape.
Axis = list[tuple[int | str, ...]]
PLANES, MOVES, VALUES = "planes", "moves", "values"

# Of the learning rate, for layers that read pooled features. These are all positive, so a step
# moves a unit's weights all one way, and at the full rate most units soon stop firing for good.
POOL_RATE_SHARE = 0.1


@dataclasses.dataclass(frozen=True)
class Wiring:
    inputs: Axis | None = None  # by default one plain run
    outputs: Axis | None = None
    ends_branch: bool = False  # with zero weights here, its block changes nothing


def wired(layer: Layer, wiring: Wiring) -> Layer:
    vars(layer)["wiring"] = vars(wiring)  # plain values, which TorchScript passes over
    return layer


def wiring_of(layer: nn.Module) -> Wiring:
    return Wiring(**vars(layer).get("wiring", {}))


def rate_share_of(layer: nn.Module) -> float:
    return float(vars(layer).get("rate_share", 1))


def pool(features: Tensor) -> Tensor:
    """Each channel's mean over the board, then each channel's maximum: [N, 2C]."""
    if features.requires_grad:  # far quicker backwards than amax, but tied to one size in exports
        highest = functional.adaptive_max_pool2d(features, (1, 1)).flatten(1)
    else:
        highest = features.amax((2, 3))
    return torch.cat([features.mean((2, 3)), highest], 1)


def from_pool(channels: int, outputs: int, axis: Axis | None = None) -> nn.Linear:
    layer = nn.Linear(2 * channels, outputs)
    vars(layer)["rate_share"] = POOL_RATE_SHARE
    return wired(layer, Wiring([(channels,), (channels,)], axis))


class ConvNorm(nn.Module):
    def __init__(self, inputs: int, outputs: int, side: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, side, padding=side // 2, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, features: Tensor) -> Tensor:
        normalized: Tensor = self.norm(self.conv(features))
        return normalized
