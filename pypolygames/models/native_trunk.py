"""Trains the default network's trunk in our own kernels, as a torch operator with a gradient.

The operator also takes the heads' first steps, which read every cell: the pooling, and the dense
layers that answer for each cell. The rest stays in torch. cpp/network/training has the other side.
"""

import copy
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional

from pypolygames import _core
from pypolygames.models.layers import pool
from pypolygames.models.resnet import ResNet

Module = TypeVar("Module", bound=nn.Module)


def supports(module: nn.Module) -> bool:
    """Whether it is the default network, in float32 on the CPU, for a board of several cells."""
    return (
        type(module) is ResNet
        and module.stem.conv.kernel_size == (3, 3)
        and all(weight.is_cpu and weight.dtype == torch.float32 for weight in module.parameters())
    )


def native_view(module: nn.Module, *, threads: int | None = None, kernels: str = "") -> nn.Module:
    """The same network, with the same parameters and buffers, but a native trunk.

    It can be scripted, and wrapped for distributed training. After its own `eval()` it uses torch.
    It keeps the activations of one batch, so a backward pass must be of its latest forward pass.
    No gradient reaches the planes.

    `threads` is by default torch's number at each step, and `kernels` the fastest of
    `_core.supported_kernels()`.
    """
    if not (isinstance(module, ResNet) and supports(module)):
        raise ValueError("only the default network, on the CPU and with a board, trains natively")
    return _NativeResNet(module, _Runner(module, threads, kernels))


class _Runner:
    """Makes a C++ trunk to fit the batch, and keeps batch norm's running statistics."""

    def __init__(self, module: ResNet, threads: int | None, kernels: str) -> None:
        layers = [*module.stem.modules(), *module.blocks.modules()]
        self._norms = [layer for layer in layers if isinstance(layer, nn.BatchNorm2d)]
        self._pooling = [block.pool is not None for block in module.blocks]
        self._planes, self._channels = module.stem.conv.in_channels, module.stem.conv.out_channels
        self._threads, self._kernels = threads, kernels
        self._made: dict[tuple[int, ...], _core.Trunk] = {}
        self.passes = 0

    @property
    def trunk(self) -> _core.Trunk:
        """That of the latest forward pass."""
        return next(iter(self._made.values()))

    def forward(self, planes: Tensor, weights: tuple[Tensor, ...]) -> tuple[Tensor, Tensor]:
        batch, _, height, width = planes.shape
        self.passes += 1
        outputs = len(weights[-1])
        self._fit(batch, height, width, outputs, self._threads or torch.get_num_threads())
        cells = _empty(batch, outputs, height, width)
        pooled = _empty(batch, 2 * self._channels)
        statistics = _empty(len(self._norms), 2, self._channels)
        self.trunk.forward(
            _read(planes.float()),
            [_read(weight) for weight in weights],
            [norm.eps for norm in self._norms],
            _array(cells),
            _array(pooled),
            _array(statistics),
        )
        self._track(statistics)
        return cells, pooled

    def _fit(self, batch: int, height: int, width: int, outputs: int, threads: int) -> None:
        key = batch, height, width, threads
        if key not in self._made:
            self._made.clear()  # first, so that there are never two in memory
            sizes = batch, height, width, self._planes, self._channels, outputs
            self._made[key] = _core.Trunk(*sizes, self._pooling, threads, self._kernels)

    def _track(self, statistics: Tensor) -> None:
        """As BatchNorm2d does. With no momentum, each batch so far has an equal share."""
        norms: list[Any] = self._norms
        torch._foreach_add_([norm.num_batches_tracked for norm in norms], 1)
        running, shares = [], []
        for norm in norms:
            running += [norm.running_mean, norm.running_var]
            share = 1 / int(norm.num_batches_tracked) if norm.momentum is None else norm.momentum
            shares += [share, share]
        torch._foreach_lerp_(running, statistics.flatten(0, 1).unbind(), shares)


class _Trunk(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, runner: _Runner, planes: Tensor, *weights: Tensor) -> tuple[Tensor, ...]:
        if ctx.needs_input_grad[1]:
            raise RuntimeError("the native trunk gives no gradient for its input planes")
        outputs = runner.forward(planes, weights)
        ctx.runner, ctx.forward_pass, ctx.weights = runner, runner.passes, weights
        return outputs

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, cells: Tensor, pooled: Tensor) -> tuple[Tensor | None, ...]:
        if ctx.forward_pass != ctx.runner.passes:
            raise RuntimeError("the native trunk keeps the activations of its latest batch only")
        gradients = [_empty(*weight.shape) for weight in ctx.weights]
        ctx.runner.trunk.backward(_read(cells), _read(pooled), [_array(g) for g in gradients])
        return None, None, *map(_with_strides_of, ctx.weights, gradients)


def _empty(*shape: int) -> Tensor:
    layout = torch.channels_last if len(shape) == 4 else torch.contiguous_format
    return torch.empty(shape, dtype=torch.float32, memory_format=layout)


def _array(tensor: Tensor) -> NDArray[np.float32]:
    """A view, with the channels last."""
    array = tensor.detach().numpy()
    return array.transpose(0, 2, 3, 1) if array.ndim == 4 else array


def _read(tensor: Tensor) -> NDArray[np.float32]:
    return np.ascontiguousarray(_array(tensor))


def _with_strides_of(weight: Tensor, gradient: Tensor) -> Tensor:
    if gradient.stride() == weight.stride():
        return gradient
    return torch.empty_like(weight).copy_(gradient)


def _run_trunk(handle: Tensor, planes: Tensor, weights: list[Tensor]) -> Any:
    return _Trunk.apply(vars(handle)["runner"], planes, *weights)


# `torch.library.custom_op` would do the same, but it imports the compiler, which takes seconds.
_LIBRARY = torch.library.Library("pypolygames", "FRAGMENT")
_LIBRARY.define("trunk(Tensor handle, Tensor planes, Tensor[] weights) -> (Tensor, Tensor)")
_LIBRARY.impl("trunk", _run_trunk, "CompositeImplicitAutograd")


class _Columns(nn.Module):
    """Takes a dense layer's place, once its outputs have been computed among others."""

    def __init__(self, layer: nn.Linear, first: int) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias
        self.first, self.end = first, first + layer.out_features

    def forward(self, joined: Tensor) -> Tensor:
        return joined[..., self.first : self.end]


class _NativeResNet(ResNet):
    def __init__(self, module: ResNet, runner: _Runner) -> None:
        vars(self).update(vars(_with_own_tables(module)))
        self.trunk_weights = [*module.stem.parameters(), *module.blocks.parameters()]
        # TorchScript can hold no Python object, but it can hold a tensor that holds one.
        self.handle = torch.empty(0)
        vars(self.handle)["runner"] = runner

        self.foresight = _with_own_tables(module.foresight)
        heads = self.foresight.heads = _with_own_tables(module.foresight.heads)
        columns: list[_Columns] = []
        for owner, name in (self, "policy"), *((heads, name) for name in heads):
            columns.append(_Columns(getattr(owner, name), columns[-1].end if columns else 0))
            setattr(owner, name, columns[-1])
        self.cell_weights = [layer.weight for layer in columns]
        self.cell_biases = [layer.bias for layer in columns]

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        weight, bias = torch.cat(self.cell_weights), torch.cat(self.cell_biases)
        if self.training:
            weights = self.trunk_weights + [weight, bias]  # noqa: RUF005 (TorchScript has no `*`)
            cells, pooled = torch.ops.pypolygames.trunk(self.handle, planes, weights)
            return self.heads(cells, pooled)
        trunk = self.blocks(torch.relu_(self.stem(planes)))
        return self.heads(functional.conv2d(trunk, weight[:, :, None, None], bias), pool(trunk))


def _with_own_tables(module: Module) -> Module:
    """A copy with the same layers, in which a layer can be replaced without changing the first."""
    twin = copy.copy(module)
    vars(twin).update({name: copy.copy(value) for name, value in vars(module).items()})
    return twin
