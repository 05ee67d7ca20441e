"""Turns SIGINT, SIGTERM and the SIGHUP of a closed terminal into a request to save and stop."""

import _thread
import contextlib
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from types import FrameType
from typing import Any, Self

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class ForcedStop(KeyboardInterrupt):
    """Raised within work that would take too long to finish."""


class StopSignals:
    """A second Ctrl-C ends the process at once. Off the main thread it does nothing."""

    def __init__(self) -> None:
        self.received: signal.Signals | None = None
        self._breaks_in = False
        self._handlers: dict[signal.Signals, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
            numbers = _SIGNALS if under_nohup else (*_SIGNALS, signal.SIGHUP)
            self._handlers = {number: signal.signal(number, self._note) for number in numbers}
        return self

    def __exit__(self, *exception: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    @contextlib.contextmanager
    def breaking_in(self) -> Iterator[None]:
        """Within it, a signal raises ForcedStop."""
        report = sys.unraisablehook

        def raise_again(ignored: "sys.UnraisableHookArgs") -> None:
            if ignored.exc_type is ForcedStop:  # it was raised in a finaliser
                threading.Timer(0.01, self._repeat).start()
            else:
                report(ignored)

        self._breaks_in, sys.unraisablehook = True, raise_again
        try:
            yield
        finally:
            self._breaks_in, sys.unraisablehook = False, report

    def _repeat(self) -> None:
        if self._breaks_in:
            _thread.interrupt_main(signal.SIGTERM)

    def _note(self, number: int, frame: FrameType | None) -> None:
        # The first one counts, as `_repeat` comes as SIGTERM whichever was sent.
        self.received = self.received or signal.Signals(number)
        # Launchers repeat SIGTERM to each process of a job, so only Ctrl-C escalates.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if self._breaks_in:
            # Autograd would report it as an error of the backward pass, with a traceback.
            warnings.filterwarnings("ignore", r"Error detected in \w+Backward")
            raise ForcedStop
