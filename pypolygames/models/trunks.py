"""The trunks of Polygames' models. Each maps planes to features [N, channels, H, W]."""

import torch
from torch import Tensor, nn

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.models.layers import PLANES, Axis, LayerAxes, axes_of, with_axes
from pypolygames.params.model import ModelSettings

BENCH_WIDTH = 200


def activation(settings: ModelSettings) -> nn.Module:
    return {"relu": nn.ReLU(), "gelu": nn.GELU(), "celu": nn.CELU()}[settings.activation_function]


class Conv(nn.Sequential):
    """A convolution, then whichever it has of a batch norm, a max-pool and a second batch norm."""

    def __init__(
        self,
        settings: ModelSettings,
        inputs: int,
        axis: Axis | None = None,
        *,
        norm: bool = True,
        pools: bool = True,
        late_norm: bool = False,
    ) -> None:
        super().__init__()
        width, side, normed = settings.channels, settings.nnks, settings.bn
        conv = nn.Conv2d(inputs, width, side, padding=side // 2, bias=not normed)
        self.conv = with_axes(conv, LayerAxes(axis))
        self.norm = nn.BatchNorm2d(width) if normed and norm else nn.Identity()
        self.pool = (
            nn.MaxPool2d(side, 1, side // 2) if settings.pooling and pools else nn.Identity()
        )
        self.late_norm = nn.BatchNorm2d(width) if normed and late_norm else nn.Identity()


def _stem(encoder: _core.Encoder, settings: ModelSettings) -> Conv:
    return Conv(settings, encoder.channels, [(PLANES,)], pools=False)


class PlainTrunk(nn.Module):
    """Each convolution is followed by a ReLU and, with `skips`, added to its input."""

    def __init__(
        self, encoder: _core.Encoder, settings: ModelSettings, depth: int, *, skips: bool = False
    ) -> None:
        super().__init__()
        self.stem = _stem(encoder, settings)
        self.blocks = nn.ModuleList(
            Conv(settings, settings.channels, norm=not settings.pooling, late_norm=settings.pooling)
            for _ in range(depth)
        )
        self.skips = skips

    def forward(self, planes: Tensor) -> Tensor:
        features = torch.relu(self.stem(planes))
        for block in self.blocks:
            result = torch.relu(block(features))
            features = result + features if self.skips else result
        return features


class PreActivationBlock(nn.Module):
    """An activation before each convolution. The first also sees `pooled` channels' extremes."""

    def __init__(self, settings: ModelSettings, *, late_norm: bool = False) -> None:
        super().__init__()
        width = settings.channels
        self.pooled = int(width * settings.global_pooling)
        self.activation = activation(settings)
        first: Axis = [(width,), (self.pooled,), (self.pooled,)]
        self.layers = nn.ModuleList(
            Conv(settings, width, late_norm=late_norm)
            if index
            else Conv(settings, width + 2 * self.pooled, first, late_norm=late_norm)
            for index in range(settings.nb_layers_per_net)
        )

    def forward(self, features: Tensor) -> Tensor:
        if self.pooled > 0:
            part = features[:, : self.pooled]
            highest, mean = part.amax((2, 3), keepdim=True), part.mean((2, 3), keepdim=True)
            features = torch.cat([features, highest.expand_as(part), mean.expand_as(part)], 1)
        for layer in self.layers:
            features = layer(self.activation(features))
        return features


class ResidualTrunk(nn.Module):
    def __init__(self, encoder: _core.Encoder, settings: ModelSettings, *, late_norm: bool) -> None:
        super().__init__()
        self.stem = _stem(encoder, settings)
        self.blocks = nn.ModuleList(
            PreActivationBlock(settings, late_norm=late_norm) for _ in range(settings.blocks)
        )
        self.activation = activation(settings)
        for block in self.blocks:
            *_, last = (m for m in block.modules() if isinstance(m, nn.Conv2d | nn.BatchNorm2d))
            with_axes(last, LayerAxes(axes_of(last).inputs, ends_branch=True))

    def forward(self, planes: Tensor) -> Tensor:
        features = self.stem(planes)
        for block in self.blocks:
            features = features + block(features)
        result: Tensor = self.activation(features)
        return result


class UNetTrunk(nn.Module):
    """Each block after the middle one adds the output of one before it, in the same order."""

    def __init__(self, encoder: _core.Encoder, settings: ModelSettings) -> None:
        super().__init__()
        if settings.blocks % 2 == 0:
            raise UserError(f"{settings.model_name} needs an odd --blocks, not {settings.blocks}")
        self.stem = _stem(encoder, settings)
        self.blocks = nn.ModuleList(PreActivationBlock(settings) for _ in range(settings.blocks))
        self.middle = settings.blocks // 2

    def forward(self, planes: Tensor) -> Tensor:
        outputs = [self.stem(planes)]
        for index, block in enumerate(self.blocks):
            result = block(outputs[-1])
            outputs.append(result + outputs[index - self.middle] if index > self.middle else result)
        return torch.relu(outputs[-1])


class MlpTrunk(nn.Module):
    """Three dense layers, whose features are a board of one cell."""

    def __init__(self, encoder: _core.Encoder, settings: ModelSettings) -> None:
        super().__init__()
        stem = nn.Linear(encoder.channels * encoder.height * encoder.width, BENCH_WIDTH)
        self.stem = with_axes(stem, LayerAxes([(PLANES, encoder.height, encoder.width)]))
        self.blocks = nn.ModuleList(nn.Linear(BENCH_WIDTH, BENCH_WIDTH) for _ in range(2))

    def forward(self, planes: Tensor) -> Tensor:
        features = torch.relu(self.stem(planes.flatten(1)))
        for block in self.blocks:
            features = torch.relu(block(features))
        return features[:, :, None, None]
