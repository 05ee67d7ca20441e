"""Keeps a folder to one process at a time.

The lock is on a file: one on the folder itself would not reach other hosts over NFS.
"""

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator
from pathlib import Path

from pypolygames.errors import UserError

_NAME = ".lock"


@contextlib.contextmanager
def claim_folder(path: Path) -> Iterator[None]:
    """Creates the folder, and keeps other runs out. The lock ends with the process."""
    with contextlib.ExitStack() as stack:
        try:
            path.mkdir(parents=True, exist_ok=True)
            stack.callback(os.close, folder := os.open(path, os.O_RDONLY))
            stack.callback(os.close, file := os.open(path / _NAME, os.O_RDWR | os.O_CREAT, 0o666))
        except OSError as error:
            raise UserError(f"cannot write in the folder {path}: {error.strerror}") from None
        try:
            if not (is_locked := _lock(file, fcntl.LOCK_EX)):
                time.sleep(0.1)  # `is_claimed` holds the lock for an instant
                is_locked = _lock(file, fcntl.LOCK_EX)
        except OSError as error:
            _remove(folder)
            raise UserError(
                f"cannot lock {path} ({error.strerror}), so two runs could spoil each other there: "
                "choose a folder on a file system that has locks"
            ) from None
        if not (is_locked and os.fstat(file).st_nlink):  # or its owner has only just removed it
            raise UserError(f"another run is using {path}")
        stack.callback(_remove, folder)
        yield


def is_claimed(path: Path) -> bool:
    with contextlib.suppress(OSError), (path / _NAME).open("rb") as file:
        return not _lock(file.fileno(), fcntl.LOCK_SH)
    return False


def _lock(handle: int, kind: int) -> bool:
    try:
        fcntl.flock(handle, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _remove(folder: int) -> None:
    """By its handle, as another folder may have taken its name."""
    with contextlib.suppress(OSError):
        os.unlink(_NAME, dir_fd=folder)
