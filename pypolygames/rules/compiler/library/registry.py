"""How the library says what each of its functions stands in for."""

import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar

FUNCTIONS: dict[Any, Any] = {}
CONSTRUCTORS: dict[type, Any] = {}
# By a class and a name. None is for one that the machine does itself.
MEMBERS: dict[tuple[Any, str], Any] = {}
NO_VALUE: Any = object()  # for an argument that was left out

_T = TypeVar("_T")


@dataclasses.dataclass(frozen=True)
class Native:
    """A function of games/compiled/natives.h."""

    name: str


class _Natives:
    def __getattr__(self, name: str) -> Any:
        return Native(name)


native = _Natives()


def stands_for(*originals: Any) -> Callable[[_T], _T]:
    """For functions, and for the calls of classes."""

    def register(function: _T) -> _T:
        for original in originals:
            (CONSTRUCTORS if isinstance(original, type) else FUNCTIONS)[original] = function
        return function

    return register


def members_of(*kinds: Any, native_ones: str = "") -> Callable[[_T], _T]:
    """For a class whose methods stand in for those of others."""

    def register(holder: _T) -> _T:
        own = {
            n: v
            for n, v in vars(holder).items()
            if callable(v) or isinstance(v, property | classmethod)
        }
        own |= {f"__{name}__": None for name in native_ones.split()}
        MEMBERS.update({(kind, name): value for kind in kinds for name, value in own.items()})
        return holder

    return register
