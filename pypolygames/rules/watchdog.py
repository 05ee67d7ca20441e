"""Ends a call into a user's rules that does not return. It costs the calls themselves nothing."""

import contextlib
import ctypes
import gc
import itertools
import math
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Container, Iterator
from pathlib import Path
from types import FrameType

_TICK_SECONDS = 0.5
_LAST_CHANCE_SECONDS = 3.0
_WAKE = signal.SIGURG  # which is otherwise ignored
_PACKAGE = str(Path(__file__).parent.parent) + os.sep


def is_ours(file: str) -> bool:
    return file.startswith(_PACKAGE)


class EndlessCall(BaseException):  # so that the rules' own `except Exception` lets it through
    pass


class Watchdog:
    """It counts its own ticks, and not the clock's, so that a suspended process is not blamed."""

    def __init__(self, callers: Container[str]) -> None:
        """It watches the calls that the modules in the files `callers` make out of the package."""
        self._callers = callers
        self.limit = 0.0  # in seconds; the longest that any rules have asked for
        self._calls: dict[int, tuple[FrameType, float]] = {}  # by thread, with their seconds
        self._hurries = False
        if threading.current_thread() is threading.main_thread():
            signal.signal(_WAKE, lambda *_: None)
        self._start()
        os.register_at_fork(after_in_child=self._start)

    def end_calls_older_than(self, seconds: float) -> bool:
        """Whether there were any."""
        threads = [thread for thread, (_, age) in self._calls.items() if age >= seconds]
        for thread in threads:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread), ctypes.py_object(EndlessCall)
            )
        # That waits for Python code to run. A signal runs some in a main thread that is blocked.
        if (main := threading.main_thread().ident) in threads:
            signal.pthread_kill(main, _WAKE)
        return bool(threads)

    @contextlib.contextmanager
    def hurrying(self) -> Iterator[None]:
        """While threads are awaited whose work is no longer wanted, as after Ctrl-C."""
        self._hurries = True
        try:
            yield
        finally:
            self._hurries = False

    def _start(self) -> None:
        self._calls = {}
        threading.Thread(target=self._watch, name="watchdog", daemon=True).start()

    def _watch(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            with _no_collection():
                self._calls = self._calls_now()
            limit = self.limit or math.inf
            self.end_calls_older_than(2 * _TICK_SECONDS if self._hurries else limit)
            for thread, (call, age) in self._calls.items():
                if age > limit + _LAST_CHANCE_SECONDS:
                    _end_process(call, sys._current_frames().get(thread))

    def _calls_now(self) -> dict[int, tuple[FrameType, float]]:
        calls = {}
        for thread, frame in sys._current_frames().items():
            if (call := self._call_in(frame)) and call.f_trace is None:  # or a debugger holds it
                before, age = self._calls.get(thread, (None, 0.0))
                calls[thread] = call, age + _TICK_SECONDS if call is before else 0.0
        return calls

    def _call_in(self, frame: FrameType) -> FrameType | None:
        outside = None
        while frame.f_code.co_filename not in self._callers:
            if not is_ours(frame.f_code.co_filename):
                outside = frame
            if frame.f_back is None:
                return None
            frame = frame.f_back
        return outside


@contextlib.contextmanager
def _no_collection() -> Iterator[None]:
    """In Python 3.11 one can begin in `f_back`, and let the frame's thread go on and free it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _end_process(call: FrameType, innermost: FrameType | None) -> None:
    """Nothing else ends a wait on another thread than the main one, or a loop in native code."""
    stack = traceback.extract_stack(innermost or call)
    own = itertools.takewhile(lambda frame: not is_ours(frame.filename), stack[::-1])
    print(
        f"pypolygames: error: {call.f_code.co_name}() does not return; if it is only slow, set "
        f"max_call_seconds in the rules. It was at\n{''.join(traceback.format_list([*own][::-1]))}",
        file=sys.__stderr__,
        end="",
        flush=True,
    )
    os._exit(2)
