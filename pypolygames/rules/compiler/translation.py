"""What rules are turned into, with the way back from what their build gives."""

import dataclasses
import enum
from typing import Any

from pypolygames.rules.compiler.sources import Site


@dataclasses.dataclass(frozen=True)
class Translation:
    source: str
    constants: bytes
    sites: list[tuple[Site | None, str]]  # by `Machine::site`: where, and what is unsupported there
    objects: list[Any]  # what each record of the constants was made from
    types: list[type]
    slots: dict[type, list[str]]
    labels: list[enum.Enum]

    def explain(self, reason: str, site: int, refused_site: int) -> str:
        """A fault, in words that go on from "since"."""
        place, construct = self.sites[refused_site]
        place = place or self.sites[site][0]
        return (f"they use {construct}" if construct else reason) + f", at {place}" * bool(place)

    def rebuild(self, type_id: int, content: Any) -> Any:
        """A move, or a part of one, from what cpp/bindings/compiled_game.cc has read of it."""
        kind: Any = self.types[type_id]
        if issubclass(kind, tuple):
            return tuple.__new__(kind, content)
        if issubclass(kind, enum.Enum) and not issubclass(kind, int):
            return self.labels[content - 1]
        if kind not in self.slots:
            return None if kind is type(None) else kind(content)
        made = object.__new__(kind)
        for slot, value in content.items():
            object.__setattr__(made, self.slots[kind][slot], value)
        return made
