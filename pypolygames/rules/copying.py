"""Copies rules that declare nothing, as `copy.deepcopy` would, but in C++ where it can."""

import collections
import copy
import enum
import numbers
import types
from typing import Any, TypeVar

from pypolygames import _core

Thing = TypeVar("Thing")
Way = _core.CopyWay

_UNCHANGING = numbers.Number, enum.Enum, type, range, bytes, types.FunctionType
_WAYS: dict[type, Any] = {list: Way.LIST, dict: Way.DICT, set: Way.SET, frozenset: Way.SET}
_WAYS |= dict.fromkeys(
    [collections.Counter, collections.defaultdict, collections.OrderedDict], Way.DICT
)
_WAYS |= {collections.deque: Way.LIST}
_HOOKS = "__deepcopy__", "__reduce_ex__", "__reduce__", "__getstate__", "__setstate__", "__new__"


def deep_copy(thing: Thing) -> Thing:
    twin: Thing | None = _copier(thing)
    return copy.deepcopy(thing) if twin is None else twin


def _way_to_copy(kind: type) -> Any:
    if issubclass(kind, _UNCHANGING):
        return Way.SHARE
    if (kind.__module__, kind.__name__) == ("numpy", "ndarray"):
        return Way.ARRAY
    if issubclass(kind, tuple) and not kind.__dictoffset__:
        return Way.TUPLE
    is_plain = all(getattr(kind, name, None) == getattr(object, name, None) for name in _HOOKS)
    if is_plain and kind.__dictoffset__ and not any(vars(k).get("__slots__") for k in kind.__mro__):
        is_frozen = getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
        return Way.FROZEN_OBJECT if is_frozen else Way.OBJECT
    return _WAYS.get(kind, Way.UNKNOWN)


_copier = _core.Copier(_way_to_copy)
