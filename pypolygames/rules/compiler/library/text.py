"""Strings, and how other values are written as them."""

import enum
import zlib
from collections.abc import Callable
from typing import Any

from pypolygames.rules.compiler.library.numbers import digits_of
from pypolygames.rules.compiler.library.registry import members_of, native, stands_for

# It knows the cases of these letters, and that those symbols have none. Others are a fault.
_KNOWN = [chr(code) for code in (*range(0x3A3), *range(0x400, 0x530))]
_UPPER = {own: own.upper() for own in _KNOWN if own != own.upper()}
_LOWER = {own: own.lower() for own in _KNOWN if own != own.lower()}
_SPACES = "".join(chr(code) for code in range(0x3001) if chr(code).isspace())
_BASES = {"": 10, "d": 10, "b": 2, "o": 8, "x": 16}
_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}


def _is_known(letter: str) -> bool:
    return (
        letter < "\u03a3"
        or "\u0400" <= letter < "\u0530"
        or "\u2500" <= letter < "\u2776"
        or "\U0001f000" <= letter < "\U0001f100"
        or "\U0001f300" <= letter < "\U0001fb00"
    )


def _in_case(text: str, table: dict[str, str]) -> Any:
    return "".join([table.get(o, o) if _is_known(o) else native.refuse() for o in text])


def _every(holds: Callable[[str], bool]) -> Any:
    letters = {own for own in _KNOWN if holds(own)}

    def method(self: str) -> bool:
        return bool(self) and all(
            own in letters if _is_known(own) else native.refuse() for own in self
        )

    return method


@stands_for(str)
def _text(value: Any = "") -> Any:
    return value.__str__()


@stands_for(repr)
def _representation(value: Any) -> Any:
    return value.__repr__()


@stands_for(format)
def _formatted(value: Any, spec: str = "") -> Any:
    return value.__format__(spec)


@stands_for(ord)
def _code(letter: str) -> Any:
    return native.letter_code(letter)


@stands_for(chr)
def _letter(code: int) -> Any:
    return native.letter(code)


def _padded(text: str, width: int, fill: str, align: str) -> str:
    room = max(width - len(text), 0)
    if align == "=":
        signs = text[:1] in ("+", "-")
        return text[:signs] + fill * room + text[signs:]
    left = room if align == ">" else room // 2 if align == "^" else 0
    return fill * left + text + fill * (room - left)


def _with_spec(value: Any, spec: str) -> Any:
    """[[fill]align][+][0][width][,][.precision][type]"""
    is_text = isinstance(value, str)
    fill, align, at = " ", "<" if is_text else ">", 0
    if spec[1:2] in ("<", ">", "^", "="):
        fill, align, at = spec[0], spec[1], 2
    elif spec[:1] in ("<", ">", "^", "="):
        align, at = spec[0], 1
    rest = spec[at:].removeprefix("+")
    kind = rest[-1] if rest and rest[-1] not in "0123456789," else ""
    width, _, precision = rest.removesuffix(kind).partition(".")
    if width[:1] == "0" and at < 2:
        fill, align = "0", align if at or is_text else "="
    if is_text:
        text = value[: int(precision) if precision else None] if kind in "s" else native.refuse()
    elif isinstance(value, int) and kind in _BASES and not precision:
        text = "-" * (value < 0) + digits_of(value, _BASES[kind])
    elif kind in ("e", "f", "g", "%"):
        number, letter = (value * 100, "f") if kind == "%" else (value, kind)
        text = native.float_text(number, int(precision or "6"), letter) + "%" * (kind == "%")
    else:
        text = native.refuse() if kind or precision else repr(value)
    if width[-1:] == ",":
        text, width = _grouped(text) if fill != "0" else native.refuse(), width[:-1]
    if width.strip("0123456789"):
        native.refuse()
    sign = "+" * (spec[at : at + 1] == "+" and text[:1] != "-")
    return _padded(sign + text, int(width or "0"), fill, align)


def _grouped(number: str) -> str:
    start = number[:1] == "-"
    end = len(number) - len(number[start:].lstrip("0123456789"))
    for place in range(end - 3, start, -3):
        number = number[:place] + "," + number[place:]
    return number


@members_of(str)
class _Text:
    isdigit, isalpha, isalnum = _every(str.isdigit), _every(str.isalpha), _every(str.isalnum)

    def __str__(self) -> Any:
        return native.join("", (self,))

    def __repr__(self: Any) -> Any:
        quote = '"' if "'" in self and '"' not in self else "'"
        letters = [
            "\\" + own
            if own == quote
            else _ESCAPES[own]
            if own in _ESCAPES
            else own
            if " " <= own <= "~" or (own > "\xad" and _is_known(own))
            else native.refuse()
            for own in self
        ]
        return quote + "".join(letters) + quote

    def __format__(self, spec: str) -> Any:
        return _with_spec(self, spec) if spec else native.join("", (self,))

    def __add__(self, other: Any) -> Any:
        return native.join("", (self, other))

    def __mul__(self, times: int) -> Any:
        return native.join("", [self for _ in range(times)])

    __rmul__ = __mul__

    def __contains__(self, part: str) -> Any:
        return native.find(self, part, 0) >= 0

    def __mod__(self: Any, values: Any) -> Any:
        rest, parts = list(values) if isinstance(values, tuple) else [values], []
        while "%" in self:
            before, _, self = self.partition("%")
            end = len(self) - len(self.lstrip("+-.0123456789"))
            spec, kind, self = self[:end], self[end : end + 1], self[end + 1 :]
            own: Any = "%" if kind == "%" else rest.pop(0) if rest else native.refuse()
            align = "<" if spec[:1] == "-" else "" if spec[:1] == "0" else ">"
            if kind in ("s", "r", "c", "%"):
                own = (
                    repr(own)
                    if kind == "r"
                    else chr(own)
                    if kind == "c" and own != str(own)
                    else str(own)
                )
                kind = ""
            elif kind in ("d", "i"):
                own, kind = native.to_int(own), "d"
            parts += [before, _with_spec(own, align + spec.removeprefix("-") + kind)]
        return native.refuse() if rest else "".join([*parts, self])

    def format(self: Any, *values: Any, **named: Any) -> Any:
        parts, count = [], 0
        while "{" in self:
            before, _, self = self.partition("{")
            parts.append(before.replace("}}", "}"))
            if self[:1] == "{":
                self, own = self[1:], "{"
            else:
                field, _, self = self.partition("}")
                name, _, spec = field.partition(":")
                count += not name
                if name and not name.isdigit() and name not in named:
                    native.refuse()
                own = format(named[name] if name in named else values[int(name or count - 1)], spec)
            parts.append(own)
        return "".join([*parts, self.replace("}}", "}")])

    def join(self, texts: Any) -> Any:
        return native.join(self, texts)

    def find(self, part: str, start: int = 0) -> Any:
        return native.find(self, part, start)

    def index(self, part: str, start: int = 0) -> Any:
        if (place := native.find(self, part, start)) < 0:
            raise ValueError
        return place

    def count(self: Any, part: str) -> int:
        return len(_pieces(self, part, -1)) - 1 if part else len(self) + 1

    def replace(self: Any, old: str, new: str) -> Any:
        return new.join(_pieces(self, old, -1) if old else ["", *self, ""])

    def partition(self: Any, part: str) -> Any:
        before, *after = _pieces(self, part, 1)
        return (before, part, after[0]) if after else (before, "", "")

    def split(self: Any, sep: str | None = None, maxsplit: int = -1) -> Any:
        if sep is not None:
            return _pieces(self, sep, maxsplit)
        spaced = "".join([" " if own in _SPACES else own for own in self])
        return [own for own in _pieces(spaced, " ", -1) if own] if maxsplit < 0 else native.refuse()

    def splitlines(self: Any) -> Any:
        if any(own in self for own in "\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"):
            native.refuse()
        return _pieces(self.removesuffix("\n"), "\n", -1) if self else []

    def startswith(self: Any, parts: Any) -> bool:
        return any(
            self[: len(own)] == own for own in ([parts] if isinstance(parts, str) else parts)
        )

    def endswith(self: Any, parts: Any) -> bool:
        ends = [parts] if isinstance(parts, str) else parts
        return any(len(own) <= len(self) and self[len(self) - len(own) :] == own for own in ends)

    def removeprefix(self: Any, part: str) -> Any:
        return self[len(part) * self.startswith(part) :]

    def removesuffix(self: Any, part: str) -> Any:
        return self[: len(self) - len(part) * self.endswith(part)]

    def lstrip(self: Any, letters: str = _SPACES) -> Any:
        return self[next((i for i, own in enumerate(self) if own not in letters), len(self)) :]

    def rstrip(self: Any, letters: str = _SPACES) -> Any:
        return self[::-1].lstrip(letters)[::-1]

    def strip(self: Any, letters: str = _SPACES) -> Any:
        return self.lstrip(letters).rstrip(letters)

    def upper(self: Any) -> Any:
        return _in_case(self, _UPPER)

    def lower(self: Any) -> Any:
        return _in_case(self, _LOWER)

    def swapcase(self: Any) -> Any:
        return "".join([own.lower() if own in _LOWER else own.upper() for own in self])

    def capitalize(self: Any) -> Any:
        return self[:1].upper() + self[1:].lower()

    def title(self: Any) -> Any:
        pairs = zip(" " + self, self, strict=False)
        return "".join([b.lower() if a in _UPPER or a in _LOWER else b.upper() for a, b in pairs])

    def isupper(self: Any) -> Any:
        return self == self.upper() != self.lower()

    def islower(self: Any) -> Any:
        return self == self.lower() != self.upper()

    def isspace(self: Any) -> bool:
        return bool(self) and not self.strip()

    def ljust(self: Any, width: int, fill: str = " ") -> str:
        return _padded(self, width, fill, "<")

    def rjust(self: Any, width: int, fill: str = " ") -> str:
        return _padded(self, width, fill, ">")

    def center(self: Any, width: int, fill: str = " ") -> str:
        room = width - len(self)
        return _padded(fill * (room > 0 and room & width & 1) + self, width, fill, "^")

    def zfill(self: Any, width: int) -> str:
        return _padded(self, width, "0", "=")

    def encode(self: Any) -> Any:
        return _Bytes(self)


def _pieces(text: str, part: str, most: int) -> list[str]:
    if not part:
        raise ValueError
    pieces, start = list[str](), 0
    while len(pieces) != most and (end := native.find(text, part, start)) >= 0:
        pieces.append(text[start:end])
        start = end + len(part)
    return [*pieces, text[start:]]


class _Bytes:
    """They can only be summed up."""

    def __init__(self, text: str) -> None:
        self.encoded = text

    def __eq__(self, other: object) -> Any:
        return native.refuse()

    def __len__(self) -> Any:
        return native.refuse()


@stands_for(zlib.crc32)
def _checksum(data: _Bytes) -> int:
    total = 0xFFFFFFFF
    for code in map(ord, data.encoded):
        more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
        for place in range(more, -1, -1):
            bits = code >> 6 * place
            total ^= (
                code
                if not more
                else 0xFF80 >> more & 0xFF | bits
                if place == more
                else 0x80 | bits & 63
            )
            for _ in range(8):
                total = total >> 1 ^ 0xEDB88320 * (total & 1)
    return total ^ 0xFFFFFFFF


@members_of(int)
class _Int:
    def __repr__(self: Any) -> Any:
        return "-" * (self < 0) + digits_of(self, 10)

    def __format__(self, spec: str) -> Any:
        return _with_spec(self, spec) if spec else str(self)


@members_of(float)
class _Float:
    __format__ = _Int.__format__

    def __repr__(self: Any) -> Any:
        texts = (native.float_text(self, digits, "e") for digits in range(17))
        text = next(own for own in texts if float(own) == self)
        mantissa, _, exponent = text.partition("e")
        if not exponent or not -4 <= int(exponent) < 16:
            return text
        return native.float_text(self, max(len(mantissa.partition(".")[2]) - int(exponent), 1), "f")


@members_of(bool)
class _Bool:
    def __repr__(self) -> str:
        return "True" if self else "False"


@members_of(type(None))
class _None:
    def __repr__(self) -> str:
        return "None"


@members_of(enum.Enum, native_ones="hash")
class _Enum:
    def __format__(self, spec: str) -> str:
        return format(str(self), spec)


@members_of(tuple)
class _Tuple:
    def __repr__(self: Any) -> str:
        return "(" + ", ".join(map(repr, self)) + "," * (len(self) == 1) + ")"


@members_of(list)
class _List:
    def __repr__(self: Any) -> str:
        return "[" + ", ".join(map(repr, self)) + "]"


@members_of(dict)
class _Dict:
    def __repr__(self: Any) -> str:
        return "{" + ", ".join([repr(key) + ": " + repr(self[key]) for key in self]) + "}"
