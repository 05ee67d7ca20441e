"""Keeps the report.html of a run's folder current."""

import contextlib
import time

from pypolygames.checkpoint.folder import RunFolder
from pypolygames.reports.history import History
from pypolygames.reports.run_page import write_page

_LEAST_SECONDS = 10.0  # between writes
_MOST_SHARE = 0.005  # of the learner's time


class LiveReport:
    def __init__(self, folder: RunFolder) -> None:
        self._folder, self._due = folder, time.monotonic() + _LEAST_SECONDS

    def poll(self) -> None:
        if (began := time.monotonic()) >= self._due:
            self.write()
            self._due = began + max(_LEAST_SECONDS, (time.monotonic() - began) / _MOST_SHARE)

    def write(self) -> History:
        run = History.read(self._folder, self._folder.path.absolute().name)
        with contextlib.suppress(OSError):  # the files that a run cannot do without report that
            write_page(self._folder.report, [run])
        return run
