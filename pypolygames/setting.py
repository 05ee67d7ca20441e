"""How a setting is declared, checked and read from text.

A group of settings is a frozen dataclass whose fields are made by `setting`. The command line, the
Python API and checkpoints all go through this module, so a range is stated and enforced once.
"""

import dataclasses
import difflib
import math
import types
import typing
from collections.abc import Mapping
from typing import Any

from pypolygames.errors import UserError
from pypolygames.machine import usable_cores

# As a default: worked out from the game and the machine, unless the user gives a value.
AUTO: Any = object()
REQUIRED: Any = object()

_TRUE = ("true", "yes", "on", "y", "1")
_FALSE = ("false", "no", "off", "n", "0")
_PATHS = ("FILE", "FOLDER", "PATH", "CHECKPOINT")
_LEAST_CORES_COUNTED = 16  # so that a command that was written for a larger machine still runs
_KIND_NAMES = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Setting:
    name: str
    kind: type  # of the value, or of each item if `many`
    many: bool
    default: Any
    help: str
    within: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    metavar: str | None = None
    positional: bool = False
    bare: Any = None  # what the flag means with no value, or with `true`, if it is not a bool
    for_each_core: int = 0  # the most, for a count of threads; far more would only stall
    kept: bool = True  # a resumed run keeps what the user gave for it

    @property
    def required(self) -> bool:
        return self.default is REQUIRED

    def check(self, value: Any) -> Any:
        """The value as its declared type. Text is parsed; anything invalid raises UserError."""
        if not self.many:
            return self._check_item(value)
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(self._check_item(item) for item in items)

    def _check_item(self, value: Any) -> Any:
        if self.bare is not None and str(value).lower() in ("true", "false"):
            return self.bare if str(value).lower() == "true" else self.default
        try:
            item = _convert(value, self.kind)
        except (ValueError, TypeError, OverflowError):
            raise self._refusal(_KIND_NAMES[self.kind], value) from None
        if item == "" and self.metavar in _PATHS:
            raise self._refusal("a name", value)
        if self.for_each_core and item > (most := self._most_for_cores()):
            raise self._refusal(f"at most {most:,} with {usable_cores()} cores", value)
        if self.choices and item not in self.choices:
            raise self._refusal("one of " + ", ".join(self.choices), value)
        if self.within and not self.within[0] <= item <= self.within[1]:
            raise self._refusal("from {:,} to {:,}".format(*self.within), value)
        return item

    def _most_for_cores(self) -> int:
        return self.for_each_core * max(usable_cores(), _LEAST_CORES_COUNTED)

    def _refusal(self, wanted: str, value: Any) -> UserError:
        return UserError(f"--{self.name} must be {wanted}, not {str(value)[:60]!r}")


def setting(default: Any, help: str, **details: Any) -> Any:
    """A dataclass field. `details` are the optional fields of Setting."""
    metadata = {"default": default, "help": help, **details}
    if default is AUTO or default is REQUIRED:
        return dataclasses.field(metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


def settings_of(group: type) -> dict[str, Setting]:
    found = {}
    for field in dataclasses.fields(group):
        kind: Any = field.type
        if isinstance(kind, types.UnionType):  # `X | None`
            kind = typing.get_args(kind)[0]
        many = typing.get_origin(kind) is tuple
        kind = typing.get_args(kind)[0] if many else kind
        found[field.name] = Setting(name=field.name, kind=kind, many=many, **field.metadata)
    return found


def find_setting(group: type, key: str) -> Setting:
    """By any spelling of its flag."""
    known = {name: own for own in settings_of(group).values() for name in (own.name, *own.aliases)}
    if found := known.get(key.lower().replace("-", "_")):
        return found
    hints = [f"; did you mean {name}?" for name in difflib.get_close_matches(key, known, 1)]
    raise UserError(f"there is no setting {key[:60]!r}" + "".join(hints))


def values_for(group: type, values: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are the group's."""
    return {name: values[name] for name in settings_of(group) if name in values}


def check_values(group: type, values: Mapping[str, Any]) -> dict[str, Any]:
    """The values that a user gave for a group, each checked and converted."""
    known = settings_of(group)
    if unknown := values.keys() - known.keys():
        raise UserError(f"unknown setting: {', '.join(sorted(unknown))}")
    return {name: known[name].check(value) for name, value in values.items() if value is not None}


def _convert(value: Any, kind: type) -> Any:
    if isinstance(value, list | tuple | dict):
        raise TypeError
    if kind is str:
        return str(value)
    if kind is bool:
        return (_FALSE + _TRUE).index(str(value).lower()) >= len(_FALSE)
    number = float(value)
    if isinstance(value, bool) or not math.isfinite(number):
        raise ValueError
    if kind is float:
        return number
    if not number.is_integer():  # through float, so that 1e6 is a count too
        raise ValueError
    return int(number)
