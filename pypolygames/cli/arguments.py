"""Derives a command's flags from its settings."""

import argparse
import dataclasses
import inspect
import json
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NoReturn

from pypolygames.errors import UserError
from pypolygames.output import results
from pypolygames.setting import AUTO, Setting, settings_of
from pypolygames.user_input import without_escapes

_FLAG = re.compile(r"--[^\W_][\w-]*")
_METAVARS = {int: "N", float: "X", bool: "BOOL"}


@dataclasses.dataclass(frozen=True)
class Invocation:
    values: dict[str, Any]  # the settings that the user gave, checked
    json: bool
    command_line: str
    started: float  # by time.monotonic

    def report(self, data: object, text: str) -> None:
        """Prints a result, in the form that was asked for."""
        print(json.dumps(data) if self.json else without_escapes(text), file=results(), flush=True)

    def refuse_json(self) -> None:
        if self.json:
            raise UserError("this command holds a conversation, and has no --json")


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a later flag shares its start.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message} (see `{self.prog} --help`)")


def normalize(arguments: Sequence[str]) -> list[str]:
    """Lets a flag be spelled with `-` for `_`, and a value begin with hyphens."""
    words: list[str] = []
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if _FLAG.fullmatch(name):
            words.append("--" + name[2:].replace("-", "_") + equals + value)
        elif (
            argument.startswith("--") and argument != "--" and words and _FLAG.fullmatch(words[-1])
        ):
            words[-1] += f"={argument}"
        else:
            words.append(argument)
    return words


def add_settings(parser: argparse.ArgumentParser, settings: type, shown: Collection[str]) -> None:
    """If any names are `shown`, the help has only those, in one section."""
    has_positional = any(setting.positional for setting in settings_of(settings).values())
    for title, own in sections_of(settings):
        section = parser if shown else parser.add_argument_group(title)
        for setting in own:
            hidden = bool(shown) and setting.name not in shown
            _add_setting(section, setting, hidden=hidden, beside_positional=has_positional)


def sections_of(settings: type) -> Iterator[tuple[str, list[Setting]]]:
    """One for each dataclass that `settings` inherits from."""
    declared = settings_of(settings)
    for group in reversed(settings.__mro__):
        if own := [declared[name] for name in inspect.get_annotations(group) if name in declared]:
            yield group.__doc__ or "", own


def metavar_of(setting: Setting) -> str:
    return setting.metavar or "|".join(setting.choices) or _METAVARS.get(setting.kind, "NAME")


def _add_setting(
    section: argparse._ActionsContainer, setting: Setting, *, hidden: bool, beside_positional: bool
) -> None:
    options: dict[str, Any] = {
        "help": argparse.SUPPRESS if hidden else _help(setting).replace("%", "%%")
    }
    options["metavar"] = metavar_of(setting)
    if setting.positional:
        count = "+" if setting.many else None if setting.required else "?"
        section.add_argument(setting.name, nargs=count, **options)
        return
    if setting.many:
        options |= {"nargs": "+", "action": "extend"}
    elif setting.kind is bool and beside_positional:  # it would take the next word for its value
        options |= {"action": "store_const", "const": True}
    elif setting.kind is bool or setting.bare is not None:
        options |= {"nargs": "?", "const": True}
    flags = [f"--{name}" for name in (setting.name, *setting.aliases)]
    section.add_argument(*flags, required=setting.required, **options)


def _help(setting: Setting) -> str:
    if setting.required or not setting.default or "default" in setting.help:
        return setting.help
    default = "to suit the game and the device" if setting.default is AUTO else setting.default
    return f"{setting.help} (default: {default})"
