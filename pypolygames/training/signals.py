"""Turns SIGINT and SIGTERM into a request to save and stop."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from types import FrameType
from typing import Any, Self

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class StopAtOnce(KeyboardInterrupt):
    """Raised within work that would take too long to finish."""


class StopSignals:
    """A second Ctrl-C ends the process at once. Off the main thread it does nothing."""

    def __init__(self) -> None:
        self.received: signal.Signals | None = None
        self._breaks_in = False
        self._handlers: dict[signal.Signals, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self._handlers = {number: signal.signal(number, self._note) for number in _SIGNALS}
        return self

    def __exit__(self, *exception: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    @contextlib.contextmanager
    def breaking_in(self) -> Iterator[None]:
        self._breaks_in = True
        try:
            yield
        finally:
            self._breaks_in = False

    def _note(self, number: int, frame: FrameType | None) -> None:
        self.received = signal.Signals(number)
        # Launchers repeat SIGTERM to each process of a job, so only Ctrl-C escalates.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if self._breaks_in:
            raise StopAtOnce
