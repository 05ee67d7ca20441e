"""Has the CPU stand in for a CUDA device, with graphs that keep to what PyTorch and CUDA document.

A capture records operations and runs none for good. A replay repeats them on the same tensors, with
the same Python numbers. Whatever the real thing forbids is noted in `faults`.
"""

import contextlib
import itertools
import threading

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from pypolygames.inference import devices
from pypolygames.training.learner import optimizers

READS = torch.ops.aten._local_scalar_dense.default, torch.ops.aten.nonzero.default


@torch.library.impl("aten::cudnn_convolution_relu", "CPU")
def convolution_relu(planes, weight, bias, *geometry):
    return torch.conv2d(planes, weight, bias, *geometry).relu()


@torch.library.impl("aten::cudnn_convolution_add_relu", "CPU")
def convolution_add_relu(planes, weight, skip, alpha, bias, *geometry):
    return (torch.conv2d(planes, weight, bias, *geometry) + alpha * skip).relu()


def tensors_in(values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


class Recording(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls, self.before = [], {}

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        for tensor in tensors_in((args, kwargs)):
            memory = tensor.untyped_storage()
            if memory.data_ptr() not in self.before:
                self.before[memory.data_ptr()] = memory, memory.clone()
        result = operation(*args, **kwargs or {})
        if operation.namespace == "aten":
            self.calls.append((operation, args, kwargs or {}, result))
        return result


class Stream:
    def wait_stream(self, other):
        pass


class PretendCuda:
    def __init__(self, monkeypatch):
        self.faults, self.captures, self.replays = [], 0, 0
        self.capturing = None  # the graph
        self.during_capture = lambda: None
        self.workspaces = {}  # by stream
        self._pools = {n: itertools.cycle([Stream() for _ in range(32)]) for n in (0, -1)}
        stand_ins = {
            "Stream": lambda device, priority=0: next(self._pools[priority]),
            "current_stream": lambda device=None: Stream(),
            "stream": lambda stream: contextlib.nullcontext(),
            "Event": lambda blocking=False: Event(self, blocking),
            "CUDAGraph": lambda: Graph(self),
            "graph": self._graph,
            "synchronize": lambda device=None: self.forbid("the device is synchronised"),
        }
        for name, stand_in in stand_ins.items():
            monkeypatch.setattr(torch.cuda, name, stand_in)
        monkeypatch.setattr(torch.Tensor, "pin_memory", lambda tensor: tensor)
        monkeypatch.setattr(devices, "_CUDA", ("cpu",))
        monkeypatch.setattr(optimizers, "_SYNCHRONOUS_DEVICES", ())

    def forbid(self, what):
        if self.capturing:
            self.faults.append(f"{what} during a capture")

    @contextlib.contextmanager
    def _graph(self, graph, pool, stream, capture_error_mode):
        assert capture_error_mode == "thread_local"
        self.forbid("a capture begins")
        self.capturing, self.captures = threading.current_thread(), self.captures + 1
        self.during_capture()
        with Recording() as recording:
            yield
        self.capturing = None
        for memory, before in recording.before.values():
            memory.copy_(before)
        if any(call[0] in READS for call in recording.calls):
            self.faults.append("a capture reads a number from the device")
        graph.calls, graph.stream = recording.calls, stream
        graph.workspace = self.workspaces.setdefault(stream, object())


class Event:
    def __init__(self, cuda, blocking):
        self._cuda, self._blocking = cuda, blocking

    def record(self, stream):
        pass

    def synchronize(self):
        if not self._blocking:
            self._cuda.faults.append("a wait spins")


class Graph:
    def __init__(self, cuda):
        self._cuda, self.stream = cuda, None

    def pool(self):
        return self.workspace

    @torch.no_grad()
    def replay(self):
        self._cuda.replays += 1
        if self._cuda.workspaces.get(self.stream) is not self.workspace:
            self._cuda.faults.append("a graph uses a workspace that was freed")
        for operation, args, kwargs, result in self.calls:
            again = tensors_in(operation(*args, **kwargs))
            for old, new in zip(tensors_in(result), again, strict=True):
                if old.data_ptr() != new.data_ptr():
                    old.data.copy_(new)

    def __del__(self):
        self._cuda.forbid("a graph is destroyed")
        self._cuda.workspaces.pop(self.stream, None)
