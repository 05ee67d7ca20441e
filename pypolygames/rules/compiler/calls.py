"""Calls. One whose function is known in advance is a call in C++, with its arguments in place."""

import ast
import inspect
import types
from collections.abc import Sequence
from typing import Any

from pypolygames.rules.compiler.classes import Mode, is_named_tuple
from pypolygames.rules.compiler.context import UNKNOWN
from pypolygames.rules.compiler.library import builtin, tools
from pypolygames.rules.compiler.library.registry import Native
from pypolygames.rules.compiler.loops import Loops
from pypolygames.rules.compiler.sources import UnsupportedError, title_of

# They take all of a generator at once, so it may as well be a list.
_EAGER = list, tuple, set, frozenset, sorted, min, max, dict
_NAMING = {getattr: False, hasattr: False, setattr: True, builtin.force_attribute: True}


class Calls(Loops):
    def call(self, node: ast.Call) -> str:
        result = self._call(node)
        self.out.line(self.marking)
        return result

    def invoke(self, function: Any, *arguments: str, **keywords: str) -> str:
        return self._invoke(function, arguments, keywords)

    def tuple_of(self, items: Sequence[str], kind: type = tuple) -> str:
        return self.out.operation(
            f"tuple_of({', '.join(['m', str(self.classes.use(kind)), *items])})"
        )

    def list_of(self, nodes: Sequence[ast.expr], first: Sequence[str] = ()) -> str:
        plain = next((i for i, own in enumerate(nodes) if isinstance(own, ast.Starred)), len(nodes))
        items = ", ".join(["m", *first, *map(self.value, nodes[:plain])])
        made = self.out.operation(f"list_of({items})")
        self.add_all(made, nodes[plain:], "append", "extend")
        return made

    def add_all(self, made: str, nodes: Sequence[ast.expr], one: str, many: str) -> None:
        for node in nodes:
            add, own = (many, node.value) if isinstance(node, ast.Starred) else (one, node)
            self.out.action(f"call_native(m, native::{add}, {made}, {self.value(own)})")

    def dict_of(self, pairs: Sequence[tuple[ast.expr | None, ast.expr]]) -> str:
        self.classes.use(dict)
        made = self.out.operation("make_dict(m)")
        for key, own in pairs:
            if key is None:
                self.invoke(dict.update, made, self.value(own))
            else:
                self.out.action(f"set_item(m, {made}, {self.value(key)}, {self.value(own)})")
        return made

    def _call(self, node: ast.Call) -> str:
        callee, first = self._callee(node.func)
        if special := self._special(callee, node):
            return special
        is_spread = any(isinstance(own, ast.Starred) for own in node.args)
        is_spread |= any(own.arg is None for own in node.keywords)
        if callee is not UNKNOWN and not is_spread:
            given = [self._argument(callee, i, own) for i, own in enumerate(node.args)]
            keywords = {str(own.arg): self.value(own.value) for own in node.keywords}
            return self._invoke(callee, [*first, *given], keywords)
        if isinstance(node.func, ast.Attribute) and not (is_spread or node.keywords):
            name = self.classes.name(self.attribute_name(node.func))
            operands = ", ".join(map(self.value, [node.func.value, *node.args]))
            return self.out.operation(f"call_method(m, {name}, {operands})")
        function = self.value(node.func) if callee is UNKNOWN else self.program.constant(callee)
        if not (is_spread or node.keywords):
            operands = ", ".join([function, *map(self.value, node.args)])
            return self.out.operation(f"call(m, {operands})")
        arguments = self.list_of(node.args, first)
        named = [(ast.Constant(o.arg) if o.arg else None, o.value) for o in node.keywords]
        operands = f"{function}, {arguments}, {self.dict_of(named)}"
        return self.out.operation(f"call_native(m, native::apply, {operands})")

    def _callee(self, node: ast.expr) -> tuple[Any, list[str]]:
        """If it is known: with the object, if it is a method."""
        member, owner = None, node.value if isinstance(node, ast.Attribute) else node
        match node:
            case ast.Attribute(ast.Call(ast.Name("super"), [])):
                after = self.known(ast.Name("__class__"))
                member = self.classes.inherited(after, self.attribute_name(node))
                owner = ast.Name(self.function.__code__.co_varnames[0], lineno=node.lineno)
            case ast.Attribute(rules) if self.is_rules(rules):
                member = self.classes.member(self.classes.rules, self.attribute_name(node))
            case ast.Attribute(ast.Attribute(rules) as field) if self.is_rules(rules):
                if view := self.classes.view_class(self.attribute_name(field)):
                    member = self.classes.member(view, node.attr)
            case ast.Attribute(text) if type(self.known(text)) is str:
                member = self.classes.member(str, node.attr)
        if member and member.mode is Mode.METHOD:
            return member.value, [self.value(owner)]
        return self.known(node), []

    def _special(self, callee: Any, node: ast.Call) -> str:
        match node.args, node.keywords:
            case arguments, [] if callee is tools.ignore:
                for own in (own for own in arguments if not isinstance(own, ast.Name)):
                    self.value(own.value if isinstance(own, ast.Starred) else own)
                return "kNone"
            case [ast.GeneratorExp() as items], [] if callee is any or callee is all:
                return self.decided(items, by=callee is any)
            case [ast.GeneratorExp() as items], [] if callee is sum:
                return self.summed(items)
            case [_, name, *_], _ if any(callee is own for own in _NAMING):
                text = self.known(name)
                self.classes.look_up(None if text is UNKNOWN else text, is_stored=_NAMING[callee])
        return ""

    def _argument(self, callee: Any, place: int, node: ast.expr) -> str:
        if (
            isinstance(node, ast.GeneratorExp)
            and place == 0
            and any(callee is own for own in _EAGER)
        ):
            return self.collected(node)
        known = self.known(node)
        if isinstance(callee, Native) and isinstance(known, type):
            self.classes.use(known)
            return self.program.class_constant(known)
        if callee is isinstance and place == 1 and known is not UNKNOWN:
            return self.program.class_constant(known)
        return self.value(node)

    def _invoke(self, callee: Any, arguments: Sequence[str], keywords: dict[str, str]) -> str:
        if isinstance(callee, Native):
            operands = ", ".join(["m", f"native::{callee.name}", *arguments])
            return self.out.operation(f"call_native({operands})")
        if is_named_tuple(callee):
            parts = self._bind(callee.__new__, ["", *arguments], keywords, callee)
            return self.tuple_of(parts[1:], callee)
        function = self.program.callee(callee)
        operands = ", ".join(["m", "nullptr", *self._bind(function, arguments, keywords, callee)])
        self.out.calls_directly = True
        return self.out.operation(f"{self.program.direct(function)}({operands})")

    def _bind(
        self,
        function: types.FunctionType,
        arguments: Sequence[str],
        keywords: dict[str, str],
        callee: Any,
    ) -> list[str]:
        """In the order of games/compiled/value.h: those with names, *rest, and **keywords."""
        signature = inspect.signature(function, follow_wrapped=False)
        try:
            given = signature.bind(*arguments, **keywords).arguments
        except TypeError as error:
            raise UnsupportedError(f"{title_of(callee)}() with these arguments ({error})") from None
        named, spread = list[str](), list[str]()
        for name, parameter in signature.parameters.items():
            if parameter.kind is parameter.VAR_POSITIONAL:
                rest = given.get(name)
                spread.append(self.tuple_of(rest) if rest else self.program.constant(()))
            elif parameter.kind is parameter.VAR_KEYWORD:
                spread.append(made := self.dict_of([]))
                for key, own in given.get(name, {}).items():
                    self.out.action(f"set_item(m, {made}, {self.program.constant(key)}, {own})")
            else:
                named.append(given.get(name) or self.program.constant(parameter.default))
        return named + spread
