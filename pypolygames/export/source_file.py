"""A whole player as one file of C++, with an interface for C."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from pypolygames.evaluation.levels import levels_of
from pypolygames.export import sources
from pypolygames.models.arrays import weights_blob
from pypolygames.params.common import describe_game
from pypolygames.players import NetworkPlayer
from pypolygames.rules.compiler.translation import Translation
from pypolygames.rules.toolchain import INCLUDE
from pypolygames.user_input import decoded

FORMAT_VERSION = 1
_INTERFACE, _CALLS = "cpp/bindings/exported/bot.h", "cpp/bindings/exported/bot.cc"
_NATIVE = "cpp/network/{dispatch,reference}.cc cpp/evaluator/{native,sample_inputs}.cc"
_AVX512 = "avx2,fma,avx512f,avx512bw,avx512vl"
# As in CMakeLists.txt: where each build of the kernels is wanted, and its instruction set.
_KERNELS = {
    "baseline": ("1", ""),
    "avx2": ("defined(__x86_64__)", "avx2,fma"),
    "avx_vnni": ("defined(POLYGAMES_AVX_VNNI)", "avx2,fma,avxvnni"),
    "avx512": ("defined(__x86_64__)", _AVX512),
    "avx512_vnni": ("defined(__x86_64__)", f"{_AVX512},avx512vnni"),
    "neon_dot": ("defined(__aarch64__)", "dotprod"),
}
# A pragma chooses the instruction set, but does not define the macros that a flag would.
_MACROS = {
    "__AVX2__": "avx2",
    "__AVXVNNI__": "avxvnni",
    "__AVX512F__": "avx512f",
    "__AVX512VNNI__": "avx512vnni",
    "__ARM_FEATURE_DOTPROD": "dotprod",
}
_PROCESSOR_HEADERS = ("cpuid.h", "immintrin.h", "arm_neon.h", "sys/auxv.h")
_PRELUDE = """
#if __cplusplus < 202002L || !defined(__GNUC__)
#error "this needs GCC or Clang, with -std=c++20"
#endif
#if defined(__x86_64__)
#include <cpuid.h>
#include <immintrin.h>
#if __has_include(<avxvnniintrin.h>)
#define POLYGAMES_AVX_VNNI
#endif
#elif defined(__aarch64__)
#include <arm_neon.h>
#if defined(__linux__)
#include <sys/auxv.h>
#endif
#endif
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wrestrict"  // GCC 12 sees overlaps in std::string
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"  // compiled rules pass on empty arrays
#endif
#pragma GCC diagnostic ignored "-Wunused-function"  // the player needs only some
#pragma GCC diagnostic ignored "-Wunused-const-variable"
"""
_TARGETED = """\
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("{clang}"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("{gcc}")
#endif
{code}#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
"""
_GENERATED_WARNINGS = ("variable", "parameter", "label", "but-set-variable", "value")
_ESCAPES = [chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else f"\\{b:03o}" for b in range(256)]
_BYTES_A_LINE = 64


class _Amalgam:
    """Puts each of the project's headers where it is first included, and gathers the system's."""

    def __init__(self) -> None:
        self.seen, self.system = {_INTERFACE}, set[str]()

    def of_files(self, paths: Iterable[Path]) -> str:
        return "".join(self.of_text(decoded(path.read_bytes())) + "\n" for path in paths)

    def of_text(self, text: str) -> str:
        text = re.sub(r"(?m)^#pragma once\n", "", text)
        return re.sub(r'(?m)^[ \t]*#\s*include\s*(["<])(.+?)[">].*\n', self._included, text)

    def of_kernels(self, name: str) -> str:
        """In a namespace of their own, since the others have the same names."""
        wanted, target = _KERNELS[name]
        self.seen -= {own for own in self.seen if "/simd/" in own}
        text = self.of_files(sources.files_of(sources.KERNELS))
        changes = {
            f"defined({m})": str(int(own in target.split(","))) for m, own in _MACROS.items()
        }
        changes["namespace polygames::network {"] = f"namespace polygames::network::for_{name} {{"
        changes |= {"extern const Kernels": "constexpr Kernels", "KERNELS": name}
        text = re.sub("|".join(map(re.escape, changes)), lambda found: changes[found[0]], text)
        text += "".join(f"#undef {own}\n" for own in re.findall(r"(?m)^#define (\w+)", text))
        if target:
            for_gcc = "arch=armv8.2-a+dotprod" if target == "dotprod" else target
            text = _TARGETED.format(clang=target, gcc=for_gcc, code=text)
        table = f"const Kernels kernels::{name} = for_{name}::kernels::{name};"
        return f"#if {wanted}\n{text}namespace polygames::network {{ {table} }}\n#endif\n"

    def _included(self, found: re.Match[str]) -> str:
        name = found[2]
        if found[1] == "<" or not name.startswith(("cpp/", "games/")):
            self.system |= {name} - {*_PROCESSOR_HEADERS}
            return ""
        if name in self.seen:
            return ""
        self.seen.add(name)
        return self.of_files([INCLUDE / name])


def export_source(player: NetworkPlayer) -> bytes:
    sources.check_exportable(spec := player.checkpoint.spec, "in C++")
    rules, amalgam = sources.translated_rules(spec.game, "C++"), _Amalgam()
    patterns = [*sources.PLAYER, _NATIVE, _CALLS, *sources.COMPILED_RULES * bool(rules)]
    code = amalgam.of_files(path for own in patterns for path in sources.files_of(own))
    code += "".join(map(amalgam.of_kernels, _KERNELS))
    code += "".join(
        f'#pragma GCC diagnostic ignored "-Wunused-{own}"\n' for own in _GENERATED_WARNINGS
    )
    code += (
        amalgam.of_text(rules.source)
        if rules
        else amalgam.of_files(sources.rules_sources(spec.game))
    )
    code = code.replace('[[gnu::visibility("default")]] ', "")  # of the rules' own entry
    # C reads a digit separator as a quote, even where it skips.
    code = re.sub(r"(?<=[0-9])'(?=[0-9]{2})", "", code)
    content = _content(player, rules)
    guard = f"BOT_{hashlib.sha256(content.encode()).hexdigest()[:12]}"
    game = re.sub(r"[^\w =().,-]", "", describe_game(spec.game), flags=re.ASCII)
    interface = (INCLUDE / _INTERFACE).read_text("utf-8").replace("#pragma once\n", "")
    includes = "".join(f"#include <{name}>\n" for name in sorted(amalgam.system))
    return f"""\
/* A player of {game}, exported by pypolygames (MIT licence), in format {FORMAT_VERSION}.
 *
 *     c++ -std=c++20 -O3 -fPIC -shared bot.cc -o libbot.so
 *
 * For its declarations, C may include this file, and so may C++ that defines BOT_DECLARATIONS_ONLY.
 */
#ifndef {guard}
#define {guard}
{interface}
#if defined(__cplusplus) && !defined(BOT_DECLARATIONS_ONLY)
#ifndef NDEBUG
#define NDEBUG
#endif
{_PRELUDE}{includes}
#pragma GCC visibility push(hidden)
{code}{content}
#pragma GCC visibility pop
#endif
#endif
""".encode()


def _content(player: NetworkPlayer, rules: Translation | None) -> str:
    """As cpp/bindings/exported/content.h has it."""
    game = (spec := player.checkpoint.spec).game
    if rules:
        make = f"compiled_game({_literal(rules.constants)})"
    else:
        pairs = ([_literal(text.encode()) for text in pair] for pair in game.options.items())
        options = ", ".join(f"{{std::string({key}), std::string({own})}}" for key, own in pairs)
        name = _literal(b"" if game.digest else game.name.encode())
        make = f"registered_game({name}, {{{options}}})"
    index, *extra = (str(own).lower() for own in sources.network_inputs(spec))
    levels = ", ".join(f"{{{own.simulations}, {own.temperature:f}f}}" for own in levels_of(player))
    weights = _literal(weights_blob(player.checkpoint.weights))
    return f"""
#pragma GCC diagnostic ignored "-Woverlength-strings"
polygames::exported::Content polygames::exported::load_content() {{
  return {{{make}, {index}, {{{", ".join(extra)}}}, {{{levels}}}, {weights}}};
}}
"""


def _literal(data: bytes) -> str:
    lines = (data[i : i + _BYTES_A_LINE] for i in range(0, len(data) or 1, _BYTES_A_LINE))
    quoted = "\n".join(f'"{"".join(map(_ESCAPES.__getitem__, own))}"' for own in lines)
    quoted = re.sub(r"\\000(?![0-7])", r"\\0", quoted)  # tables are mostly zeros
    return f"std::string_view({quoted}, {len(data)})"
