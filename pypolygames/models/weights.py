"""A network's weights on their way from the learner to whatever runs them."""

import copy
import functools
from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval, fuse_conv_bn_weights

from pypolygames.models.arrays import LAYOUT, weights_blob
from pypolygames.models.layers import ConvNorm
from pypolygames.models.trunks import Conv


class WeightSnapshot:
    """A copy of the learner's, where they are. Only those who need bytes bring them to the host."""

    def __init__(self, weights: Mapping[str, Tensor], step: int) -> None:
        self.tensors = {
            name: tensor.cpu() if tensor.is_mps else tensor.clone()  # other threads read them
            for name, tensor in weights.items()
            if tensor.is_floating_point() or name.startswith(LAYOUT)
        }
        self.step = step

    @functools.cached_property
    def blob(self) -> bytes:
        tensors = self.tensors
        if all(tensor.is_cpu for tensor in tensors.values()):
            return weights_blob(tensors)
        # One transfer, where one for each tensor would wait on the device each time.
        joined = torch.cat([tensor.flatten().float() for tensor in tensors.values()]).cpu()
        parts = joined.split([tensor.numel() for tensor in tensors.values()])
        pairs = zip(tensors.items(), parts, strict=True)
        return weights_blob({name: part.view(tensor.shape) for (name, tensor), part in pairs})


def folded(module: nn.Module) -> nn.Module:
    """A copy for inference, in which each layer's `norm` is folded into its `conv`."""
    twin = copy.deepcopy(module).eval().requires_grad_(False)
    for name in foldable(twin):
        layer: Any = twin.get_submodule(name)
        layer.conv, layer.norm = fuse_conv_bn_eval(layer.conv, layer.norm), nn.Identity()
    return twin


def foldable(module: nn.Module) -> list[str]:
    return [
        name
        for name, layer in module.named_modules()
        if isinstance(layer, ConvNorm | Conv) and isinstance(layer.norm, nn.BatchNorm2d)
    ]


def fold_weights(weights: Mapping[str, Tensor], layers: Iterable[str]) -> dict[str, Tensor]:
    """The state of `folded(module)`, from the module's state and its `foldable` layers."""
    result = dict(weights)
    for layer in layers:
        mean, variance, gain, shift = (
            result.pop(f"{layer}.norm.{part}")
            for part in ("running_mean", "running_var", "weight", "bias")
        )
        result[f"{layer}.conv.weight"], result[f"{layer}.conv.bias"] = fuse_conv_bn_weights(
            weights[f"{layer}.conv.weight"], None, mean, variance, 1e-5, gain, shift
        )
    return result
