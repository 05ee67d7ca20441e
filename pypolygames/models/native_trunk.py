"""Trains the default network's trunk in our own kernels, as a torch operator with a gradient.

The operator also takes the heads' first steps, which read every cell: the pooling, and the dense
layers that answer for each cell. The rest stays in torch, unless there is no board: then the
operator is the whole network. cpp/network/training has the other side.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from pypolygames import _core
from pypolygames.models import flat_view
from pypolygames.models.resnet import ResNet

Array = NDArray[np.float32]


def supports(module: nn.Module) -> bool:
    """Whether it is the default network, as `ModelSpec` builds it.

    That is on the CPU, in float32, and channels-last.
    """
    return (
        type(module) is ResNet
        and (module.stem.conv.kernel_size == (3, 3) or flat_view.supports(module))
        and all(weight.is_cpu and weight.dtype == torch.float32 for weight in module.parameters())
        and all(_channels_last(weight).flags.c_contiguous for weight in module.parameters())
    )


class NativeView(ResNet):
    """The network in training mode, with the same parameters and statistics, but a native trunk.

    It can be scripted, and wrapped by DDP. It keeps the activations of one batch, so a backward
    pass must be of its latest forward pass. No gradient reaches the planes.
    """

    def __init__(self, trunk: "NativeTrunk") -> None:
        # The trunk's layers are left out, as scripting them would take longer than all the rest.
        nn.Module.__init__(self)
        module = trunk.module
        self.dense_policy, self.extra_logits = module.dense_policy, module.extra_logits
        self.value_hidden, self.value = module.value_hidden, module.value
        self.is_whole = trunk.is_whole
        self.foresight: Any = module.foresight
        self.trunk_parameters = nn.ParameterList(trunk.weights)  # for DDP to find
        self.trunk_weights = trunk.weights
        # TorchScript can hold no Python object, but it can hold a tensor that holds one.
        self.handle = torch.empty(0)
        vars(self.handle)["trunk"] = trunk

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        if not self.training:
            raise RuntimeError("the native view is for training: evaluate the network itself")
        answers = torch.ops.pypolygames.trunk(self.handle, planes, self.trunk_weights)
        if self.is_whole:
            outputs = {"policy": answers[0].flatten(1), "value": answers[1].flatten(1)}
        else:
            outputs = self.policy_and_value(answers[1], answers[0])
        for index, (name, head) in enumerate(self.foresight.heads.items()):
            outputs[name] = head.arrange(answers[2 + index])
        return outputs


class NativeTrunk:
    """Makes a C++ trunk to fit each batch. It works in the network's memory, which must not move.

    Its outputs are the pooled features [N, 2C], and then those of the policy's first layer and of
    each auxiliary head, [N, H, W, outputs]. With no board, the first two are the policy and the
    value. `kernels` is one of `_core.supported_kernels()`, and by default the fastest. `threads`
    may be changed between steps. If it `keeps_statistics`, batch norm uses those, as in evaluation.
    """

    def __init__(
        self,
        module: nn.Module,
        *,
        threads: int = 1,
        kernels: str = "",
        keeps_statistics: bool = False,
    ) -> None:
        if not (isinstance(module, ResNet) and supports(module)):
            raise ValueError("only the default network, on a CPU, trains natively")
        self.module, self.threads, self._kernels = module, threads, kernels
        self.is_whole = flat_view.supports(module)
        heads: list[Any] = [module.policy]
        heads += [module.dense_policy, module.value_hidden, module.value] * self.is_whole
        heads += module.foresight.heads.values()
        layers = nn.ModuleList([module.stem, module.blocks, *heads])
        hidden = (module.policy, module.value_hidden) if self.is_whole else ()
        self._heads = [head.out_features for head in heads if head not in hidden]
        self.weights: list[Tensor] = list(layers.parameters())
        self._addresses = [weight.data_ptr() for weight in self.weights]
        self._arrays = [_channels_last(weight) for weight in self.weights]
        self._norms = [
            _Norm(m, keeps_statistics) for m in layers.modules() if isinstance(m, nn.BatchNorm2d)
        ]
        self._made: dict[tuple[int, ...], _core.Trunk | _core.DenseNetwork] = {}
        self.passes = 0
        self.gradients: list[Array] | None = None

    def write_gradients_to(self, places: Mapping[Tensor, Tensor]) -> None:
        """By weight, past autograd, which takes longer than a small layer does. Not for DDP."""
        self.gradients = [_channels_last(places[weight]) for weight in self.weights]

    def forward(self, planes: Tensor) -> tuple[Tensor, ...]:
        if self._addresses != [weight.data_ptr() for weight in self.weights]:
            raise RuntimeError("the network's weights have moved since its native trunk was made")
        self.passes += 1
        trunk = self._fitting(planes)
        outputs = [_empty(shape) for shape in trunk.output_shapes]
        boards = np.ascontiguousarray(_channels_last(planes), np.float32)
        trunk.forward(boards, self._arrays, [norm.next_batch() for norm in self._norms], outputs)
        return tuple(map(torch.from_numpy, outputs))

    def backward(self, outputs: Sequence[Tensor]) -> Sequence[Tensor | None]:
        """From the gradients of the latest outputs, those of the operator's weights."""
        (trunk,) = self._made.values()
        gradients = self.gradients or [_empty(shape) for shape in trunk.parameter_shapes]
        trunk.backward([np.ascontiguousarray(output.numpy()) for output in outputs], gradients)
        if self.gradients:
            return [None]
        return [torch.from_numpy(g.transpose(0, 3, 1, 2) if g.ndim == 4 else g) for g in gradients]

    def _fitting(self, planes: Tensor) -> _core.Trunk | _core.DenseNetwork:
        batch, _, height, width = planes.shape
        key = batch, height, width, self.threads
        if key not in self._made:
            self._made.clear()  # first, so that there are never two in memory
            stem, rest = self.module.stem.conv, (self._heads, self.threads, self._kernels)
            inputs, channels = stem.in_channels, stem.out_channels
            pooling = [block.pool is not None for block in self.module.blocks]
            self._made[key] = (
                _core.DenseNetwork(batch, inputs, channels, len(pooling), *rest)
                if self.is_whole
                else _core.Trunk(batch, height, width, inputs, channels, pooling, *rest)
            )
        return self._made[key]


class _Norm:
    """A batch norm's running statistics, for C++ to update as BatchNorm2d would."""

    def __init__(self, layer: Any, is_kept: bool) -> None:
        self._is_kept = is_kept
        self._layer, self._batches = layer, layer.num_batches_tracked.numpy()
        self._mean, self._variance = layer.running_mean.numpy(), layer.running_var.numpy()

    def next_batch(self) -> tuple[Array, Array, float, float, bool]:
        if self._is_kept:
            return self._mean, self._variance, 0, self._layer.eps, True
        self._batches += 1
        momentum = self._layer.momentum
        share = 1 / int(self._batches) if momentum is None else momentum
        return self._mean, self._variance, share, self._layer.eps, False


class _TrunkFunction(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, trunk: NativeTrunk, planes: Tensor, *weights: Tensor) -> Any:
        if ctx.needs_input_grad[1]:
            raise RuntimeError("the native trunk gives no gradient for its input planes")
        outputs = trunk.forward(planes)
        ctx.trunk, ctx.forward_pass = trunk, trunk.passes
        return outputs

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *outputs: Tensor) -> tuple[Tensor | None, ...]:
        if ctx.forward_pass != ctx.trunk.passes:
            raise RuntimeError("the native trunk keeps the activations of its latest batch only")
        return None, None, *ctx.trunk.backward(outputs)


def _empty(shape: Sequence[int]) -> Array:
    return np.empty(shape, np.float32)


def _channels_last(tensor: Tensor) -> Array:
    """A view."""
    array = tensor.detach().numpy()
    return array.transpose(0, 2, 3, 1) if array.ndim == 4 else array


def _run_trunk(handle: Tensor, planes: Tensor, weights: list[Tensor]) -> list[Tensor]:
    apply: Any = _TrunkFunction.apply
    trunk = vars(handle)["trunk"]
    # One is enough to make autograd call back.
    return list(apply(trunk, planes, *(weights[:1] if trunk.gradients else weights)))


# `torch.library.custom_op` would do the same, but it imports the compiler, which takes seconds.
_LIBRARY = torch.library.Library("pypolygames", "FRAGMENT")
_LIBRARY.define("trunk(Tensor handle, Tensor planes, Tensor[] weights) -> Tensor[]")
_LIBRARY.impl("trunk", _run_trunk, "CompositeImplicitAutograd")
