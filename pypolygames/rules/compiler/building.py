"""From rules in Python to native ones that have been checked; or else to the reason why not."""

import contextlib
import ctypes
import functools
import hashlib
import importlib.util
import logging
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.logs import warn_once
from pypolygames.rules import toolchain
from pypolygames.rules.adapter import RulesAdapter
from pypolygames.rules.compiler import comparison, entries
from pypolygames.rules.compiler.assistant import Assistant
from pypolygames.rules.compiler.linker import translate
from pypolygames.rules.compiler.sources import UnsupportedError
from pypolygames.rules.compiler.translation import Translation

log = logging.getLogger(__name__)

_FLAGS = [
    "-O2",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-plt",
    "-fvisibility=hidden",
    "-w",
    *toolchain.FLAGS,
]


class NotCompiledError(Exception):
    """Its message goes on from "since"."""


@functools.lru_cache(maxsize=32)
def native_rules(adapter: RulesAdapter) -> _core.CompiledRules | None:
    """None, after a warning, if they must stay in the interpreter."""
    try:
        return compile_rules(adapter)
    except NotCompiledError as error:
        cost = "so self-play is some 3 to 20 times slower"
        warn_once(f"{adapter.name}'s rules run in the interpreter, {cost}, since {error}")
        return None


def compile_rules(adapter: RulesAdapter) -> _core.CompiledRules:
    translation = _translate(adapter, entries.for_play(adapter))
    library = _build(adapter, translation)
    rules = _open(library, translation, Assistant(adapter, translation))
    _require(library, translation, lambda: comparison.first_difference(adapter, rules, translation))
    return rules


def standalone_source(adapter: RulesAdapter, game: _core.Game) -> Translation:
    """For a player that has no Python. It is checked in a native build."""
    if not adapter.has_store:
        raise NotCompiledError("they declare no fields")
    translation = _translate(adapter, entries.standalone(adapter))
    library = _build(adapter, translation, "-O0")

    def compare() -> str | None:
        rules = _open(library, translation, None)
        try:
            return comparison.first_difference(
                adapter, rules, translation
            ) or comparison.first_difference_shown(game, rules.standalone_game())
        except UserError as error:
            return translation.explain(*rules.last_fault()) if rules.last_fault()[0] else str(error)

    _require(library, translation, compare)
    return translation


def _translate(adapter: RulesAdapter, roots: dict[str, object]) -> Translation:
    try:
        return translate(adapter.rules, roots)
    except UnsupportedError as error:
        raise NotCompiledError(error.account()) from None
    except Exception as error:  # it looks into any objects at all, and the interpreter still works
        raise NotCompiledError(f"their translation fails with {error!r:.200}") from None


def _build(adapter: RulesAdapter, translation: Translation, *flags: str) -> Path:
    try:
        return toolchain.build_library(
            [*_compiler(), *_FLAGS, *flags, "game.cc"],
            translation.source.encode(),
            "games/compiled/*.h",
            lambda: log.info("Compiling the rules of %s", adapter.name),
        )
    except toolchain.BuildError as error:
        first = next((own for own in str(error).splitlines() if "error" in own), str(error))
        raise NotCompiledError(f"the C++ compiler fails: {first[:200]}") from None
    except OSError as error:
        raise NotCompiledError(f"{error.filename} cannot be used: {error.strerror}") from None


def _compiler() -> list[str]:
    if shutil.which((command := toolchain.system_compiler())[0]):
        return command
    if importlib.util.find_spec("ziglang"):
        return [*toolchain.ZIG, "cc", "-s"]  # `c++` would first build a library that is not needed
    raise NotCompiledError("there is no C++ compiler: install g++ or clang, or pip install ziglang")


def _open(
    library: Path, translation: Translation, assistant: Assistant | None
) -> _core.CompiledRules:
    try:
        ctypes.CDLL(_core.__file__, ctypes.RTLD_GLOBAL)  # the build calls games/compiled/ in it
        code = ctypes.c_void_p.in_dll(ctypes.CDLL(str(library)), "polygames_code")
        words = np.frombuffer(translation.constants, np.uint64)
        return _core.CompiledRules(ctypes.addressof(code), words, assistant)
    except (OSError, RuntimeError) as error:
        raise NotCompiledError(f"their build cannot be loaded: {error}") from None


def _require(library: Path, translation: Translation, compare: Callable[[], str | None]) -> None:
    """A build that has passed is not played again with the same constants, machine and Python."""
    core = os.stat(_core.__file__)  # noqa: PTH116
    versions = f"{sys.version} {core.st_size} {core.st_mtime}".encode()
    digest = hashlib.sha256(versions + translation.constants).hexdigest()[:16]
    if not (mark := library.with_suffix(f".{digest}.passed")).exists():
        if difference := compare():
            raise NotCompiledError(difference)
        with contextlib.suppress(OSError):
            mark.touch()
