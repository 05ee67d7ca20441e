"""The default network for inputs with no board, as mirror descent trains it.

Its convolutions are matrix products, which take half the time. Batch norm keeps the statistics that
it has: those of a batch would make a mixed strategy depend on the other games in it.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pypolygames.models.layers import ConvNorm
from pypolygames.models.resnet import Block, ResNet


def supports(module: nn.Module) -> bool:
    is_default = type(module) is ResNet and module.dense_policy is not None
    return is_default and module.stem.conv.kernel_size == (1, 1)  # type: ignore[union-attr]


class _Dense(nn.Module):
    def __init__(self, layer: ConvNorm) -> None:
        super().__init__()
        norm = layer.norm
        assert norm.running_mean is not None and norm.running_var is not None
        self.weight, self.gain, self.shift = layer.conv.weight, norm.weight, norm.bias
        self.mean, self.variance, self.epsilon = norm.running_mean, norm.running_var, norm.eps

    def forward(self, features: Tensor) -> Tensor:
        scale = self.gain * torch.rsqrt(self.variance + self.epsilon)
        weight = self.weight.flatten(1) * scale[:, None]
        return functional.linear(features, weight, self.shift - self.mean * scale)


class _Block(nn.Module):
    def __init__(self, block: nn.Module) -> None:
        super().__init__()
        assert isinstance(block, Block)
        self.first, self.second = _Dense(block.first), _Dense(block.second)

    def forward(self, trunk: Tensor) -> Tensor:
        return torch.relu_(self.second(torch.relu_(self.first(trunk))).add_(trunk))


class FlatView(nn.Module):
    """It shares the network's parameters and statistics, and is for training."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        assert isinstance(module, ResNet) and module.dense_policy is not None
        self.stem = _Dense(module.stem)
        self.blocks = nn.Sequential(*map(_Block, module.blocks))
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
