"""A user's own rules, from a file in Python or C++, or from a class."""

import contextlib
import dataclasses
import functools
import inspect
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.rules import plugin
from pypolygames.rules.adapter import RulesAdapter
from pypolygames.rules.base import Rules
from pypolygames.rules.dependencies import class_digest, dependencies, files_digest
from pypolygames.rules.digest import rules_digest
from pypolygames.rules.hidden_information import is_seen_to_hide
from pypolygames.rules.hosted import FULL_GAME
from pypolygames.rules.positions import FAULTS, explain
from pypolygames.rules.source import digest_of, read_source, run_source
from pypolygames.setting import Setting


@dataclasses.dataclass(frozen=True)
class OwnRules:
    rules: type[Rules] | _core.Family
    digest: str  # of the source
    path: Path | None = None
    rules_digest: str = ""  # of rules in Python, less their drawing
    dependencies: str = ""  # a digest of what else decides them, as it was when they were loaded
    is_interpreted: bool = False  # by the user's choice

    def make(self, options: Mapping[str, str]) -> _core.Game:
        if isinstance(self.rules, _core.Family):
            make: Callable[[_core.Origin], _core.Game] = self.rules.make
            name, digest = self.rules.name, self.digest
        else:
            adapter = self.adapter(options)
            native = None if self.is_interpreted else _native_rules(adapter)
            make = functools.partial(native.game if native else _core.make_python_game, adapter)
            name, digest = self.rules.__name__, f"{self.digest} {adapter.fingerprint()}"
            full = {FULL_GAME: options[FULL_GAME]} if FULL_GAME in options else {}
            options = {key: str(own) for key, own in _keywords(self.rules, options).items()} | full
        file = self.path.name if self.path else ""
        try:
            return make(_core.Origin(f"{name} (own rules)", options, file, digest))
        except (RuntimeError, IndexError) as error:  # the contract's own checks
            raise UserError(f"cannot use {file or name}: {error}") from None

    def first_position(self, options: Mapping[str, str]) -> Rules:
        assert not isinstance(self.rules, _core.Family)
        return _first_position(self.rules, _keywords(self.rules, options))

    def adapter(self, options: Mapping[str, str]) -> RulesAdapter:
        assert not isinstance(self.rules, _core.Family)
        keywords = tuple(_keywords(self.rules, options).items())
        if FULL_GAME not in options:
            return _adapter(self.rules, keywords, None)
        return _adapter(
            self.rules,
            keywords,
            self.adapter(dict(parse_qsl(options[FULL_GAME], keep_blank_values=True))),
        )


def _native_rules(adapter: RulesAdapter) -> _core.CompiledRules | None:
    if not adapter.has_store or os.environ.get("POLYGAMES_INTERPRET"):
        return None
    from pypolygames.rules.compiler.building import native_rules

    return native_rules(adapter)


@functools.lru_cache(maxsize=32)  # to lay out the policy it plays several games
def _adapter(
    rules: type[Rules], keywords: tuple[tuple[str, Any], ...], like: RulesAdapter | None
) -> RulesAdapter:
    adapter = RulesAdapter(_first_position(rules, dict(keywords)), like)
    if adapter.writes_planes and not adapter.hides_information:
        # It explains copies that share state, before any other game spoils the first position.
        adapter.fingerprint()
        adapter.hides_information = like.hides_information if like else is_seen_to_hide(adapter)
    return adapter


def _first_position(rules: type[Rules], keywords: Mapping[str, Any]) -> Rules:
    try:
        return rules(**keywords)
    except FAULTS as error:
        raise explain(error, "in making the first position") from None


def from_class(rules: type[Rules]) -> OwnRules:
    source = rules.__qualname__
    with contextlib.suppress(OSError, TypeError):  # as at an interactive prompt
        source = inspect.getsource(rules)
    digest = digest_of(source.encode(errors="replace"))
    return OwnRules(rules, digest, None, _rules_digest(source), class_digest(rules))


def from_file(path: Path) -> OwnRules:
    return _from_source(path.absolute(), read_source(path))


@functools.cache  # a file's code runs once
def _from_source(path: Path, source: bytes) -> OwnRules:
    digest = digest_of(source)
    if path.suffix.lower() != ".py":
        return OwnRules(plugin.load_family(path, source), digest, path)
    module = run_source(path, source)
    classes = {value for value in vars(module).values() if isinstance(value, type)}
    classes = {c for c in classes if issubclass(c, Rules) and c.__module__ == module.__name__}
    leaves = [c for c in classes if not any(c in other.__mro__[1:] for other in classes)]
    if len(leaves) != 1:
        raise UserError(f"{path} must define one subclass of pypolygames.Rules, not {len(leaves)}")
    return OwnRules(
        leaves[0], digest, path, _rules_digest(source), files_digest(dependencies(path))
    )


def _rules_digest(source: bytes | str) -> str:
    return rules_digest(source, {*dir(Rules), *inspect.get_annotations(Rules)})


def _keywords(rules: type[Rules], options: Mapping[str, str]) -> dict[str, Any]:
    """The constructor's keywords, each as the type of its default."""
    parameters = inspect.signature(rules.__init__).parameters.values()
    usual = {p.name: p.default for p in parameters if type(p.default) in (bool, int, float, str)}
    names = {name.lower(): name for name in usual}
    for key, text in options.items():
        if key == FULL_GAME:
            continue
        if (name := names.get(key.lower())) is None:
            valid = f"valid options: {', '.join(usual)}" if usual else "this game has none"
            raise UserError(f"{rules.__name__}: unknown option {key[:40]!r}; {valid}")
        kind = type(usual[name])
        option = Setting(name=f"game_options {name}", kind=kind, many=False, default=None, help="")
        usual[name] = option.check(text)
    return usual
