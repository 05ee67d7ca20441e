"""Settings in a TOML file."""

import difflib
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

import tomli_w

from pypolygames.errors import UserError
from pypolygames.params.setting import Setting, settings_of
from pypolygames.user_input import printable, read_text

FORMAT_VERSION = 1
MOST_BYTES = 1 << 20


def with_config(group: type, values: Mapping[str, Any]) -> dict[str, Any]:
    """The values, over those of the file that their `config` names, if any."""
    values = {name: value for name, value in values.items() if value is not None}
    if (path := values.pop("config", None)) is None:
        return values
    text = read_text(str(path), MOST_BYTES)
    try:
        table = tomllib.loads(text)
        if table.pop("format_version", FORMAT_VERSION) != FORMAT_VERSION:
            raise UserError("its format is from a newer release")
        known = {n: s for s in settings_of(group).values() for n in (s.name, *s.aliases)}
        del known["config"]
        found: dict[str, Any] = {}
        for name, value in _entries(table, known):
            if found.setdefault(name, value) != value:
                raise UserError(f"it sets {name} twice")
    except (ValueError, RecursionError) as error:  # UserError and TOMLDecodeError among them
        raise UserError(f"cannot use {path}: {error}") from None
    return found | values


def to_toml(values: Mapping[str, Any]) -> str:
    """Those that are None are left out, as TOML has no word for it."""
    given = {name: value for name, value in values.items() if value is not None}
    return printable(tomli_w.dumps({"format_version": FORMAT_VERSION, **given}))


def _entries(table: Mapping[str, Any], known: Mapping[str, Setting]) -> Iterator[tuple[str, Any]]:
    """A table is either a setting's KEY=VALUE pairs, or a heading that means nothing."""
    for key, value in table.items():
        setting = known.get(key.lower().replace("-", "_"))
        if isinstance(value, dict) and not (setting and setting.metavar == "KEY=VALUE"):
            yield from _entries(value, known)
        elif setting is None:
            hints = [f"; did you mean {name}?" for name in difflib.get_close_matches(key, known, 1)]
            raise UserError(f"there is no setting {key[:60]!r}" + "".join(hints))
        elif isinstance(value, dict):
            yield setting.name, setting.check([f"{name}={value[name]}" for name in value])
        else:
            yield setting.name, setting.check(value)
