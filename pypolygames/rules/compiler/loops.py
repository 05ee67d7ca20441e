"""Loops, and the comprehensions that are made of them."""

import ast
import contextlib
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from pypolygames.rules.compiler.context import Context
from pypolygames.rules.compiler.emitter import Scope, assigned_names
from pypolygames.rules.compiler.sources import codes_in

Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class Loops(Context):
    def opened(self, source: ast.expr) -> tuple[str, str]:
        """The head of a loop over it, and each item."""
        out = self.out
        match source:
            case ast.Call(callee, [*ends], []) if self.known(callee) is range and _are_simple(ends):
                numbers = [f"index_of(m, {self.value(own)})" for own in ends]
                at, stop = out.lasting("int64_t"), out.lasting("int64_t")
                out.action(f"{at} = {['0', *numbers][-2]}; {stop} = {numbers[-1]}")
                return f"for (; {at} < {stop} && m.spend(); ++{at})", f"small({at})"
        cursor = out.lasting("Cursor")
        out.action(f"open(m, {cursor}, {self.iterable(source)})")
        return self.stepping(cursor)

    def iterable(self, node: ast.expr) -> str:
        fixed = isinstance(node, ast.Set) and self.constant_set(node.elts)
        return self.program.constant(fixed) if fixed else self.value(node)

    def constant_set(self, items: Sequence[ast.expr]) -> frozenset[object] | None:
        """Python keeps one in the code for a set of literals, and that sets their order."""
        try:
            wanted = {repr(ast.literal_eval(own)) for own in items}
        except (ValueError, TypeError):
            return None
        kept = (own for code in codes_in(self.function.__code__) for own in code.co_consts)
        sets = (own for own in kept if isinstance(own, frozenset))
        return next((own for own in sets if {*map(repr, own)} == wanted), None)

    def stepping(self, cursor: str) -> tuple[str, str]:
        item = self.out.temporary()
        return f"while (next(m, {cursor}, {item}))", item

    @contextlib.contextmanager
    def each(
        self, clauses: Sequence[ast.comprehension], first: tuple[str, str] | None = None
    ) -> Iterator[None]:
        """Within it is what a comprehension does for each item. Its variables are its own."""
        head, outer = first or self.opened(clauses[0].iter), self.scope
        names = assigned_names([own for clause in clauses for own in ast.walk(clause.target)])
        self.scope = Scope({name: self.out.variable() for name in names}, outer)
        with contextlib.ExitStack() as blocks:
            for clause in clauses:
                loop, item = head if clause is clauses[0] else self.opened(clause.iter)
                blocks.callback(self.out.check)
                blocks.enter_context(self.branch(loop))
                self.assign(clause.target, item)
                for condition in clause.ifs:
                    self.out.line(f"if (!{self.test(condition)}) continue;")
            yield
        self.scope = outer

    def collected(self, node: Comprehension) -> str:
        """A generator is made a list."""
        kind = {ast.SetComp: set, ast.DictComp: dict}.get(type(node), list)
        self.classes.use(kind)
        made = self.out.operation(f"make_{kind.__name__}(m)")
        with self.each(node.generators):
            if isinstance(node, ast.DictComp):
                key = self.value(node.key)
                self.out.action(f"set_item(m, {made}, {key}, {self.value(node.value)})")
            else:
                add = "add" if kind is set else "append"
                self.out.action(f"call_native(m, native::{add}, {made}, {self.value(node.elt)})")
        return made

    def decided(self, node: ast.GeneratorExp, *, by: bool) -> str:
        """`any` ends at an item that is true, and `all` at one that is false."""
        answer, end = self.out.temporary(f"boolean({int(not by)})"), self.out.fresh("end")
        with self.each(node.generators):
            found = f"{'' if by else '!'}{self.test(node.elt)}"
            self.out.line(f"if ({found}) {{ {answer} = boolean({int(by)}); goto {end}; }}")
        self.out.line(f"{end}:;")
        return answer

    def summed(self, node: ast.GeneratorExp) -> str:
        total = self.out.temporary("small(0)")
        with self.each(node.generators):
            self.out.action(f"{total} = binary<kAdd>(m, {total}, {self.value(node.elt)})")
        return total


def _are_simple(ends: list[ast.expr]) -> bool:
    return len(ends) in (1, 2) and not any(isinstance(own, ast.Starred) for own in ends)
