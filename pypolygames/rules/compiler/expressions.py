"""Each expression becomes one statement for each operation, so that they run in Python's order."""

import ast
from collections.abc import Sequence

from pypolygames.rules.compiler.calls import Calls
from pypolygames.rules.compiler.classes import Mode
from pypolygames.rules.compiler.context import UNKNOWN
from pypolygames.rules.compiler.sources import UnsupportedError

_ARITHMETIC: dict[type, str] = {
    **{ast.Add: "Add", ast.Sub: "Sub", ast.Mult: "Mul", ast.Div: "TrueDiv", ast.Mod: "Mod"},
    **{ast.FloorDiv: "FloorDiv", ast.Pow: "Pow", ast.LShift: "LShift", ast.RShift: "RShift"},
    **{ast.BitAnd: "And", ast.BitOr: "Or", ast.BitXor: "Xor"},
}
_UNARY: dict[type, str] = {ast.USub: "Neg", ast.UAdd: "Pos", ast.Invert: "Invert"}
_COMPARISONS: dict[type, str] = {
    ast.Eq: "equal(m, {0}, {1})",
    ast.NotEq: "!equal(m, {0}, {1})",
    ast.Lt: "ordered<kLt>(m, {0}, {1})",
    ast.LtE: "ordered<kLe>(m, {0}, {1})",
    ast.Gt: "ordered<kGt>(m, {0}, {1})",
    ast.GtE: "ordered<kGe>(m, {0}, {1})",
    ast.Is: "{0}.is({1})",
    ast.IsNot: "!{0}.is({1})",
    ast.In: "contains(m, {1}, {0})",
    ast.NotIn: "!contains(m, {1}, {0})",
}
_CONVERSIONS = {ord("r"): repr, ord("s"): str, ord("a"): ascii}


class Expressions(Calls):
    def value(self, node: ast.expr) -> str:
        if isinstance(node, ast.Constant):
            return self.program.constant(node.value)
        with self.at(node):
            if (known := self.known(node)) is not UNKNOWN:
                return self.program.constant(known)
            return self._scalar(node) or self._container(node)

    def test(self, node: ast.expr) -> str:
        out = self.out
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                return f"!{self.test(operand)}"
            case ast.BoolOp(op, [first, *others]):
                answer = out.temporary(self.test(first), "bool")
                for other in others:
                    with self.branch(f"if ({'!' * isinstance(op, ast.Or)}{answer})"):
                        out.line(f"{answer} = {self.test(other)};")
                return answer
            case ast.Compare(left, ops, rights):
                return self._chain(self.value(left), ops, rights)
        return out.operation(f"truth(m, {self.value(node)})", "bool")

    def arithmetic(self, op: ast.operator, left: str, right: str, *, in_place: bool = False) -> str:
        if (name := _ARITHMETIC.get(type(op))) is None:
            raise UnsupportedError("the operator @")
        for form in "", "r", "i" * in_place:
            self.classes.name(f"__{form}{name.lower()}__")
        return self.out.operation(f"binary<k{name}, {int(in_place)}>(m, {left}, {right})")

    def attribute(self, node: ast.Attribute, owner: str) -> str:
        name = self.attribute_name(node)
        if self.is_rules(node.value):
            member = self.classes.member(self.classes.rules, name)
            if name == "player":
                return self.out.temporary(f"player_of({owner})")
            if member.mode is Mode.FIELD:
                field = self.program.constant(member.value)
                return self.out.temporary(f"field_of(m, {owner}, {field}, {member.slot})")
            if member.mode is Mode.CONSTANT:
                return self.program.constant(member.value, may_vary=True)
            if member.mode is Mode.PROPERTY:
                return self.invoke(member.value, owner)
        return self.out.operation(f"attribute(m, {owner}, {self.classes.name(name)})")

    def _scalar(self, node: ast.expr) -> str:
        out = self.out
        match node:
            case ast.Name(name) if variable := self.variable(name):
                return self.load(variable)
            case ast.Call():
                return self.call(node)
            case ast.Attribute(owner):
                return self.attribute(node, self.value(owner))
            case ast.Subscript(container, key):
                return out.operation(f"item(m, {self.value(container)}, {self.value(key)})")
            case ast.BinOp(left, ast.Mod(), right) if isinstance(self.known(left), str):
                return self.invoke(str.__mod__, self.value(left), self.value(right))
            case ast.BinOp(left, op, right):
                return self.arithmetic(op, self.value(left), self.value(right))
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                return out.temporary(f"boolean({self.test(node)})")
            case ast.UnaryOp(sign, operand):
                self.classes.name(f"__{_UNARY[type(sign)].lower()}__")
                return out.operation(f"unary(m, k{_UNARY[type(sign)]}, {self.value(operand)})")
            case ast.NamedExpr(target, own):
                self.assign(target, result := self.value(own))
                return result
            case ast.BoolOp(joint, [first, *others]):
                return self._first_deciding(self.value(first), others, isinstance(joint, ast.Or))
            case ast.IfExp(condition, body, orelse):
                result = out.temporary()
                for head, own in (f"if ({self.test(condition)})", body), ("else", orelse):
                    with self.branch(head):
                        out.line(f"{result} = {self.value(own)};")
                return result
        return ""

    def _container(self, node: ast.expr) -> str:
        match node:
            case ast.Tuple(items) if not any(isinstance(own, ast.Starred) for own in items):
                return self.tuple_of(list(map(self.value, items)))
            case ast.Tuple(items):
                return self.invoke(tuple, self.list_of(items))
            case ast.List(items):
                return self.list_of(items)
            case ast.Set(items):
                return self._set_of(items)
            case ast.Dict(keys, values):
                return self.dict_of(list(zip(keys, values, strict=True)))
            case ast.ListComp() | ast.SetComp() | ast.DictComp():
                return self.collected(node)
            case ast.Lambda() | ast.GeneratorExp():
                return self.closure(node)
            case ast.Slice(start, stop, step):
                ends = [self.value(own) if own else "kNone" for own in (start, stop, step)]
                return self.out.operation(f"make_slice(m, {', '.join(ends)})")
            case ast.JoinedStr(parts):
                return self.invoke(str.join, self.program.constant(""), self.list_of(parts))
            case ast.FormattedValue(own, conversion, spec):
                shown = self.value(own)
                shown = self.invoke(_CONVERSIONS[conversion], shown) if conversion > 0 else shown
                return self.invoke(format, shown, self.value(spec or ast.Constant("")))
            case ast.Yield() | ast.YieldFrom():
                raise UnsupportedError("a yield whose value is used")
        raise UnsupportedError(f"`{ast.unparse(node):.40}`")

    def _set_of(self, items: Sequence[ast.expr]) -> str:
        self.classes.use(set)
        made = self.out.operation("make_set(m)")
        if len(items) > 2 and (fixed := self.constant_set(items)):
            self.out.action(
                f"call_native(m, native::update, {made}, {self.program.constant(fixed)})"
            )
        else:
            self.add_all(made, items, "add", "update")
        return made

    def _first_deciding(self, first: str, others: Sequence[ast.expr], by: bool) -> str:
        result = self.out.temporary(first)
        found = self.out.operation(f"truth(m, {result})", "bool")
        with self.branch(f"if ({'!' * by}{found})"):
            second = self.value(others[0])
            last = self._first_deciding(second, others[1:], by) if others[1:] else second
            self.out.line(f"{result} = {last};")
        return result

    def _chain(self, left: str, ops: Sequence[ast.cmpop], rights: Sequence[ast.expr]) -> str:
        right = self.value(rights[0])
        answer = self.out.operation(_COMPARISONS[type(ops[0])].format(left, right), "bool")
        if ops[1:]:
            with self.branch(f"if ({answer})"):
                self.out.line(f"{answer} = {self._chain(right, ops[1:], rights[1:])};")
        return answer
