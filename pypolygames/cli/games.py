"""List the games."""

from dataclasses import dataclass
from typing import Any

from pypolygames import _core
from pypolygames.cli.arguments import Invocation


@dataclass(frozen=True)
class Settings:
    """It has none."""


def run(invocation: Invocation) -> None:
    families = _core.families()
    entries = [_entry(family, name) for family in families for name in family.examples]
    invocation.report(entries, "\n".join(map(_paragraph, families)))


def _entry(family: _core.Family, name: str) -> dict[str, Any]:
    game = _core.load_game(name)
    return {
        "name": name,
        "players": game.players,
        "family": family.name,
        "forms": family.forms,
        "rules": family.rules,
        "options": game.options,
    }


def _paragraph(family: _core.Family) -> str:
    game = _core.load_game(family.examples[0])
    lines = [
        f"{family.name} ({game.players} player{'s' * (game.players > 1)})",
        f"    {family.rules}",
        f"    names: {family.forms}",
    ]
    if game.options:
        lines.append("    options: " + " ".join(f"{k}={v}" for k, v in game.options.items()))
    return "\n".join(lines)
