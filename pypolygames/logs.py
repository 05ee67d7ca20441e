"""Progress and warnings, on standard error and in a run's log."""

import contextlib
import functools
import logging
import sys
from collections.abc import Iterator
from pathlib import Path

from pypolygames.user_input import without_escapes


class _StderrHandler(logging.Handler):
    """Looks up standard error at each message, because the live display replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        # A closed terminal must not cost the run its last save.
        with contextlib.suppress(OSError):
            print(prefix + without_escapes(record.getMessage()), file=sys.stderr, flush=True)


def log_to_stderr() -> None:
    """A program that has given the package's logger a level or a handler keeps them."""
    log = logging.getLogger("pypolygames")
    if not log.level:
        log.setLevel(logging.DEBUG)
    if not log.handlers:
        log.addHandler(_StderrHandler(logging.INFO))
        log.propagate = False  # some libraries give the root logger a handler of their own


@functools.cache
def warn_once(message: str) -> None:
    logging.getLogger(__name__).warning("%s", message)


class _FileHandler(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk is reported once, by the next file that the run cannot do without."""


@contextlib.contextmanager
def logging_to(path: Path) -> Iterator[None]:
    handler = _FileHandler(path, errors="backslashreplace")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log = logging.getLogger("pypolygames")
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        with contextlib.suppress(OSError):
            handler.close()
