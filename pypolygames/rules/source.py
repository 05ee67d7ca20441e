"""Reads and runs a file of the user's own code."""

import hashlib
import importlib.util
import linecache
import sys
import types
from pathlib import Path

from pypolygames.rules.positions import FAULTS, explain
from pypolygames.user_input import read_bytes

MOST_SOURCE_BYTES = 4 << 20


def read_source(path: Path) -> bytes:
    return read_bytes(path, MOST_SOURCE_BYTES)


def run_source(path: Path, source: bytes) -> types.ModuleType:
    module = types.ModuleType(f"own_code_{digest_of(source)[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look for it there
    sys.path.append(str(path.parent))  # for its neighbours; last, so that they hide nothing
    try:
        code = compile(source, path, "exec", dont_inherit=True)
        keep_source(str(path), importlib.util.decode_source(source))
        exec(code, vars(module))
    except FAULTS as error:
        raise explain(error, "as it was loaded") from None
    return module


def keep_source(file: str, source: str) -> None:
    """For tracebacks and the compiler. With no time, so that it is never read again from disk."""
    linecache.cache[file] = len(source), None, [f"{own}\n" for own in source.split("\n")], file


def digest_of(source: bytes) -> str:
    """The same for either kind of line ending, which a checkout may change."""
    return hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()
