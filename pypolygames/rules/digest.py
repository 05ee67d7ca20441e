"""A digest of rules in Python, less all that only serves to draw a position or to name a move."""

import ast
import hashlib
import textwrap
from collections.abc import Iterable, Iterator

_PRESENTATION = {"draw", "move_name"}


def rules_digest(source: bytes | str, interface: Iterable[str]) -> str:
    """Comments and layout do not count. `interface` names what others read from the rules."""
    try:
        tree = ast.parse(textwrap.dedent(source) if isinstance(source, str) else source)
    except SyntaxError:  # a class that was cut out of its file need not parse
        return hashlib.sha256(repr(source).encode()).hexdigest()
    mentions = [
        getattr(node, "id", None) or getattr(node, "value", None) for node in ast.walk(tree)
    ]
    statements = list(_statements([own for own in tree.body if not _is_unused(own, mentions)]))
    presentation = _reached(_PRESENTATION, statements)
    others = [own for own in statements if not _defined(own) or _defined(own) - presentation]
    needed = {*interface} - _PRESENTATION | {name for own in others for name in _used(own)}
    needed = _reached(needed, statements)
    kept = [own for own in statements if own in others or _defined(own) & needed]
    return hashlib.sha256("\n".join(map(ast.unparse, kept)).encode()).hexdigest()


def _is_unused(statement: ast.stmt, mentions: list[object]) -> bool:
    """A constant whose name stands nowhere else, not even in a string."""
    is_constant = isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant)
    names = _defined(statement)
    return is_constant and bool(names) and all(mentions.count(name) == 1 for name in names)


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Those of the module and of its classes, with one for each imported name."""
    for statement in body:
        if isinstance(statement, ast.ClassDef):
            members, statement.body = statement.body, [ast.Pass()]
            yield statement
            yield from _statements(members)
        elif isinstance(statement, ast.Import):
            yield from (ast.Import([name]) for name in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            yield from (ast.ImportFrom(statement.module, [name], 0) for name in statement.names)
        elif not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
            yield statement


def _reached(names: set[str], statements: list[ast.stmt]) -> set[str]:
    while True:
        more = {name for own in statements if _defined(own) & names for name in _used(own)}
        if more <= names:
            return names
        names = names | more


def _defined(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef):
        return {statement.name}
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name.partition(".")[0] for alias in statement.names}
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
        return {name.id for name in names if isinstance(name.ctx, ast.Store)} - {
            name for part in ast.walk(statement) for name in _loop_variables(part)
        }
    return set()


def _loop_variables(node: ast.AST) -> set[str]:
    return _used(node.target) if isinstance(node, ast.comprehension) else set()


def _used(node: ast.AST) -> set[str]:
    """Of variables and attributes alike."""
    names = (getattr(part, "id", None) or getattr(part, "attr", None) for part in ast.walk(node))
    return {name for name in names if name}
