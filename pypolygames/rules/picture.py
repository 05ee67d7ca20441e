"""The picture that follows from a position's fields: boards as cells, and the rest in words."""

import dataclasses
import itertools
import numbers
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pypolygames.errors import UserError
from pypolygames.rules.base import Rules
from pypolygames.rules.board import STONES, BoardDescription, DrawnCell, Segment, colour_names
from pypolygames.rules.boards import BoardField, Graph, Track
from pypolygames.rules.cells import cell_name
from pypolygames.rules.declared import layout_of, store_of
from pypolygames.rules.features import board_of_values
from pypolygames.rules.fields import (
    Dice,
    Each,
    Field,
    Flag,
    Number,
    Owner,
    PerPlayer,
    Piece,
    Pile,
    Scalar,
    Stack,
)
from pypolygames.rules.space import Space
from pypolygames.rules.views import word
from pypolygames.rules.visibility import Veil

LONGEST_ROW_OF_A_TRACK = 14  # a longer one winds back
BETWEEN_CELLS = 0.4  # the size of a cell that lies between others
_MOST_CARDS_LISTED, _LONGEST_LABEL, _LONGEST_LINE = 20, 3, 70
_LIES = dict.fromkeys(["h", "horizontal", "across", "-"], (1, 0))
_LIES |= dict.fromkeys(["v", "vertical", "down", "|"], (0, 1))


def scores_of(rules: Rules) -> list[float]:
    """From a field or a method of that name. Empty if there is none."""
    scores: Any = getattr(rules, "scores", None)
    if scores is None:
        return []
    given = scores() if callable(scores) else scores
    found = list(given) if isinstance(given, Iterable) else []
    if len(found) != rules.players or not all(isinstance(own, numbers.Real) for own in found):
        raise UserError(f"scores must be a number for each of the {rules.players} players")
    return list(map(float, found))


def draw_planes(planes: NDArray[np.float32], players: int, viewer: int) -> BoardDescription:
    """For rules that declare nothing: the first planes are taken for the players' stones."""
    if planes[0].size == 1:
        return BoardDescription([" ".join(f"{number:g}" for number in planes.flat)])
    stones = planes[:players] > 0
    owners = np.where(stones.any(0), (stones.argmax(0) + viewer) % players, -1)
    cells = [DrawnCell(cell_name(y, x), x, y, int(own)) for (y, x), own in np.ndenumerate(owners)]
    return BoardDescription([], cells)


def draw(
    rules: Rules, space: Space, seats: Sequence[str], veil: Veil, scores: Sequence[float]
) -> BoardDescription:
    layout = layout_of(rules)
    assert layout
    names = zip(seats or colour_names(rules.players), STONES, strict=False)
    painter = _Painter(rules, space, [f"{name} ({stone})" for name, stone in names], veil)
    fields = list(layout.fields.values())
    painter.plan_sheets(fields)
    notes = [
        line
        for field in fields
        if not isinstance(field, PerPlayer)
        for line in painter.lines(field)
    ]
    if not painter.is_shared:
        notes.insert(0, f"the boards, in order: {', '.join(painter.seats)}")
    for seat, name in enumerate(painter.seats):
        parts = [(own, own.parts[seat]) for own in fields if isinstance(own, PerPlayer)]
        lines = [line for own, part in parts for line in painter.lines(part, own.name, seat)]
        if "scores" not in layout.fields and scores:
            lines.append(f"score: {scores[seat]:g}")
        if len(joined := f"{name}  {'; '.join(lines)}") <= _LONGEST_LINE:
            notes += [joined] * bool(lines)
        else:
            notes += [name, *(f"  {line}" for line in lines)]
    return painter.picture(notes or [""] * (not painter.marks))


@dataclasses.dataclass
class _Mark:
    owner: int = -1
    labels: list[str] = dataclasses.field(default_factory=list)


class _Painter:
    def __init__(self, rules: Rules, space: Space, seats: Sequence[str], veil: Veil) -> None:
        self._veil = veil
        self._store, self._mover, self._space, self.seats = (
            store_of(rules),
            rules.player,
            space,
            seats,
        )
        # By the sheet, of which there is one for each player if no board is shared; then by place.
        self.marks: dict[tuple[int, str], tuple[BoardField, Any, _Mark]] = {}
        self.is_shared = True

    def plan_sheets(self, fields: Sequence[Field]) -> None:
        own = [part for field in fields if isinstance(field, PerPlayer) for part in field.walk()]
        whole = [board for board in self._space.boards if not any(self._shortfall(board))]
        self.is_shared = not whole or any(board not in own for board in whole)
        for sheet in range(1 if self.is_shared else len(self.seats)):
            for board in self._space.boards:
                for cell in board.keys:
                    self._mark(board, cell, sheet)

    def lines(self, field: Field, name: str = "", seat: int = -1) -> list[str]:
        """It marks what has a place, and gives the rest in words."""
        name = name or field.name
        is_off = isinstance(field, Flag) and not (self._is_hidden(field) or field.read(self._store))
        if self._paint(field, seat) or is_off:
            return []
        if isinstance(field, Each) and not isinstance(field, Pile | Stack):
            if isinstance(field, BoardField) and field.rows > 1:
                rows = itertools.groupby(field.keys, lambda cell: field.places[cell].row)
                words = (
                    " ".join(self._words(field.parts[cell]) for cell in own) for _, own in rows
                )
                return [f"{name.replace('_', ' ')}: {' / '.join(words)}"]
            if not isinstance(field.holds, Scalar):
                parts = field.parts.items()
                return [
                    line
                    for key, part in parts
                    for line in self.lines(part, f"{name} {word(key)}", seat)
                ]
        return [f"{name.replace('_', ' ')}: {self._words(field)}"]

    def picture(self, notes: list[str]) -> BoardDescription:
        cells, segments = list[DrawnCell](), list[Segment]()
        for (sheet, name), (board, cell, mark) in self.marks.items():
            x, y = self._centre(board, cell, sheet)
            label, short = " ".join(mark.labels), self._shortfall(board)
            lies = _LIES.get(label.lower()) if all(short) else short if any(short) else None
            if lies and (label or mark.owner >= 0):
                dx, dy = (own * (1.0 if all(short) else 0.5) for own in lies)
                segments.append((x - dx, y - dy, x + dx, y + dy, mark.owner))
                label, mark = "", _Mark()
            is_movers = self.is_shared or sheet == self._mover
            size = BETWEEN_CELLS if any(short) else 1.0
            cells.append(
                DrawnCell(
                    name if is_movers else f"{sheet + 1}:{name}", x, y, mark.owner, label, size
                )
            )
            for near in board.neighbours(cell) if isinstance(board, Graph) else ():
                if (x, y) < (end := self._centre(board, near, sheet)):
                    segments.append((x, y, *end, -1))
        main = self._space.boards[0] if self._space.boards else None
        shape = (
            "point"
            if isinstance(main, Graph)
            else "hexagon"
            if main and main.is_hexagonal
            else "square"
        )
        white_first = self.seats[0].lower().startswith("white")
        return BoardDescription(notes, cells, segments, shape, white_first=white_first)

    def _paint(self, field: Field, seat: int) -> bool:
        space, sheet = self._space, 0 if self.is_shared else max(seat, 0)
        if isinstance(field, BoardField) and field in space.boards:
            for cell, part in field.parts.items():
                self._add(self._mark(field, cell, sheet), part, seat if self.is_shared else -1)
            return True
        values = field.keys if isinstance(field, Pile) else getattr(field, "values", ())[1:]
        if isinstance(field, Number) or self._is_hidden(field):
            return False
        if not (board := board_of_values(space, field, values)):
            return False
        held = field.read(self._store)
        for cell in held if isinstance(field, Pile) else [held] * (held is not None):
            mark = self._mark(board, cell, sheet)
            mark.labels += [STONES[mark.owner]] * (seat >= 0 and mark.owner >= 0)
            mark.labels += [field.name[:1].upper()] * (seat < 0)
            mark.owner = seat if seat >= 0 else mark.owner
        return True

    def _add(self, mark: _Mark, field: Field, seat: int) -> None:
        value, owner, label = field.read(self._store), seat, ""
        if isinstance(field, PerPlayer):
            for own, part in field.parts.items():
                self._add(mark, part, own)
            return
        if self._is_hidden(field) and not isinstance(field, Piece):
            return
        if value is None or (not value and not isinstance(field, Owner) and not _is_label(field)):
            return
        if isinstance(field, Stack):
            self._add(mark, field.first, seat)
            parts = [*field.parts.values()][: len(value)]
            is_open = not (_is_label(field.first) or any(map(self._is_hidden, parts)))
            owners = [getattr(own, "owner", own) for own in value] if is_open else []
            mark.labels += ["?"] * (
                self._is_hidden(field.first) and not isinstance(field.first, Piece)
            )
            mixed = "".join(STONES[own] for own in owners[:-1]) if len(set(owners)) > 1 else ""
            mark.labels += [mixed or str(len(value))] * (len(value) > 1)
            return
        if isinstance(field, Owner | Piece):
            owner, label = (
                (value, "") if isinstance(field, Owner) else (value.owner, self._kind(field))
            )
        elif not isinstance(field, Flag) or seat < 0:
            label = "#" if isinstance(field, Flag) else self._words(field)
        mark.labels += [STONES[mark.owner]] * (owner >= 0 and mark.owner not in (-1, owner))
        mark.owner = owner if owner >= 0 else mark.owner
        is_whole = isinstance(field, Number) or label.lower() in _LIES
        mark.labels += [label if is_whole else label[:_LONGEST_LABEL]] * bool(label)

    def _words(self, field: Field) -> str:
        value = field.read(self._store)
        if self._is_hidden(field) and isinstance(field, Pile):
            return f"{len(value)} hidden" if value else "-"
        if self._is_hidden(field) and not isinstance(field, Piece):
            return "?" if field.at in self._veil.slots else "."
        if isinstance(field, Dice):
            return " ".join(f"[{word(face)}]" for face in value) or "-"
        if isinstance(field, Pile):
            counts = [(word(card), value.count(card)) for card in value.kinds()]
            if len(counts) > _MOST_CARDS_LISTED:
                return f"{len(value)} in all"
            return (
                " ".join(card + f"\N{MULTIPLICATION SIGN}{n}" * (n > 1) for card, n in counts)
                or "-"
            )
        if isinstance(field, Stack):
            held = reversed([*field.parts.values()][: len(value)])
            return " ".join(map(self._words, held)) or "-"
        if isinstance(field, Each):
            words = {key: self._words(part) for key, part in field.parts.items()}
            keyed = (f"{word(key)} {own}" for key, own in words.items())
            return " ".join(words.values()) if field.is_list else ", ".join(keyed)
        if value is None or isinstance(field, Flag):
            return "yes" if value else "."
        if isinstance(field, Owner):
            return self.seats[int(value)]
        return STONES[value.owner] + self._kind(field) if isinstance(field, Piece) else word(value)

    def _kind(self, piece: Field) -> str:
        return "?" if self._is_hidden(piece) else word(piece.read(self._store).kind)

    def _is_hidden(self, field: Field) -> bool:
        if isinstance(field, Scalar):
            return self._veil.hides(field, field.read(self._store))
        return isinstance(field, Pile) and self._veil.hides(field)

    def _mark(self, board: BoardField, cell: Any, sheet: int) -> _Mark:
        key = sheet, self._space.cell_name(board, cell)
        return self.marks.setdefault(key, (board, cell, _Mark()))[2]

    def _shortfall(self, board: BoardField) -> tuple[int, int]:
        return self._space.rows - board.rows, self._space.columns - board.columns

    def _centre(self, board: BoardField, cell: Any, sheet: int) -> tuple[float, float]:
        (row, column), (down, right), space = (
            board.places[cell],
            self._shortfall(board),
            self._space,
        )
        if isinstance(board, Track):
            rows = -(-board.columns // LONGEST_ROW_OF_A_TRACK)
            row, column = divmod(column, width := -(-board.columns // rows))
            return width - 1 - column if row % 2 else column, 2 * (row + sheet * rows)
        across = sheet * (space.columns + 2 + space.rows // 2 * board.is_hexagonal)
        return across + column + right / 2 + row / 2 * board.is_hexagonal, row + down / 2


def _is_label(field: Field) -> bool:
    """Whether it is a Choice, in which 0 is a value like any other."""
    return isinstance(field, Scalar) and not isinstance(field, Number | Flag | Owner | Piece)
