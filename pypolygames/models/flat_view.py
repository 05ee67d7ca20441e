"""The default network for inputs with no board, with matrix products for its convolutions.

They have the same weights, and take half the time.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pypolygames.models.layers import ConvNorm
from pypolygames.models.resnet import ResNet


def supports(module: nn.Module) -> bool:
    is_default = type(module) is ResNet and module.dense_policy is not None
    return is_default and module.stem.conv.kernel_size == (1, 1)  # type: ignore[union-attr]


class _Dense(nn.Module):
    def __init__(self, layer: ConvNorm) -> None:
        super().__init__()
        self.weight, self.norm = layer.conv.weight, layer.norm

    def forward(self, features: Tensor) -> Tensor:
        sums = functional.linear(features, self.weight.flatten(1))
        normed: Tensor = self.norm(sums[:, :, None, None])
        return normed.flatten(1)


class _Block(nn.Module):
    def __init__(self, first: ConvNorm, second: ConvNorm) -> None:
        super().__init__()
        self.first, self.second = _Dense(first), _Dense(second)

    def forward(self, trunk: Tensor) -> Tensor:
        return torch.relu(self.second(torch.relu(self.first(trunk))) + trunk)


class FlatView(nn.Module):
    """It shares the network's parameters and statistics, and is for training."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        assert isinstance(module, ResNet) and module.dense_policy is not None
        self.stem = _Dense(module.stem)
        self.blocks = nn.Sequential(*(_Block(own.first, own.second) for own in module.blocks))
        self.policy, self.dense_policy = module.policy, module.dense_policy
        self.value_hidden, self.value = module.value_hidden, module.value
        self.foresight = module.foresight

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        trunk = self.blocks(torch.relu(self.stem(planes.flatten(1))))
        # The mean of one cell is also its maximum.
        from_mean, from_maximum = self.value_hidden.weight.chunk(2, 1)
        hidden = functional.linear(trunk, from_mean + from_maximum, self.value_hidden.bias)
        outputs: dict[str, Tensor] = self.foresight(trunk[:, :, None, None])
        outputs["policy"] = self.dense_policy(torch.relu(self.policy(trunk)))
        outputs["value"] = self.value(torch.relu(hidden))
        return outputs
