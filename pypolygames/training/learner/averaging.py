"""A moving average of the learner's weights, for the actors and the checkpoints."""

import collections
import copy

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

from pypolygames.models.native_passes import NativePasses

STATISTICS_BATCHES = 4
_RAMP_STEPS = 10  # early weights are soon outdone, so at first it reaches back a tenth of the run


class WeightAverage:
    def __init__(
        self,
        source: nn.Module,
        decay: float,
        passes: NativePasses | None = None,
        *,
        keeps_statistics: bool = False,
    ) -> None:
        """With the source's native `passes`, statistics are measured natively too."""
        self.module = copy.deepcopy(source).requires_grad_(False)
        self._measured = _NativeStatistics(self.module, passes.threads) if passes else self.module
        self.steps = 0
        self._weights = list[Tensor](self.module.parameters()), list[Tensor](source.parameters())
        self._decay = decay
        self._recent: collections.deque[Tensor] = collections.deque(maxlen=STATISTICS_BATCHES)
        self._matched, self._keeps_statistics = True, keeps_statistics

    @torch.no_grad()
    def update(self, planes: Tensor | None) -> None:
        """After each step, with its batch, unless that was packed."""
        self.steps += 1
        decay = min(self._decay, self.steps / (self.steps + _RAMP_STEPS))
        torch._foreach_lerp_(*self._weights, 1 - decay)
        if planes is not None:
            self._recent.append(planes)
            self._matched = self._keeps_statistics

    def matched(self) -> nn.Module:
        """With batch norm's statistics measured for these weights: the learner's would not fit."""
        if not self._matched:
            update_bn(self._recent, self._measured)
            self._matched = True
        return self.module


class _NativeStatistics(nn.Module):
    """Updates a network's batch norms and gives nothing."""

    def __init__(self, module: nn.Module, threads: int) -> None:
        super().__init__()
        self.module, self._passes = module, NativePasses(module, threads=threads)

    def forward(self, planes: Tensor) -> None:
        self._passes.forward(planes)
