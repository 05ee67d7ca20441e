"""Fields whose keys are cells, which lie in rows and columns and have neighbours."""

import functools
import itertools
import math
import random
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from pypolygames.rules.cells import DIAGONAL, HEXAGONAL, STRAIGHT, Cell, Direction, Turn, cell_name
from pypolygames.rules.fields import Each, Field, Owner
from pypolygames.rules.views import listed, word

MOST_SIDE = 64


class BoardField(Each):
    """Before it is placed it is only a geometry, which rules may also keep as a constant."""

    is_hexagonal = False

    def __init__(
        self,
        places: Mapping[Any, Cell],
        links: Mapping[Any, Sequence[Any]],
        holds: Field | None,
        seen_by: str | None,
    ) -> None:
        super().__init__(places, Owner() if holds is None else holds, seen_by=seen_by)
        self.cells, self.places, self._links = self.keys, dict(places), links
        self.rows, self.columns = (1 + max(axis) for axis in zip(*places.values(), strict=True))
        self.keys_by_place = {place: key for key, place in places.items()}

    def neighbours(self, cell: Any) -> Sequence[Any]:
        try:
            return self._links[cell]
        except (KeyError, TypeError):
            raise self.no_such(cell) from None

    def turned(self, cell: Any, turn: Turn) -> Any:
        """None if that is off the board."""
        return self.keys_by_place.get(Cell(*turn.on(self.rows, self.columns)(*self.places[cell])))

    def no_such(self, key: Any) -> LookupError:
        kind = IndexError if self.is_list else KeyError
        return kind(f"{key!r:.60} is off {self.name or 'the board'}, which has {listed(self.keys)}")

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys)

    def __contains__(self, cell: object) -> bool:
        return cell in self.places


class Grid(BoardField):
    """A dict by `Cell`, which by default holds a player's stone or None.

    With `diagonal`, a cell has eight neighbours. With `hexagonal` it has six, as each row lies half
    a cell to the right of the one above. The cells `without` are left out.
    """

    def __init__(
        self,
        rows: int,
        columns: int,
        holds: Field | None = None,
        *,
        diagonal: bool = False,
        hexagonal: bool = False,
        without: Iterable[tuple[int, int]] = (),
        seen_by: str | None = None,
    ) -> None:
        _check_sides(rows, columns)
        self.is_hexagonal, left_out = hexagonal, set(without)
        self.directions = HEXAGONAL if hexagonal else STRAIGHT + DIAGONAL * diagonal
        every = itertools.starmap(Cell, itertools.product(range(rows), range(columns)))
        cells = {cell: cell for cell in every if cell not in left_out}
        steps = {cell: [cell + step for step in self.directions] for cell in cells}
        links = {cell: tuple(own for own in near if own in cells) for cell, near in steps.items()}
        super().__init__(cells, links, holds, seen_by)
        self.rows, self.columns = rows, columns

    @functools.lru_cache(maxsize=100_000)  # noqa: B019
    def ray(self, cell: tuple[int, int], direction: tuple[int, int]) -> Sequence[Cell]:
        """The cells beyond this one in that direction, nearest first, as far as the edge."""
        step, start = Direction(*direction), Cell(*cell)
        onwards = (start + step * n for n in range(1, MOST_SIDE * any(step)))
        return tuple(itertools.takewhile(lambda own: own in self.places, onwards))


class Hexagon(Grid):
    """A hexagon of hexagons, with so many to a side: a square of them, less two corners."""

    def __init__(
        self, side: int, holds: Field | None = None, *, seen_by: str | None = None
    ) -> None:
        _check_sides(size := 2 * side - 1)
        square = itertools.product(range(size), range(size))
        corners = [cell for cell in square if abs(sum(cell) - size + 1) >= side]
        super().__init__(size, size, holds, hexagonal=True, without=corners, seen_by=seen_by)


class Track(BoardField):
    """A list of cells in a row, numbered from 0. People call them p1, p2 and so on."""

    wraps = False

    def __init__(
        self, length: int, holds: Field | None = None, *, seen_by: str | None = None
    ) -> None:
        _check_sides(length, most=4 * MOST_SIDE)
        cells = range(length)
        links = {cell: tuple(own for own in (cell - 1, cell + 1) if own in cells) for cell in cells}
        super().__init__({cell: Cell(0, cell) for cell in cells}, links, holds, seen_by)
        self.is_list = True

    def key_name(self, key: Any) -> str:
        return f"p{key + 1}"


class Graph(BoardField):
    """A dict by the names of its cells. Each of the `lines` lists cells that are linked in turn.

    `places` gives each a row and a column. By default a name such as d2 is its own place, and
    other cells are laid out so that linked ones lie close.
    """

    def __init__(
        self,
        lines: Iterable[Sequence[Hashable]],
        holds: Field | None = None,
        *,
        places: Mapping[Any, tuple[int, int]] | None = None,
        seen_by: str | None = None,
    ) -> None:
        near: dict[Any, dict[Any, None]] = {cell: {} for cell in places or ()}
        for line in lines:
            for cell in line:
                near.setdefault(cell, {})
            for a, b in itertools.pairwise(line):
                near[a][b] = near[b][a] = None
        _check_sides(len(near), most=MOST_SIDE**2)
        links = {cell: tuple(own) for cell, own in near.items()}
        known = places or _named_places(links) or _close_places(links)
        if missing := [cell for cell in links if cell not in known]:
            raise ValueError(f"a Graph's places leave out {listed(missing)}")
        found = {cell: Cell(*known[cell]) for cell in links}
        if len(set(found.values())) < len(found):
            raise ValueError("two cells of a Graph have the same place")
        _check_sides(*(number + 1 for place in found.values() for number in place))
        super().__init__(found, links, holds, seen_by)

    def key_name(self, key: Any) -> str:
        return cell_name(*self.places[key]) if isinstance(key, int) else word(key)


def _check_sides(*sides: int, most: int = MOST_SIDE) -> None:
    for side in sides:
        if side not in range(1, most + 1):
            raise ValueError(f"a board's size must be from 1 to {most:,}, not {side!r:.30}")


def _named_places(cells: Iterable[Any]) -> dict[Any, tuple[int, int]]:
    """Empty unless each is named as a cell of a grid is."""
    grid = {cell_name(*own): own for own in itertools.product(range(MOST_SIDE), range(26))}
    found = {cell: cell if isinstance(cell, tuple) else grid.get(cell) for cell in cells}
    return found if all(found.values()) else {}  # type: ignore[return-value]


def _close_places(links: Mapping[Any, Sequence[Any]]) -> dict[Any, tuple[int, int]]:
    """By annealing, in integers and with a fixed seed, as networks depend on the result."""
    side, rng, cells = math.isqrt(len(links)) + 2, random.Random(0), list(links)
    places = {cell: divmod(index, side) for index, cell in enumerate(cells)}
    holder: dict[tuple[int, int], Any] = {place: cell for cell, place in places.items()}

    def stretch(*moved: Any) -> int:
        ends = [(places[a], places[b]) for a in moved if a is not None for b in links[a]]
        return sum((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 for a, b in ends)

    for left in reversed(range(tries := min(300 * len(cells), 50_000))):
        cell, new = cells[int(rng.random() * len(cells))], divmod(int(rng.random() * side**2), side)
        other, old, before = holder.get(new), places[cell], stretch(cell, holder.get(new))
        places[cell], places[other] = new, old
        if stretch(cell, other) <= before + 2 * side * left // tries:
            holder[old], holder[new] = other, cell
        else:
            places[other], places[cell] = new, old
    top, leftmost = (min(places[cell][axis] for cell in cells) for axis in (0, 1))
    return {cell: (places[cell][0] - top, places[cell][1] - leftmost) for cell in cells}
