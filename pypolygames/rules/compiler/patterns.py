"""Assignment to names, attributes, subscripts and several at once; and the patterns of `match`."""

import ast
import collections
from collections.abc import Sequence

from pypolygames.rules.compiler.classes import Mode
from pypolygames.rules.compiler.context import UNKNOWN
from pypolygames.rules.compiler.expressions import Expressions
from pypolygames.rules.compiler.sources import UnsupportedError

_SEQUENCES = tuple, list, range, collections.deque
_MATCH_THEMSELVES = bool, dict, float, frozenset, int, list, set, str, tuple


class Patterns(Expressions):
    def assign(self, target: ast.expr, value: str) -> None:
        match target:
            case ast.Name(name):
                self.store(name, value)
            case ast.Attribute(owner):
                self.set_attribute(target, self.value(owner), value)
            case ast.Subscript(container, key):
                self.out.action(f"set_item(m, {self.value(container)}, {self.value(key)}, {value})")
            case ast.Starred(own):
                self.assign(own, value)
            case ast.Tuple(targets) | ast.List(targets):
                parts = self._unpacked(value, [isinstance(own, ast.Starred) for own in targets])
                for own, part in zip(targets, parts, strict=True):
                    self.assign(own, part)

    def set_attribute(self, target: ast.Attribute, owner: str, value: str) -> None:
        name = self.attribute_name(target)
        if self.is_rules(target.value):
            member = self.classes.member(self.classes.rules, name)
            if member.mode is not Mode.FIELD and not member.setter:
                raise UnsupportedError(f"a change to self.{name}, which is no field")
        number = self.classes.name(name, is_stored=not self.is_rules(target.value))
        self.out.action(f"set_attribute(m, {owner}, {number}, {value})")

    def match(self, pattern: ast.pattern, subject: str, otherwise: str) -> None:
        """It goes to the label `otherwise` unless the subject fits."""

        def require(condition: str) -> None:
            self.out.line(f"if (!{self.out.operation(condition, 'bool')}) goto {otherwise};")

        def require_class(kinds: object) -> None:
            require(f"is_subclass(m, {subject}.type(), {self.program.class_constant(kinds)})")

        parts: Sequence[tuple[ast.pattern, str]] = ()
        match pattern:
            case ast.MatchValue(own):
                require(f"equal(m, {subject}, {self.value(own)})")
            case ast.MatchSingleton(single):
                require(f"{subject}.is({self.program.constant(single)})")
            case ast.MatchAs(_, name) | ast.MatchStar(name):
                if inner := getattr(pattern, "pattern", None):
                    self.match(inner, subject, otherwise)
                if name:
                    self.store(name, subject)
            case ast.MatchOr(choices):
                self._match_any(choices, subject, otherwise)
            case ast.MatchSequence(items):
                stars = [isinstance(own, ast.MatchStar) for own in items]
                require_class(_SEQUENCES)
                size = f"native::length(m, {subject}).number()"
                require(f"{size} {'>=' if any(stars) else '=='} {stars.count(False)}")
                parts = list(zip(items, self._unpacked(subject, stars), strict=True))
            case ast.MatchClass(kind) if self.known(kind) is not UNKNOWN:
                require_class(self.known(kind))
                parts = self._attributes(pattern, subject)
            case _:
                raise UnsupportedError(f"the pattern `{ast.unparse(pattern):.40}`")
        for own_pattern, part in parts:
            self.match(own_pattern, part, otherwise)

    def _match_any(self, choices: Sequence[ast.pattern], subject: str, otherwise: str) -> None:
        found = self.out.fresh("found")
        for choice in choices:
            following = self.out.fresh("other")
            with self.branch():
                self.match(choice, subject, following)
            self.out.line(f"goto {found}; {following}:;")
        self.out.line(f"goto {otherwise}; {found}:;")

    def _attributes(self, pattern: ast.MatchClass, subject: str) -> list[tuple[ast.pattern, str]]:
        kind, count = self.known(pattern.cls), len(pattern.patterns)
        if kind in _MATCH_THEMSELVES and count == 1 and not pattern.kwd_attrs:
            return [(pattern.patterns[0], subject)]
        if len(names := getattr(kind, "__match_args__", ())[:count]) < count:
            raise UnsupportedError(f"a pattern with more parts than {kind.__name__} has")
        numbers = map(self.classes.name, [*names, *pattern.kwd_attrs])
        parts = [self.out.operation(f"attribute(m, {subject}, {own})") for own in numbers]
        return list(zip([*pattern.patterns, *pattern.kwd_patterns], parts, strict=True))

    def _unpacked(self, value: str, stars: list[bool]) -> list[str]:
        if stars == [False, False]:
            parts = [self.out.temporary(), self.out.temporary()]
            self.out.action(f"unpack_two(m, {value}, {', '.join(parts)})")
            return parts
        items, star = self.out.fresh("t"), stars.index(True) if any(stars) else -1
        self.out.line(f"Value {items}[{len(stars) + 1}];")
        self.out.action(f"unpack(m, {value}, {items}, {len(stars)}, {star})")
        return [f"{items}[{i}]" for i in range(len(stars))]
