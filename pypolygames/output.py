"""Standard output, where a program reads it and nothing else may get in."""

import contextlib
import ctypes
import os
import sys
from collections.abc import Iterator
from typing import TextIO

_reserved: list[TextIO] = []


def results() -> TextIO:
    """Where a command's answers go."""
    return _reserved[-1] if _reserved else sys.stdout


@contextlib.contextmanager
def reserving_stdout() -> Iterator[None]:
    """Whatever else prints, such as a user's rules in Python or C++, prints to standard error."""
    with contextlib.ExitStack() as stack:
        own = sys.stdout
        if own is sys.__stdout__:
            own = stack.enter_context(os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding))
            stack.callback(os.dup2, own.fileno(), 1)
            stack.callback(ctypes.CDLL(None).fflush, None)
            os.dup2(2, 1)
        _reserved.append(own)
        stack.callback(_reserved.pop)
        with contextlib.redirect_stdout(sys.stderr):
            yield


def clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"
