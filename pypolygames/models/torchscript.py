"""Every use of torch.jit. Torch deprecates it, so this module also silences that one warning."""

import contextlib
import io
import pickle
import threading
import warnings

import torch
from torch import nn

# For good, as `catch_warnings` is not safe while other threads run.
warnings.filterwarnings("ignore", message=r"`torch\.jit\.\w+` is (deprecated|not supported)")

_AT_FREED_ADDRESSES: list[object] = []  # kept, so that nothing else is put there
_COMPILING = threading.Lock()  # torch's compiler keeps its state in globals


def script(module: nn.Module) -> nn.Module:
    """A TorchScript view that shares the module's weights."""
    with _COMPILING:
        _avoid_freed_operators(module)
        scripted: nn.Module = torch.jit.script(module)
    return scripted


def _avoid_freed_operators(module: nn.Module) -> None:
    """Torch knows operators by address, even freed ones, and would take a list there for one."""
    for attributes in map(vars, module.modules()):
        for name, value in attributes.items():
            while not callable(value) and torch.jit._builtins._find_builtin(value):
                _AT_FREED_ADDRESSES.append(value)
                value = attributes[name] = pickle.loads(pickle.dumps(value))  # even tuples move


def freeze(module: nn.Module, *, prepack: bool = False) -> nn.Module:
    """The fastest form for weights that will not change. `prepack` lays them out for oneDNN."""
    frozen: nn.Module = torch.jit.freeze(script(module).eval())
    return torch.jit.optimize_for_inference(frozen) if prepack else frozen  # type: ignore[arg-type]


def as_written() -> contextlib.AbstractContextManager[None]:
    """Runs scripted modules without profiling and recompiling them for each shape of input.

    That gains nothing on convolutions, and cannot happen inside a CUDA graph.
    """
    return torch.jit.optimized_execution(False)  # type: ignore[attr-defined]


def to_bytes(scripted: nn.Module, extra_files: dict[str, str] | None = None) -> bytes:
    """A file that `torch.jit.load` opens."""
    buffer = io.BytesIO()
    torch.jit.save(scripted, buffer, extra_files)
    return buffer.getvalue()


def from_bytes(data: bytes) -> nn.Module:
    """Only for what this process has just written: such a file holds code."""
    loaded: nn.Module = torch.jit.load(io.BytesIO(data))
    return loaded
