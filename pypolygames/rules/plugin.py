"""Loads a user's game in C++."""

import ctypes
import functools
import json
import logging
import sys
from pathlib import Path

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.rules import toolchain

log = logging.getLogger(__name__)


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
    name = json.dumps(str(path.absolute()), ensure_ascii=False).encode(errors="replace")
    title, text = b"#line 1 " + name + b"\n", source.removeprefix(b"\xef\xbb\xbf")
    command = [*toolchain.system_compiler(), "-O3", *toolchain.FLAGS, "game.cc"]
    command += [_core.__file__] * (sys.platform != "darwin")
    try:
        return toolchain.build_library(
            command, text, "games/core/*.h", lambda: log.info("Compiling %s", path), title
        )
    except toolchain.BuildError as error:
        raise UserError(f"{path} does not compile:\n{error}") from None
    except OSError as error:
        raise UserError(
            f"cannot compile {path} ({error.filename}: {error.strerror}): it takes a C++20 "
            "compiler, which CXX may name, and a cache folder, which XDG_CACHE_HOME may"
        ) from None
