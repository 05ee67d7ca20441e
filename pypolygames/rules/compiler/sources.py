"""Finds the syntax tree of a function, and tells whose code it is."""

import ast
import functools
import linecache
import sys
import textwrap
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from pypolygames.rules.source import keep_source
from pypolygames.rules.watchdog import is_ours

Definition: TypeAlias = ast.FunctionDef | ast.Lambda
_WRITTEN = "<written by pypolygames"


class Site(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"line {self.line} of {Path(self.file).name}"


class UnsupportedError(Exception):
    """Its message names the construct."""

    site: Site | None = None

    def account(self) -> str:
        return f"they use {self}" + f", at {self.site}" * bool(self.site)


def is_standard(thing: Any) -> bool:
    """Whether a class or a function is of Python's own library."""
    is_function = isinstance(thing, types.FunctionType)
    module = thing.__globals__.get("__name__") if is_function else thing.__module__
    return str(module).partition(".")[0] in sys.stdlib_module_names


def is_installed(thing: Any) -> bool:
    """Whether it is of a package that is partly native code, as NumPy is."""
    package = str(getattr(thing, "__module__", "")).partition(".")[0]
    return package in ("numpy", "scipy", "torch", "pandas")


def is_authors(file: str) -> bool:
    return not (is_ours(file) or file.startswith(_WRITTEN))


def title_of(thing: Any) -> str:
    """As an author would look for it."""
    name = getattr(thing, "__qualname__", None) or getattr(thing, "__name__", None)
    if not isinstance(name, str):
        return title_of(type(thing))
    module = str(getattr(thing, "__module__", None) or "").partition(".")[0].lstrip("_")
    is_library = module in sys.stdlib_module_names or is_installed(thing)
    return f"{module}.{name}" if is_library and module != "builtins" else name


def definition_of(function: types.FunctionType) -> Definition:
    code = function.__code__
    return _definition_in("".join(linecache.getlines(code.co_filename, function.__globals__)), code)


@functools.lru_cache(maxsize=4096)
def _definition_in(source: str, code: types.CodeType) -> Definition:
    found = list(_definitions_of(code, _tree_of(source)))
    # A file may have changed since it was imported. A notebook's cell cannot.
    may_have_changed = is_authors(code.co_filename) and Path(code.co_filename).is_file()
    if not found or (may_have_changed and code not in _codes_of(source, code.co_filename)):
        raise UnsupportedError(f"{code.co_name}(), whose source is missing or has changed")
    spans = [own for own in code.co_positions() if own[2] or own[3]]
    fitting = [own for own in found if len(found) == 1 or _holds(own.body, spans)]
    return min(fitting or found, key=lambda own: len(ast.dump(own)) if len(found) > 1 else 0)


def written(source: str, **names: Any) -> types.FunctionType:
    """The last function that the source defines. It may use those names."""
    source = textwrap.dedent(source)
    file = f"{_WRITTEN} {hash(source)}>"
    keep_source(file, source)
    exec(compile(source, file, "exec"), names)
    function: types.FunctionType = [*names.values()][-1]
    return function


def _holds(body: Any, spans: list[Any]) -> bool:
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    return all(
        start <= (top, left) and (bottom, right) <= end for top, bottom, left, right in spans
    )


@functools.lru_cache(maxsize=64)
def _tree_of(source: str) -> ast.Module:
    return ast.parse(source)


def _definitions_of(code: types.CodeType, node: Any) -> Iterator[Definition]:
    """Those within the node that have its name and its first line."""
    first = min(getattr(own, "lineno", 0) for own in [node, *getattr(node, "decorator_list", ())])
    if first and not first <= code.co_firstlineno <= node.end_lineno:
        return
    is_named = isinstance(node, Definition) and getattr(node, "name", "<lambda>") == code.co_name
    if is_named and first == code.co_firstlineno:
        yield node
    for child in ast.iter_child_nodes(node):
        yield from _definitions_of(code, child)


@functools.lru_cache(maxsize=64)
def _codes_of(source: str, file: str) -> set[types.CodeType]:
    return set(codes_in(compile(source, file, "exec", dont_inherit=True)))


def codes_in(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for own in code.co_consts:
        if isinstance(own, types.CodeType):
            yield from codes_in(own)
