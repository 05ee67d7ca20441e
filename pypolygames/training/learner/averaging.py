"""A moving average of the learner's weights, for the actors and the checkpoints."""

import collections
import copy

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

STATISTICS_BATCHES = 4
_RAMP_STEPS = 10  # early weights are soon outdone, so at first it reaches back a tenth of the run


class WeightAverage:
    def __init__(self, source: nn.Module, decay: float) -> None:
        self.module = copy.deepcopy(source).requires_grad_(False)
        self.steps = 0
        self._weights = list[Tensor](self.module.parameters()), list[Tensor](source.parameters())
        self._decay = decay
        self._recent: collections.deque[Tensor] = collections.deque(maxlen=STATISTICS_BATCHES)
        self._matched = True

    @torch.no_grad()
    def update(self, planes: Tensor) -> None:
        """After each step, with its batch."""
        self.steps += 1
        decay = min(self._decay, self.steps / (self.steps + _RAMP_STEPS))
        torch._foreach_lerp_(*self._weights, 1 - decay)
        self._recent.append(planes)
        self._matched = False

    def matched(self) -> nn.Module:
        """With batch norm's statistics measured for these weights: the learner's would not fit."""
        if not self._matched:
            update_bn(self._recent, self.module)
            self._matched = True
        return self.module
