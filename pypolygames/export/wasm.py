"""Compiles one game's player to WebAssembly, from the sources that the package carries."""

import logging
import subprocess
import tempfile
import time
from concurrent import futures
from pathlib import Path

from pypolygames import _core
from pypolygames.errors import UserError, require_extra
from pypolygames.export.sources import COMPILED_RULES, KERNELS, PLAYER, files_of, rules_sources
from pypolygames.machine import usable_cores
from pypolygames.rules.toolchain import INCLUDE, ZIG

log = logging.getLogger(__name__)

_PLAYER = [*PLAYER, KERNELS, "cpp/play/{move_cells,views}.cc cpp/bindings/wasm/{host,player}.cc"]
_JAVASCRIPT_RULES = ["cpp/bindings/hosted_game.cc cpp/bindings/wasm/javascript_game.cc"]
_COMPILED_RULES = [COMPILED_RULES[0], f"{COMPILED_RULES[1]} cpp/bindings/wasm/compiled_game.cc"]
_FLAGS = ["-target", "wasm32-wasi", "-msimd128", "-s"]
_CXX_FLAGS = ["-O2", "-std=c++20", "-DNDEBUG", "-DKERNELS=baseline", "-fno-math-errno", "-w"]
_LINK_FLAGS = ["-Oz", "-mexec-model=reactor"]  # that level is the C++ library's, which is not hot
_PROGRESS_SECONDS = 5


def compile_player(game: _core.Game, rules: str | None) -> bytes:
    """`rules` is the C++ of rules in Python. The compiler keeps a cache of its own."""
    require_extra("wasm", "ziglang")
    hosts = _COMPILED_RULES if rules else _JAVASCRIPT_RULES * game.in_python
    units = [files_of(own) for own in _PLAYER + hosts]
    with tempfile.TemporaryDirectory() as scratch:

        def zig(arguments: list[str]) -> None:
            command = [*ZIG, "c++", *_FLAGS, *arguments]
            done = subprocess.run(command, cwd=scratch, capture_output=True, errors="replace")
            if done.returncode != 0:
                errors = "\n".join(line for line in done.stderr.splitlines() if "error" in line)
                raise UserError(f"{game.name} does not compile to WebAssembly:\n{errors[:2000]}")

        Path(scratch, "rules.cc").write_text(rules or "")
        Path(scratch, "empty.cc").touch()
        units += [[Path("rules.cc")]] if rules else [[own] for own in rules_sources(game)]
        # The first link builds the C++ library, so the sources are compiled beside it.
        jobs = [[*_LINK_FLAGS, "empty.cc", "-o", "empty.wasm"]]
        for number, (*others, last) in enumerate(units):
            included = [word for own in others for word in ("-include", str(own))]
            jobs.append(
                [*_CXX_FLAGS, f"-I{INCLUDE}", *included, "-c", str(last), "-o", f"{number}.o"]
            )
        with futures.ThreadPoolExecutor(usable_cores()) as pool:
            _show_progress([pool.submit(zig, own) for own in jobs])
        zig([*_LINK_FLAGS, *(f"{number}.o" for number in range(len(units))), "-o", "player.wasm"])
        return Path(scratch, "player.wasm").read_bytes()


def _show_progress(jobs: list[futures.Future[None]]) -> None:
    log.info("Compiling to WebAssembly, which takes about a minute the first time")
    began = time.monotonic()
    while waiting := futures.wait(jobs, _PROGRESS_SECONDS).not_done:
        done, seconds = len(jobs) - len(waiting), time.monotonic() - began
        log.info("  %d of %d parts after %.0f s", done, len(jobs), seconds)
    for job in jobs:
        job.result()
