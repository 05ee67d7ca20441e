"""A job that Slurm or torchrun starts again goes on, and does not do over what it has done."""

import json
import logging
import os
from collections.abc import Mapping
from typing import Any

from pypolygames.checkpoint.files import atomic_write, read_versioned
from pypolygames.checkpoint.folder import RunFolder
from pypolygames.checkpoint.format import Counters
from pypolygames.errors import UserError

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
_ONE_TIME_FLAGS = {"init_epoch", "reset_optimizer_state"}


def was_restarted() -> bool:
    return _was_requeued() or os.environ.get("TORCHELASTIC_RESTART_COUNT", "0") != "0"


def flags_to_go_on(given: Mapping[str, Any], folder: RunFolder, command: str) -> dict[str, Any]:
    """After a restart. torchrun also restarts a command that was refused, which must be again."""
    if command not in _first_starts(folder):
        if rescued := next(folder.path.parent.glob(f"{folder.path.name}.rescued-*"), None):
            raise UserError(f"{folder.path} has gone, and its run is in {rescued}")
        if not _was_requeued():
            return dict(given)
    for name in sorted(given.keys() & _ONE_TIME_FLAGS):
        log.info("The job has been restarted, so --%s is not applied again.", name)
    return {name: value for name, value in given.items() if name not in _ONE_TIME_FLAGS}


def limits_left(
    given: Mapping[str, Any], folder: RunFolder, command: str, now: Counters
) -> dict[str, Any]:
    """The command's limits, less what its earlier starts have used and saved."""
    if not (first := _first_starts(folder).get(command)):
        return {}
    used = {"max_time": now.seconds - first["seconds"], "num_epoch": now.epoch - first["epoch"]}
    return {name: max(given[name] - max(used[name], 0), 0) for name in used.keys() & given.keys()}


def note_start(folder: RunFolder, command: str, now: Counters, *, restarted: bool) -> None:
    starts = _first_starts(folder)
    if _job_name() and not (restarted and command in starts):
        starts[command] = {"seconds": now.seconds, "epoch": now.epoch}
        content = {"format_version": FORMAT_VERSION, "job": _job_name(), "starts": starts}
        with atomic_write(folder.job) as file:
            file.write(json.dumps(content).encode() + b"\n")


def _job_name() -> str | None:
    """The same at each of its starts."""
    return os.environ.get("SLURM_JOB_ID") or os.environ.get("TORCHELASTIC_RUN_ID")


def _was_requeued() -> bool:
    return os.environ.get("SLURM_RESTART_COUNT", "0") != "0"


def _first_starts(folder: RunFolder) -> dict[str, Any]:
    """By command, as a job may have several."""
    content = read_versioned(folder.job, FORMAT_VERSION) or {}
    return dict(content.get("starts", {})) if content.get("job") == _job_name() else {}
