"""The same optimisers and the same states, with less work around them, for the native learner.

In a small network torch's step spends its time on starting operations. Here the gradients are tied,
and Muon and AdamW run, in C++.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from torch import Tensor, nn
from torch.optim import Optimizer

from pypolygames import _core
from pypolygames.models.equivariance import Equivariance
from pypolygames.models.native_passes import NativePasses
from pypolygames.models.targets import Array
from pypolygames.params.train import LearnerSettings
from pypolygames.training.control.ranks import SINGLE_PROCESS, Ranks
from pypolygames.training.learner import muon
from pypolygames.training.learner.optimizers import CLIPPING_EPSILON, Optimizers, standard_name

Group = dict[str, Any]  # of parameters, with their options
Step = Callable[[], None]


class NativeOptimizers(Optimizers):
    """For a network on a CPU, on as many threads as its native `passes` have, or on one."""

    def __init__(
        self,
        module: nn.Module,
        settings: LearnerSettings,
        passes: NativePasses | None,
        ranks: Ranks = SINGLE_PROCESS,
    ) -> None:
        super().__init__(module, settings)
        if passes and ranks.size == 1:
            passes.write_gradients_to(self._gradients.parts)
        self._passes = passes
        self._uses_adamw = standard_name(settings.optimizer) in ("muon", "adamw")
        self._steps: dict[Optimizer, list[Step]] = {}  # which hold the arrays of its state

    def step(self, lr: float | Tensor, equivariance: Equivariance | None = None) -> Tensor | None:
        flat = self._gradients.array
        if not (self._passes and self._passes.gradients):
            for weight in self._gather_gradients():
                weight.grad = None
        if equivariance:
            _core.average_orbits(flat.numpy(), self._orbits_of(equivariance).numpy())
        norm = flat.dot(flat).sqrt()
        if not math.isfinite(size := float(norm)):
            return None
        if (scale := self._grad_clip / (size + CLIPPING_EPSILON)) < 1:
            flat *= scale
        with self._learning_rate(lr):
            for optimizer in self._by_name.values():
                for step in self._steps.get(optimizer) or self._steps_of(optimizer):
                    step()
        return norm

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        super().load_state_dict(state)
        self._steps.clear()

    def _steps_of(self, optimizer: Optimizer) -> list[Step]:
        groups = optimizer.param_groups
        if isinstance(optimizer, muon.Muon):
            steps = [self._muon_step(group, optimizer.momentum_of(group)) for group in groups]
        elif self._uses_adamw and optimizer.state and not any(map(_is_unusual, groups)):
            steps = [self._adamw_step(group, optimizer.state) for group in groups]
        else:  # AdamW's first step too, which makes its state
            return [lambda: self._torch_step(optimizer)]
        return self._steps.setdefault(optimizer, steps)

    def _torch_step(self, optimizer: Optimizer) -> None:
        for group in optimizer.param_groups:
            for weight in group["params"]:
                weight.grad = self._gradients.parts[weight]
        optimizer.step()
        optimizer.zero_grad()

    def _adamw_step(self, group: Group, states: Mapping[Tensor, Mapping[str, Tensor]]) -> Step:
        def arrays_of(weight: Tensor) -> list[Array]:
            state = [states[weight][name] for name in ("exp_avg", "exp_avg_sq", "step")]
            return list(map(_memory_of, [weight, self._gradients.parts[weight], *state]))

        adamw = _core.AdamW(list(map(arrays_of, group["params"])))
        return lambda: adamw.step(group["lr"], group["betas"], group["eps"], group["weight_decay"])

    def _muon_step(self, group: Group, momentum: Tensor) -> Step:
        def matrices_of(tensors: Iterable[Tensor]) -> list[Array]:
            return [part for own in tensors for part in _memory_of(own).reshape(-1, *shape)]

        shape = rows, columns = muon.matrix_shape(group["params"][0])
        weights, momenta = matrices_of(group["params"]), matrices_of([momentum])
        gradients = matrices_of(self._gradients.parts[weight] for weight in group["params"])
        threads = min(self._passes.threads if self._passes else 1, len(weights))
        native = _core.Muon(rows, columns, muon.NEWTON_SCHULZ, muon.ROUNDS, threads)
        return lambda: native.step(
            weights,
            gradients,
            momenta,
            momentum=group["momentum"],
            shrink=1 - group["lr"] * group["weight_decay"],
            size=group["lr"] * muon.update_size(shape),
        )


def _is_unusual(group: Group) -> bool:
    return bool(group["amsgrad"] or group["maximize"])


def _memory_of(tensor: Tensor) -> Array:
    """Its numbers in their order there, which for a convolution has the channels last."""
    return tensor.detach().as_strided([tensor.numel()], [1]).numpy()
