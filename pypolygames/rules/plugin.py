"""Compiles a user's game in C++ against the headers in this package, once for each content."""

import ctypes
import functools
import hashlib
import json
import logging
import os
import platform
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.machine import cache_folder

log = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parent.parent
# An editable install has the headers only where the project keeps them.
INCLUDE = _PACKAGE / "include" if (_PACKAGE / "include").is_dir() else _PACKAGE.parent


def load_family(path: Path, source: bytes) -> _core.Family:
    families = _open(_build(path, source))
    if len(families) != 1:
        raise UserError(f"{path} must hold one Registration, not {len(families)}")
    if families[0].contract != _core.CONTRACT_VERSION:
        raise UserError(
            f"{path} is written for version {families[0].contract} of the game contract, and this "
            f"release has version {_core.CONTRACT_VERSION}"
        )
    return families[0]


@functools.cache  # a library registers its game only when it is first opened
def _open(library: Path) -> list[_core.Family]:
    try:
        return _core.collect_families(lambda: ctypes.CDLL(str(library)))
    except OSError as error:
        raise UserError(f"cannot load the compiled game: {error}") from None


def _build(path: Path, source: bytes) -> Path:
    command = _compiler_command()
    digest = hashlib.sha256(json.dumps(command).encode() + source)
    for header in sorted(INCLUDE.glob("games/core/*.h")):
        digest.update(header.read_bytes())
    cache = cache_folder()
    library = cache / f"{digest.hexdigest()[:32]}.so"
    if library.exists():
        return library

    log.info("Compiling %s", path)
    # The very bytes of the digest are compiled, under their own name for the sake of messages.
    name = json.dumps(str(path.absolute()), ensure_ascii=False).encode(errors="replace")
    text = b"#line 1 " + name + b"\n" + source.removeprefix(b"\xef\xbb\xbf")
    try:
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            done = subprocess.run(command, input=text, cwd=scratch, capture_output=True)
            if done.returncode != 0:
                errors = done.stderr.decode(errors="replace").rstrip()
                raise UserError(f"{path} does not compile:\n{errors}")
            Path(scratch, "game.so").replace(library)
    except OSError as error:
        raise UserError(
            f"cannot compile {path} ({error.filename}: {error.strerror}): it takes a C++20 "
            "compiler, which CXX may name, and a cache folder, which XDG_CACHE_HOME may"
        ) from None
    return library


def _compiler_command() -> list[str]:
    """The flags are those of the built-in games."""
    flags = ["-std=c++20", "-O3", "-DNDEBUG", "-fPIC", "-shared", "-fno-math-errno"]
    flags += ["-mpopcnt"] * (platform.machine() == "x86_64")
    if sys.platform == "darwin":
        linking = ["-undefined", "dynamic_lookup"]
    else:
        linking = ["-fno-semantic-interposition", "-x", "none", _core.__file__]
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    return [*compiler, *flags, f"-I{INCLUDE}", "-x", "c++", "-", *linking, "-o", "game.so"]
