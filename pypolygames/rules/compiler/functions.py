"""Statements, and the functions that they make up."""

import ast
import contextlib
import importlib
import types
from collections.abc import Iterator, Sequence

from pypolygames.rules.compiler.context import UNKNOWN, Context, Program
from pypolygames.rules.compiler.emitter import Emitter, assigned_names, own_nodes
from pypolygames.rules.compiler.patterns import Patterns
from pypolygames.rules.compiler.sources import Definition, UnsupportedError


def parameters_of(node: ast.arguments) -> list[str]:
    """In the order of games/compiled/value.h."""
    parameters = [*node.posonlyargs, *node.args, *node.kwonlyargs, node.vararg, node.kwarg]
    return [own.arg for own in parameters if own]


def body_of(node: Definition) -> list[ast.stmt]:
    if isinstance(node, ast.Lambda):
        return [ast.copy_location(ast.Return(node.body), node.body)]
    return node.body


def is_generator(node: Definition) -> bool:
    nodes = (own for statement in body_of(node) for own in own_nodes(statement))
    return any(isinstance(own, ast.Yield | ast.YieldFrom) for own in nodes)


class Translator(Patterns):
    def __init__(
        self, program: Program, function: types.FunctionType, out: Emitter, outer: Context | None
    ) -> None:
        super().__init__(program, function, out, outer)
        self._loops: list[str] = []  # the label after each, and after its else

    def define(self, node: Definition, *, is_of_rules: bool = False) -> None:
        body, parameters = body_of(node), parameters_of(node.args)
        nodes = [own for statement in body for own in own_nodes(statement)]
        names = assigned_names(nodes)
        self.scope.variables = {
            name: self.out.variable() for name in dict.fromkeys(parameters + names)
        }
        for name, given in zip(parameters, self.out.parameters, strict=True):
            self.store(name, given)
        names += [n for own in ast.walk(node) if isinstance(own, ast.Nonlocal) for n in own.names]
        if is_of_rules and node.args.args and parameters[0] not in names:  # so it stays the rules
            self.scope.variables[parameters[0]].is_rules = True
            self.out.line('if (!p0.as<Rules>()) { m.fail("self is not the rules"); goto done; }')
        self._statements(body)

    def closure(self, node: ast.FunctionDef | ast.Lambda | ast.GeneratorExp) -> str:
        if isinstance(node, ast.GeneratorExp):
            return self._generator(node)
        arguments = node.args
        unnamed = [None] * (len(arguments.posonlyargs + arguments.args) - len(arguments.defaults))
        given = [*unnamed, *arguments.defaults, *arguments.kw_defaults]
        defaults = [self.value(own) if own else "kNothing" for own in given]
        out = self.program.new_function(
            len(parameters_of(arguments)), is_generator=is_generator(node)
        )
        Translator(self.program, self.function, out, self).define(node)
        parts = [self.program.inner_function(out, arguments), *self._cells(out)]
        parts.append(f"list_of(m, {', '.join(defaults)})" if any(given) else "kNone")
        return self.out.operation(f"make_closure(m, {', '.join(parts)})")

    def _generator(self, node: ast.GeneratorExp) -> str:
        source = self.iterable(node.generators[0].iter)
        out = self.program.new_function(1, is_generator=True)
        inner, cursor = Translator(self.program, self.function, out, self), out.lasting("Cursor")
        out.opening.append(f"open(m, frame.{cursor}, p0);")
        with inner.each(node.generators, inner.stepping(cursor)):
            out.suspend(inner.value(node.elt))
        cells, count = self._cells(out)
        return self.out.operation(f"{out.name}(m, m.copy({cells}, {count}), {source})")

    def _cells(self, inner: Emitter) -> tuple[str, str]:
        cells = self.out.fresh("t")
        self.out.line(f"Value* {cells}[{len(inner.captured) + 1}];")
        for place, variable in enumerate(inner.captured):
            self.out.line(f"{cells}[{place}] = {self.out.cell_of(variable)};")
        return cells, str(len(inner.captured))

    def _statements(self, nodes: Sequence[ast.stmt]) -> None:
        for node in nodes:
            with self.at(node):
                if not (self._simple(node) or self._flow(node) or self._compound(node)):
                    raise UnsupportedError(f"`{ast.unparse(node).splitlines()[0]:.40}`")

    def _simple(self, node: ast.stmt) -> bool:
        match node:
            case ast.Pass() | ast.Nonlocal() | ast.Global() | ast.Expr(ast.Constant()):
                pass
            case ast.Expr(ast.Yield(own)):
                self.out.suspend(self.value(own) if own else "kNone")
            case ast.Expr(ast.YieldFrom(source)):
                loop, item = self.opened(source)
                with self.branch(loop):
                    self.out.suspend(item)
                self.out.check()
            case ast.Expr(own):
                self.value(own)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if _pair_up(targets, values):
                for target, value in zip(targets, list(map(self.value, values)), strict=True):
                    self.assign(target, value)
            case ast.Assign(targets, own):
                value = self.value(own)
                for target in targets:
                    self.assign(target, value)
            case ast.AnnAssign(target, _, own):
                if own:
                    self.assign(target, self.value(own))
            case ast.AugAssign():
                self._update(node)
            case ast.Delete([ast.Subscript(container, key)]):
                self.out.action(f"delete_item(m, {self.value(container)}, {self.value(key)})")
            case ast.Import() | ast.ImportFrom(level=0):
                self._import(node)
            case _:
                return False
        return True

    def _flow(self, node: ast.stmt) -> bool:
        out = self.out
        match node:
            case ast.Return(own):
                value = self.value(own) if own else "kNone"
                out.line("goto done;" if out.is_generator else f"return {value};")
            case ast.Break():
                out.line(f"goto {self._loops[-1]};")
            case ast.Continue():
                out.line("continue;")
            case ast.Raise(error):
                self._raise(self.known(getattr(error, "func", error)) if error else UNKNOWN)
            case ast.Assert(condition):
                if __debug__:
                    with self.branch(f"if (!{self.test(condition)})"):
                        self._raise(AssertionError)
            case _:
                return False
        return True

    def _compound(self, node: ast.stmt) -> bool:
        out = self.out
        match node:
            case ast.If(condition, body, orelse):
                self._block(f"if ({self.test(condition)})", body)
                if orelse:
                    self._block("else", orelse)
            case ast.For(target, source, body, orelse):
                head, item = self.opened(source)
                with self._loop(head, orelse):
                    self.assign(target, item)
                    self._statements(body)
            case ast.While(condition, body, orelse):
                with self._loop("while (m.spend())", orelse):
                    out.line(f"if (!{self.test(condition)}) break;")
                    self._statements(body)
            case ast.Match(subject, cases):
                self._match(self.value(subject), cases)
            case ast.Try(finalbody=[]):
                self._try(node)
            case ast.FunctionDef(name, decorator_list=decorators):
                wrappers, made = list(map(self.value, decorators)), self.closure(node)
                for wrapper in reversed(wrappers):
                    made = out.operation(f"call(m, {wrapper}, {made})")
                self.store(name, made)
            case _:
                return False
        return True

    def _block(self, head: str, body: Sequence[ast.stmt]) -> None:
        with self.branch(head):
            self._statements(body)

    @contextlib.contextmanager
    def _loop(self, head: str, orelse: Sequence[ast.stmt]) -> Iterator[None]:
        self._loops.append(self.out.fresh("end"))
        with self.branch(head):
            yield
        end = self._loops.pop()
        self.out.check()
        if orelse:
            self._block("", orelse)
        self.out.line(f"{end}:;")

    def _update(self, node: ast.AugAssign) -> None:
        def updated(old: str) -> str:
            return self.arithmetic(node.op, old, self.value(node.value), in_place=True)

        match target := node.target:
            case ast.Attribute():
                owner = self.value(target.value)
                self.set_attribute(target, owner, updated(self.attribute(target, owner)))
            case ast.Subscript():
                place = f"{self.value(target.value)}, {self.value(target.slice)}"
                new = updated(self.out.operation(f"item(m, {place})"))
                self.out.action(f"set_item(m, {place}, {new})")
            case _:
                self.assign(target, updated(self.value(target)))

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        try:
            for alias in node.names:
                module = getattr(node, "module", None) or alias.name
                found, name = importlib.import_module(module), alias.asname or alias.name
                if isinstance(node, ast.ImportFrom):
                    found = getattr(found, alias.name)
                elif not alias.asname:
                    found = importlib.import_module(name := name.partition(".")[0])
                self.scope.imported[name] = found
        except (ImportError, AttributeError) as error:
            raise UnsupportedError(f"an import that fails ({error})") from None

    def _raise(self, kind: object) -> None:
        """Its message is left out: whatever is not caught is played again in Python."""
        is_known = isinstance(kind, type) and issubclass(kind, Exception)
        raising = f"raise({self.classes.number(kind)})" if is_known else 'fail("it raises")'  # type: ignore[arg-type]
        self.out.line(f"m.{raising}; goto {self.out.handler};")

    def _match(self, subject: str, cases: Sequence[ast.match_case]) -> None:
        end = self.out.fresh("end")
        for case in cases:
            following = self.out.fresh("other")
            with self.branch():
                self.match(case.pattern, subject, following)
                if case.guard:
                    self.out.line(f"if (!{self.test(case.guard)}) goto {following};")
                self._statements(case.body)
            self.out.line(f"goto {end}; {following}:;")
        self.out.line(f"{end}:;")

    def _try(self, node: ast.Try) -> None:
        out, outer = self.out, self.out.handler
        caught, end = out.fresh("caught"), out.fresh("end")
        with self.branch():
            out.handler = caught
            self._statements(node.body)
            out.handler = outer
            self._statements(node.orelse)
        out.line(f"goto {end}; {caught}:;")
        for handler in node.handlers:
            if (kinds := self.known(handler.type) if handler.type else Exception) is UNKNOWN:
                raise UnsupportedError("an except whose class is not known in advance")
            self.program.catches |= not isinstance(handler.body[0], ast.Raise)
            with self.branch(f"if (m.recover({self.program.class_constant(kinds)}))"):
                self._statements(handler.body)
                out.line(f"goto {end};")
        out.line(f"goto {outer}; {end}:;")


def _pair_up(targets: Sequence[ast.expr], values: Sequence[ast.expr]) -> bool:
    """So that `a, b = b, a` needs no tuple."""
    has_star = any(isinstance(own, ast.Starred) for own in [*targets, *values])
    return len(targets) == len(values) and not has_star
