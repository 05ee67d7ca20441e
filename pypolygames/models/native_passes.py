"""Trains the default network in our own kernels. cpp/network/training has the other side."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from pypolygames import _core
from pypolygames.models import flat_view
from pypolygames.models.resnet import ResNet
from pypolygames.models.targets import Array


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


class NativePasses:
    """Makes C++ passes to fit each batch. They work in the network's memory, which must not move.

    The outputs are the policy, the value, and each auxiliary head's, as [N, H, W, outputs].
    `kernels` is one of `_core.supported_kernels()`, and by default the fastest. If it
    `keeps_statistics`, batch norm uses those, as in evaluation.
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
        self._extra_logits = module.dense_policy or module.extra_logits
        layers = nn.ModuleList([module.stem, module.blocks, module.policy, module.foresight])
        layers += filter(None, [module.value_hidden, module.value, self._extra_logits])
        self.weights: list[Tensor] = list(layers.parameters())
        self._addresses = [weight.data_ptr() for weight in self.weights]
        self._arrays = [_channels_last(weight) for weight in self.weights]
        self._norms = [
            _Norm(m, keeps_statistics) for m in layers.modules() if isinstance(m, nn.BatchNorm2d)
        ]
        self._made: dict[tuple[int, ...], _core.Passes] = {}
        self.forward_passes = 0
        self.gradients: list[Array] | None = None

    def write_gradients_to(self, places: Mapping[Tensor, Tensor]) -> None:
        """By weight, past autograd, which takes longer than a small layer does. Not for DDP."""
        self.gradients = [_channels_last(places[weight]) for weight in self.weights]

    def forward(self, planes: Tensor) -> list[Array]:
        if self._addresses != [weight.data_ptr() for weight in self.weights]:
            raise RuntimeError("the network's weights have moved since its native passes were made")
        self.forward_passes += 1
        passes = self._fitting(planes)
        outputs = [_empty(shape) for shape in passes.output_shapes]
        boards = np.ascontiguousarray(_channels_last(planes), np.float32)
        passes.forward(boards, self._arrays, [norm.next_batch() for norm in self._norms], outputs)
        return outputs

    def backward(self, outputs: Sequence[Array]) -> Sequence[Tensor | None]:
        """From the gradients of the latest outputs, those of the operator's weights."""
        (passes,) = self._made.values()
        gradients = self.gradients or [_empty(shape) for shape in passes.parameter_shapes]
        passes.backward(outputs, gradients)
        if self.gradients:
            return [None]
        return [torch.from_numpy(g.transpose(0, 3, 1, 2) if g.ndim == 4 else g) for g in gradients]

    def _fitting(self, planes: Tensor) -> _core.Passes:
        batch, inputs, height, width = planes.shape
        key = batch, height, width
        if key not in self._made:
            self._made.clear()  # first, so that there are never two in memory
            module: Any = self.module
            self._made[key] = _core.Passes(
                *(batch, height, width, inputs, module.stem.conv.out_channels),
                pooling=[block.pool is not None for block in module.blocks],
                policy_features=module.policy.out_features,
                extra_logits=self._extra_logits.out_features if self._extra_logits else 0,
                is_dense=module.dense_policy is not None,
                values=module.value.out_features,
                auxiliary=[head.out_features for head in module.foresight.heads.values()],
                threads=self.threads,
                kernels=self._kernels,
            )
        return self._made[key]


class NativeView(nn.Module):
    """The network in training mode, as one torch operator with a gradient.

    It can be scripted, and wrapped by DDP. It keeps the activations of one batch, so a backward
    pass must be of its latest forward pass. No gradient reaches the planes.
    """

    def __init__(self, passes: NativePasses) -> None:
        super().__init__()
        self.foresight: Any = passes.module.foresight
        self.all_parameters = nn.ParameterList(passes.weights)  # for DDP to find
        self.weights = passes.weights
        # TorchScript can hold no Python object, but it can hold a tensor that holds one.
        self.handle = torch.empty(0)
        vars(self.handle)["passes"] = passes

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        if not self.training:
            raise RuntimeError("the native view is for training: evaluate the network itself")
        answers = torch.ops.pypolygames.network(self.handle, planes, self.weights)
        outputs = {"policy": answers[0], "value": answers[1]}
        for index, (name, head) in enumerate(self.foresight.heads.items()):
            outputs[name] = head.arrange(answers[2 + index])
        return outputs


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


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, passes: NativePasses, planes: Tensor, *weights: Tensor) -> Any:
        if ctx.needs_input_grad[1]:
            raise RuntimeError("the native view gives no gradient for its input planes")
        outputs = passes.forward(planes)
        ctx.passes, ctx.forward_pass = passes, passes.forward_passes
        return tuple(map(torch.from_numpy, outputs))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *outputs: Tensor) -> tuple[Tensor | None, ...]:
        if ctx.forward_pass != ctx.passes.forward_passes:
            raise RuntimeError("the native view keeps the activations of its latest batch only")
        return None, None, *ctx.passes.backward([own.contiguous().numpy() for own in outputs])


def _empty(shape: Sequence[int]) -> Array:
    return np.empty(shape, np.float32)


def _channels_last(tensor: Tensor) -> Array:
    """A view."""
    array = tensor.detach().numpy()
    return array.transpose(0, 2, 3, 1) if array.ndim == 4 else array


def _run(handle: Tensor, planes: Tensor, weights: list[Tensor]) -> list[Tensor]:
    apply: Any = _Function.apply
    passes = vars(handle)["passes"]
    # One is enough to make autograd call back.
    return list(apply(passes, planes, *(weights[:1] if passes.gradients else weights)))


# `torch.library.custom_op` would do the same, but it imports the compiler, which takes seconds.
_LIBRARY = torch.library.Library("pypolygames", "FRAGMENT")
_LIBRARY.define("network(Tensor handle, Tensor planes, Tensor[] weights) -> Tensor[]")
_LIBRARY.impl("network", _run, "CompositeImplicitAutograd")
