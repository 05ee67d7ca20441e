"""Runs batches of packed planes through the TorchScript network, on one device.

A runner has slots, each with an input buffer that the channel fills. `launch` starts a slot's batch
and `collect` waits for it, so that a GPU can work on one batch while the next is gathered.
"""

import bisect
import functools
import threading
import time
from collections.abc import Callable, Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pypolygames import _core
from pypolygames.inference.devices import is_cuda, sleeping_event, wait_for
from pypolygames.inference.graphs import GraphSet
from pypolygames.models import torchscript
from pypolygames.models.fused import fuse_blocks
from pypolygames.models.spec import ModelSpec
from pypolygames.models.weights import fold_weights, foldable, folded

CPU_BATCH_SIZE = 64  # larger batches fall out of the cache, and run no faster
SLOTS = 2  # on a GPU
SMALLEST_GPU_BATCH = 32
LARGEST_GPU_BATCH = 2048
# A game needs thousands of batches in a row, so each must be quick for any to finish soon.
LONGEST_BATCH_SECONDS = 0.02
# The sizes that get a CUDA graph, as shares of the largest.
GRAPH_SHARES = (1 / 64, 1 / 16, *(eighths / 8 for eighths in range(1, 9)))
_NEVER = -1e4  # as a logit
_USING_MPS = threading.Lock()  # torch allows one thread at a time on Apple's GPU


class PackedInputNetwork:
    """Maps packed planes [N, bytes] to the rows that the channel takes: logits, then values."""

    def __init__(self, spec: ModelSpec, device: torch.device, dtype: torch.dtype) -> None:
        self._encoder = spec.encoder
        self.device, self.dtype = device, dtype
        self._shifts = torch.arange(8, dtype=torch.uint8, device=device)
        self._two_player_zero_sum = spec.game.is_two_player_zero_sum
        self._build(spec)

    def _build(self, spec: ModelSpec) -> None:
        self.spec, module = spec, spec.build()
        self._foldable = foldable(module)
        self._module: nn.Module = folded(module).to(self.device, self.dtype)
        if is_cuda(self.device):
            fuse_blocks(self._module)
        self._scripted = torchscript.script(self._module)

    def load(self, tensors: Mapping[str, Tensor], dtype: torch.dtype | None = None) -> None:
        """Copies in place, because CUDA graphs hold the addresses, unless size or type changes."""
        spec, dtype = self.spec.sized_for(tensors), dtype or self.dtype
        if (spec, dtype) != (self.spec, self.dtype):
            self.dtype = dtype
            self._build(spec)
        # Whole numbers do not travel with the weights.
        own = {n: t for n, t in self._module.state_dict().items() if not t.is_floating_point()}
        self._module.load_state_dict(own | fold_weights(tensors, self._foldable))

    def __call__(self, packed: Tensor) -> Tensor:
        with torch.no_grad(), torchscript.as_written():
            outputs = self._scripted(unpack(packed, self._encoder, self._shifts, self.dtype))
            value = outputs["value"]
            if self._two_player_zero_sum and value.shape[1] == 1:
                # Odds of e^2v to 1 have a mean of tanh(v).
                value = torch.cat([value, torch.full_like(value, _NEVER), -value], 1)
            return torch.cat([outputs["policy"], value], 1).float()


def unpack(packed: Tensor, encoder: _core.Encoder, shifts: Tensor, dtype: torch.dtype) -> Tensor:
    """Planes [N, channels, H, W], channels-last, from the packed form of games/core/planes.h."""
    count, cells = len(packed), encoder.height * encoder.width
    bits, fields, numbers = encoder.bit_planes, encoder.field_planes, encoder.number_planes
    plane_bytes = (cells + 7) // 8
    planes = packed.new_empty((count, cells, encoder.channels), dtype=dtype)
    spread = (packed[:, : bits * plane_bytes, None] >> shifts) & 1
    planes[:, :, :bits] = spread.view(count, bits, 8 * plane_bytes)[:, :, :cells].transpose(1, 2)
    if fields or numbers:
        floats = (
            packed[:, bits * plane_bytes :].flatten().clone().view(torch.float32).view(count, -1)
        )
        planes[:, :, bits : bits + fields] = floats[:, numbers:].view(count, cells, fields)
        planes[:, :, bits + fields :] = floats[:, None, :numbers]
    return planes.view(count, encoder.height, encoder.width, -1).permute(0, 3, 1, 2)


class BatchRunner:
    """Does the work inside `launch`. It serves a CPU, or Apple's GPU, with one slot."""

    def __init__(self, network: PackedInputNetwork, inputs: Tensor) -> None:
        self.network = network
        self.inputs = inputs  # [slots, batch size, packed bytes]
        self._results: dict[int, Tensor] = {}
        self._turn = _USING_MPS if network.device.type == "mps" else threading.Lock()

    def load(self, weights: Mapping[str, Tensor], dtype: torch.dtype | None = None) -> None:
        with self._turn:
            self.network.load(weights, dtype)

    def launch(self, slot: int, count: int) -> None:
        with self._turn:
            packed = self.inputs[slot, :count].to(self.network.device)
            self._results[slot] = self.network(packed).cpu()

    def collect(self, slot: int) -> NDArray[np.float32]:
        return self._results[slot].numpy()

    def close(self) -> None:
        """Gives back what it holds of the device."""


class CudaRunner(BatchRunner):
    """Replays CUDA graphs on a stream of its own, between pinned buffers."""

    def __init__(self, network: PackedInputNetwork, batch_size: int | None) -> None:
        """With no `batch_size`, it finds one by timing."""
        self.network = network
        self._graphs = GraphSet(network.device, priority=-1)  # actors wait on it; the learner not
        self._stream = self._graphs.stream
        self._stream.wait_stream(torch.cuda.current_stream(network.device))  # for the weights
        self._batches: dict[int, Callable[[], Tensor]] = {}  # by size
        with torch.cuda.stream(self._stream):
            batch_size = batch_size or find_batch_size(self._time_batch)
            self._sizes = graph_sizes(batch_size)
            self._prepare(self._sizes)
            rows = self._batches[batch_size]()
        super().__init__(network, _inputs(network.spec, SLOTS, batch_size).pin_memory())
        self._results = {slot: torch.empty(rows.shape).pin_memory() for slot in range(SLOTS)}
        self._done = [sleeping_event() for _ in range(SLOTS)]

    def load(self, weights: Mapping[str, Tensor], dtype: torch.dtype | None = None) -> None:
        network = self.network
        captured = network.spec, network.dtype
        with torch.cuda.stream(self._stream):
            wait_for(network.device)  # the batch under way reads the old weights
            network.load(weights, dtype)
            wait_for(network.device)  # they may be another stream's, which may then free them
            if (network.spec, network.dtype) != captured:
                self._prepare(self._sizes)

    def launch(self, slot: int, count: int) -> None:
        run = self._batches[self._sizes[bisect.bisect_left(self._sizes, count)]]
        with torch.cuda.stream(self._stream):
            self._packed[:count].copy_(self.inputs[slot, :count], non_blocking=True)
            self._results[slot][:count].copy_(run()[:count], non_blocking=True)
            self._done[slot].record(self._stream)

    def collect(self, slot: int) -> NDArray[np.float32]:
        self._done[slot].synchronize()
        return super().collect(slot)

    def close(self) -> None:
        self._batches.clear()
        self._graphs.close()

    def _prepare(self, sizes: list[int]) -> None:
        network = self.network
        self._batches.clear()
        self._graphs.drop()
        self._packed = _inputs(network.spec, 1, sizes[-1])[0].to(network.device)
        for size in reversed(sizes):  # the smaller then fit in the memory of the largest
            run: Callable[[], Tensor] = functools.partial(network, self._packed[:size])
            if not network.spec.family.is_own:
                self._graphs.warm_up(run)
                run = self._graphs.capture(run)
            self._batches[size] = run

    def _time_batch(self, size: int) -> float:
        self._prepare([size])

        def seconds(repeats: int) -> float:
            start = time.perf_counter()
            for _ in range(repeats):
                self._batches[size]()
            wait_for(self.network.device)
            return (time.perf_counter() - start) / repeats

        return min(seconds(4) for _ in range(3))


def make_runner(
    spec: ModelSpec, device: torch.device, *, fast: bool, batch_size: int | None = None
) -> BatchRunner:
    if is_cuda(device):
        dtype = torch.float16 if fast else torch.float32
        return CudaRunner(PackedInputNetwork(spec, device, dtype), batch_size)
    network = PackedInputNetwork(spec, device, torch.float32)
    return BatchRunner(network, _inputs(spec, 1, batch_size or CPU_BATCH_SIZE))


def _inputs(spec: ModelSpec, slots: int, size: int) -> Tensor:
    return torch.zeros(slots, size, spec.encoder.packed_bytes, dtype=torch.uint8)


def graph_sizes(batch_size: int) -> list[int]:
    return sorted({max(1, int(batch_size * share)) for share in GRAPH_SHARES})


def find_batch_size(seconds_for: Callable[[int], float]) -> int:
    """The least that is within a tenth of the best rate, of those that are quick enough and fit.

    It times them all, as other work on the card may slow any one.
    """
    rates = {SMALLEST_GPU_BATCH: SMALLEST_GPU_BATCH / seconds_for(SMALLEST_GPU_BATCH)}
    while (size := 2 * max(rates)) <= LARGEST_GPU_BATCH:
        try:
            seconds = seconds_for(size)
        except torch.OutOfMemoryError:
            return size // 4  # the learner needs room too
        if seconds > LONGEST_BATCH_SECONDS:
            break
        rates[size] = size / seconds
    return min(size for size, rate in rates.items() if 1.1 * rate >= max(rates.values()))
