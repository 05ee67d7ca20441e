"""Compiles one game's player to WebAssembly, from the sources that the package carries."""

import logging
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from pypolygames import _core
from pypolygames.errors import UserError, require_extra
from pypolygames.games import loading
from pypolygames.games.plugin import INCLUDE

log = logging.getLogger(__name__)

_PLAYER = [
    "cpp/bindings/wasm/host.cc",
    "cpp/bindings/wasm/player.cc",
    "cpp/network/simd/inference.cc",
    "cpp/search/*.cc",
    *(f"cpp/evaluator/{name}.cc" for name in ("cache", "evaluator")),
    *(f"cpp/network/{name}.cc" for name in ("layers", "network", "packing", "stem", "weights")),
    *(f"cpp/play/{name}.cc" for name in ("agent", "analysis", "bot", "move_cells", "results")),
    *(f"cpp/play/{name}.cc" for name in ("search_driver", "temperature", "views")),
    "games/core/*.cc",
]
_JAVASCRIPT_RULES = ["cpp/bindings/hosted_game.cc", "cpp/bindings/wasm/javascript_game.cc"]
_FLAGS = [
    *("-target", "wasm32-wasi", "-mexec-model=reactor", "-msimd128"),
    *("-std=c++20", "-O3", "-DNDEBUG", "-DKERNELS=baseline", "-fno-math-errno", "-s"),
]


def compile_player(game: _core.Game) -> bytes:
    """The compiler keeps its own cache, of the C++ library and of each source."""
    require_extra("wasm", "ziglang")
    patterns = _PLAYER + _JAVASCRIPT_RULES * game.in_python
    sources = [path for pattern in patterns for path in sorted(INCLUDE.glob(pattern))]
    log.info("Compiling to WebAssembly; the first time takes a few minutes")
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "ziglang", "c++", *_FLAGS, f"-I{INCLUDE}", "-oplayer.wasm"]
        command += map(str, [*sources, *rules_sources(game)])
        done = subprocess.run(command, cwd=scratch, capture_output=True, errors="replace")
        if done.returncode != 0:
            errors = "\n".join(line for line in done.stderr.splitlines() if "error" in line)
            raise UserError(f"{game.name} does not compile to WebAssembly:\n{errors[:2000]}")
        return Path(scratch, "player.wasm").read_bytes()


def rules_sources(game: _core.Game) -> list[Path]:
    """A built-in game's are the file that registers it, and the others of its folder."""
    if game.in_python:
        return []
    if game.digest:
        return [Path(str(loading.name_elsewhere(game)))]
    games, registers = INCLUDE / "games", re.compile(rf'Registration[^;]*\.name = "{game.family}"')
    (file,) = (path for path in games.rglob("*.cc") if registers.search(path.read_text("utf-8")))
    return [file] if file.parent == games else sorted(file.parent.glob("*.cc"))
