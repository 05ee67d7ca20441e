"""Muon, for a trunk's convolutions."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

# Keller Jordan's quintic, which pushes every singular value towards one in five rounds.
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
ROUNDS = 5
# Gives the update the size of a typical AdamW one, so that both share a learning rate
# (Liu et al., 2025).
_ADAMW_RMS = 0.2
# A square matrix would take longer than its layer's passes. Its bands learn as well.
DENSE_BAND = 32


class Muon(torch.optim.Optimizer):
    """Orthogonalised Nesterov momentum, for groups of convolutions of one shape.

    `torch.optim.Muon` takes only matrices, and works through them one at a time.
    """

    def __init__(
        self,
        groups: Iterable[dict[str, list[Tensor]]],
        lr: float,
        weight_decay: float,
        momentum: float = 0.9,
    ) -> None:
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay, "momentum": momentum})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            weights = group["params"]
            gradients = torch.stack([cells_first(weight.grad) for weight in weights])
            momentum = self.momentum_of(group).lerp_(gradients, 1 - group["momentum"])
            directions = gradients.lerp_(momentum, group["momentum"])
            matrices = directions.view(-1, *matrix_shape(weights[0]))
            updates = orthogonalize(matrices).view_as(gradients)
            torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
            updates *= -group["lr"] * update_size(matrices.shape[1:])
            torch._foreach_add_([cells_first(weight) for weight in weights], updates.unbind())

    def momentum_of(self, group: dict[str, Any]) -> Tensor:
        """One buffer for the whole group."""
        weights = group["params"]
        state = self.state[weights[0]]
        if not state:
            state["momentum"] = weights[0].new_zeros(len(weights), *cells_first(weights[0]).shape)
        momentum: Tensor = state["momentum"]
        return momentum


def matrix_shape(weight: Tensor) -> tuple[int, int]:
    """Of each part of a convolution that is orthogonalised by itself."""
    rows, columns = weight.flatten(1).shape
    return DENSE_BAND if rows == columns and rows % DENSE_BAND == 0 else rows, columns


def update_size(shape: Sequence[int]) -> float:
    """Of an orthogonal matrix's step, for each unit of the learning rate."""
    return _ADAMW_RMS * math.sqrt(max(shape))


def orthogonalize(matrices: Tensor) -> Tensor:
    """Of [N, rows, columns]. It is quickest with no more rows than columns."""
    a, b, c = NEWTON_SCHULZ
    x: Tensor = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp_min(1e-12)
    for _ in range(ROUNDS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


def cells_first(weight: Tensor) -> Tensor:
    """A channels-last convolution in the order of its memory, so that flattening copies nothing."""
    return weight.permute(0, 2, 3, 1)
