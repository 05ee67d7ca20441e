"""What the translation of one function knows: its names, and which of them are constants."""

import abc
import ast
import builtins
import collections
import contextlib
import logging
import types
from collections.abc import Iterator
from typing import Any, Protocol

from pypolygames.rules.compiler.classes import Classes
from pypolygames.rules.compiler.emitter import Emitter, Scope, Variable
from pypolygames.rules.compiler.library import static_attribute
from pypolygames.rules.compiler.library.registry import native
from pypolygames.rules.compiler.sources import Site, UnsupportedError, is_authors

UNKNOWN: Any = object()  # in place of a value that only the running game knows
_GENERIC = list, tuple, dict, set, collections.Counter, collections.deque, collections.defaultdict


class Program(Protocol):
    """What a function asks of the whole: see linker.py."""

    classes: Classes
    catches: bool  # whether any rules go on after an exception

    def constant(self, value: Any, *, may_vary: bool = False) -> str: ...

    def class_constant(self, kinds: Any) -> str: ...

    def callee(self, function: Any) -> types.FunctionType: ...

    def direct(self, function: types.FunctionType) -> str: ...

    def new_function(self, parameters: int, *, is_generator: bool) -> Emitter: ...

    def inner_function(self, emitter: Emitter, parameters: ast.arguments) -> str: ...

    def site(self, site: Site) -> int: ...


class Context(abc.ABC):
    def __init__(
        self, program: Program, function: types.FunctionType, out: Emitter, outer: "Context | None"
    ) -> None:
        """The `function` is the outermost one, which exists as the rules are loaded."""
        self.program, self.classes, self.function, self.out = (
            program,
            program.classes,
            function,
            out,
        )
        self.scope: Scope = Scope({}, outer.scope if outer else None)
        self.assigned: set[Variable] = set(outer.assigned if outer else ())  # for certain, by here
        self.marking: str = outer.marking if outer else ""  # what tells the machine of this line

    @abc.abstractmethod
    def value(self, node: ast.expr) -> str:
        """Writes what works it out, and gives the name of the result."""

    @abc.abstractmethod
    def test(self, node: ast.expr) -> str:
        """As `value`, for its truth."""

    @abc.abstractmethod
    def assign(self, target: ast.expr, value: str) -> None: ...

    @abc.abstractmethod
    def closure(self, node: ast.FunctionDef | ast.Lambda | ast.GeneratorExp) -> str: ...

    @contextlib.contextmanager
    def branch(self, head: str = "") -> Iterator[None]:
        """A block that may not run."""
        before = set(self.assigned)
        with self.out.block(head):
            yield
        self.assigned = before

    @contextlib.contextmanager
    def at(self, node: ast.stmt | ast.expr) -> Iterator[None]:
        site = Site(self.function.__code__.co_filename, node.lineno)
        if isinstance(node, ast.stmt) and is_authors(site.file):
            self.marking = f"m.site = {self.program.site(site)};"
            self.out.line(self.marking)
        try:
            yield
        except UnsupportedError as error:
            error.site = error.site or (site if is_authors(site.file) else None)
            raise

    def variable(self, name: str) -> Variable | None:
        return next(
            (own.variables[name] for own in self.scope.chain() if name in own.variables), None
        )

    def load(self, variable: Variable) -> str:
        place = self.out.place_of(variable)
        if variable in self.assigned:
            return self.out.temporary(place)
        return self.out.operation(f"bound(m, {place})")

    def store(self, name: str, value: str) -> None:
        if (variable := self.variable(name)) is None:
            raise UnsupportedError(f"a change to the global {name}")
        self.out.line(f"{self.out.place_of(variable)} = {value};")
        self.assigned.add(variable)

    def is_rules(self, node: ast.expr) -> bool:
        variable = self.variable(node.id) if isinstance(node, ast.Name) else None
        return bool(variable and variable.is_rules)

    def attribute_name(self, node: ast.Attribute) -> str:
        """A private one has the name of its class before it."""
        owner = ["", *self.function.__qualname__.split(".")][-2].lstrip("_")
        is_private = node.attr.startswith("__") and not node.attr.endswith("__") and owner
        return f"_{owner}{node.attr}" if is_private else node.attr

    def known(self, node: ast.expr) -> Any:
        """Its value, if that is a constant."""
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self._global(name)
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
                return -number
            case ast.Tuple(items) if all(own is not UNKNOWN for own in map(self.known, items)):
                return tuple(map(self.known, items))
            case ast.Attribute(owner):
                base = self.known(owner)
                if base is native or isinstance(base, types.ModuleType | type | logging.Logger):
                    return static_attribute(base, self.attribute_name(node))
            case ast.Subscript(generic) if any(self.known(generic) is own for own in _GENERIC):
                return self.known(generic)
            case ast.BinOp(left, ast.BitOr(), right):
                sides = self.known(left), self.known(right)
                if all(isinstance(own, type | types.UnionType | None) for own in sides) and any(
                    sides
                ):
                    return sides[0] | sides[1]
        return UNKNOWN

    def _global(self, name: str) -> Any:
        for scope in self.scope.chain():
            if name in scope.variables:
                return UNKNOWN
            if name in scope.imported:
                return scope.imported[name]
        cells = dict(
            zip(self.function.__code__.co_freevars, self.function.__closure__ or (), strict=True)
        )
        with contextlib.suppress(KeyError, ValueError):
            if name in cells:
                return cells[name].cell_contents
            names = self.function.__globals__
            return (names if name in names else vars(builtins))[name]
        raise UnsupportedError(f"{name}, which is not defined")
