"""Prints flags.md, from the settings. `make docs` runs it."""

import importlib
from collections.abc import Iterator

from pypolygames.cli import COMMANDS
from pypolygames.cli.arguments import metavar_of, sections_of
from pypolygames.setting import AUTO, Setting

HEADING = """# Flags

`make docs` writes this page from the settings. Flags take `_` or `-`, and `=` or a space. A switch
is turned on by its name alone, and off as in `--amp=false`. An automatic value
[suits the game and the device](training.md#defaults). Every command also takes `--json`.
"""


def row(setting: Setting) -> str:
    value = "" if setting.kind is bool else metavar_of(setting) + "..." * setting.many
    names = ", ".join(f"`--{name}`" for name in (setting.name, *setting.aliases))
    usage = f"`{value}`" if setting.positional else names + f" `{value}`" * bool(value)
    limits = "{:,} to {:,}".format(*setting.within) if setting.within else ""
    cells = usage, setting.help.replace("<", "&lt;"), default_of(setting), limits
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def default_of(setting: Setting) -> str:
    if setting.required or setting.default is AUTO:
        return "required" if setting.required else "automatic"
    if setting.kind is bool and setting.default is not None:
        return "on" if setting.default else "off"
    return "" if setting.default in (None, ()) else f"`{setting.default}`"


def lines() -> Iterator[str]:
    """A section that several commands share stands under the first."""
    yield HEADING
    homes: dict[str, str] = {}
    for name in COMMANDS:
        command = importlib.import_module(f"pypolygames.cli.{name}")
        yield f"## {name}\n\n{command.__doc__}\n"
        shared: dict[str, list[str]] = {}
        for title, settings in sections_of(command.Settings):
            table = "\n".join(map(row, settings))
            if (home := homes.setdefault(table, name)) != name:
                shared.setdefault(home, []).append(f'"{title}"')
            else:
                yield f"| {title} | | default | range |\n| --- | --- | --- | --- |\n{table}\n"
        for home, titles in shared.items():
            yield f"As for [{home}](#{home}): {', '.join(titles)}.\n"


if __name__ == "__main__":
    print("\n".join(lines()), end="")
