"""Compiles one game's player to WebAssembly, from the sources that the package carries."""

import logging
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pypolygames import _core
from pypolygames.errors import UserError, require_extra
from pypolygames.games import loading
from pypolygames.machine import usable_cores
from pypolygames.rules.plugin import INCLUDE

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
    *(f"games/core/{name}.cc" for name in ("encoder", "extra_planes", "game", "grid", "planes")),
    *(f"games/core/{name}.cc" for name in ("playthrough", "registry", "setup", "state", "text")),
]
_JAVASCRIPT_RULES = ["cpp/bindings/hosted_game.cc", "cpp/bindings/wasm/javascript_game.cc"]
_FLAGS = ["-target", "wasm32-wasi", "-msimd128", "-O3", "-s"]
_CXX_FLAGS = ["-std=c++20", "-DNDEBUG", "-DKERNELS=baseline", "-fno-math-errno", f"-I{INCLUDE}"]
_LINK_FLAGS = ["-mexec-model=reactor"]


def compile_player(game: _core.Game) -> bytes:
    """The compiler keeps its own cache, of each object and of the C++ library."""
    require_extra("wasm", "ziglang")
    patterns = _PLAYER + _JAVASCRIPT_RULES * game.in_python
    sources = [path for pattern in patterns for path in sorted(INCLUDE.glob(pattern))]
    objects = {f"{i}.o": path for i, path in enumerate([*rules_sources(game), *sources])}
    log.info("Compiling to WebAssembly, which takes a minute or two the first time")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(usable_cores()) as pool:

        def zig(arguments: list[str]) -> None:
            command = [sys.executable, "-m", "ziglang", "c++", *_FLAGS, *arguments]
            done = subprocess.run(command, cwd=scratch, capture_output=True, errors="replace")
            if done.returncode != 0:
                errors = "\n".join(line for line in done.stderr.splitlines() if "error" in line)
                raise UserError(f"{game.name} does not compile to WebAssembly:\n{errors[:2000]}")

        # Its first link builds the library, on one core, so the sources are compiled beside it.
        Path(scratch, "empty.cc").touch()
        jobs = [[*_LINK_FLAGS, "empty.cc", "-o", "empty.wasm"]]
        jobs += [[*_CXX_FLAGS, "-c", str(path), "-o", name] for name, path in objects.items()]
        list(pool.map(zig, jobs))
        zig([*_LINK_FLAGS, *objects, "-o", "player.wasm"])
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
