"""Builds shared libraries against the headers in this package, once for each content."""

import hashlib
import json
import os
import platform
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from pypolygames.machine import cache_folder

_PACKAGE = Path(__file__).parent.parent
# An editable install has the headers only where the project keeps them.
INCLUDE = _PACKAGE / "include" if (_PACKAGE / "include").is_dir() else _PACKAGE.parent
ZIG = [sys.executable, "-m", "ziglang"]
FLAGS = ["-std=c++20", "-DNDEBUG", "-fPIC", "-shared", "-fno-math-errno", f"-I{INCLUDE}"]
FLAGS += ["-mpopcnt"] * (platform.machine() == "x86_64")
FLAGS += (
    ["-undefined", "dynamic_lookup"]
    if sys.platform == "darwin"
    else ["-fno-semantic-interposition"]
)


class BuildError(Exception):
    """With what the compiler said."""


def system_compiler() -> list[str]:
    return shlex.split(os.environ.get("CXX") or "c++")


def build_library(
    command: Sequence[str],
    source: bytes,
    headers: str,
    announce: Callable[[], None],
    title: bytes = b"",
) -> Path:
    """The `command` reads game.cc, which may include the headers. Raises BuildError or OSError.

    The `title` goes before the source, for the sake of messages, and is no part of its digest.
    """
    digest = hashlib.sha256(json.dumps(command).encode() + source)
    for header in sorted(INCLUDE.glob(headers)):
        digest.update(header.read_bytes())
    library = cache_folder() / f"{digest.hexdigest()[:32]}.so"
    if library.exists():
        return library
    announce()
    library.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
        Path(scratch, "game.cc").write_bytes(title + source)
        done = subprocess.run(
            [*command, "-o", "game.so"], cwd=scratch, capture_output=True, errors="replace"
        )
        if done.returncode != 0:
            raise BuildError(done.stderr.rstrip())
        Path(scratch, "game.so").replace(library)
    return library
