"""TensorBoard's event files."""

import threading
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter


def open_events(folder: Path, resumed_step: int) -> SummaryWriter:
    """It hides what earlier files in the folder logged after `resumed_step`."""
    return SummaryWriter(folder, purge_step=resumed_step + 1)


def _report_in_thread(failure: threading.ExceptHookArgs) -> None:
    """The writer's next call raises what its thread met, so a full disk needs no traceback."""
    if not type(failure.thread).__module__.startswith("tensorboard."):
        _usual_report(failure)


_usual_report, threading.excepthook = threading.excepthook, _report_in_thread
