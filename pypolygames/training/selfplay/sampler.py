"""Samples batches from the replay buffer, as the throttle allows, onto the learner's device."""

from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from pypolygames import _core
from pypolygames.inference.devices import is_cuda, training_layout, use_device
from pypolygames.params.train import TrainSettings
from pypolygames.training.control.stopwatch import Stopwatch

Batch = dict[str, Tensor]

# How long a wait may keep the loop from looking at signals and the clock.
_PATIENCE_SECONDS = 0.1


class Sampler:
    """For a GPU, a thread builds and pins the next batch while this one is trained on."""

    def __init__(
        self,
        assembler: _core.ChannelAssembler,
        settings: TrainSettings,
        device: torch.device,
        stopwatch: Stopwatch,
        *,
        is_packed: bool = False,
    ) -> None:
        self._is_packed = is_packed
        self.assembler = assembler
        self._size = settings.batchsize
        self._device = device
        self._stopwatch = stopwatch
        prefetch = is_cuda(device) and not settings.deterministic
        self._thread = (
            ThreadPoolExecutor(1, "prefetch", use_device, (device,)) if prefetch else None
        )
        self._next: Future[Batch | None] | None = None

    def sample(self) -> Batch | None:
        """None if the throttle grants none within a moment."""
        if self._thread is None:
            batch = self._fetch()
        else:
            batch = (self._next or self._thread.submit(self._fetch)).result()
            self._next = self._thread.submit(self._fetch)
        return batch and self._to_device(batch)

    def sample_fresh(self, size: int) -> Batch | None:
        """Up to `size` positions that have not been trained on, if there are any."""
        arrays = self.assembler.sample_fresh(size)
        return self._to_device(self._to_host(arrays)) if len(arrays["planes"]) else None

    def close(self) -> None:
        if self._thread is not None:
            self._thread.shutdown()

    def _fetch(self) -> Batch | None:
        assembler = self.assembler  # the next stage may replace it meanwhile
        with self._stopwatch("waiting"):
            if not assembler.wait_for_batch(self._size, _PATIENCE_SECONDS):
                return None
        with self._stopwatch("sampling"):
            sample = assembler.sample_packed if self._is_packed else assembler.sample
            return self._to_host(sample(self._size))

    def _to_host(self, arrays: Mapping[str, NDArray[Any]]) -> Batch:
        batch = {name: torch.from_numpy(array) for name, array in arrays.items()}
        if is_cuda(self._device):
            batch = {name: tensor.pin_memory() for name, tensor in batch.items()}
        return batch

    def _to_device(self, batch: Batch) -> Batch:
        if "packed" in batch:
            return batch
        is_pinned = is_cuda(self._device)  # or the source could be freed before it is read
        moved = {name: t.to(self._device, non_blocking=is_pinned) for name, t in batch.items()}
        planes = moved["planes"].permute(0, 3, 1, 2)  # they arrive channels-last
        return moved | {"planes": planes.contiguous(memory_format=training_layout(self._device))}
