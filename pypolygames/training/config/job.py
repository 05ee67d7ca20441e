"""A job that Slurm or torchrun starts again goes on, and does not do over what it has done."""

import json
import os
from collections.abc import Mapping
from typing import Any

from pypolygames.checkpoint.files import atomic_write, read_versioned
from pypolygames.checkpoint.folder import RunFolder
from pypolygames.checkpoint.format import Counters

FORMAT_VERSION = 1
_ONE_TIME_FLAGS = ("init_epoch", "reset_optimizer_state")


def job_name() -> str | None:
    """The same at each of its starts."""
    return os.environ.get("SLURM_JOB_ID") or os.environ.get("TORCHELASTIC_RUN_ID")


def was_restarted() -> bool:
    counts = "SLURM_RESTART_COUNT", "TORCHELASTIC_RESTART_COUNT"
    return any(os.environ.get(name, "0") != "0" for name in counts)


def without_one_time_flags(given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if name not in _ONE_TIME_FLAGS}


def limits_left(given: Mapping[str, Any], folder: RunFolder, now: Counters) -> dict[str, Any]:
    """The job's limits, less what its earlier starts have used and saved."""
    if not (first := _first_start(folder)):
        return {}
    used = {"max_time": now.seconds - first["seconds"], "num_epoch": now.epoch - first["epoch"]}
    return {name: max(given[name] - max(used[name], 0), 0) for name in used.keys() & given.keys()}


def note_start(folder: RunFolder, now: Counters, *, restarted: bool) -> None:
    if job_name() and not (restarted and _first_start(folder)):
        first = {"job": job_name(), "seconds": now.seconds, "epoch": now.epoch}
        with atomic_write(folder.job) as file:
            file.write(json.dumps(first | {"format_version": FORMAT_VERSION}).encode() + b"\n")


def _first_start(folder: RunFolder) -> dict[str, Any] | None:
    first = read_versioned(folder.job, FORMAT_VERSION)
    return first if first and first.get("job") == job_name() else None
