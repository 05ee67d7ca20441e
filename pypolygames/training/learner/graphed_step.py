"""The learner's step as one CUDA graph, in place of hundreds of calls that each take the GIL."""

import functools
from collections.abc import Callable, Mapping

import torch
from torch import Tensor

from pypolygames.inference.graphs import GraphSet

WARM_UP_STEPS = 2  # the first makes the optimiser's state

Measures = dict[str, Tensor]
Step = Callable[[Mapping[str, Tensor], float | Tensor], Measures | None]


class GraphedStep:
    """Takes the first steps on batches of a new shape as they are written, and replays the rest."""

    def __init__(self, step: Step, device: torch.device) -> None:
        self._step, self._graphs = step, GraphSet(device)
        self._lr = torch.zeros((), device=device)
        self.reset()

    def reset(self) -> None:
        """Call it before the step changes, or any tensor that it uses is replaced."""
        self._graphs.drop()
        self._batch: dict[str, Tensor] = {}
        self._replay: Callable[[], Measures | None] | None = None
        self._warm_ups_left = WARM_UP_STEPS

    def close(self) -> None:
        self._graphs.close()

    def __call__(self, batch: Mapping[str, Tensor], lr: float) -> Measures | None:
        if not self._batch or any(own.shape != self._batch[n].shape for n, own in batch.items()):
            self.reset()
            self._batch = {name: torch.empty_like(tensor) for name, tensor in batch.items()}
        for name, tensor in batch.items():
            self._batch[name].copy_(tensor)
        self._lr.fill_(lr)
        step = functools.partial(self._step, self._batch, self._lr)
        if self._warm_ups_left:
            self._warm_ups_left -= 1
            measures = self._graphs.warm_up(step)
        else:
            self._replay = self._replay or self._graphs.capture(step)
            measures = self._replay()
        # A copy, as the next step writes over them.
        return measures and dict(zip(measures, torch.stack([*measures.values()]), strict=True))
