"""The same optimisers and the same states, with less work around them, for the native learner.

In a small network torch's step spends its time on starting operations. Here the gradients are tied
and Muon runs in C++, and AdamW's kernel is called directly.
"""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.optim.adamw import adamw

from pypolygames import _core
from pypolygames.models.equivariance import Equivariance
from pypolygames.models.native_trunk import NativeTrunk
from pypolygames.params.train import LearnerSettings
from pypolygames.training.control.ranks import SINGLE_PROCESS, Ranks
from pypolygames.training.learner import muon
from pypolygames.training.learner.flat import copy_all
from pypolygames.training.learner.optimizers import CLIPPING_EPSILON, Optimizers, standard_name

_USES_ADAMW = "muon", "adamw"


class NativeOptimizers(Optimizers):
    """For the default network on a CPU, on as many threads as its native `trunk` has, or on one."""

    def __init__(
        self,
        module: nn.Module,
        settings: LearnerSettings,
        trunk: NativeTrunk | None,
        ranks: Ranks = SINGLE_PROCESS,
    ) -> None:
        super().__init__(module, settings)
        if trunk and ranks.size == 1:
            trunk.write_gradients_to(self._gradients.parts)
        self._trunk = trunk
        self._uses_adamw = standard_name(settings.optimizer) in _USES_ADAMW
        self._muon_groups: dict[Tensor, _MuonGroup] = {}  # by their first weights

    def step(self, lr: float | Tensor, equivariance: Equivariance | None = None) -> Tensor | None:
        flat, parts = self._gradients.array, self._gradients.parts
        found = {weight: own for weight in self._weights if (own := weight.grad) is not None}
        copy_all([*found.values()], [parts[weight] for weight in found])
        if equivariance:
            _core.average_orbits(flat.numpy(), self._orbits_of(equivariance).numpy())
        norm = flat.dot(flat).sqrt()
        if finite := math.isfinite(size := float(norm)):
            if (scale := self._grad_clip / (size + CLIPPING_EPSILON)) < 1:
                flat *= scale
            with self._learning_rate(lr):
                self._descend()
        for weight in self._weights:
            weight.grad = None
        return norm if finite else None

    def _descend(self) -> None:
        for optimizer in self._by_name.values():
            groups = optimizer.param_groups
            if isinstance(optimizer, muon.Muon):
                for group in groups:
                    self._muon_group(group["params"]).step(group, optimizer.momentum_of(group))
            elif self._uses_adamw and optimizer.state:
                for group in groups:
                    self._adamw_step(group, [optimizer.state[w] for w in group["params"]])
            else:  # AdamW's first step too, which makes its state
                for weight, gradient in self._gradients.parts.items():
                    weight.grad = gradient
                optimizer.step()

    @torch.no_grad()
    def _adamw_step(self, group: dict[str, Any], states: list[dict[str, Tensor]]) -> None:
        """Without the class's checks, which take several times as long."""
        adamw(
            group["params"],
            [self._gradients.parts[weight] for weight in group["params"]],
            [state["exp_avg"] for state in states],
            [state["exp_avg_sq"] for state in states],
            [state["max_exp_avg_sq"] for state in states if group["amsgrad"]],
            [state["step"] for state in states],
            fused=True,
            beta1=group["betas"][0],
            beta2=group["betas"][1],
            **{name: group[name] for name in ("lr", "weight_decay", "eps", "amsgrad", "maximize")},
        )

    def _muon_group(self, weights: list[Tensor]) -> "_MuonGroup":
        group, threads = (
            self._muon_groups.get(weights[0]),
            self._trunk.threads if self._trunk else 1,
        )
        if group is None or group.threads != threads:
            gradients = [self._gradients.parts[weight] for weight in weights]
            group = self._muon_groups[weights[0]] = _MuonGroup(weights, gradients, threads)
        return group


class _MuonGroup:
    """Convolutions of one shape, as the matrices that C++ reads and writes."""

    def __init__(self, weights: list[Tensor], gradients: list[Tensor], threads: int) -> None:
        self.threads = threads
        self._weights = [_matrix(weight) for weight in weights]
        self._gradients = [_matrix(gradient) for gradient in gradients]
        self._shape = rows, columns = self._weights[0].shape
        useful = min(threads, len(weights))
        self._muon = _core.Muon(rows, columns, muon.NEWTON_SCHULZ, muon.ROUNDS, useful)

    def step(self, group: dict[str, Any], momentum: Tensor) -> None:
        self._muon.step(
            self._weights,
            self._gradients,
            list(momentum.view(-1, *self._shape).numpy()),
            momentum=group["momentum"],
            shrink=1 - group["lr"] * group["weight_decay"],
            size=group["lr"] * muon.update_size(self._shape),
        )


def _matrix(convolution: Tensor) -> NDArray[np.float32]:
    return muon.cells_first(convolution.detach()).view(len(convolution), -1).numpy()
