"""The view of the network that the learner trains: native, scripted or compiled."""

from typing import Any

import torch
from torch import nn

from pypolygames.errors import UserError
from pypolygames.models import flat_view, native_passes, torchscript
from pypolygames.models.spec import ModelSpec
from pypolygames.models.tables import TableNet
from pypolygames.params.train import LearnerSettings


def learns_natively(module: nn.Module, settings: LearnerSettings, device: torch.device) -> bool:
    """Raises UserError if `--learner native` asks for what cannot be."""
    if device.type != "cpu":
        obstacle = f"it runs on the CPU, and the run learns on {device}"
    elif settings.compile:
        obstacle = "it does not go with --compile"
    elif not (isinstance(module, TableNet) or native_passes.supports(module)):
        obstacle = "it trains only the default network, and tables"
    else:
        return settings.learner != "torch"
    if settings.learner == "native":
        raise UserError(f"--learner native cannot be used: {obstacle}")
    return False


def takes_packed_batches(spec: ModelSpec, settings: LearnerSettings, device: torch.device) -> bool:
    return spec.family.has_tables and learns_natively(spec.skeleton(), settings, device)


def native_view(
    module: nn.Module, threads: int, *, is_flat: bool
) -> tuple[Any, native_passes.NativePasses]:
    passes = native_passes.NativePasses(module, threads=threads, keeps_statistics=is_flat)
    return torchscript.script(native_passes.NativeView(passes)), passes


def quickest_view(
    module: nn.Module, settings: LearnerSettings, threads: int
) -> tuple[Any, native_passes.NativePasses | None]:
    """A scripted one for mirror descent, with its passes if those are native."""
    is_flat = flat_view.supports(module)
    if settings.learner != "torch" and native_passes.supports(module):
        return native_view(module, threads, is_flat=is_flat)
    return torchscript.script(flat_view.FlatView(module) if is_flat else module), None


def torch_view(module: nn.Module, settings: LearnerSettings, device: torch.device) -> Any:
    if not settings.compile:
        return torchscript.script(module)
    torch.compiler.reset()  # or each new size of network counts towards its limit on recompiling
    # With more threads, the process would work through a queue of C++ files before it exits.
    options: Any = {"compile_threads": 1} if device.type == "cpu" else None
    return torch.compile(module, dynamic=False, options=options)
