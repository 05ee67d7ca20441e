"""Tuples, lists and deques."""

import collections
from typing import Any

from pypolygames.rules.compiler.library.registry import members_of, native, stands_for
from pypolygames.rules.views import View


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
