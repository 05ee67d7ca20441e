"""Designs what a new table network looks up. The design is stored with its weights.

A position has a hash of each cell's code, from all its planes; of each cell's piece; and of each
number. A tuple of those selects a row, and so does each that is near an anchor.
Tuples that have the same keys share their rows.
"""

import itertools
import math
import random
from collections.abc import Callable, Hashable, Iterator, Sequence

import torch
from torch import Tensor

from pypolygames import _core
from pypolygames.games.pieces import Pieces, pieces_of

HASH_BITS = 24
# The most patterns of a shape that all cells share, and of one that each place has for itself.
MOST_SHARED = 20_000
MOST_PLACED = 30_000
LEAST_LINE, MOST_LINE, MOST_RAY = 4, 8, 9
MOST_ANCHORS = 4  # each costs a look-up for every move
ANCHORS_REACH = 20  # cells
_PATCHES = [(4, 4), (3, 4), (3, 3), (2, 3), (2, 2)]

Cells = tuple[int, ...]
Table = Sequence[int]  # of a symmetry: where each cell goes


class _Keys(dict[Hashable, int]):
    """A random odd number for each name."""

    def __init__(self) -> None:
        self._rng = random.Random(0)

    def __missing__(self, name: Hashable) -> int:
        return self.setdefault(name, self._rng.getrandbits(HASH_BITS) | 1)


def design_layout(game: _core.Game, encoder: _core.Encoder) -> dict[str, Tensor]:
    """The buffers of a `Layout`."""
    pieces, keys = pieces_of(game, encoder), _Keys()
    cells, planes = encoder.width * encoder.height, range(encoder.channels)
    numbers = range(2 * cells, 2 * cells + encoder.number_planes)
    tuples = [("code", [(cell, 1)]) for cell in range(cells)]
    tuples += [(f"number {place}", [(place, 1)]) for place in numbers]
    for name, members in _patterns(encoder, pieces):
        tuples.append((name, [(cells + cell, keys[name, i]) for i, cell in enumerate(members)]))
    anchors = pieces.anchors * (len(pieces.anchors) <= MOST_ANCHORS)
    near = [_surroundings(cell, encoder) for cell in range(cells)]
    first = 0 if pieces.codes * ANCHORS_REACH <= MOST_SHARED else cells  # of the codes, or pieces
    around = [[[(first + c, keys[p, way]) for c, way in own] for own in near] for p in anchors]
    around_of = _whole(around).view(len(anchors), cells, len(near[0]), 2)
    length = max(len(members) for _, members in tuples)
    members_of = _whole([own + [(0, 0)] * (length - len(own)) for _, own in tuples])
    logits = range(encoder.logits)
    rays = [_ray_of(logit, encoder, pieces) for logit in logits]
    reach = max(2, *map(len, rays))
    # The difference of two cells' keys depends only on the way from one to the other.
    spots = [
        c // encoder.width * keys["down"] + c % encoder.width * keys["right"] for c in range(cells)
    ]

    def move_salts(logit: int) -> list[int]:
        names = _move_names(logit, encoder, pieces)
        near = [keys["near", plane, names[0]] + spots[logit % cells] for plane in anchors]
        return [*map(keys.__getitem__, names), *(own % 2**HASH_BITS for own in near)]

    return {
        "scales": torch.from_numpy(pieces.scales),
        "code_keys": _whole([keys["plane", plane] for plane in planes]),
        "piece_keys": _whole(
            [keys["piece plane", plane] * (plane in pieces.planes) for plane in planes]
        ),
        "tuple_places": members_of[..., 0].contiguous(),
        "tuple_keys": members_of[..., 1].contiguous(),
        "tuple_salts": _whole([keys[name] for name, _ in tuples]),
        "move_rays": _whole([own + own[-1:] * (reach - len(own)) for own in rays]),
        "move_salts": _whole(list(map(move_salts, logits))),
        "anchors": _whole(anchors),
        "anchor_keys": _whole([-own % 2**HASH_BITS for own in spots]).repeat(len(anchors), 1),
        "surroundings": around_of[..., 0].contiguous(),
        "way_keys": around_of[..., 1].contiguous(),
    }


def _whole(numbers: Sequence[object]) -> Tensor:
    return torch.tensor(numbers, dtype=torch.int32)


def _surroundings(anchor: int, encoder: _core.Encoder) -> list[tuple[int, tuple[int, int]]]:
    """The nearest cells, each with the way to it, in which left is as right."""
    (row, column), width = divmod(anchor, encoder.width), encoder.width
    ways = [(c // width - row, abs(c % width - column)) for c in range(width * encoder.height)]
    return sorted(enumerate(ways), key=lambda own: math.hypot(*own[1]))[1 : 1 + ANCHORS_REACH]


def _ray_of(logit: int, encoder: _core.Encoder, pieces: Pieces) -> list[int]:
    """Its cell, and then those from which such a move may come, to the edge of the board."""
    plane, cell = divmod(logit, encoder.width * encoder.height)
    if plane >= encoder.policy_planes:
        return [0]
    ray, (row, column) = [cell], divmod(cell, encoder.width)
    for down, right in [pieces.origins[plane]] * MOST_RAY if plane in pieces.origins else ():
        row, column = row + down, column + right
        if 0 <= row < encoder.height and 0 <= column < encoder.width:
            ray.append(row * encoder.width + column)
    return ray


def _move_names(logit: int, encoder: _core.Encoder, pieces: Pieces) -> list[Hashable]:
    """Of its rows: for the piece that moves with the cell's code; that code; the code of the cell
    that it leaves; and the piece.
    """
    plane = logit // (encoder.width * encoder.height)
    kind = plane if plane < encoder.policy_planes else f"logit {logit}"
    alike = "travels" if plane in pieces.origins else kind
    return [("meets", alike), ("reaches", kind), ("leaves", alike), ("piece", logit)]


def _patterns(encoder: _core.Encoder, pieces: Pieces) -> Iterator[tuple[str, Cells]]:
    """The largest patches and lines whose patterns can be learnt, each with its rows' name."""
    width, symmetries = encoder.width, encoder.cell_symmetries

    def shape_of(cells: Cells) -> Hashable:
        top, left = min(c // width for c in cells), min(c % width for c in cells)
        return tuple((c // width - top, c % width - left) for c in cells)

    patches = [_windows(encoder, pieces, _rectangles(*size)) for size in _PATCHES]
    lines = [_lines(encoder, pieces, size) for size in range(MOST_LINE, LEAST_LINE - 1, -1)]
    for sizes, identity, most in (
        (patches, shape_of, MOST_SHARED),
        (patches, tuple, MOST_PLACED),
        (lines, tuple, MOST_PLACED),
    ):
        for windows in filter(None, sizes):
            named = [_standard(own, symmetries, identity) for own in windows]
            if sum(pieces.kinds ** len(own) for own in dict(named).values()) <= most:
                yield from named
                break


def _standard(
    cells: Cells, symmetries: Sequence[Table], identity: Callable[[Cells], Hashable]
) -> tuple[str, Cells]:
    """A name that its images under the symmetries have too, and its cells in the order of that."""
    orders = [(table, tuple(sorted(cells, key=table.__getitem__))) for table in symmetries]
    return min((repr(identity(tuple(table[c] for c in own))), own) for table, own in orders)


def _rectangles(rows: int, columns: int) -> list[list[tuple[int, int]]]:
    sizes = sorted({(rows, columns), (columns, rows)})
    return [list(itertools.product(range(down), range(across))) for down, across in sizes]


def _lines(encoder: _core.Encoder, pieces: Pieces, length: int) -> list[Cells]:
    """Each row, column and diagonal: whole, or in as few stretches as cover it."""
    found, width = [], encoder.width
    for along in (1, 0), (0, 1), (1, 1), (1, -1):
        lines: dict[int, list[int]] = {}
        for cell in sorted(pieces.cells):
            lines.setdefault(along[0] * (cell // width) + along[1] * (cell % width), []).append(
                cell
            )
        for line in (own for own in lines.values() if len(own) >= LEAST_LINE):
            spare = max(len(line) - length, 0)
            starts = sorted({*range(0, spare, length // 2), spare})
            found += [tuple(line[start : start + length]) for start in starts]
    return found


def _windows(
    encoder: _core.Encoder, pieces: Pieces, shapes: list[list[tuple[int, int]]]
) -> list[Cells]:
    """Each shape wherever it fits, less the cells on which nothing ever stands."""
    height, width, found = encoder.height, encoder.width, set[Cells]()
    for shape in shapes:
        rows, columns = shape[-1]
        for top, left in itertools.product(range(height - rows), range(width - columns)):
            cells = ((top + row) * width + left + column for row, column in shape)
            found.add(tuple(cell for cell in cells if cell in pieces.cells))
    return sorted(own for own in found if len(own) > 1)
