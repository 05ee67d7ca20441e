"""Finds the devices that the user named. A missing one is an error, never a quiet fallback."""

import re
from collections.abc import Sequence

import torch

from pypolygames.errors import UserError
from pypolygames.logs import warn_once

_CUDA = ("cuda",)
# Batch norm's backward pass is wrong there for channels-last tensors, up to torch 2.13 at least.
_WITHOUT_CHANNELS_LAST = ("mps",)


def find_devices(names: Sequence[str]) -> list[torch.device]:
    if names:
        return [_find(name.strip().lower()) for listed in names for name in listed.split(",")]
    if not torch.cuda.device_count():
        return [torch.device("cpu")]
    if fault := _why_unusable(0):
        warn_once(f"{fault}, so the CPU is used")
    return [_find("cpu" if fault else "cuda")]


def is_cuda(device: torch.device) -> bool:
    """Whether it has streams, graphs and pinned memory."""
    return device.type in _CUDA


def training_layout(device: torch.device) -> torch.memory_format:
    plain = device.type in _WITHOUT_CHANNELS_LAST
    return torch.contiguous_format if plain else torch.channels_last


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{device} ({torch.cuda.get_device_name(device)})"
    return device.type


def use_device(device: torch.device) -> None:
    """Each thread starts on GPU 0, where even pinning memory would make a context."""
    if device.type == "cuda":
        torch.cuda.set_device(device)


def sleeping_event() -> torch.cuda.Event:
    """CUDA's usual waits spin, and take a core from the actors."""
    return torch.cuda.Event(blocking=True)


def wait_for(device: torch.device) -> None:
    """For the work that this thread has queued there."""
    if is_cuda(device):
        done = sleeping_event()
        done.record(torch.cuda.current_stream(device))
        done.synchronize()


def _find(name: str) -> torch.device:
    match = re.fullmatch(r"cpu|mps|cuda(?::([0-9]{1,3}))?", name)
    if match is None:
        raise UserError(f"unknown device {name!r}; use cpu, cuda, cuda:N or mps")
    if name == "mps" and not torch.backends.mps.is_available():
        raise UserError("there is no device mps: PyTorch finds no Apple GPU here")
    if name in ("cpu", "mps"):
        return torch.device(name)
    index, count = int(match[1] or 0), torch.cuda.device_count()
    if not count and not torch.backends.cuda.is_built():
        raise UserError(f"there is no device {name}: this build of PyTorch has no CUDA")
    if index >= count:
        raise UserError(f"there is no device {name}: PyTorch finds {count} CUDA device(s) here")
    if fault := _why_unusable(index):
        raise UserError(f"{fault}; install a build of PyTorch that suits it, or give --devices cpu")
    return torch.device("cuda", index)


def _why_unusable(index: int) -> str | None:
    """Of a card that torch counts, which it does without starting CUDA."""
    try:
        torch.cuda.init()
    except RuntimeError as error:  # as with a driver that is too old
        return f"CUDA does not start ({str(error).splitlines()[0].split('. ')[0]})"
    # Code for sm_XY runs on later cards of generation X; that for compute_XY, on any later one.
    built = re.findall(r"(sm|compute)_([0-9]+)", " ".join(torch.cuda.get_arch_list()))
    major, minor = torch.cuda.get_device_capability(index)
    usable = (
        int(number) <= 10 * major + minor and (kind == "compute" or int(number) // 10 == major)
        for kind, number in built
    )
    if not built or any(usable):  # AMD's cards have other names
        return None
    card = torch.cuda.get_device_name(index)
    return f"this build of PyTorch has no kernels for {card} (sm_{major}{minor})"
