"""What this process may use of the machine, container limits included."""

import contextlib
import ctypes
import gc
import math
import os
import platform
import sys
from collections.abc import Iterator
from pathlib import Path

import platformdirs
import psutil

CGROUP_ROOT = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")


def usable_cores() -> int:
    """The cores that the affinity mask allows, or fewer under a container's CPU quota."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min([allowed or 1, *map(math.ceil, _cpu_quotas())]))


def usable_memory() -> int:
    """In bytes: all that the machine has, or less under a container's limit."""
    files = [folder / "memory.max" for folder in _cgroup_folders("")]
    files += [folder / "memory.limit_in_bytes" for folder in _cgroup_folders("memory")]
    limits = (int(word) for file in files for word in _words(file) if word.isdigit())
    return min([psutil.virtual_memory().total, *limits])


def used_memory() -> int:
    return psutil.Process().memory_info().rss


def cache_folder() -> Path:
    return platformdirs.user_cache_path("pypolygames").absolute()


def _cpu_quotas() -> Iterator[float]:
    limits = [_words(folder / "cpu.max") for folder in _cgroup_folders("")]
    limits += [
        _words(folder / "cpu.cfs_quota_us") + _words(folder / "cpu.cfs_period_us")
        for folder in _cgroup_folders("cpu")
    ]
    for limit in limits:
        if len(limit) == 2 and limit[0].isdigit():  # no limit is "max", or -1
            yield int(limit[0]) / int(limit[1])


def _cgroup_folders(controller: str) -> Iterator[Path]:
    """This process's cgroup and those above it. The unified hierarchy's controller is ""."""
    for line in _words(OWN_CGROUPS):
        fields = line.split(":", 2)
        if len(fields) == 3 and controller in fields[1].split(","):
            own = Path(fields[2].lstrip("/"))
            yield from (CGROUP_ROOT / controller / folder for folder in [own, *own.parents])


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []


def keep_freed_memory() -> None:
    """Or glibc gives a step's activations back to the system, and faults them in at the next."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # the names in malloc.h
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(mmap_threshold, 32 << 20)  # the most that it allows
        mallopt(trim_threshold, 256 << 20)


@contextlib.contextmanager
def importing_quickly() -> Iterator[None]:
    """Keeps the garbage collector off torch's import, which is large and lives for good."""
    if "torch" in sys.modules:  # so there is a program, whose own garbage must not be kept
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextlib.contextmanager
def leaving_torch_as_it_was(*, trains: bool = False) -> Iterator[None]:
    """For a program that calls us. Unless it `trains`, this does not import torch."""
    if not (trains or sys.modules.get("torch")):
        yield
        return
    import torch

    threads, cudnn = torch.get_num_threads(), torch.backends.cudnn
    choices = cudnn.benchmark, cudnn.deterministic
    device = torch.cuda.current_device() if torch.cuda.is_initialized() else 0
    try:
        with torch.random.fork_rng([]):
            yield
    finally:
        torch.set_num_threads(threads)
        cudnn.benchmark, cudnn.deterministic = choices
        if torch.cuda.is_initialized():
            torch.cuda.set_device(device)
