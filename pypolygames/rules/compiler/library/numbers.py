"""Whole numbers, floats and `math`."""

import math
from typing import Any

from pypolygames.rules.compiler.library.registry import NO_VALUE, members_of, native, stands_for

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_DIGIT_VALUES = {own: _DIGITS.index(own.lower()) for own in _DIGITS + _DIGITS.upper()}


@stands_for(int, math.trunc)
def _int(value: Any = 0, base: int = 10) -> Any:
    if not isinstance(value, str):
        return native.to_int(value)
    total, digits = 0, value[value[:1] in ("+", "-") :]
    for letter in digits:
        if letter in " _\n\t" or letter > "~" or (base != 10 and digits[:2] in ("0b", "0o", "0x")):
            native.refuse()  # Python may take it
        if native.lookup(_DIGIT_VALUES, letter, base) >= base:
            raise ValueError
        total = total * base + _DIGIT_VALUES[letter]
    if not digits:
        raise ValueError
    return -total if value[0] == "-" else total


@stands_for(float)
def _float(value: Any = 0) -> Any:
    return native.parse_float(value) if isinstance(value, str) else native.to_float(value)


@stands_for(abs)
def _absolute(value: Any) -> Any:
    if not isinstance(value, int | float):
        return value.__abs__()
    return -value if value < 0 else value + 0


@stands_for(divmod)
def _divide(a: Any, b: Any) -> Any:
    return a // b, a % b


@stands_for(pow)
def _power(base: Any, exp: Any, mod: Any = None) -> Any:
    if mod is None:
        return base**exp
    result = 1 % mod if exp >= 0 and mod else native.refuse()
    for place in range(exp.bit_length()):
        result = result * base % mod if exp >> place & 1 else result
        base = base * base % mod
    return result


@stands_for(round)
def _round(number: Any, ndigits: Any = None) -> Any:
    if ndigits is not None and ndigits < 0:
        return native.refuse()
    if isinstance(number, int):
        return number + 0
    rounded = native.parse_float(native.float_text(number, ndigits or 0, "f"))
    return native.to_int(rounded) if ndigits is None else rounded


def digits_of(number: int, base: int) -> Any:
    """Without its sign."""
    digits, number = list[str](), abs(number)
    while number or not digits:
        digits.append(_DIGITS[number % base])
        number //= base
    return native.join("", digits[::-1])


@stands_for(bin)
def _binary(number: int) -> Any:
    return "-" * (number < 0) + "0b" + digits_of(number, 2)


@members_of(int)
class _Int:
    def bit_count(self) -> Any:
        return native.count_bits(self)

    def bit_length(self: Any) -> int:
        rest, length = abs(self), 0
        while rest:
            rest, length = rest >> 1, length + 1
        return length

    def __index__(self: Any) -> Any:
        return self + 0


@members_of(float)
class _Float:
    def is_integer(self: Any) -> Any:
        return self % 1 == 0


@stands_for(math.floor)
def _floor(value: Any) -> Any:
    return native.floor(value)


@stands_for(math.ceil)
def _ceiling(value: Any) -> Any:
    return -native.floor(-value)


@stands_for(math.sqrt)
def _square_root(value: Any) -> Any:
    return native.square_root(value)


@stands_for(math.log)
def _logarithm(value: Any, base: Any = NO_VALUE) -> Any:
    own = native.logarithm(value)
    return own if base is NO_VALUE else own / native.logarithm(base)


@stands_for(math.isqrt)
def _whole_root(number: int) -> Any:
    root = native.to_int(native.square_root(number))
    while root * root > number:
        root -= 1
    while (root + 1) * (root + 1) <= number:
        root += 1
    return root


@stands_for(math.copysign)
def _with_sign(size: Any, sign: Any) -> Any:
    return abs(float(size)) * (-1 if native.float_text(sign, 0, "e")[0] == "-" else 1)


@stands_for(math.prod)
def _product(items: Any, *, start: Any = 1) -> Any:
    for own in items:
        start = start * own
    return start


@stands_for(math.factorial)
def _factorial(number: int) -> int:
    if number < 0:
        raise ValueError
    return math.prod(range(2, number + 1))


@stands_for(math.comb)
def _choices(n: int, k: int) -> int:
    if n < 0 or k < 0:
        raise ValueError
    count = 1
    for taken in range(min(k, n + 1)):
        count = count * (n - taken) // (taken + 1)
    return count


@stands_for(math.gcd)
def _common_divisor(*numbers: int) -> int:
    divisor = 0
    for own in numbers:
        while own:
            divisor, own = own, divisor % own
    return abs(divisor)
