"""Who sees which fields. An exported player has `Veil.hides` compiled, with the picture."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from pypolygames.errors import UserError
from pypolygames.rules.declared import Layout
from pypolygames.rules.fields import (
    Each,
    Field,
    Owner,
    PerPlayer,
    Piece,
    Pile,
    Scalar,
    Stack,
    Store,
)


@dataclasses.dataclass(frozen=True)
class Veil:
    """What is hidden from one player.

    It still sees how many a pile or a stack holds, and whose a piece is.
    """

    slots: frozenset[int] = frozenset()
    # Where that depends on whose piece a slot holds: the owners whose pieces are hidden there.
    owners: dict[int, frozenset[int]] = dataclasses.field(default_factory=dict)

    def hides(self, field: Field, value: Any = None) -> bool:
        """Of a field that has one value, a pile or a stack."""
        if value is None or field.at not in self.owners:
            return field.at in self.slots
        return (value.owner if isinstance(field, Piece) else value) in self.owners[field.at]

    def seen(self, field: Field, store: Store) -> Any:
        """Equal wherever the player cannot tell one value of the field from another."""
        if isinstance(field, Scalar):
            if not self.hides(field, value := field.read(store)):
                return value
            return value.owner if isinstance(field, Piece) and value else None
        assert isinstance(field, Each)
        parts = [self.seen(part, store) for part in field.parts.values()]
        return (len(field.read(store)), parts) if isinstance(field, Pile | Stack) else parts


def veils_of(layout: Layout, teams: Sequence[int]) -> list[Veil]:
    """For each player. `teams` has each seat's, if the rules name them."""
    seats = range(layout.players or 1)
    scalars = [own for field in layout.fields.values() for own in _scalars(field, "all", None)]
    if not teams and any(seen_by == "team" for _, seen_by, _ in scalars):
        raise UserError('seen_by="team" needs the rules to name their teams, as [(0, 2), (1, 3)]')

    def sees(viewer: int, seen_by: str, owner: int) -> bool:
        if seen_by == "team":
            return teams[viewer] == teams[owner]
        return {"all": True, "owner": viewer == owner, "others": viewer != owner}.get(
            seen_by, False
        )

    veils = []
    for viewer in seats:
        slots, owners = set[int](), dict[int, frozenset[int]]()
        for field, seen_by, owner in scalars:
            if owner is not None or seen_by in ("all", "nobody"):
                slots |= set() if sees(viewer, seen_by, owner or 0) else {field.at}
            elif isinstance(field, Owner | Piece):
                owners[field.at] = frozenset(s for s in seats if not sees(viewer, seen_by, s))
            else:
                raise UserError(
                    f'{field.name.partition("[")[0]} has no owner, so cannot be seen_by="{seen_by}"'
                    ": put it in a PerPlayer, or let it hold a Piece or an Owner"
                )
        veils.append(Veil(frozenset(slots), owners))
    return veils


def _scalars(
    field: Field, seen_by: str, owner: int | None
) -> Iterator[tuple[Scalar, str, int | None]]:
    """Each within it, with who sees it and whose it is. The innermost word on either counts."""
    seen_by = field.seen_by or seen_by
    if isinstance(field, Scalar):
        yield field, seen_by, owner
    for key, part in field.parts.items() if isinstance(field, Each) else ():
        yield from _scalars(part, seen_by, key if isinstance(field, PerPlayer) else owner)
