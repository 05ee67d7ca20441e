"""What Python writes for named tuples, dataclasses and enums, and what we write for rules."""

import dataclasses
import enum
import inspect
import types
from collections.abc import Callable
from typing import Any, NamedTuple

from pypolygames.rules.compiler.library.registry import NO_VALUE, members_of, native, stands_for
from pypolygames.rules.compiler.sources import UnsupportedError, is_standard, written

_ORDERS = {"__eq__": "==", "__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">="}


class Opaque:
    """In place of a constant that compiled rules cannot hold. Any use of it is a fault."""

    def __eq__(self, other: object) -> Any:
        return native.refuse()

    def __bool__(self) -> Any:
        return native.refuse()


def field_names(kind: Any) -> list[str]:
    if dataclasses.is_dataclass(kind):
        return [own.name for own in dataclasses.fields(kind)]
    return list(getattr(kind, "_fields", ())) if issubclass(kind, tuple) else []


def caching(function: Any) -> Any:
    return _forwarding(
        function, "return native.cached(inner, ({arguments}))", inner=_positional(function)
    )


def _positional(function: Any) -> Any:
    parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
    if any(own.kind > own.POSITIONAL_OR_KEYWORD for own in parameters):
        raise UnsupportedError(f"a cache on {function.__name__}(), whose parameters have a *")
    return function


def _forwarding(like: Any, body: str, skipped: int = 0, **names: Any) -> types.FunctionType:
    """A function with the parameters of another. `{arguments}` in its body passes them on."""
    signature = inspect.signature(like, follow_wrapped=False)
    own = list(signature.parameters.values())[skipped:]
    plain = [p.replace(annotation=p.empty, default=p.empty) for p in own]
    forms = {2: "*{0}", 3: "{0}={0}", 4: "**{0}"}
    arguments = "".join(forms.get(p.kind, "{0}").format(p.name) + ", " for p in own)
    # Its other names get a prefix, so that no parameter hides one.
    for name in [*names, "native"]:
        body = body.replace(name, f"our_{name}")
    function = written(
        f"def forward{inspect.Signature(plain)}:\n    {body.format(arguments=arguments)}",
        **{f"our_{name}": value for name, value in {**names, "native": native}.items()},
    )
    given = [p for p in own if p.default is not p.empty]
    function.__defaults__ = tuple(p.default for p in given if p.kind is not p.KEYWORD_ONLY)
    function.__kwdefaults__ = {p.name: p.default for p in given if p.kind is p.KEYWORD_ONLY}
    return function


def named_tuple_maker(kind: Any) -> Any:
    return _forwarding(kind.__new__, "return kind({arguments})", 1, kind=kind)


def instance_maker(kind: type, start: Any) -> Any:
    body = "start(our_own := native.new_instance(kind), {arguments}); return our_own"
    return _forwarding(start, body, 1, kind=kind, start=start)


def make_named_tuple(kind: Any, items: Any) -> Any:
    made = native.to_tuple(kind, items)
    return made if len(made) == len(kind._fields) else native.refuse()


@stands_for(tuple.__new__)
def _new_tuple(kind: Any, items: Any) -> Any:
    return native.to_tuple(kind, items)


@members_of(NamedTuple)
class _NamedTuple:
    _make = classmethod(make_named_tuple)

    def _replace(self: Any, /, **changes: Any) -> Any:
        parts = [changes.pop(name, own) for name, own in zip(self._fields, self, strict=True)]
        return native.refuse() if changes else native.to_tuple(type(self), parts)

    def _asdict(self: Any) -> Any:
        return dict(zip(self._fields, self, strict=True))

    def __repr__(self: Any) -> Any:
        return _shown(self, self._fields, self)


def _shown(record: Any, names: Any, values: Any) -> Any:
    parts = [name + "=" + repr(own) for name, own in zip(names, values, strict=True)]
    return type(record).__name__ + "(" + ", ".join(parts) + ")"


def of_dataclass(kind: type, name: str) -> Any:
    """In place of the method that its decorator wrote, which has no source."""
    if "__dataclass_fields__" not in vars(kind):
        return None
    fields = dataclasses.fields(kind)

    def parts(owner: str, is_wanted: Callable[[Any], Any]) -> str:
        return f"({''.join(f'{owner}.{own.name}, ' for own in fields if is_wanted(own))})"

    if name in _ORDERS:
        a, b = (parts(owner, lambda own: own.compare) for owner in "ab")
        return written(
            f"f = lambda a, b: {a} {_ORDERS[name]} {b} if type(a) is type(b) else NotImplemented"
        )
    if name == "__hash__":
        hashed = parts("a", lambda own: own.compare if own.hash is None else own.hash)
        return written(f"f = lambda a: hash({hashed})")
    if name == "__repr__":
        names, values = [own.name for own in fields if own.repr], parts("a", lambda own: own.repr)
        return written(f"f = lambda a: shown(a, names, {values})", shown=_shown, names=names)
    return _dataclass_start(kind) if name == "__init__" else None


def _dataclass_start(kind: Any) -> Any:
    fields, own = dataclasses.fields(kind), [*inspect.signature(kind.__init__).parameters]
    if {*own[1:]} - {field.name for field in fields}:
        return None  # it has an InitVar
    lines = ["pass"]
    for place, field in enumerate(fields):
        value = field.name if field.init else f"fallback[{place}]"
        if field.default_factory is not dataclasses.MISSING:
            value = f"makers[{place}]()" + f" if {value} is unset else {value}" * field.init
        elif not field.init and field.default is dataclasses.MISSING:
            continue
        lines.append(f"native.put_attribute({own[0]}, {field.name!r}, {value}, True)")
    lines += [f"{own[0]}.__post_init__()"] * hasattr(kind, "__post_init__")
    usual = [None if field.default is dataclasses.MISSING else field.default for field in fields]
    makers = [
        field.default_factory if callable(field.default_factory) else None for field in fields
    ]
    unset = getattr(dataclasses, "_HAS_DEFAULT_FACTORY")  # noqa: B009
    function = _forwarding(
        kind.__init__, "; ".join(lines), makers=makers, fallback=usual, unset=NO_VALUE
    )
    function.__defaults__ = tuple(
        NO_VALUE if v is unset else v for v in function.__defaults__ or ()
    )
    named = (function.__kwdefaults__ or {}).items()
    function.__kwdefaults__ = {name: NO_VALUE if v is unset else v for name, v in named}
    return function


def enum_finder(kind: type[enum.Enum]) -> Any:
    members = {own: own for own in kind} | {own.value: own for own in kind}

    def find(value: Any) -> Any:
        if value not in members:
            raise ValueError
        return members[value]

    return find


def of_enum(kind: type[enum.Enum], name: str) -> Any:
    """A member is only a number, so what it has of its own is looked up in a table."""
    is_own = name in ("name", "value") or all(name in vars(own) for own in kind)
    is_text = name in ("__str__", "__repr__")
    method = getattr(kind, name, None) if is_text else None
    if is_text and (not isinstance(method, types.FunctionType) or is_standard(method)):
        table = {own: getattr(own, name)() for own in kind}
        return lambda member: table[member]
    if is_own and not name.startswith("__"):
        table = {own: getattr(own, name) for own in kind}
        return property(lambda member: table[member])
    return None


def of_rules(kind: Any, name: str) -> Any:
    """In place of what declared.py gives them."""
    if name == "legal_moves":
        inner = kind.legal_moves.__wrapped__
        if len(inspect.signature(inner).parameters) > 1:
            return inner
        return lambda rules: native.listed_moves(rules, inner)
    return {"__eq__": _are_equal, "__hash__": _hash_of_store}.get(name)


def _are_equal(a: Any, b: Any) -> Any:
    return type(a) is type(b) and native.store_of(a) == native.store_of(b)


def _hash_of_store(rules: Any) -> int:
    return hash(native.store_of(rules))
