"""Gathers all that some functions can reach, as C++ and its constants.

What they name is certain to be needed, and must compile. A method is only presumed to be, if its
name is used anywhere; one that does not compile becomes a fault for whatever calls it.
"""

import ast
import collections
import dataclasses
import enum
import re
import types
import typing
from collections.abc import Mapping
from typing import Any

from pypolygames.rules import views
from pypolygames.rules.compiler import library
from pypolygames.rules.compiler.classes import Classes, Member, Missing, Mode, is_named_tuple
from pypolygames.rules.compiler.constants import NOTHING, OBJECT_TAG, TYPES, Constants, Kind
from pypolygames.rules.compiler.emitter import CHECK, Emitter
from pypolygames.rules.compiler.functions import Translator, is_generator, parameters_of
from pypolygames.rules.compiler.layouts import field_layout
from pypolygames.rules.compiler.library.registry import CONSTRUCTORS
from pypolygames.rules.compiler.sources import (
    Site,
    UnsupportedError,
    definition_of,
    is_installed,
    is_standard,
    title_of,
)
from pypolygames.rules.compiler.translation import Translation
from pypolygames.rules.declared import store_of
from pypolygames.rules.fields import Field

_HEAD = """\
// Written by pypolygames, from rules in Python.
#include "games/compiled/natives.h"
using namespace polygames::compiled;
#define CHECK(handler) if (m.failed()) goto handler
"""
_FUNCTION = TYPES.index(types.FunctionType)


def translate(rules: Any, roots: Mapping[str, Any]) -> Translation:
    """C++ finds the `roots` by their names. Raises UnsupportedError."""
    return Linker(rules).link(roots)


class Linker:
    def __init__(self, rules: Any) -> None:
        self.classes, self.catches = Classes(type(rules)), False
        self._store_size, self._constants = len(store_of(rules)), Constants(self)
        self._table: list[int] = []  # the words that the code reads by their places
        self._places: dict[int, int] = {}
        self._emitters: list[Emitter] = []
        self._entries: list[Emitter] = []  # those that may be called as values
        self._sites: list[tuple[Site | None, str]] = [(None, "")]
        self._compiled: dict[types.FunctionType, Emitter] = {}
        self._waiting = collections.deque[tuple[types.FunctionType, Site | None]]()
        self._callees: dict[int, tuple[Any, Any]] = {}
        self._words: dict[Any, int] = {}  # of functions and classes
        self._constructors: dict[type, int] = {}
        self._contents: dict[type, tuple[int, int]] = {}
        self._members: dict[tuple[type, str], tuple[Member, int, int]] = {}
        self._instances: list[tuple[int, Any, dict[str, int], list[int]]] = []
        self._new_fields: list[tuple[Field, list[int]]] = []
        self._is_certain = True
        self._of_rules = set(library.methods_of(type(rules)))

    def link(self, roots: Mapping[str, Any]) -> Translation:
        self.constant(NotImplemented)
        root = self._constants.word(dict(roots))
        self._translate_waiting()
        self._is_certain = False
        while self._gather():
            self._translate_waiting()
        slots = self._finish(root)
        objects = [record.source for record in self._constants.records]
        return Translation(
            *(self._source(), self._constants.to_bytes(), self._sites, objects),
            *(list(self.classes.numbers), slots, list(self._constants.labels)),
        )

    # What the translation of a function asks for.

    def constant(self, value: Any, *, may_vary: bool = False) -> str:
        """One that `may_vary` with the game's options is kept out of the code."""
        word = self._constants.word(value)
        if may_vary:
            self._table.append(word)
            return f"m.constants[{len(self._table) - 1}]"
        if type(value) is int and not word & OBJECT_TAG:
            return f"small({value})"
        return "kNone" if value is None else self.of_word(word)

    def of_word(self, word: int) -> str:
        if not word & OBJECT_TAG:
            return f"(Value{{{word:#x}U}})"
        if self._places.setdefault(word, len(self._table)) == len(self._table):
            self._table.append(word)
        return f"m.constants[{self._places[word]}]"

    def class_constant(self, kinds: Any) -> str:
        """Of classes that are not called here, so that their constructors need not be compiled."""

        def word(own: Any) -> int:
            if isinstance(own, type):
                return self._class_word(own)
            if not (several := own if isinstance(own, tuple) else typing.get_args(own)):
                raise UnsupportedError(f"{own!r:.40} as a class")
            return self._constants.tuple_of(map(word, several))

        return self.of_word(word(kinds))

    def callee(self, function: Any) -> types.FunctionType:
        """What is compiled in its place."""
        if id(function) not in self._callees:
            is_class = isinstance(function, type)
            own = self.classes.constructor(function) if is_class else library.stand_in(function)
            self._callees[id(function)] = function, own
        own = self._callees[id(function)][1]
        if not isinstance(own, types.FunctionType) or is_standard(own) or is_installed(own):
            raise UnsupportedError(own.title if isinstance(own, Missing) else title_of(function))
        return own

    def direct(self, function: types.FunctionType) -> str:
        if function not in self._compiled:
            node = definition_of(function)
            count = len(parameters_of(node.args))
            self._compiled[function] = self.new_function(count, is_generator=is_generator(node))
            self._waiting.append((function, self._sites[-1][0]))
        return self._compiled[function].name

    def new_function(self, parameters: int, *, is_generator: bool) -> Emitter:
        name = f"f{len(self._emitters)}"
        self._emitters.append(Emitter(name, parameters, is_generator=is_generator))
        return self._emitters[-1]

    def inner_function(self, emitter: Emitter, parameters: ast.arguments) -> str:
        return self.of_word(self._function_word(emitter, parameters, {}))

    def site(self, site: Site) -> int:
        self._sites.append((site, ""))
        return len(self._sites) - 1

    # What the constants ask for.

    def use_class(self, kind: type) -> int:
        return self.classes.use(kind)

    def word_of_object(self, value: Any) -> int:
        if isinstance(value, type):
            if value in CONSTRUCTORS or not is_standard(value):
                self._add_constructor(value)
            return self._class_word(value)
        if isinstance(value, Missing):
            return self._stub(UnsupportedError(value.title))
        if library.is_function(value):
            return self._word_of_function(self.callee(value))
        if isinstance(value, views.View | self.classes.rules):
            raise UnsupportedError("a position that is kept as a constant")
        is_marker = value is NotImplemented or type(value) is object
        kind, layout = Kind.FIELD if isinstance(value, Field) else Kind.INSTANCE, list[int]()
        word = self._constants.add(
            kind, self.use_class(object if is_marker else type(value)), (), value
        )
        self._instances.append((word, value, {}, layout))
        if isinstance(value, Field):
            self._new_fields.append((value, layout))
        return word

    def _word_of_function(self, function: types.FunctionType) -> int:
        if function not in self._words:
            self.direct(function)
            names = function.__code__.co_varnames[: function.__code__.co_argcount]
            defaults = dict(zip(names[::-1], (function.__defaults__ or ())[::-1], strict=False))
            defaults |= function.__kwdefaults__ or {}
            arguments = definition_of(function).args
            self._words[function] = self._function_word(
                self._compiled[function], arguments, defaults
            )
        return self._words[function]

    def _function_word(self, code: Emitter, node: ast.arguments, defaults: dict[str, Any]) -> int:
        own, spread = self._constants, [bool(node.vararg), bool(node.kwarg)]
        names = parameters_of(node)[: len(code.parameters) - sum(spread)]
        given = own.tuple_of([own.word(defaults[n]) if n in defaults else NOTHING for n in names])
        if node.kwarg:
            self.classes.use(dict)
        self._entries.append(code)
        numbers = [len(self._entries) - 1, len(names) - len(node.kwonlyargs), *spread]
        code_word, *rest = map(own.word, numbers)
        return own.add(Kind.FUNCTION, _FUNCTION, [code_word, own.unpacked(names), given, *rest])

    def _stub(self, error: UnsupportedError) -> int:
        if str(error) not in self._words:
            self._refuse(code := self.new_function(2, is_generator=False), error)
            anything = typing.cast(
                ast.Lambda, ast.parse("lambda *a, **k: 0", mode="eval").body
            ).args
            self._words[str(error)] = self._function_word(code, anything, {})
        return self._words[str(error)]

    def _refuse(self, code: Emitter, error: UnsupportedError) -> None:
        self._sites.append((error.site, str(error)))
        code.begin_again()
        code.line(f"m.refuse({len(self._sites) - 1});")

    def _class_word(self, kind: type) -> int:
        if kind not in self._words:
            self.classes.number(kind)
            self._words[kind] = self._constants.add(Kind.CLASS, TYPES.index(type), (), kind)
        return self._words[kind]

    def _add_constructor(self, kind: type) -> None:
        if kind not in self._constructors:
            self._constructors[kind] = NOTHING
            try:
                self._constructors[kind] = self._word_of_function(self.callee(kind))
            except UnsupportedError as error:
                self._constructors[kind] = self._stub(error)

    def _translate_waiting(self) -> None:
        while self._waiting:
            function, called_at = self._waiting.popleft()
            out, made = self._compiled[function], len(self._emitters)
            try:
                translator = Translator(self, function, out, None)
                translator.define(definition_of(function), is_of_rules=function in self._of_rules)
            except UnsupportedError as error:
                error.site = error.site or called_at
                if self._is_certain:
                    raise
                others = set(self._compiled.values())
                for code in [out, *(own for own in self._emitters[made:] if own not in others)]:
                    self._refuse(code, error)

    def _presumed(self, value: Any) -> int:
        try:
            return self._constants.word(value)
        except UnsupportedError as error:
            return self._stub(error) if callable(value) else self._constants.word(library.OPAQUE)

    def _gather(self) -> bool:
        """All that the names in use may mean. Whether there was anything new."""
        before = len(self._members), len(self._constants.records), len(self.classes.used)
        while self._new_fields:
            field, layout = self._new_fields.pop()
            layout += field_layout(field, self._constants, self.classes.use)
        for kind, name in self.classes.wanted():
            if (kind, name) not in self._members:
                member = self.classes.member(kind, name)
                has_value = member.mode not in (Mode.ABSENT, Mode.ITEM)
                value = self._presumed(member.value) if has_value else NOTHING
                setter = self._presumed(member.setter) if member.setter else NOTHING
                self._members[kind, name] = member, value, setter
        for _, instance, words, _ in list(self._instances):
            for name, value in library.attributes_of(instance).items():
                if name in self.classes.used and name not in words:
                    words[name] = self._presumed(value)
        for kind in list(self.classes.live):
            if is_named_tuple(kind) or dataclasses.is_dataclass(kind):
                self._add_constructor(kind)
            if issubclass(kind, enum.Enum) and kind not in self._contents:
                listed = self._constants.unpacked(kind)
                self._contents[kind] = listed, self._constants.word(dict(kind.__members__))
        now = len(self._members), len(self._constants.records), len(self.classes.used)
        return now != before or bool(self._waiting)

    def _finish(self, roots: int) -> dict[type, list[str]]:
        """Writes what could not be until all was known. Gives the slots of each plain class."""
        own, classes = self._constants, self.classes
        plain = [kind for kind in classes.live if library.has_slots(kind, classes.rules)]
        slots = {kind: dict(classes.stored) for kind in plain}
        for _, instance, words, _ in self._instances:
            slots.get(type(instance), {}).update(dict.fromkeys(words))
        for word, instance, words, layout in self._instances:
            names = slots.get(type(instance), slots[object])
            own.records[word >> 3].words = [*(words.get(n, NOTHING) for n in names), *layout[::-1]]
        members = []
        for (kind, name), (member, value, setter) in self._members.items():
            has_slot = name in slots.get(kind, ()) and member.mode is not Mode.PROPERTY
            slot = [*slots[kind]].index(name) if has_slot else member.slot
            if member.mode or has_slot:
                numbers = classes.numbers[kind], classes.names[name], int(member.mode), slot
                members.append(own.tuple_of([*map(own.word, numbers), value, setter]))
        kinds = list(map(self._class_word, list(classes.numbers)))
        for kind, number in classes.numbers.items():
            size = len(classes.fields if kind is classes.rules else slots.get(kind, ()))
            is_frozen = getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
            bases = (self._words[base] for base in classes.numbers if library.derives(kind, base))
            own.records[self._words[kind] >> 3].words = [
                *map(own.word, (number, size, is_frozen, kind.__name__)),
                self._constructors.get(kind) or own.word(None),
                *self._contents.get(kind, [own.word(None)] * 2),
                own.tuple_of(bases),
            ]
        names_in_use = own.word({name: classes.names[name] for name in classes.used})
        tables = [*map(own.tuple_of, (self._table, kinds, members)), names_in_use]
        own.tuple_of([*tables, own.word(len(classes.names)), own.word(self._store_size), roots])
        return {kind: list(names) for kind, names in slots.items()}

    def _source(self) -> str:
        bodies = "\n".join(own.text() for own in self._emitters)
        if not self.catches:
            bodies = re.sub(rf"(?m)^ *{CHECK}\(.*\n", "", bodies)
        entries = []
        for own in self._entries:
            arguments = "".join(f", a[{i}]" for i in range(len(own.parameters)))
            entries.append(
                "  [](Machine& m, Cells cells, const Value* a) "
                f"{{ return m.enter() ? {own.name}(m, cells{arguments}) : kNone; }},\n"
            )
        declarations = "".join(f"{own.declaration()};\n" for own in self._emitters)
        exported = 'extern "C" [[gnu::visibility("default")]] const Code polygames_code[]'
        table = f"{exported} = {{\n{''.join(entries)}}};\n"
        return f"{_HEAD}\n{declarations}\n{bodies}\n{table}"
