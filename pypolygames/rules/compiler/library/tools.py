"""`functools`, `operator`, `heapq`, `bisect`, `copy` and `dataclasses`."""

import bisect
import copy
import dataclasses
import enum
import functools
import heapq
import operator
import typing
from typing import Any

from pypolygames.rules.base import Rules
from pypolygames.rules.compiler.library.registry import NO_VALUE, native, stands_for
from pypolygames.rules.views import View


def ignore(*arguments: Any, **keywords: Any) -> None:
    pass


@stands_for(typing.cast)
def _cast(kind: Any, value: Any) -> Any:
    return value


@stands_for(functools.partial)
def partial(function: Any, /, *first: Any, **named: Any) -> Any:
    def applied(*rest: Any, **more: Any) -> Any:
        return native.apply(function, [*first, *rest], {**named, **more} if named else more)

    return applied


@stands_for(functools.reduce)
def _reduce(function: Any, items: Any, total: Any = NO_VALUE) -> Any:
    for own in items:
        total = own if total is NO_VALUE else function(total, own)
    return native.refuse() if total is NO_VALUE else total


@stands_for(functools.cache)
def _cache(function: Any) -> Any:
    """Of a function within another, so that it lasts for one call."""
    known = {}

    def cached(*arguments: Any) -> Any:
        if arguments not in known:
            known[arguments] = function(*arguments)
        return known[arguments]

    return cached


@stands_for(functools.lru_cache)
def _bounded_cache(maxsize: Any = None) -> Any:
    return _cache(maxsize) if callable(maxsize) else _cache


@stands_for(operator.itemgetter)
def item_getter(key: Any, *others: Any) -> Any:
    return lambda own: tuple(own[one] for one in (key, *others)) if others else own[key]


@stands_for(operator.attrgetter)
def attribute_getter(name: str, *others: str) -> Any:
    return lambda own: (
        tuple(getattr(own, n) for n in (name, *others)) if others else getattr(own, name)
    )


_OPERATORS: dict[Any, Any] = {
    operator.add: lambda a, b: a + b,
    operator.sub: lambda a, b: a - b,
    operator.mul: lambda a, b: a * b,
    operator.floordiv: lambda a, b: a // b,
    operator.truediv: lambda a, b: a / b,
    operator.mod: lambda a, b: a % b,
    operator.and_: lambda a, b: a & b,
    operator.or_: lambda a, b: a | b,
    operator.xor: lambda a, b: a ^ b,
    operator.eq: lambda a, b: a == b,
    operator.ne: lambda a, b: a != b,
    operator.lt: lambda a, b: a < b,
    operator.le: lambda a, b: a <= b,
    operator.gt: lambda a, b: a > b,
    operator.ge: lambda a, b: a >= b,
    operator.is_: lambda a, b: a is b,
    operator.is_not: lambda a, b: a is not b,
    operator.contains: lambda a, b: b in a,
    operator.getitem: lambda a, b: a[b],
    operator.neg: lambda a: -a,
    operator.not_: lambda a: not a,
}
for _original, _function in _OPERATORS.items():
    stands_for(_original)(_function)


@stands_for(bisect.bisect_left)
def _place_before(items: Any, item: Any) -> int:
    return _first_where(items, lambda own: not own < item)


@stands_for(bisect.bisect_right)
def _place_after(items: Any, item: Any) -> int:
    return _first_where(items, lambda own: item < own)


@stands_for(bisect.insort)
def _insert_in_order(items: Any, item: Any) -> None:
    items.insert(_place_after(items, item), item)


def _first_where(items: Any, holds: Any) -> int:
    low, high = 0, len(items)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(items[middle]) else (middle + 1, high)
    return low


def _rise(heap: Any, place: int, top: int) -> None:
    while place > top and heap[place] < heap[parent := (place - 1) // 2]:
        heap[place], heap[parent], place = heap[parent], heap[place], parent


def _settle(heap: Any, top: int) -> None:
    """Down to a leaf, and up again, which leaves equal items where Python's heaps do."""
    place = top
    while (child := 2 * place + 1) < len(heap):
        child += child + 1 < len(heap) and not heap[child] < heap[child + 1]
        heap[place], heap[child], place = heap[child], heap[place], child
    _rise(heap, place, top)


@stands_for(heapq.heappush)
def _push(heap: Any, item: Any) -> None:
    heap.append(item)
    _rise(heap, len(heap) - 1, 0)


@stands_for(heapq.heappop)
def _pop(heap: Any) -> Any:
    least = heap.pop()
    if heap:
        least, heap[0] = heap[0], least
        _settle(heap, 0)
    return least


@stands_for(heapq.heapify)
def _heapify(heap: Any) -> None:
    for top in range(len(heap) // 2 - 1, -1, -1):
        _settle(heap, top)


@stands_for(heapq.nlargest)
def _largest(n: int, items: Any, key: Any = None) -> Any:
    return sorted(items, key=key, reverse=True)[: max(n, 0)]


@stands_for(heapq.nsmallest)
def _smallest(n: int, items: Any, key: Any = None) -> Any:
    return sorted(items, key=key)[: max(n, 0)]


_DICT: Any = dict
_UNCHANGING: Any = int | float | str | frozenset | range | enum.Enum | None


@stands_for(copy.copy)
def _copy(value: Any) -> Any:
    if isinstance(value, _UNCHANGING | tuple):
        return value
    if isinstance(value, Rules):
        return native.copy_rules(value)
    return value.copy() if isinstance(value, list | dict | set) else native.copy_instance(value)


@stands_for(copy.deepcopy)
def _deep_copy(value: Any) -> Any:
    return _deep_copy_once(value, [])


def _deep_copy_once(value: Any, seen: list[Any]) -> Any:
    if isinstance(value, _UNCHANGING):
        return value
    if isinstance(value, tuple):
        return native.to_tuple(type(value), [_deep_copy_once(own, seen) for own in value])
    if any(own is value for own in seen):
        native.refuse()
    seen.append(value)
    if isinstance(value, list):
        return [_deep_copy_once(own, seen) for own in value]
    if type(value) is _DICT:
        return {key: _deep_copy_once(value[key], seen) for key in value}
    if isinstance(value, View):
        return value.copy()
    return _copy(value) if isinstance(value, Rules | set) else native.refuse()


@stands_for(dataclasses.replace)
def _replace(value: Any, /, **changes: Any) -> Any:
    return type(value)(
        **{**{name: getattr(value, name) for name in value.__match_args__}, **changes}
    )
