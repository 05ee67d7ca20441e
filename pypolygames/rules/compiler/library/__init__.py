"""Python's built-ins and the parts of its library that rules use, written in the subset itself.

None of it is ever run by Python: what a game can reach is compiled with it. It rests on `native`.
"""

import contextlib
import enum
import functools
import logging
import operator
import types
from collections.abc import Iterator
from typing import Any

from pypolygames.rules.compiler.library import (
    builtin,
    dicts,
    fields,
    iterators,
    numbers,
    records,
    sequences,
    sets,
    text,
    tools,
)
from pypolygames.rules.compiler.library.registry import FUNCTIONS, MEMBERS
from pypolygames.rules.compiler.sources import UnsupportedError, is_standard, title_of
from pypolygames.rules.views import View

__all__ = [
    "builtin",
    "dicts",
    "fields",
    "iterators",
    "numbers",
    "records",
    "sequences",
    "sets",
    "text",
    "tools",
]

OPAQUE = records.Opaque()
_LOG_LEVELS = {"debug": logging.DEBUG, "info": logging.INFO}
_GETTERS: dict[type, Any] = {
    operator.itemgetter: tools.item_getter,
    operator.attrgetter: tools.attribute_getter,
}


def is_function(value: Any) -> bool:
    """Whether it can be called, and is no instance of an author's class."""
    return callable(value) and (is_standard(type(value)) or type(value).__module__ == "numpy")


def stand_in(function: Any) -> Any:
    """A function in Python that does the same. If there is none, it is given back."""
    with contextlib.suppress(TypeError, KeyError):
        return FUNCTIONS[function]
    if isinstance(function, functools._lru_cache_wrapper):
        return records.caching(function.__wrapped__)
    if isinstance(function, functools.partial):
        return tools.partial(function.func, *function.args, **function.keywords)
    if isinstance(function, types.MethodType) and not is_standard(function.__func__):
        return tools.partial(function.__func__, function.__self__)
    if type(function) in _GETTERS:
        return _GETTERS[type(function)](*function.__reduce__()[1])
    if owner := getattr(function, "__objclass__", None):
        return MEMBERS.get((owner, function.__name__)) or function
    if isinstance(function, types.BuiltinMethodType | types.MethodWrapperType):
        if method := MEMBERS.get((type(function.__self__), function.__name__)):
            return tools.partial(method, function.__self__)
    elif callable(function) and not is_function(function):
        return tools.partial(type(function).__call__, function)
    return function


def static_attribute(owner: Any, name: str) -> Any:
    """Of a module, a class or a logger."""
    if isinstance(owner, logging.Logger):
        if owner.isEnabledFor(_LOG_LEVELS.get(name, logging.CRITICAL)):
            raise UnsupportedError("logging that is switched on")
        return tools.ignore
    if name == "_make" and hasattr(owner, "_fields"):
        return tools.partial(records.make_named_tuple, owner)
    if isinstance(own := MEMBERS.get((owner, name)), classmethod):
        return tools.partial(own.__func__, owner)
    try:
        return getattr(own, "__func__", own) or getattr(owner, name)
    except AttributeError:
        raise UnsupportedError(f"{title_of(owner)}.{name}, which is not defined") from None


def methods_of(rules: type) -> Iterator[Any]:
    for base in rules.__mro__:
        for own in vars(base).values():
            parts = [own.fget, own.fset] if isinstance(own, property) else [own]
            yield from (part for part in parts if isinstance(part, types.FunctionType))


def attributes_of(instance: Any) -> dict[str, Any]:
    kinds = type(instance).__mro__
    slots = [
        n
        for kind in kinds
        for n, v in vars(kind).items()
        if isinstance(v, types.MemberDescriptorType)
    ]
    found = {name: getattr(instance, name) for name in slots if hasattr(instance, name)}
    return found | getattr(instance, "__dict__", {})


def has_slots(kind: type, rules: type) -> bool:
    """Whether its instances keep attributes of their own."""
    is_packed = issubclass(kind, tuple | enum.Enum | View) or kind is rules
    return kind is object or not (is_packed or is_standard(kind))


def derives(kind: type, base: type) -> bool:
    with contextlib.suppress(TypeError):  # as for a Protocol
        return issubclass(kind, base)
    return base in kind.__mro__
