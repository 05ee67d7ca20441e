"""Settings in a TOML file."""

import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

import tomli_w

from pypolygames.errors import UserError
from pypolygames.params.train import UNREAD_BY_SEARCH
from pypolygames.setting import find_setting, settings_of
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
        is_a_runs = "format_version" in table
        if table.pop("format_version", FORMAT_VERSION) != FORMAT_VERSION:
            raise UserError("its format is from a newer release")
        found: dict[str, Any] = {}
        for name, value in _entries(table, group):
            if found.setdefault(name, value) != value:
                raise UserError(f"it sets {name} twice")
    except (ValueError, RecursionError) as error:  # UserError and TOMLDecodeError among them
        raise UserError(f"cannot use {path}: {error}") from None
    if is_a_runs and "search" in found:  # a run's own lists all, even those not read
        unread = UNREAD_BY_SEARCH.get(values.get("search", found["search"]), ())
        found = {name: value for name, value in found.items() if name not in unread}
    return found | values


def to_toml(values: Mapping[str, Any]) -> str:
    """Those that are None are left out, as TOML has no word for it."""
    given = {name: value for name, value in values.items() if value is not None}
    return printable(tomli_w.dumps({"format_version": FORMAT_VERSION, **given}))


def _entries(table: Mapping[str, Any], group: type) -> Iterator[tuple[str, Any]]:
    """A table is either a setting's KEY=VALUE pairs, or a heading that means nothing."""
    of_pairs = [name for name, own in settings_of(group).items() if own.metavar == "KEY=VALUE"]
    for key, value in table.items():
        if isinstance(value, dict) and key.lower().replace("-", "_") not in of_pairs:
            yield from _entries(value, group)
        elif (setting := find_setting(group, key)).name == "config":
            raise UserError("it cannot name another config")
        elif isinstance(value, dict):
            yield setting.name, setting.check([f"{name}={value[name]}" for name in value])
        else:
            yield setting.name, setting.check(value)
