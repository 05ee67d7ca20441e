"""The heads of Polygames' models. Each maps a trunk's features to numbers [N, outputs]."""

import math
from collections import OrderedDict

import torch
from torch import Tensor, nn

from pypolygames import _core
from pypolygames.models.layers import MOVES, Axis, LayerAxes, from_pool, pool, with_axes
from pypolygames.models.trunks import activation
from pypolygames.params.model import ModelSettings


def _hidden_layer(linear: nn.Linear, settings: ModelSettings, *, normed: bool) -> nn.Module:
    norm = nn.BatchNorm1d(linear.out_features) if normed else nn.Identity()
    return nn.Sequential(OrderedDict(linear=linear, norm=norm, activation=activation(settings)))


class DenseHead(nn.Sequential):
    """Reads features of one `shape`, flattened, through `depth` hidden layers."""

    def __init__(
        self, settings: ModelSettings, shape: tuple[int, ...], outputs: int, axis: Axis, depth: int
    ) -> None:
        super().__init__()
        self.flatten = nn.Flatten()
        self.hidden = nn.Sequential()
        for _ in range(depth):
            linear = with_axes(nn.Linear(math.prod(shape), settings.fcsize), LayerAxes([shape]))
            self.hidden.append(_hidden_layer(linear, settings, normed=settings.bn))
            shape = (settings.fcsize,)
        self.out = with_axes(nn.Linear(math.prod(shape), outputs), LayerAxes([shape], axis))


class PooledHead(nn.Module):
    """Reads each channel's maximum and then its mean, and so fits any board."""

    def __init__(self, settings: ModelSettings, outputs: int, axis: Axis, depth: int) -> None:
        super().__init__()
        self.width = width = settings.channels
        self.hidden = nn.Sequential()
        for _ in range(depth):
            self.hidden.append(_hidden_layer(from_pool(width, 2 * width), settings, normed=False))
        plain = with_axes(nn.Linear(2 * width, outputs), LayerAxes(None, axis))
        self.out = plain if depth else from_pool(width, outputs, axis)

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = self.out(self.hidden(pool(features).roll(self.width, 1)))
        return result


class ConvPolicy(nn.Module):
    def __init__(self, encoder: _core.Encoder, settings: ModelSettings) -> None:
        super().__init__()
        width, side, extras = settings.channels, settings.nnks, encoder.extra_logits
        conv = nn.Conv2d(width, encoder.policy_planes, side, padding=side // 2)
        self.out = with_axes(conv, LayerAxes(None, [(MOVES,)]))
        self.extra_logits = from_pool(width, extras) if extras else None

    def forward(self, features: Tensor) -> Tensor:
        policy: Tensor = self.out(features).flatten(1)
        if self.extra_logits is not None:
            policy = torch.cat([policy, self.extra_logits(pool(features))], 1)
        return policy


class SummedPolicy(nn.Module):
    """A move's logit is the sum of one for its plane, one for its row and one for its column."""

    def __init__(self, encoder: _core.Encoder, settings: ModelSettings, shape: tuple[int, ...]):
        super().__init__()
        self.sizes = [encoder.policy_planes, encoder.height, encoder.width, encoder.extra_logits]
        axis: Axis = [(MOVES,), *((size,) for size in self.sizes[1:])]
        self.parts = DenseHead(settings, shape, sum(self.sizes), axis, depth=2)

    def forward(self, features: Tensor) -> Tensor:
        planes, rows, columns, extras = torch.relu(self.parts(features)).split(self.sizes, 1)
        board = planes[:, :, None, None] + rows[:, None, :, None] + columns[:, None, None, :]
        return torch.cat([board.flatten(1), extras], 1)
