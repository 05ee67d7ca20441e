"""TensorBoard's event file. Its own writer has a thread, in which a full disk is a traceback."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter


class EventFile:
    def __init__(self, folder: Path, resumed_step: int | None = None) -> None:
        """It hides what earlier files in the folder logged after `resumed_step`."""
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"events.out.tfevents.{time.time():.6f}.{os.getpid()}"
        self._records = RecordWriter(path.open("wb"))
        self._add(file_version="brain.Event:2")
        if resumed_step is not None:
            self._add(step=resumed_step + 1, session_log={"status": "START"})

    def write(self, scalars: Mapping[str, float], step: int) -> None:
        values = [{"tag": tag, "simple_value": value} for tag, value in scalars.items()]
        self._add(step=step, summary={"value": values})

    def close(self) -> None:
        self._records.close()

    def _add(self, **fields: Any) -> None:
        self._records.write(Event(wall_time=time.time(), **fields).SerializeToString())
        self._records.flush()
