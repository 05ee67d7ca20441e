"""A user's own module, named as FILE.py:Class, or handed over as a class.

As with games, only the user can make a file's code run: a checkpoint names the class, which is then
found among those that the user has loaded in this process.
"""

import contextlib
import functools
import inspect
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeGuard

from pypolygames.errors import CodeNotLoadedError, UserError
from pypolygames.models.family import CLASS_PREFIX, family_of
from pypolygames.rules.dependencies import class_digest
from pypolygames.rules.source import digest_of, read_source, run_source
from pypolygames.user_input import harmless, user_path

if TYPE_CHECKING:
    from torch import nn


class _LoadedClass(NamedTuple):
    kind: "type[nn.Module]"
    path: Path | None
    digest: str


_loaded: dict[str, _LoadedClass] = {}  # by stored name, and by the class's alone for a renamed file


def register(kind: type) -> str:
    """Returns the name that stands for it."""
    if not _is_module(kind):
        raise UserError(f"a model is a subclass of torch.nn.Module, and {kind.__name__} is not")
    source = ""
    for method in filter(inspect.isfunction, vars(kind).values()):
        with contextlib.suppress(OSError):  # a notebook has the source of methods, not of classes
            source += inspect.getsource(method)
    loaded = _LoadedClass(kind, None, digest_of(source.encode(errors="replace")))
    _loaded[CLASS_PREFIX + kind.__name__] = _loaded[kind.__name__] = loaded
    return CLASS_PREFIX + kind.__name__


def are_one(name: str, other: str) -> bool:
    """Whether both are the user's own, and run as the same class: it may have moved to a file."""
    return (
        family_of(name).is_own and family_of(other).is_own and _find(name).kind is _find(other).kind
    )


def is_in_a_file(name: str | None) -> bool:
    """Or needs none. Otherwise no other process can find it."""
    return not (name or "").startswith(CLASS_PREFIX) or _find(str(name)).path is not None


def load(name: str) -> None:
    if name.startswith(CLASS_PREFIX):
        _find(name)
        return
    file, _, title = name.rpartition(":")
    path = user_path(file).absolute()
    source = read_source(path)
    found = getattr(_run(path, source), title, None)
    if not _is_module(found):
        raise UserError(f"{file} defines no subclass of torch.nn.Module called {title!r}")
    _loaded[stored_name(name)] = _loaded[title] = _LoadedClass(found, path, digest_of(source))


def stored_name(name: str) -> str:
    return Path(name).name


def name_elsewhere(name: str) -> str:
    """What `load` finds it by in another process of this machine."""
    path = _find(name).path
    return f"{path}:{name.rpartition(':')[2]}" if path else name


def path_of(name: str) -> Path | None:
    return _find(name).path


def digest_for(name: str | None) -> str | None:
    """Of the file that runs as `name`, if that is a user's own."""
    return _find(name).digest if name and family_of(name).is_own else None


def code_digest(name: str | None) -> str:
    """As `digest_for`, with all that the code imports."""
    kind: type | None = _find(name).kind if name and family_of(name).is_own else None
    return class_digest(kind) if kind else ""


def change_since(digest: object, name: str | None) -> str | None:
    """What to say if the code that runs as `name` has not the digest that was stored."""
    if not name or not family_of(name).is_own or digest == _find(name).digest:
        return None
    code = _find(name).path or "the class"
    return f"{code} is not the code that {harmless(name, 100)} was trained with"


def takes_inputs(name: str) -> bool:
    return "inputs" in inspect.signature(_find(name).kind).parameters


def class_of(name: str) -> "type[nn.Module]":
    return _find(name).kind


def _is_module(kind: object) -> "TypeGuard[type[nn.Module]]":
    from torch import nn

    return isinstance(kind, type) and issubclass(kind, nn.Module)


def _find(name: str) -> _LoadedClass:
    if code := _loaded.get(name) or _loaded.get(name.rpartition(":")[2]):
        return code
    flag = f"--model_name {harmless(name, 100).replace(CLASS_PREFIX, 'FILE.py:', 1)}"
    hint = ", or in Python its class as model=" * name.startswith(CLASS_PREFIX)
    raise CodeNotLoadedError(f"its network has code of its own: give {flag}{hint}")


_run = functools.cache(run_source)
