"""The built-in functions, but for those of numbers and of text."""

import types
from collections.abc import Iterator
from typing import Any

from pypolygames.rules.compiler.library.registry import NO_VALUE, members_of, native, stands_for


@stands_for(len)
def _length(value: Any) -> Any:
    return native.length(value)


@stands_for(bool)
def _truth(value: Any = False) -> bool:
    return not not value  # noqa: SIM208


@stands_for(hash)
def _hash(value: Any) -> Any:
    return native.hash(value)


@stands_for(type)
def _class_of(value: Any) -> Any:
    return native.class_of(value)


@stands_for(isinstance)
def _is_instance(value: Any, kinds: Any) -> Any:
    return native.is_instance(value, kinds)


@stands_for(callable)
def _is_callable(value: Any) -> Any:
    return native.is_callable(value)


@stands_for(hasattr)
def _has_attribute(value: Any, name: str) -> Any:
    return native.has_attribute(value, name)


@stands_for(getattr)
def _get_attribute(value: Any, name: str, default: Any = NO_VALUE) -> Any:
    if default is NO_VALUE or native.has_attribute(value, name):
        return native.get_attribute(value, name)
    return default


@stands_for(setattr)
def _set_attribute(value: Any, name: str, new: Any) -> None:
    native.put_attribute(value, name, new, False)


def force_attribute(value: Any, name: str, new: Any) -> None:
    native.put_attribute(value, name, new, True)


@stands_for(range)
def _range(start: int, stop: Any = NO_VALUE, step: int = 1) -> Any:
    return native.range(0, start, 1) if stop is NO_VALUE else native.range(start, stop, step)


@stands_for(slice)
def _slice(*ends: Any) -> Any:
    start, stop, step = (None, *ends, None) if len(ends) == 1 else (*ends, None)[:3]
    return _Slicer()[start:stop:step]


class _Slicer:
    def __getitem__(self, key: Any) -> Any:
        return key


@stands_for(iter)
def _iterator(items: Any) -> Any:
    return items if isinstance(items, types.GeneratorType) else (own for own in items)


@stands_for(next)
def _next(iterator: Any, default: Any = NO_VALUE) -> Any:
    if (found := native.resume(iterator, default)) is NO_VALUE:
        raise StopIteration
    return found


@stands_for(enumerate)
def _enumerate(iterable: Any, start: int = 0) -> Any:
    return native.enumerate(iterable, start)


@stands_for(zip)
def _zip(*sources: Any, strict: bool = False) -> Any:
    return native.zip(sources, strict)


@stands_for(map)
def _map(function: Any, items: Any, *others: Any) -> Iterator[Any]:
    if others:
        return (function(*row) for row in native.zip([items, *others], False))
    return (function(own) for own in items)


@stands_for(filter)
def _filter(function: Any, items: Any) -> Iterator[Any]:
    return (own for own in items if (own if function is None else function(own)))


@stands_for(reversed)
def _reversed(items: Any) -> Iterator[Any]:
    if isinstance(items, dict | _DICT_VIEWS):
        items = list(items)
    return (items[place] for place in range(len(items) - 1, -1, -1) if place < len(items))


_DICT_VIEWS: Any = type({}.keys()) | type({}.values()) | type({}.items())


@stands_for(any)
def _any(items: Any) -> bool:
    return any(own for own in items)


@stands_for(all)
def _all(items: Any) -> bool:
    return all(own for own in items)


@stands_for(sum)
def _sum(items: Any, start: Any = 0) -> Any:
    for own in items:
        start = start + own
    return start


def _extreme(is_better: Any) -> Any:
    def extreme(
        first: Any, second: Any = NO_VALUE, *rest: Any, key: Any = None, default: Any = NO_VALUE
    ) -> Any:
        if key is None and second is not NO_VALUE and not rest:
            return second if is_better(second, first) else first
        best = record = NO_VALUE
        for own in first if second is NO_VALUE else [first, second, *rest]:
            mark = own if key is None else key(own)
            if best is NO_VALUE or is_better(mark, record):
                best, record = own, mark
        if best is NO_VALUE and default is NO_VALUE:
            raise ValueError
        return default if best is NO_VALUE else best

    return extreme


stands_for(min)(_extreme(lambda a, b: a < b))
stands_for(max)(_extreme(lambda a, b: a > b))


@stands_for(sorted)
def _sorted(items: Any, *, key: Any = None, reverse: bool = False) -> Any:
    own = list(items)
    keys = own[:] if key is None else [key(item) for item in own]
    if reverse:  # equal ones keep their order
        own, keys = own[::-1], keys[::-1]
    native.sort(own, keys)
    return own[::-1] if reverse else own


OPERATORS: dict[str, Any] = {
    "__getitem__": lambda own, key: own[key],
    "__contains__": lambda own, item: item in own,
    "__len__": lambda own: len(own),
}


@members_of(object)
class _Object:
    __setattr__ = force_attribute

    def __init__(self) -> None:
        pass

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return native.class_of(self)

    def __str__(self) -> str:
        return repr(self)

    def __format__(self, spec: str) -> str:
        return str(self) if not spec else native.refuse()
