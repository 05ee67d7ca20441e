"""Sets and frozensets."""

from typing import Any

from pypolygames.rules.compiler.library.registry import members_of, native, stands_for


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


def united(keys: Any, other: Any) -> Any:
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


def remove_all(keys: Any, other: Any) -> Any:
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
        return remove_all(_set_like(type(keys), keys), other)
    made = native.new_set(type(keys))
    for key in keys:
        if key not in other:
            native.add(made, key)
    return made


def toggle_all(keys: Any, other: Any) -> Any:
    if keys is other:
        return remove_all(keys, other)
    for key in other if isinstance(other, set | frozenset | dict) else _set_like(type(keys), other):
        if not native.discard(keys, key):
            native.add(keys, key)
    return keys


def _symmetric_difference(keys: Any, other: Any) -> Any:
    return toggle_all(_set_like(type(keys), other), keys)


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
    __or__, union = _set_operator(united), _set_method(united)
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
    __isub__, difference_update = _set_operator(remove_all), _set_method(remove_all, gives=False)
    __ixor__ = _set_operator(toggle_all)
    symmetric_difference_update = _set_method(toggle_all, gives=False)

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
