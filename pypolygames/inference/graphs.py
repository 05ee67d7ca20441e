"""CUDA graphs, and the rules that capturing one puts on every thread of the process.

While a capture is under way, nothing may begin another, destroy a graph, synchronise the device or
draw from its generator. Other threads may go on replaying graphs and copying.
"""

import contextlib
import threading
import weakref
from collections.abc import Callable
from typing import TypeVar

import torch

from pypolygames.errors import UserError
from pypolygames.inference.devices import is_cuda, wait_for

POOLED_STREAMS = 32  # torch hands out so many of each priority, in turn

Result = TypeVar("Result")

_CAPTURING = threading.RLock()
# Graphs are kept here, or the garbage collector could destroy one at any time, on any thread.
_graphs: dict[torch.cuda.Stream, list[torch.cuda.CUDAGraph]] = {}
_abandoned: list[torch.cuda.Stream] = []


def between_captures(device: torch.device) -> contextlib.AbstractContextManager[object]:
    """For work that may break those rules, as compilers, autotuners and users' code do."""
    return _CAPTURING if is_cuda(device) else contextlib.nullcontext()


class GraphSet:
    """Graphs that share a stream and their memory, so that only one may run at a time.

    Destroying one frees the cuBLAS workspace of its stream. So they are only dropped all together,
    and no other set has that stream.
    """

    def __init__(self, device: torch.device, priority: int = 0) -> None:
        self._device = device
        with _CAPTURING:
            self.stream = _free_stream(device, priority)
            _graphs[self.stream] = []
        self._abandon = weakref.finalize(self, _abandoned.append, self.stream)

    def warm_up(self, work: Callable[[], Result]) -> Result:
        """Runs it, so that libraries choose their kernels and allocate before it is captured."""
        usual = torch.cuda.current_stream(self._device)
        self.stream.wait_stream(usual)
        with _CAPTURING, torch.cuda.stream(self.stream):
            result = work()
        usual.wait_stream(self.stream)
        return result

    def capture(self, work: Callable[[], Result]) -> Callable[[], Result]:
        """Does not run it. What it returns does, until `drop`, always into the same tensors."""
        stream, graphs = self.stream, _graphs[self.stream]
        with _CAPTURING, torch.cuda.stream(stream):
            pool, index = graphs[0].pool() if graphs else None, len(graphs)
            graphs.append(torch.cuda.CUDAGraph())
            with torch.cuda.graph(graphs[index], pool, stream, "thread_local"):
                result = work()

        def replay() -> Result:
            graphs[index].replay()
            return result

        return replay

    def drop(self) -> None:
        """Once what this thread has queued is done."""
        with _CAPTURING:
            self.stream.wait_stream(torch.cuda.current_stream(self._device))
            with torch.cuda.stream(self.stream):
                wait_for(self._device)
            _graphs[self.stream].clear()

    def close(self) -> None:
        """It never waits: a thread that is capturing may be waiting for this one to end."""
        self._abandon()
        if _CAPTURING.acquire(blocking=False):
            _drop_abandoned()
            _CAPTURING.release()


def _drop_abandoned() -> None:
    while _abandoned:
        _graphs.pop(_abandoned.pop()).clear()


def _free_stream(device: torch.device, priority: int) -> torch.cuda.Stream:
    _drop_abandoned()
    for _ in range(POOLED_STREAMS):
        if (stream := torch.cuda.Stream(device, priority)) not in _graphs:
            return stream
    raise UserError(f"{device} can hold {POOLED_STREAMS} networks at once: close some, or use cpu")
