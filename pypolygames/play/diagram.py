"""Any game's board for a terminal, with coordinates and colours."""

import collections
from collections.abc import Collection, Sequence
from typing import NamedTuple

from rich.text import Text

from pypolygames import _core
from pypolygames.games.drawing import cell_label, segment_marks, shown_cells
from pypolygames.games.layout import Label, coordinates
from pypolygames.rules.board import STONES
from pypolygames.user_input import without_escapes

SEAT_STYLES = ("bold red", "bold blue", "bold green", "bold magenta", "bold yellow", "bold cyan")


class StyledLabel(NamedTuple):
    """Something to write at a place on the board."""

    text: str
    x: float
    y: float
    style: str = "dim"
    bracketed: bool = False
    between_cells: bool = False


def diagram_of(game: _core.Game, state: _core.State, viewer: int | None = None) -> Text:
    if game.hides_information and viewer is not None:
        return diagram(_core.board_seen_by(state, viewer), coordinates(game))
    return diagram(state.board(), coordinates(game), state.last_cells())


def diagram(board: _core.Board, labels: Sequence[Label], last: Collection[str] = ()) -> Text:
    """The cells of the `last` move are in brackets."""
    marks = [StyledLabel(*label, style="italic") for label in labels]
    for cell in shown_cells(board):
        style = SEAT_STYLES[cell.owner] if cell.owner >= 0 else "bold" if cell.piece else "dim"
        marks.append(StyledLabel(cell_label(cell), cell.x, cell.y, style, cell.name in last))
    for glyph, x, y, owner in segment_marks(board):
        style = SEAT_STYLES[owner] if owner >= 0 else "bold"
        marks.append(StyledLabel(glyph, x, y, style, between_cells=True))
    text = arrange(marks)
    for note in [*_goals(board), *board.notes]:
        text.append(without_escapes(note) + "\n")
    return text


def arrange(marks: Sequence[StyledLabel]) -> Text:
    """A cell is an even number of columns wide, so that rows can be offset by half of one."""
    width = max((len(mark.text) for mark in marks), default=0)
    half_cell = width + 1 if any(mark.between_cells for mark in marks) else (width + 3) // 2
    left = min((mark.x for mark in marks), default=0)
    # Where the cells of a row are half a cell apart in y, each half has a line.
    lines_a_cell = 1 if all(abs(mark.y - round(mark.y)) < 0.1 for mark in marks) else 2
    rows: dict[int, Text] = collections.defaultdict(Text)
    for mark in sorted(marks, key=lambda mark: mark.x):
        row = rows[round(mark.y * lines_a_cell)]
        row.pad_right(round(2 * (mark.x - left) * half_cell) + mark.between_cells - len(row))
        opening, closing = ("", "") if mark.between_cells else "[]" if mark.bracketed else "  "
        row.append(opening).append(without_escapes(mark.text), mark.style).append(closing)
    text = Text()
    for _, row in sorted(rows.items()):
        row.rstrip()
        text.append(row).append("\n")
    return text


def _goals(board: _core.Board) -> list[str]:
    """Which edges each player's lines mark."""
    sides: dict[int, list[str]] = collections.defaultdict(list)
    for line in board.lines:
        if line.owner >= 0:
            x, y = (sum(getattr(c, axis) for c in board.cells) / len(board.cells) for axis in "xy")
            across = "top" if line.y1 < y else "bottom"
            upright = "left" if line.x1 + line.x2 < 2 * x else "right"
            sides[line.owner].append(across if line.y1 == line.y2 else upright)
    goals = [f"{STONES[seat]}: {' and '.join(sides[seat])}" for seat in sorted(sides)]
    return ["goals  " + "   ".join(goals)] if goals else []
