"""Writes that a kill or a full disk cannot leave half done."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from pypolygames.errors import UserError
from pypolygames.user_input import user_path

_RELEASE_BYTES = 16 << 20  # smaller steps slow the disk down
_RUNS_OWN_FILE = re.compile(r"(checkpoint_[0-9]+|best|model)\.(pt|zip)")


@contextlib.contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A file that takes `path`'s place once it is whole and on the disk."""
    temporary = path.with_name(f".{path.name}.partial")
    try:
        with temporary.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def read_versioned(path: Path, newest: int) -> dict[str, Any] | None:
    """None if it is not there, or damaged. One from a newer release is refused, and so kept."""
    try:
        return versioned(path.read_bytes(), path, newest)
    except FileNotFoundError:
        return None


def versioned(text: bytes, path: Path, newest: int) -> dict[str, Any] | None:
    try:
        content = dict(json.loads(text))
        is_newer = (version := content.get("format_version", 1)) > newest
    except (ValueError, TypeError, RecursionError):
        return None
    if is_newer:
        raise UserError(f"{path} has format {version}, from a newer release; this one has {newest}")
    return content


def release_cache(file: BinaryIO) -> None:
    """Lets go of a file up to its position, so that a large one streams and fills no memory."""
    done = file.tell() // _RELEASE_BYTES * _RELEASE_BYTES
    if done and hasattr(os, "posix_fadvise"):  # not on macOS
        with contextlib.suppress(OSError):  # it is only advice
            os.posix_fadvise(file.fileno(), 0, done, os.POSIX_FADV_DONTNEED)


def drop_partial_files(folder: Path) -> None:
    """Those of writes that a kill cut short. The folder must be claimed."""
    for path in folder.glob(".*.partial"):
        path.unlink()


@contextlib.contextmanager
def output_file(name: str, source: str | None = None) -> Iterator[Path]:
    """The path that a user named for a command's result, with its folder made."""
    path = user_path(name)
    try:
        if path.is_dir():
            raise UserError(f"{path} is a folder; name a file")
        origin = user_path(source).resolve() if source else None
        if origin and origin == path.resolve():
            raise UserError(f"{path} is the checkpoint itself; name another file")
        if origin and origin == path.resolve().parent and _RUNS_OWN_FILE.match(path.name):
            raise UserError(f"{path} is the name of one of that run's own files; choose another")
        path.parent.mkdir(parents=True, exist_ok=True)
        yield path
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
