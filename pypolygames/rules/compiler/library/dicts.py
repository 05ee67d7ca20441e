"""Dicts and their views, `defaultdict` and `Counter`."""

import collections
from collections.abc import Iterator
from typing import Any

from pypolygames.rules.compiler.library.registry import NO_VALUE, members_of, native, stands_for
from pypolygames.rules.compiler.library.sets import remove_all, toggle_all, united

_KEYS: Any = type({}.keys())
_VALUES: Any = type({}.values())
_ITEMS: Any = type({}.items())
Counter: Any = collections.Counter


def _fill(own: Any, source: Any, named: Any) -> Any:
    if isinstance(source, dict) or hasattr(source, "keys"):
        for key in source.keys():  # noqa: SIM118
            own[key] = source[key]
    else:
        for key, value in source:
            own[key] = value
    for key in named:
        own[key] = named[key]
    return own


@stands_for(dict)
def _dict(source: Any = (), /, **named: Any) -> Any:
    return _fill({}, source, named)


@stands_for(collections.defaultdict)
def _default_dict(factory: Any = None, source: Any = ()) -> Any:
    return _fill(native.new_dict(collections.defaultdict, factory), source, ())


@members_of(dict, collections.defaultdict)
class _Dict:
    def get(self, key: Any, default: Any = None) -> Any:
        return native.lookup(self, key, default)

    def keys(self) -> Any:
        return native.dict_view(self, _KEYS)

    def values(self) -> Any:
        return native.dict_view(self, _VALUES)

    def items(self) -> Any:
        return native.dict_view(self, _ITEMS)

    def setdefault(self: Any, key: Any, default: Any = None) -> Any:
        if (found := native.lookup(self, key, NO_VALUE)) is NO_VALUE:
            found = self[key] = default
        return found

    def pop(self: Any, key: Any, default: Any = NO_VALUE) -> Any:
        if (found := native.lookup(self, key, default)) is NO_VALUE or key in self:
            del self[key]
        return found

    def popitem(self: Any) -> Any:
        if not self:
            raise KeyError
        return (key := list(self)[-1]), _Dict.pop(self, key)

    def update(self, source: Any = (), /, **named: Any) -> None:
        _fill(self, source, named)

    def clear(self: Any) -> None:
        for key in list(self):
            del self[key]

    def copy(self) -> Any:
        return _fill(native.new_dict(type(self), native.factory(self)), self, ())

    @classmethod
    def fromkeys(cls, keys: Any, value: Any = None) -> Any:
        return {key: value for key in keys}  # noqa: C420

    def __or__(self, other: Any) -> Any:
        return _fill(_Dict.copy(self), other, ()) if isinstance(other, dict) else NotImplemented

    def __ior__(self, other: Any) -> Any:
        return _fill(self, other, ())


@members_of(collections.defaultdict)
class _DefaultDict:
    def __missing__(self: Any, key: Any) -> Any:
        if native.factory(self) is None:
            raise KeyError
        made = self[key] = native.factory(self)()
        return made


def _ordering(holds: Any) -> Any:
    def compare(self: Any, other: Any) -> Any:
        is_like = isinstance(other, set | frozenset | _KEYS | _ITEMS)
        return holds(set(self), set(other)) if is_like else NotImplemented

    return compare


@members_of(_KEYS, _ITEMS)
class _SetLike:
    def __and__(self: Any, other: Any) -> Any:
        if isinstance(other, set) and len(self) <= len(other):
            return other.intersection(self)
        is_swapped = isinstance(other, _KEYS | _ITEMS) and len(other) > len(self)
        larger, smaller = (other, self) if is_swapped else (self, other)
        return {own for own in smaller if own in larger}

    def __or__(self: Any, other: Any) -> Any:
        return _set_of_view(self).union(other)

    def __sub__(self: Any, other: Any) -> Any:
        (own := _set_of_view(self)).difference_update(other)
        return own

    def __rand__(self: Any, other: Any) -> Any:
        return _SetLike.__and__(self, other)

    def __ror__(self: Any, other: Any) -> Any:
        return united(set(other), self)

    def __rsub__(self: Any, other: Any) -> Any:
        return remove_all(set(other), self)

    def __xor__(self: Any, other: Any) -> Any:
        return toggle_all(_set_of_view(self), other)

    def isdisjoint(self: Any, other: Any) -> bool:
        return not any(own in self for own in other)

    __lt__, __le__ = _ordering(lambda a, b: a < b), _ordering(lambda a, b: a <= b)
    __gt__, __ge__ = _ordering(lambda a, b: a > b), _ordering(lambda a, b: a >= b)

    def __eq__(self: Any, other: Any) -> Any:
        return isinstance(other, set | frozenset | _KEYS | _ITEMS) and set(self) == set(other)


def _set_of_view(view: Any) -> Any:
    return set(dict.fromkeys(view) if isinstance(view, _KEYS) else view)


@stands_for(Counter)
def _counter(source: Any = (), /, **named: Any) -> Any:
    return _count(_count(native.new_dict(Counter, None), source, 1), named, 1)


def _count(counter: Any, source: Any, sign: int) -> Any:
    if isinstance(source, dict):
        for key in source:
            counter[key] = native.lookup(counter, key, 0) + sign * source[key]
    else:
        for key in source:
            counter[key] = native.lookup(counter, key, 0) + sign
    return counter


def _combining(combine: Any) -> tuple[Any, Any]:
    """An operator of counters, which keeps what is above zero; and its form in place."""

    def operator(self: Any, other: Any) -> Any:
        if not isinstance(other, Counter):
            return NotImplemented
        made = native.new_dict(Counter, None)
        for key in [*self, *other]:
            if (count := combine(self[key], other[key])) > 0:
                made[key] = count
        return made

    def in_place(self: Any, other: Any) -> Any:
        made = operator(self, other)
        _Dict.clear(self)
        return _count(self, made, 1)

    return operator, in_place


@members_of(Counter)
class _Counter:
    __add__, __iadd__ = _combining(lambda a, b: a + b)
    __sub__, __isub__ = _combining(lambda a, b: a - b)
    __and__, __iand__ = _combining(lambda a, b: min(a, b))
    __or__, __ior__ = _combining(lambda a, b: max(a, b))
    copy = _Dict.copy

    def __missing__(self, key: Any) -> int:
        return 0

    def __pos__(self: Any) -> Any:
        return self + native.new_dict(Counter, None)

    def __eq__(self: Any, other: Any) -> Any:
        return self <= other <= self if isinstance(other, Counter) else NotImplemented

    def __le__(self: Any, other: Any) -> Any:
        if not isinstance(other, Counter):
            return NotImplemented
        return all(self[key] <= other[key] for key in [*self, *other])

    def __lt__(self: Any, other: Any) -> Any:
        return self <= other and self != other

    def __ge__(self: Any, other: Any) -> Any:
        return _Counter.__le__(other, self) if isinstance(other, Counter) else NotImplemented

    def __gt__(self: Any, other: Any) -> Any:
        return self >= other and self != other

    def update(self, source: Any = ()) -> None:
        _count(self, source, 1)

    def subtract(self, source: Any = ()) -> None:
        _count(self, source, -1)

    def total(self: Any) -> Any:
        return sum(self.values())

    def elements(self: Any) -> Iterator[Any]:
        return (key for key, count in self.items() for _ in range(count))

    def most_common(self: Any, n: int | None = None) -> Any:
        ranked = sorted(self.items(), key=lambda pair: pair[1], reverse=True)
        return ranked if n is None else ranked[: max(n, 0)]
