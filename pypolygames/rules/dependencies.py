"""A digest of a user's code or program, with all that can be seen to go into it.

Stored results are used again only while it is the same.
"""

import ast
import contextlib
import functools
import hashlib
import importlib.machinery
import os
import re
import secrets
import site
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

_MOST_SCRIPT_BYTES = 4 << 20


def files_digest(paths: Iterable[Path]) -> str:
    """Of their contents, wherever they lie. It is empty if there are none."""
    digests = []
    for path in paths:
        with contextlib.suppress(OSError), path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return hashlib.sha256("".join(sorted(digests)).encode()).hexdigest() if digests else ""


@functools.cache  # its code ran once
def class_digest(kind: type) -> str:
    """Of its file, with all that goes into that. One with no file is like no other."""
    files = files_named([getattr(sys.modules.get(kind.__module__), "__file__", None) or ""])
    return files_digest({*files, *dependencies(*files)}) or secrets.token_hex()


def dependencies(*paths: Path) -> set[Path]:
    """The other files that scripts among them import, or name, and so on."""
    found, unread = set(paths), list(paths)
    while unread:
        with contextlib.suppress(OSError, SyntaxError, ValueError):
            more = {own.resolve() for own in _named_in(unread.pop())} - found
            found |= more
            unread += more
    return found - {*paths, *map(Path.resolve, paths)}


def neighbours_used(path: Path) -> list[Path]:
    """The files in or beneath a script's folder that it imports, or whose names are strings in it.

    They are to be passed on, so a comment that mentions a file does not count, nor a hidden file.
    """
    folder, found = path.parent, [path]
    for script in (own for own in found if own.suffix == ".py"):  # the list grows meanwhile
        try:
            nodes = ast.walk(ast.parse(source := script.read_bytes()))
        except (SyntaxError, ValueError):  # it was only named, and never ran
            continue
        texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
        named = [script.parent / own for own in texts if os.path.isfile(script.parent / own)]  # noqa: PTH113
        for name in _imports(source) - {*sys.stdlib_module_names, "pypolygames"}:
            named += _files_of_module(name, folder)
        for own in sorted({*named} - {*found}):
            parts = own.relative_to(folder).parts if own.is_relative_to(folder) else [".."]
            if not any(part.startswith(".") or part == "site-packages" for part in parts):
                found.append(own)
    return found[1:]


def files_named(words: Iterable[str], folder: Path = Path()) -> list[Path]:
    """A word may also be KEY=FILE."""
    names = {part for word in words for part in (word, word.partition("=")[2])}
    return [folder / name for name in names if os.path.isfile(folder / name)]  # noqa: PTH113


def _named_in(path: Path) -> Iterator[Path]:
    with path.open("rb") as file:
        source = file.read(_MOST_SCRIPT_BYTES)
    if path.suffix == ".py" or source.startswith(b"#!"):
        yield from files_named(re.findall(r"[\w./-]+", source.decode(errors="ignore")), path.parent)
    if path.suffix == ".py":
        for name in _imports(source) - {*sys.stdlib_module_names, "pypolygames"}:
            yield from _files_of_module(name, path.parent)


def _imports(source: bytes) -> set[str]:
    """The top-level names, inside functions too."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}


def _files_of_module(name: str, folder: Path) -> list[Path]:
    """An installed package stands or falls with the list of its files, which holds their hashes."""
    spec = importlib.machinery.PathFinder.find_spec(name, [str(folder), *sys.path])
    if spec is None:
        return []
    places = [*map(Path, spec.submodule_search_locations or [str(spec.origin)])]
    if str(places[0].parent) in [*site.getsitepackages(), site.getusersitepackages()]:
        places = [*places[0].parent.glob(f"{name}-*.dist-info/RECORD")] or places
    return [file for place in places for file in ([*place.rglob("*.py")] or [place])]
