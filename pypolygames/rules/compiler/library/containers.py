"""Tuples, lists, dicts and sets, and those of `collections`."""

import collections
from collections.abc import Iterator
from typing import Any

from pypolygames.rules.compiler.library.registry import NO_VALUE, members_of, native, stands_for
from pypolygames.rules.views import View

_KEYS: Any = type({}.keys())
_VALUES: Any = type({}.values())
_ITEMS: Any = type({}.items())
Counter: Any = collections.Counter


def _repeated(items: Any, times: int) -> list[Any]:
    return [own for _ in range(times if items else 0) for own in items]


@stands_for(tuple)
def _tuple(items: Any = ()) -> Any:
    return native.to_tuple(tuple, items)


@stands_for(list)
def _list(items: Any = ()) -> Any:
    return native.to_list(list, items)


@stands_for(collections.deque)
def _deque(iterable: Any = ()) -> Any:
    return native.to_list(collections.deque, iterable)


@members_of(tuple, list, range, collections.deque)
class _Sequence:
    def count(self: Any, value: Any) -> int:
        return sum(own == value for own in self)

    def index(self: Any, value: Any, start: int = 0) -> int:
        for place in range(start if start >= 0 else max(len(self) + start, 0), len(self)):
            if self[place] == value:
                return place
        raise ValueError


@members_of(tuple)
class _Tuple:
    def __add__(self: Any, other: Any) -> Any:
        return (*self, *other) if isinstance(other, tuple) else NotImplemented

    def __mul__(self, times: int) -> Any:
        return tuple(_repeated(self, times))

    __rmul__ = __mul__


@members_of(list, collections.deque)
class _Changing:
    def append(self, item: Any) -> None:
        native.append(self, item)

    def extend(self, items: Any) -> None:
        native.extend(self, items)

    def pop(self, index: int = -1) -> Any:
        return native.pop(self, index)

    def insert(self: Any, index: int, item: Any) -> None:
        self[index:index] = [item]

    def remove(self: Any, value: Any) -> None:
        native.pop(self, _Sequence.index(self, value))

    def clear(self: Any) -> None:
        del self[:]

    def reverse(self: Any) -> None:
        self[:] = list(self)[::-1]

    def copy(self) -> Any:
        return native.to_list(type(self), self)


@members_of(list)
class _List:
    def sort(self: Any, *, key: Any = None, reverse: bool = False) -> None:
        self[:] = sorted(self, key=key, reverse=reverse)

    def __add__(self: Any, other: Any) -> Any:
        return [*self, *other] if isinstance(other, list) else NotImplemented

    def __iadd__(self: Any, items: Any) -> Any:
        if isinstance(items, View):  # its __radd__ is asked first
            return [*self, *items]
        native.extend(self, items)
        return self

    def __mul__(self, times: int) -> Any:
        return _repeated(self, times)

    __rmul__ = __mul__

    def __imul__(self: Any, times: int) -> Any:
        self[:] = _repeated(self, times)
        return self


@members_of(collections.deque)
class _Deque:
    def popleft(self) -> Any:
        return native.pop(self, 0)

    def appendleft(self: Any, item: Any) -> None:
        self[:0] = [item]

    def extendleft(self: Any, items: Any) -> None:
        self[:0] = list(items)[::-1]

    def rotate(self: Any, steps: int = 1) -> None:
        if own := list(self):
            self[:] = own[-steps % len(own) :] + own[: -steps % len(own)]

    def __iadd__(self, items: Any) -> Any:
        native.extend(self, items)
        return self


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
        return _union(set(other), self)

    def __rsub__(self: Any, other: Any) -> Any:
        return _remove_all(set(other), self)

    def __xor__(self: Any, other: Any) -> Any:
        return _toggle_all(_set_of_view(self), other)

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


def _set_like(kind: Any, keys: Any) -> Any:
    native.update(made := native.new_set(kind), keys)
    return made


@stands_for(set)
def _set(keys: Any = ()) -> Any:
    native.update(made := native.new_set(set), keys)
    return made


@stands_for(frozenset)
def _frozenset(keys: Any = ()) -> Any:
    if isinstance(keys, frozenset):
        return keys
    native.update(made := native.new_set(frozenset), keys)
    return made


# Each of these meets its keys in the order that CPython does, which sets the order of the result.


def _union(keys: Any, other: Any) -> Any:
    native.update(made := _set_like(type(keys), keys), other)
    return made


def _intersection(keys: Any, other: Any) -> Any:
    if keys is other:
        return _set_like(type(keys), keys)
    made = native.new_set(type(keys))
    if isinstance(other, set | frozenset) and len(other) > len(keys):
        keys, other = other, keys
    for key in other:
        if key in keys:
            native.add(made, key)
    return made


def _remove_all(keys: Any, other: Any) -> Any:
    if keys is other:
        native.take_over(keys, native.new_set(set))
        return keys
    if isinstance(other, set | frozenset) and len(other) >> 3 > len(keys):
        other = _intersection(keys, other)
    for key in other:
        native.discard(keys, key)
    native.tidy(keys)
    return keys


def _difference(keys: Any, other: Any) -> Any:
    is_hashed = isinstance(other, set | frozenset) or type(other) is type({})
    if not is_hashed or len(keys) >> 2 > len(other):
        return _remove_all(_set_like(type(keys), keys), other)
    made = native.new_set(type(keys))
    for key in keys:
        if key not in other:
            native.add(made, key)
    return made


def _toggle_all(keys: Any, other: Any) -> Any:
    if keys is other:
        return _remove_all(keys, other)
    for key in other if isinstance(other, set | frozenset | dict) else _set_like(type(keys), other):
        if not native.discard(keys, key):
            native.add(keys, key)
    return keys


def _symmetric_difference(keys: Any, other: Any) -> Any:
    return _toggle_all(_set_like(type(keys), other), keys)


def _add_all(keys: Any, other: Any) -> Any:
    native.update(keys, other)
    return keys


def _keep_only(keys: Any, other: Any) -> Any:
    native.take_over(keys, _intersection(keys, other))
    return keys


def _set_operator(operation: Any) -> Any:
    def operator(self: Any, other: Any) -> Any:
        return operation(self, other) if isinstance(other, set | frozenset) else NotImplemented

    return operator


def _set_method(operation: Any, *, gives: bool = True) -> Any:
    def method(self: Any, *others: Any) -> Any:
        made = self if others else _set_like(type(self), self)
        for other in others:
            made = operation(made, other)
        return made if gives else None

    return method


@members_of(set, frozenset)
class _AnySet:
    __or__, union = _set_operator(_union), _set_method(_union)
    __and__, intersection = _set_operator(_intersection), _set_method(_intersection)
    __sub__, difference = _set_operator(_difference), _set_method(_difference)
    __xor__, symmetric_difference = _set_operator(_symmetric_difference), _symmetric_difference

    def copy(self) -> Any:
        return self if isinstance(self, frozenset) else _set_like(type(self), self)

    def isdisjoint(self: Any, other: Any) -> bool:
        return not any(key in self for key in other)

    def issubset(self: Any, other: Any) -> Any:
        return self <= _set_like(type(self), other)

    def issuperset(self: Any, other: Any) -> bool:
        return all(key in self for key in other)


@members_of(set)
class _Set:
    __ior__, update = _set_operator(_add_all), _set_method(_add_all, gives=False)
    __iand__, intersection_update = _set_operator(_keep_only), _set_method(_keep_only, gives=False)
    __isub__, difference_update = _set_operator(_remove_all), _set_method(_remove_all, gives=False)
    __ixor__ = _set_operator(_toggle_all)
    symmetric_difference_update = _set_method(_toggle_all, gives=False)

    def add(self, key: Any) -> None:
        native.add(self, key)

    def discard(self, key: Any) -> None:
        native.discard(self, key)

    def remove(self, key: Any) -> None:
        if not native.discard(self, key):
            raise KeyError

    def pop(self) -> Any:
        return native.pop_any(self)

    def clear(self) -> None:
        native.take_over(self, native.new_set(set))
