"""One C++ function as it is written: its lines, its variables, and those that it shares."""

import ast
import contextlib
import dataclasses
import itertools
import re
from collections.abc import Iterator
from typing import Any

CHECK = "CHECK"  # after each operation, in a program whose rules catch exceptions


@dataclasses.dataclass(eq=False)
class Variable:
    name: str  # in C++
    owner: "Emitter"
    is_shared: bool = False  # with a function within, so that it lies in a cell
    is_rules: bool = False


@dataclasses.dataclass
class Scope:
    """Of a function or a comprehension. What a function imports is known in advance."""

    variables: dict[str, Variable]
    outer: "Scope | None"
    imported: dict[str, Any] = dataclasses.field(default_factory=dict)

    def chain(self) -> Iterator["Scope"]:
        yield self
        if self.outer:
            yield from self.outer.chain()


class Emitter:
    def __init__(self, name: str, parameters: int, *, is_generator: bool) -> None:
        self.name, self.is_generator = name, is_generator
        self.parameters = [f"p{i}" for i in range(parameters)]
        self.captured: list[Variable] = []  # of the functions around it, in the order of its cells
        self.handler = "done"  # where a fault leads
        self.calls_directly = False
        self.opening: list[str] = []  # what a generator does before it is first resumed
        self._lines: list[str] = []
        self._variables: list[Variable] = []
        self._lasting: list[tuple[str, str]] = []  # the type and name of what a yield must keep
        self._numbers, self._depth, self._yields = itertools.count(), 1, 0

    def begin_again(self) -> None:
        """As a plain function."""
        self._lines, self._variables, self._lasting, self._depth = [], [], [], 1
        self.is_generator = False

    def line(self, text: str) -> None:
        self._lines.append("  " * self._depth + text)

    @contextlib.contextmanager
    def block(self, head: str = "") -> Iterator[None]:
        self.line(f"{head} {{".lstrip())
        self._depth += 1
        yield
        self._depth -= 1
        self.line("}")

    def fresh(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def temporary(self, value: str = "", kind: str = "Value") -> str:
        """With no initialiser, so that a jump may pass it."""
        name = self.fresh("t")
        self.line(f"{kind} {name};" + f" {name} = {value};" * bool(value))
        return name

    def operation(self, call: str, kind: str = "Value") -> str:
        """One that may fail. Gives the name of its result."""
        name = self.temporary(call, kind)
        self.check()
        return name

    def action(self, call: str) -> None:
        self.line(f"{call};")
        self.check()

    def check(self) -> None:
        self.line(f"{CHECK}({self.handler});")

    def lasting(self, kind: str) -> str:
        self._lasting.append((kind, name := self.fresh("k")))
        return name

    def variable(self) -> Variable:
        """It begins here, with no value."""
        self._variables.append(variable := Variable(self.fresh("v"), self))
        self.line(f"BEGIN {variable.name}")
        return variable

    def place_of(self, variable: Variable) -> str:
        return variable.name if variable.owner is self else f"(*{self.cell_of(variable)})"

    def cell_of(self, variable: Variable) -> str:
        variable.is_shared = True
        if variable.owner is self:
            return f"c{variable.name}"
        if variable not in self.captured:
            self.captured.append(variable)
        return f"cells[{self.captured.index(variable)}]"

    def suspend(self, value: str) -> None:
        self._yields += 1
        self.line(f"g.state = {self._yields}; return {value}; y{self._yields}:;")

    def declaration(self) -> str:
        parameters = "".join(f", Value {own}" for own in self.parameters)
        return f"static Value {self.name}(Machine& m, Cells cells{parameters})"

    def text(self) -> str:
        kept = [
            ("Value*", f"c{v.name}") if v.is_shared else ("Value", v.name) for v in self._variables
        ]
        kept += self._lasting
        if self.is_generator:
            return self._generator(kept, self._body())
        names = "".join(f"  {kind} {name};\n" for kind, name in kept)
        enter = "  if (!m.enter()) return kNone;\n" * self.calls_directly
        return f"{self.declaration()} {{\n{enter}{names}{self._body()}\n done: return kNone;\n}}\n"

    def _body(self) -> str:
        shared = {own.name for own in self._variables if own.is_shared}

        def begun(found: re.Match[str]) -> str:
            name = found[1]
            return f"c{name} = m.zeroed<Value>();" if name in shared else f"{name} = kNothing;"

        body = re.sub(r"BEGIN (v\d+)", begun, "\n".join(self._lines))
        return re.sub(
            r"\bv\d+\b", lambda own: f"(*c{own[0]})" if own[0] in shared else own[0], body
        )

    def _generator(self, kept: list[tuple[str, str]], body: str) -> str:
        given = ["cells", *self.parameters]
        kept = [("Cells", "cells"), *(("Value", own) for own in self.parameters), *kept]
        frame, resume = f"Frame_{self.name}", f"resume_{self.name}"
        jumps = "".join(f" case {i}: goto y{i};" for i in range(1, self._yields + 1))
        lines = [
            f"struct {frame} {{ {' '.join(f'{kind} {name};' for kind, name in kept)} }};",
            f"static Value {resume}(Machine& m, Generator& g) {{",
            f"  {frame}& frame = *static_cast<{frame}*>(g.frame);",
            *(f"  auto& {name} = frame.{name};" for _, name in kept),
            "  const int state = g.state;",
            "  g.state = -1;",
            f"  switch (state) {{ case -1: goto done;{jumps} }}",
            body,
            " done: return kNothing;",
            "}",
            f"{self.declaration()} {{",
            "  Value made;",
            f"  auto& frame = start_generator<{frame}>(m, {resume}, made);",
            *(f"  frame.{name} = {name};" for name in given),
            *(f"  {line}" for line in self.opening),
            "  return made;",
            "}\n",
        ]
        return "\n".join(lines)


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """All within it, but for the bodies of functions and the targets of comprehensions."""
    yield node
    if isinstance(node, ast.FunctionDef | ast.Lambda):
        children: list[Any] = [node.args]
    elif isinstance(node, ast.comprehension):
        children = [node.iter, *node.ifs]
    else:
        children = list(ast.iter_child_nodes(node))
    for child in children:
        yield from own_nodes(child)


def assigned_names(nodes: list[ast.AST]) -> list[str]:
    """Those that are local, as they are assigned among the nodes."""
    names, outer = list[str | None](), set[str | None]([None])
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.append(node.id)
        elif isinstance(node, ast.FunctionDef | ast.ExceptHandler | ast.MatchAs | ast.MatchStar):
            names.append(node.name)
        elif isinstance(node, ast.Nonlocal | ast.Global):
            outer.update(node.names)
    return [str(name) for name in dict.fromkeys(names) if name not in outer]
