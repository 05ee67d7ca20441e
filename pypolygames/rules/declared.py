"""Turns the fields that rules declare into a store, and into a class that reads and writes it.

Each set of options gets a subclass of its own. It holds the layout, and all else that the
constructor has set, as constants; so a position is nothing but its store.
"""

import abc
import functools
import inspect
from array import array
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from pypolygames.rules import chance, views
from pypolygames.rules.fields import Field, Scalar, Store


class Layout:
    """Slot 0 holds the player to move."""

    def __init__(self, made_by: tuple[type, tuple[Any, ...], dict[str, Any]]) -> None:
        self.made_by = made_by  # the author's class, and its constructor's arguments
        self.fields: dict[str, Field] = {}
        self.players: int | None = None
        self.is_closed = False

    def walk(self) -> Iterator[Field]:
        for name in sorted(self.fields):
            yield from self.fields[name].walk()

    def name_at(self, slot: int) -> str:
        scalars = (own for own in self.walk() if isinstance(own, Scalar))
        return next((own.name for own in scalars if own.at == slot), "player")


def layout_of(rules: object) -> Layout | None:
    """None for rules that declare nothing."""
    return getattr(rules, "_field_layout", None)


def store_of(rules: Any) -> Store:
    store: Store = rules._store
    return store


def with_store(rules: object, store: Store) -> Any:
    """Another position of the same game."""
    twin = object.__new__(type(rules))
    vars(twin)["_store"] = store
    return twin


class Declaring(abc.ABCMeta):
    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        if layout := vars(cls).get("_field_layout"):  # as in type(self)()
            return layout.made_by[0](*arguments, **keywords)
        if vars(cls).get("_declares_nothing"):
            return super().__call__(*arguments, **keywords)
        return _construct(cls, arguments, keywords)


def _construct(kind: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    layout, store = Layout((kind, arguments, keywords)), array("i", [0])
    members = {name: own for base in kind.__mro__[::-1] for name, own in vars(base).items()}
    waiting = {name: own for name, own in members.items() if isinstance(own, Field)}

    def declare(rules: Any, name: str, field: Field) -> None:
        waiting.pop(name, None)
        if name in layout.fields or name in ("player", "players"):
            raise AttributeError(f"self.{name} is declared already")
        if callable(getattr(kind, name, None)) and name != "scores":
            raise AttributeError(f"{name} is a method of the rules: give the field another name")
        layout.players = layout.players or rules.players
        layout.fields[name] = field = field.placed(name, len(store), rules.players)
        store.extend([0] * field.size)
        field.reset(store)
        vars(rules).pop(name, None)
        vars(rules)["_store"] = store
        setattr(own, name, _reader(field) if isinstance(field, Scalar) else _ViewMaker(field))

    def assign(rules: Any, name: str, value: Any) -> None:
        if name in waiting and not isinstance(value, Field):
            declare(rules, name, waiting[name])
        if isinstance(field := layout.fields.get(name), Scalar) and not isinstance(value, Field):
            rules._store[field.at] = field.code_of(value)
        elif isinstance(value, Field) and not layout.is_closed:
            declare(rules, name, value)
        elif field is not None:
            views.replace(vars(rules), name, field, rules._store, value)
        elif not layout.is_closed or hasattr(getattr(own, name, None), "__set__"):
            kind.__setattr__(rules, name, value)
        else:
            raise AttributeError(
                f"self.{name} was not declared, so it cannot change. Declare it in the class or in "
                "__init__, as a Number, a Choice, a Flag or another field"
            )

    def declared_when_read(name: str) -> property:
        def read(rules: Any) -> Any:
            declare(rules, name, waiting[name])
            return getattr(rules, name)

        return property(read)

    members = {name: declared_when_read(name) for name in waiting}
    names = {"__module__": kind.__module__, "__qualname__": kind.__qualname__, "__slots__": ()}
    own = type(kind)(kind.__name__, (kind,), members | names | {"__setattr__": assign})
    rules = object.__new__(own)
    chance.active.script, outer = chance.Script(), chance.active.script
    try:
        rules.__init__(*arguments, **keywords)
    except chance.Unanswered:
        raise RuntimeError(
            "__init__ cannot roll or draw: do that in a method setup(self)"
        ) from None
    finally:
        chance.active.script = outer
    for name, field in list(waiting.items()):
        declare(rules, name, field)
    if layout.fields:
        return _close(rules, layout)
    object.__setattr__(rules, "__class__", kind)
    kind._declares_nothing = True
    return rules


def _close(rules: Any, layout: Layout) -> Any:
    own: Any = type(rules)
    store, first = store_of(rules), rules.player
    if layout.players != rules.players:
        raise ValueError("set self.players before any field is declared or used")
    for name, value in vars(rules).items():
        if name not in layout.fields and name != "_store":
            setattr(own, name, staticmethod(value) if callable(value) else _constant(name, value))
    for name, value in inspect.getmembers_static(layout.made_by[0]):
        if name not in vars(own) and not name.startswith("__") and type(value) in _READ_ONLY:
            setattr(own, name, _constant(name, value))

    def set_player(rules: Any, player: Any) -> None:
        if player not in seats:
            raise ValueError(f"player is {player!r:.60}, not one of 0 to {len(seats) - 1}")
        rules._store[0] = int(player)

    seats, layout.is_closed, own._field_layout = range(rules.players), True, layout
    own.player = property(lambda rules: rules._store[0], set_player)
    own.__eq__ = lambda a, b: (
        layout.made_by == getattr(layout_of(b), "made_by", 0) and a._store == b._store
    )
    own.__hash__ = lambda rules: hash(rules._store.tobytes())
    own.__reduce_ex__ = lambda rules, _: (_restored, (layout.made_by, rules._store))
    own.__copy__ = own.__deepcopy__ = lambda rules, *_: with_store(rules, rules._store[:])
    own.legal_moves = _remembering(own.legal_moves)
    closed = with_store(rules, store)
    closed.player = first
    return closed


def _remembering(legal_moves: Callable[..., Any]) -> Callable[..., Any]:
    """Many rules ask for their legal moves again, to see whether the game is over."""

    @functools.wraps(legal_moves)
    def remembered(rules: Any, *arguments: Any, **keywords: Any) -> Any:
        if arguments or keywords:
            return legal_moves(rules, *arguments, **keywords)
        store, moves = vars(rules).get("_listed", (None, None))
        if store != rules._store:
            store, moves = rules._store[:], legal_moves(rules)
            if type(moves) is not list:
                return moves
            vars(rules)["_listed"] = store, moves
        return moves[:]

    return remembered


def _restored(made_by: Any, store: Store) -> Any:
    kind, arguments, keywords = made_by
    return with_store(kind(*arguments, **keywords), store)


def _reader(field: Scalar) -> property:
    values, at = field.values, field.at
    return property(lambda rules: values[rules._store[at]])


class _ViewMaker:
    """The view then lies in the position's own attributes, where it is found at once."""

    def __init__(self, field: Field) -> None:
        self._field = field

    def __get__(self, rules: Any, kind: type) -> Any:
        if rules is None:
            return self._field
        view = vars(rules)[self._field.name] = self._field.read(rules._store)
        return view


def _read_only(kind: type, changes: str) -> Callable[[str, Any], Any]:
    def refuse(self: Any, *_: object, **__: object) -> NoReturn:
        raise TypeError(
            f"self.{self.name} was not declared, so it cannot change. Declare it as a field, such "
            "as a Pile, a Stack or an Each"
        )

    methods = dict.fromkeys(changes.split(), refuse)
    frozen = type(
        kind.__name__, (kind,), methods | {"__reduce_ex__": lambda own, _: (kind, (kind(own),))}
    )

    def make(name: str, value: Any) -> Any:
        (own := frozen(value)).name = name
        return own

    return make


_CHANGES = "clear pop __setitem__ __delitem__ __ior__"
_READ_ONLY: dict[type, Callable[[str, Any], Any]] = {
    list: _read_only(list, f"{_CHANGES} append extend insert remove reverse sort __iadd__"),
    dict: _read_only(dict, f"{_CHANGES} popitem setdefault update"),
    set: _read_only(set, f"{_CHANGES} add discard remove update __iand__ __isub__ __ixor__"),
}


def _constant(name: str, value: Any) -> Any:
    """All positions share it, so a change would be a fault that is hard to find."""
    if isinstance(value, views.View | Field) and not hasattr(value, "places"):
        raise TypeError(f"self.{name} cannot keep a field, or a part of one: use Each or PerPlayer")
    if isinstance(value, dict):
        value = (
            {key: _constant(name, own) for key, own in value.items()}
            if type(value) is dict
            else value
        )
    elif type(value) in (list, tuple):
        value = type(value)(_constant(name, own) for own in value)
    if hasattr(value, "setflags"):  # an array of NumPy's
        (value := value.copy()).setflags(write=False)
    make = _READ_ONLY.get(type(value))
    return make(name, value) if make else value
