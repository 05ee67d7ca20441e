"""Draws any game's board description, as plain text or as SVG."""

import html
import itertools
import math
import urllib.parse
from collections.abc import Container, Iterable, Mapping, Sequence

from pypolygames import _core
from pypolygames.rules.board import HEXAGON_ROW_HEIGHT, STONES

_BLACK, _WHITE, _LINES = "#222222", "#ffffff", "#6b5530"
_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7")
_CELL_PIXELS = 36
_OWN_PICTURE_CORNERS = [(0.0, 0.0), (8.0, 8.0)]  # where it has no cells to lie over
_LINE_HEIGHT = 0.55  # of text, in cells
_HEXAGON = [
    (math.sin(math.pi * i / 3) / 3**0.5, math.cos(math.pi * i / 3) / 3**0.5) for i in range(6)
]
_SQUARE = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]


def draw(board: _core.Board) -> str:
    """One line for each row of cells, and of walls between rows; then the board's notes."""
    labels = [
        (cell_label(cell), cell.x, round(2 * cell.y) / 2 if cell.size < 1 else float(round(cell.y)))
        for cell in shown_cells(board)
    ]
    # Hexagonal rows are offset by half a cell.
    width = max((len(label) for label, _, _ in labels), default=0)
    half_cell = width + 1 if board.segments else width // 2 + 1
    marks = sorted([*labels, *(m[:3] for m in segment_marks(board))], key=lambda mark: mark[1])
    rows: dict[float, str] = {}
    for label, x, y in marks:
        rows[y] = rows.get(y, "").ljust(round(2 * (x - marks[0][1]) * half_cell)) + label
    return "\n".join([*(rows[row] for row in sorted(rows)), *board.notes])


def shown_cells(board: _core.Board) -> list[_core.Cell]:
    """In text, one that lies between others shows only if something is on it."""
    return [cell for cell in board.cells if cell.size == 1 or cell.owner >= 0 or cell.piece]


def segment_marks(board: _core.Board) -> list[tuple[str, float, float, int]]:
    """Characters along each wall or link, with their x, y and owner, where there is no cell."""
    marks, taken = [], {(cell.x, cell.y) for cell in shown_cells(board)}
    for line in board.segments:
        dx, dy = round(line.x2 - line.x1, 3), round(line.y2 - line.y1, 3)
        glyph = "-" if dy == 0 else "|" if dx == 0 else "\\" if dx * dy > 0 else "/"
        parts = max(2, round(2 * abs(dx + dy))) if dx * dy == 0 else 2
        for share in (part / parts for part in range(1, parts)):
            x, y = line.x1 + share * (line.x2 - line.x1), line.y1 + share * (line.y2 - line.y1)
            if (place := (round(4 * x) / 4, round(2 * y) / 2)) not in taken:
                taken.add(place)
                marks.append((glyph, *place, line.owner))
    return marks


def draw_svg(board: _core.Board) -> str:
    return "".join(svg_elements(board))


def svg_elements(
    board: _core.Board,
    labels: Iterable[tuple[str, float, float]] = (),
    shades: Mapping[str, tuple[str, str]] | None = None,
    marked: Container[str] = (),
) -> list[str]:
    """The parts of one picture. `shades` gives cells, by their names, a colour and a caption."""
    colours = [*((_WHITE, _BLACK) if board.white_first else (_BLACK, _WHITE)), *_COLOURS]
    stretch = HEXAGON_ROW_HEIGHT if board.shape == "hexagon" else 1.0
    cells = [(cell, cell.x, cell.y * stretch) for cell in board.cells]
    texts = [(text, x, y * stretch) for text, x, y in labels]
    lines = [*board.lines, *board.segments]
    ends = [((own.x1, own.y1 * stretch), (own.x2, own.y2 * stretch)) for own in lines]
    places = [(x, y) for _, x, y in cells] or _OWN_PICTURE_CORNERS * bool(board.svg)
    points = [*places, *(text[1:] for text in texts), *itertools.chain(*ends)]
    xs, ys = zip(*points or [(0.0, -0.5)], strict=True)
    left, top, bottom = min(xs) - 0.8, min(ys) - 0.8 * bool(places), max(ys) + 0.8
    width = max([max(xs) + 0.8 - left, *(0.26 * len(note) + 0.6 for note in board.notes)])
    height = bottom - top + _LINE_HEIGHT * len(board.notes)
    outline = {"square": _SQUARE, "hexagon": _HEXAGON}.get(board.shape, [])

    corner = f'x="{left:.2f}" y="{top:.2f}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width * _CELL_PIXELS:.0f}" '
        f'viewBox="{left:.2f} {top:.2f} {width:.2f} {height:.2f}" stroke-width=".03" '
        'font-family="monospace" font-size=".42">',
        f'<rect {corner} width="100%" height="100%" fill="#e3c48c"/>',
    ]
    if board.svg:
        parts.append(_own_picture(board.svg, places))
    else:
        for x, y in ((x, y) for cell, x, y in cells if cell.size == 1):
            corners = " ".join(f"{x + dx:.2f},{y + dy:.2f}" for dx, dy in outline)
            parts.append(f'<polygon points="{corners}" fill="none" stroke="{_LINES}"/>')
        for index, (line, ((x1, y1), (x2, y2))) in enumerate(zip(lines, ends, strict=True)):
            pen = colours[line.owner] if line.owner >= 0 else _LINES
            thick = ' stroke-width=".12"' * (line.owner >= 0 or index >= len(board.lines))
            parts.append(f'<path d="M{x1:.2f} {y1:.2f}L{x2:.2f} {y2:.2f}" stroke="{pen}"{thick}/>')
        parts += [_piece(cell, x, y, colours) for cell, x, y in cells]
    for cell, x, y in cells:
        if shades and cell.name in shades:
            parts.append(_shade(cell.name, x, y, *shades[cell.name]))
        if cell.name in marked:
            ring = 'r=".45" fill="none" stroke="#e8502f" stroke-width=".08"'
            parts.append(f'<circle cx="{x:.2f}" cy="{y:.2f}" {ring}/>')
    parts += [_text(text, x, y, _LINES, 0.34) for text, x, y in texts]
    for row, note in enumerate(board.notes):
        place = f'x="{left + 0.3:.2f}" y="{bottom + _LINE_HEIGHT * (row + 0.4):.2f}"'
        parts.append(f'<text {place} xml:space="preserve">{html.escape(note)}</text>')
    return [*parts, "</svg>"]


def svg_url(svg: str) -> str:
    """As an image, a user's SVG runs no script and fetches nothing."""
    if "xmlns=" not in svg:
        svg = svg.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)
    return "data:image/svg+xml," + urllib.parse.quote(svg.strip())


def _own_picture(svg: str, places: Sequence[tuple[float, float]]) -> str:
    xs, ys = zip(*places, strict=True)
    return (
        f'<image x="{min(xs) - 0.5:.2f}" y="{min(ys) - 0.5:.2f}" href="{svg_url(svg)}" '
        f'width="{max(xs) - min(xs) + 1:.2f}" height="{max(ys) - min(ys) + 1:.2f}"/>'
    )


def _piece(cell: _core.Cell, x: float, y: float, colours: Sequence[str]) -> str:
    fill = colours[cell.owner] if cell.owner >= 0 else "transparent"
    rim = _BLACK if cell.owner >= 0 else "none"
    ink = _BLACK if fill in (_WHITE, "transparent") else _WHITE
    label = cell.piece and _text(cell.piece, x, y, ink, min(0.42, 1.2 / len(cell.piece)))
    return (
        f"<g><title>{html.escape(cell.name)}</title>"
        f'<circle cx="{x:.2f}" cy="{y:.2f}" r="{0.41 * cell.size:.2f}" fill="{fill}" '
        f'stroke="{rim}"/>{label}</g>'
    )


def _shade(name: str, x: float, y: float, colour: str, caption: str) -> str:
    return (
        f'<g><title>{html.escape(name)}</title><circle cx="{x:.2f}" cy="{y:.2f}" r=".44" '
        f'fill="{colour}"/>{_text(caption, x, y, _BLACK, 0.36)}</g>'
    )


def _text(words: str, x: float, y: float, ink: str, size: float) -> str:
    place = f'x="{x:.2f}" y="{y + size / 3:.2f}" text-anchor="middle"'
    return f'<text {place} fill="{ink}" font-size="{size:.2f}">{html.escape(words)}</text>'


def cell_label(cell: _core.Cell) -> str:
    if cell.owner < 0:
        return cell.piece or "."
    return STONES[cell.owner] + cell.piece.lower()
