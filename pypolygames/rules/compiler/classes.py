"""The classes that a program has, and what each name that it uses means in each of them."""

import abc
import collections
import dataclasses
import enum
import functools
import types
import typing
from collections.abc import Iterator
from typing import Any, NamedTuple

from pypolygames.rules import views
from pypolygames.rules.compiler.constants import NAMES, OPERATORS, TYPES
from pypolygames.rules.compiler.library import builtin, records
from pypolygames.rules.compiler.library.registry import CONSTRUCTORS, MEMBERS
from pypolygames.rules.compiler.sources import (
    UnsupportedError,
    is_installed,
    is_standard,
    title_of,
)
from pypolygames.rules.declared import Layout, layout_of
from pypolygames.rules.fields import Field, Number, Scalar
from pypolygames.rules.moves import fields_of_class

_MOST_CLASSES = 8000
# What the machine may look for in any value.
_IMPLICIT = [*NAMES[NAMES.index("__lt__") : NAMES.index("__neg__")], "_fill"]
# The machine does these itself for what it packs, so a class of those may not redefine them.
_OF_PACKED = {"__eq__", "__ne__", "__hash__", "__bool__", "__len__", "__iter__", "__getitem__"}
_OF_PACKED |= {"__contains__", "_missing_"}
_OF_NUMBERS = {*NAMES[: 3 * len(OPERATORS.split()) + 4], "__neg__", "__pos__", "__invert__"}
_OF_PLAIN = {"__getattr__", "__getattribute__", "__setattr__", "__ne__", "__next__", "__del__"}
_HARMLESS_BASES = object, abc.ABC, typing.Generic, typing.Protocol
_CONTAINERS = collections.Counter, collections.defaultdict, collections.deque


class Mode(enum.IntEnum):
    """As in games/compiled/value.h."""

    ABSENT, CONSTANT, METHOD, OPERATOR, CLASS_METHOD, PROPERTY, ITEM, FIELD = range(8)


class Member(NamedTuple):
    mode: Mode
    value: Any = None
    slot: int = -1
    setter: Any = None


@dataclasses.dataclass(frozen=True)
class Missing:
    """In place of a function that cannot be compiled. To call it is a fault."""

    title: str


def is_named_tuple(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")


def plain_class(kind: type) -> type:
    """The constants of rules are lists, dicts and sets that refuse to change."""
    is_guarded = kind.__module__ == Layout.__module__ and issubclass(kind, list | dict | set)
    return kind.__bases__[0] if is_guarded else kind


class Classes:
    def __init__(self, rules: type) -> None:
        self.rules, layout = rules, layout_of(rules)
        assert layout
        player = Number(0, rules.players - 1).placed("player", 0, 1)  # type: ignore[attr-defined]
        self.fields: dict[str, Field] = {**layout.fields, "player": player}
        self.numbers = {kind: number for number, kind in enumerate(TYPES)}
        self.names = {name: number for number, name in enumerate(NAMES)}
        # Members are compiled only for the classes that may have instances, and the names in use.
        self.live = dict.fromkeys([*TYPES[1:10], range, types.GeneratorType, type, rules])
        self.used, self.stored = dict.fromkeys(_IMPLICIT), dict[str, None]()
        self._has_any_name = False
        self.number(rules)

    def number(self, kind: type) -> int:
        if len(self.numbers) > _MOST_CLASSES:
            raise UnsupportedError(f"over {_MOST_CLASSES:,} classes")
        return self.numbers.setdefault(kind, len(self.numbers))

    def use(self, kind: type) -> int:
        if (kind := plain_class(kind)) not in self.live:
            self._require_supported(kind)
            self.live[kind] = None
            for name in records.field_names(kind):
                self.name(name, is_stored=dataclasses.is_dataclass(kind))
        return self.number(kind)

    def name(self, name: str, *, is_stored: bool = False) -> int:
        self.used[name] = None
        if is_stored:
            self.stored[name] = None
        return self.names.setdefault(name, len(self.names))

    def look_up(self, name: str | None, *, is_stored: bool) -> None:
        """As `getattr` does. With no name it may be any of the author's."""
        self._has_any_name |= name is None
        if isinstance(name, str):
            self.name(name, is_stored=is_stored)

    def wanted(self) -> Iterator[tuple[type, str]]:
        for kind in list(self.live) if self._has_any_name else ():
            for base in filter(_is_authors_class, kind.__mro__):
                for name in vars(base):
                    if not name.startswith(("__", "_abc", "_field_")):
                        self.name(name)
        names = list(self.used)
        return ((kind, name) for kind in list(self.live) for name in names)

    def view_class(self, name: str) -> type | None:
        field = self.fields.get(name)
        return None if field is None or isinstance(field, Scalar) else type(field.read(None))  # type: ignore[arg-type]

    def inherited(self, after: type, name: str) -> Member:
        """What `super()` finds in a method of that class."""
        order = self.rules.__mro__ if issubclass(self.rules, after) else after.__mro__
        return self._found(after, order[order.index(after) + 1 :], name)

    def member(self, kind: type, name: str) -> Member:
        if kind is self.rules and name in self.fields:
            viewed = [own for own in self.fields if self.view_class(own)]
            return Member(
                Mode.FIELD, self.fields[name], viewed.index(name) if name in viewed else -1
            )
        if name == "_fields_marked":
            return Member(Mode.CONSTANT, fields_of_class(kind))
        if kind is self.rules and (own := records.of_rules(kind, name)):
            return Member(Mode.METHOD, own)
        if issubclass(kind, enum.Enum) and (table := records.of_enum(kind, name)):
            return _member_of(table, name)
        if issubclass(kind, enum.Enum) and name in kind.__members__:
            return Member(Mode.CONSTANT, kind[name])
        return self._found(kind, kind.__mro__, name)

    def constructor(self, kind: type) -> Any:
        if kind in CONSTRUCTORS:
            return CONSTRUCTORS[kind]
        self.use(kind)
        if is_named_tuple(kind):
            return records.named_tuple_maker(kind)
        if issubclass(kind, enum.Enum):
            return records.enum_finder(kind)
        if (
            kind in TYPES
            or issubclass(kind, views.View | Field)
            or (issubclass(self.rules, kind) and kind is not object)
        ):
            raise UnsupportedError(f"a new {title_of(kind)}")
        return records.instance_maker(kind, self.member(kind, "__init__").value)

    def _found(self, kind: type, bases: tuple[type, ...], name: str) -> Member:
        for base in bases:
            is_maker = "_fields" in vars(base) and is_named_tuple(base)
            if is_maker and name in base._fields:  # type: ignore[attr-defined]
                return Member(Mode.ITEM, slot=base._fields.index(name))  # type: ignore[attr-defined]
            raw = vars(base).get(name)
            is_foreign = isinstance(raw, types.FunctionType) and not _is_authors_function(raw)
            if is_maker and (is_foreign or name == "_make") and (NamedTuple, name) in MEMBERS:
                return _member_of(MEMBERS[NamedTuple, name], name)
            if is_foreign and (written := records.of_dataclass(base, name)):
                return Member(Mode.METHOD, written)
            owner = enum.Enum if raw is enum.Enum.__format__ else getattr(raw, "__objclass__", base)
            if (key := (owner, name)) in MEMBERS:
                # Text's `%` brings all of formatting with it, so it is only for a constant text.
                is_native = MEMBERS[key] is None or key == (str, "__mod__")
                return _operator(name) if is_native else _member_of(MEMBERS[key], name)
            if name in vars(base):
                return _member_of(raw, f"{kind.__name__}.{name}")
        return Member(Mode.ABSENT)

    def _require_supported(self, kind: type) -> None:
        if kind in TYPES or kind in _CONTAINERS or issubclass(kind, views.View):
            return
        own = [base for base in kind.__mro__ if not is_standard(base)]
        refused = _OF_PLAIN | {"__new__"}
        if issubclass(kind, enum.Enum):
            mixed = kind._member_type_  # type: ignore[attr-defined]
            fits = mixed in (object, int, str) and not issubclass(kind, enum.Flag)
            refused = _OF_PLAIN | _OF_PACKED | (_OF_NUMBERS if mixed is not object else set())
        elif is_named_tuple(kind):
            fits, refused = True, refused | _OF_PACKED
        else:
            fits = all(base in own or base in _HARMLESS_BASES for base in kind.__mro__)
            fits &= not any(map(is_installed, own)) and sum(b in own for b in kind.__bases__) < 2
            fits &= all(base.__flags__ & _IS_WRITTEN_IN_PYTHON for base in own)
            fits &= layout_of(kind) is None
        if not fits:
            raise UnsupportedError(title_of(kind))
        for base in own:
            for name in refused & vars(base).keys():
                if _is_authors_function(getattr(vars(base)[name], "__func__", vars(base)[name])):
                    raise UnsupportedError(f"{kind.__name__}, which has its own {name}")


_IS_WRITTEN_IN_PYTHON = 1 << 9  # Py_TPFLAGS_HEAPTYPE


def _operator(name: str) -> Member:
    missing = Missing("an operator's method, called by its name")
    return Member(Mode.OPERATOR, builtin.OPERATORS.get(name, missing))


def _member_of(raw: Any, title: str) -> Member:
    is_special = title.rpartition(".")[2] in NAMES
    if isinstance(raw, types.FunctionType | functools._lru_cache_wrapper):
        return Member(Mode.METHOD, raw)
    if isinstance(raw, property):
        return Member(Mode.PROPERTY, raw.fget, setter=raw.fset)
    if isinstance(raw, staticmethod | classmethod):
        return Member(
            Mode.CONSTANT if isinstance(raw, staticmethod) else Mode.CLASS_METHOD, raw.__func__
        )
    if isinstance(raw, types.MemberDescriptorType) and not is_standard(raw.__objclass__):
        return Member(Mode.ABSENT)  # one of its __slots__
    if raw is None and is_special:
        return Member(Mode.METHOD, Missing(title))
    if hasattr(type(raw), "__get__") and not isinstance(raw, functools.partial):
        if is_special:
            return _operator(title.rpartition(".")[2])
        return Member(Mode.METHOD if callable(raw) else Mode.PROPERTY, Missing(title))
    return Member(Mode.CONSTANT, raw)


def _is_authors_function(function: Any) -> bool:
    """And not one that a decorator of Python's own has written."""
    if not isinstance(function, types.FunctionType) or is_standard(function):
        return False
    return function.__code__.co_filename != "<string>"


def _is_authors_class(kind: type) -> bool:
    return not is_standard(kind) and not kind.__module__.startswith("pypolygames.")
