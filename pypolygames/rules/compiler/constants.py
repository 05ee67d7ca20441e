"""Writes Python's objects as the words that games/compiled/program.cc reads.

They are data, and no part of the generated code. So one build serves every set of options.
"""

import collections
import dataclasses
import enum
import struct
import types
from array import array
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

from pypolygames import _core
from pypolygames.rules.cells import Cell, Direction
from pypolygames.rules.compiler.sources import UnsupportedError, title_of
from pypolygames.rules.policy_layout import fixed_order

# These three are as games/compiled/value.h has them.
TYPES: list[type] = [
    *(type("Nothing", (), {}), type(None), bool, int, float, str, tuple, Cell, Direction, list),
    *(dict, set, frozenset, range, slice, types.FunctionType, types.GeneratorType, type),
    *(type({}.keys()), type({}.values()), type({}.items())),
    *(IndexError, KeyError, ValueError, ZeroDivisionError, StopIteration),
]
OPERATORS = "add sub mul truediv floordiv mod pow lshift rshift and or xor"
NAMES = [
    *(f"__{form}{name}__" for name in OPERATORS.split() for form in ("", "r", "i")),
    *(f"__{name}__" for name in ("lt", "gt", "le", "ge", "eq", "hash", "bool", "len", "iter")),
    *(f"__{name}__" for name in ("contains", "getitem", "setitem", "missing", "call")),
    *("__neg__", "__pos__", "__invert__", "__name__", "_fill"),
]
Kind = enum.IntEnum(
    "Kind",
    "TUPLE LIST SLICE TEXT WIDE FLOAT DICT SET RANGE FUNCTION CLASS INSTANCE FIELD RULES TABLE "
    "PILE STACK",
    start=0,
)

INT_TAG, PAIR_TAG, OBJECT_TAG = 1, 2, 4
NOTHING = 0
_WORD = 2**64 - 1
_MOST_WORDS = 8_000_000


def fits(number: int, bits: int) -> bool:
    return -(1 << bits - 1) <= number < 1 << bits - 1


def packed(content: int, type_id: int, tag: int) -> int:
    return (content << 16 | type_id << 3 | tag) & _WORD


@dataclasses.dataclass
class Record:
    kind: Kind
    type_id: int
    words: Sequence[int]
    source: Any = None  # which also keeps its id from being used again


class Owner(Protocol):
    def use_class(self, kind: type) -> int:
        """Its number. Raises UnsupportedError if it can have no instances."""

    def word_of_object(self, value: Any) -> int:
        """Of anything that is not plain data."""


class Constants:
    def __init__(self, owner: Owner) -> None:
        self.records: list[Record] = []
        self.labels: dict[enum.Enum, int] = {}  # the number of each member of an enum
        self._owner, self._known, self._size = owner, dict[object, int](), 0

    def word(self, value: Any) -> int:
        kind = type(value)
        if kind in (int, bool) and fits(value, 48):
            return packed(value, TYPES.index(kind), INT_TAG)
        if value is None:
            return packed(0, 1, 0)
        key = value if kind is str else id(value)
        if key not in self._known:
            word = self._encode(value)
            if word & OBJECT_TAG and self.records[word >> 3].source is value:
                self._known[key] = word
            return word
        return self._known[key]

    def add(self, kind: Kind, type_id: int, words: Sequence[int] = (), source: Any = None) -> int:
        self.records.append(Record(kind, type_id, words, source))
        self._size += len(words) + 1
        if self._size > _MOST_WORDS:
            raise UnsupportedError(f"constants of over {_MOST_WORDS:,} values")
        return len(self.records) - 1 << 3 | OBJECT_TAG

    def tuple_of(self, words: Iterable[int]) -> int:
        """One that is never packed as a pair."""
        return self.add(Kind.TUPLE, TYPES.index(tuple), list(words))

    def unpacked(self, values: Iterable[Any]) -> int:
        return self.tuple_of(map(self.word, values))

    def to_bytes(self) -> bytes:
        words = array("Q")
        for record in self.records:
            words.append(len(record.words) << 32 | record.type_id << 8 | record.kind)
            words.extend(record.words)
        return words.tobytes()

    def _encode(self, value: Any) -> int:
        encode = next((own for kind, own in _ENCODERS if isinstance(value, kind)), None)
        if encode is None:
            return self._owner.word_of_object(value)
        type_id = self._owner.use_class(type(value))
        try:
            found = encode(self, value, type_id)
        except RecursionError:
            raise UnsupportedError(f"a {title_of(type(value))} that holds itself") from None
        return found if isinstance(found, int) else self.add(found[0], type_id, found[1], value)

    def _int(self, value: int, type_id: int) -> Any:
        if fits(value, 48):
            return packed(value, type_id, INT_TAG)
        if not fits(abs(value), 128) or type(value) is not int:
            raise UnsupportedError("a whole number of over 127 bits")
        return Kind.WIDE, [value & _WORD, value >> 64 & _WORD]

    def _float(self, value: float, _: int) -> Any:
        if value != value:
            raise UnsupportedError("nan")
        return Kind.FLOAT, struct.unpack("Q", struct.pack("d", value))

    def _text(self, value: str, _: int) -> Any:
        return Kind.TEXT, list(map(ord, value))

    def _label(self, value: enum.Enum, type_id: int) -> Any:
        return packed(self.labels.setdefault(value, len(self.labels) + 1), type_id, 0)

    def _tuple(self, value: tuple[Any, ...], type_id: int) -> Any:
        if len(value) == 2 and all(type(own) is int and fits(own, 24) for own in value):
            return packed(value[0] << 24 | value[1] & 0xFFFFFF, type_id, PAIR_TAG)
        return Kind.TUPLE, list(map(self.word, value))

    def _list(self, value: list[Any], _: int) -> Any:
        return Kind.LIST, list(map(self.word, value))

    def _range(self, value: range, _: int) -> Any:
        ends = value.start, value.stop, value.step
        if not all(fits(own, 31) for own in ends):
            raise UnsupportedError("a range that goes beyond a billion")
        return Kind.RANGE, list(map(self.word, ends))

    def _dict(self, value: dict[Any, Any], _: int) -> Any:
        parts = [getattr(value, "default_factory", None), *(o for i in value.items() for o in i)]
        return Kind.DICT, list(map(self.word, parts))

    def _set(self, value: set[Any], _: int) -> Any:
        """With Python's own layout, unless that differs in each process."""
        is_fixed = all(map(_has_fixed_hash, value))
        parts = [_core.layout_of_set(value), *value] if is_fixed else ["", *_sorted(value)]
        return Kind.SET, list(map(self.word, parts))


_ENCODERS: list[tuple[Any, Callable[[Constants, Any, int], Any]]] = [
    (int, Constants._int),
    (float, Constants._float),
    (str, Constants._text),
    (enum.Enum, Constants._label),
    (tuple, Constants._tuple),
    (list | collections.deque, Constants._list),
    (range, Constants._range),
    (dict, Constants._dict),
    (set | frozenset, Constants._set),
]


def _has_fixed_hash(value: Any) -> bool:
    if isinstance(value, tuple | frozenset):
        return all(map(_has_fixed_hash, value))
    if dataclasses.is_dataclass(value) and type(value).__hash__ is not object.__hash__:
        return all(_has_fixed_hash(getattr(value, own.name)) for own in dataclasses.fields(value))
    return isinstance(value, int | float)


def _sorted(values: Iterable[Any]) -> list[Any]:
    return sorted(values, key=fixed_order)
