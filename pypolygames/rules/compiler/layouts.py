"""A field's place in the store, as games/compiled/views.cc reads it."""

from array import array
from collections.abc import Callable
from typing import Any

from pypolygames.rules.compiler.constants import NOTHING, Constants, Kind
from pypolygames.rules.fields import Each, Field, Number, Pile, Scalar, Stack


def field_layout(field: Field, own: Constants, use_class: Callable[[type], int]) -> list[int]:
    """In the order of `link_field`, in games/compiled/program.cc."""
    is_number, none = isinstance(field, Number), own.word(None)
    ends = (field.low, field.high) if isinstance(field, Number) else (0, 0)
    head = list(map(own.word, [field.at, field.size, *ends, is_number]))
    if isinstance(field, Scalar) and hasattr(field, "codes"):
        values = own.unpacked(() if is_number else field.values)
        return [
            *head,
            *[own.word(0)] * 4,
            values,
            own.unpacked(()),
            *[none] * 3,
            own.word(field.codes),
            none,
            none,
        ]
    if not (isinstance(field, Each) and hasattr(field, "parts")):  # only a geometry, or a recipe
        return [*head, *[own.word(0)] * 4, none, own.unpacked(()), *[NOTHING] * 6]
    kind = (
        Kind.PILE
        if isinstance(field, Pile)
        else Kind.STACK
        if isinstance(field, Stack)
        else Kind.TABLE
    )
    store = array("i", bytes(4 * (field.at + field.size)))
    field.reset(store)
    view = use_class(type(field.read(store)))
    board: Any = field
    return [
        *head,
        *map(own.word, [field.is_list, field.wraps, int(kind), view, None]),
        own.unpacked(field.keys),
        own.unpacked(field.most.values() if isinstance(field, Pile) else ()),
        own.unpacked(store[field.at :]),
        own.unpacked(map(board.neighbours, field.keys) if hasattr(field, "neighbours") else ()),
        none,
        own.word({key: place for place, key in enumerate(field.keys)}),
        own.word(field.first),
    ]
