"""Charts as SVG: the axes that all share, and Elo against the amount of training."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

from pypolygames.user_input import harmless

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's
_LEFT, _RIGHT_MARGIN, _TOP = 55, 25, 15
_LINE, _LETTER = 16, 7.5  # about the height and the width of text
# By the field that is drawn across: the names and sizes of its units, largest first.
_UNITS = {
    "seconds": (("hours", 3600), ("minutes", 60), ("seconds", 1)),
    "step": (("thousands of steps", 1000), ("steps", 1)),
}

Point = Mapping[str, Any]  # with a `name` and an `elo`, and perhaps `elo_low` and `elo_high`
Curve = Sequence[Point]
Ticks = Mapping[float, str]  # in rising order


class Mark(NamedTuple):
    x: float
    y: float
    low: float
    high: float
    title: str = ""  # with none it has no dot


@dataclasses.dataclass(frozen=True)
class Chart:
    across: Ticks
    up: Ticks
    caption: str  # of the horizontal axis
    width: int = 440  # so that it can be read on a phone
    bottom: int = 230

    def x(self, value: float) -> float:
        return round(_LEFT + (self.width - _RIGHT_MARGIN - _LEFT) * _share(value, self.across), 1)

    def y(self, value: float) -> float:
        return round(self.bottom - (self.bottom - _TOP) * _share(value, self.up), 1)

    def draw(self, series: Sequence[tuple[str, str]], *others: str) -> str:
        """Each series is a name for the legend, as text, and markup that takes its colour."""
        right, named = self.width - _RIGHT_MARGIN, sum(bool(name) for name, _ in series)
        parts = [
            '<svg xmlns="http://www.w3.org/2000/svg" role="img" font-family="sans-serif" '
            f'font-size="13" viewBox="0 0 {self.width} {self.bottom + 50 + 20 * named}">'
        ]
        for value, text in self.up.items():
            parts.append(f'<path d="M{_LEFT} {self.y(value)}H{right}" stroke="#8884"/>')
            parts.append(_label(_LEFT - 8, self.y(value) + 4, text, "end"))
        parts += [_label(self.x(x), self.bottom + 20, t, "middle") for x, t in self.across.items()]
        parts += [_label((_LEFT + right) / 2, self.bottom + 40, self.caption, "middle"), *others]
        for index, (name, markup) in enumerate(series):
            words = f"\N{BLACK CIRCLE} {self._fitted(name)}"
            legend = _label(_LEFT, self.bottom + 62 + 20 * index, words, "start")
            colour = f'color="{COLOURS[index % len(COLOURS)]}" fill="currentColor"'
            parts.append(f"<g {colour}>{markup}{legend * bool(name)}</g>")
        return "\n".join([*parts, "</svg>"])

    def curve(self, marks: Sequence[Mark]) -> str:
        line = " ".join(f"{self.x(mark.x)},{self.y(mark.y)}" for mark in sorted(marks))
        parts = [f'<polyline points="{line}" fill="none" stroke="currentColor" stroke-width="2"/>']
        for x, y, low, high, title in marks:
            if title:
                parts += [
                    f'<path d="M{self.x(x)} {self.y(low)}V{self.y(high)}" stroke="currentColor"/>',
                    f'<circle cx="{self.x(x)}" cy="{self.y(y)}" r="4">',
                    f"<title>{_text(title)}</title></circle>",
                ]
        return "".join(parts)

    def bars(self, heights: Mapping[float, float], width: float) -> str:
        """Each begins at its x."""
        return "".join(
            f'<path d="M{self.x(x)} {self.bottom}V{self.y(height)}H{self.x(x + 0.9 * width)}'
            f'V{self.bottom}"/>'
            for x, height in heights.items()
        )

    def levels(self, named: Sequence[tuple[float, str]]) -> str:
        """Names that would overlap are moved apart."""
        right, parts = self.width - _RIGHT_MARGIN, []
        lowest, last = self.bottom - _LINE * (len(named) - 1), -math.inf
        for place, (value, name) in enumerate(sorted(named, reverse=True)):
            y = self.y(value)
            last = max(min(y - 5, lowest + _LINE * place), last + _LINE, _LINE - 4)
            parts.append(f'<path d="M{_LEFT} {y}H{right}" stroke="#888" stroke-dasharray="6"/>')
            parts.append(_label(right, last, self._fitted(name), "end"))
        return "".join(parts)

    def moment(self, value: float, title: str) -> str:
        line = f'<path d="M{self.x(value)} {_TOP}V{self.bottom}" stroke="currentColor"'
        return (
            f'{line} stroke-width="2" stroke-dasharray="2 4"><title>{_text(title)}</title></path>'
        )

    def _fitted(self, name: str) -> str:
        """Paths differ at their ends."""
        most = int((self.width - _LEFT - _RIGHT_MARGIN) / _LETTER) - 2
        return name if len(name) <= most else "\N{HORIZONTAL ELLIPSIS}" + name[1 - most :]


def time_axis(longest: float, field: str = "seconds") -> tuple[float, Ticks, str]:
    """The size of its unit, its ticks and its caption."""
    units = _UNITS[field]
    unit, scale = next((u for u in units if longest >= 3 * u[1]), units[-1])
    return scale, ticks(0, longest / scale), f"{unit} of training"


def elo_chart(
    groups: Sequence[tuple[str, Sequence[Curve]]], across: str, levels: Sequence[Point] = ()
) -> str:
    """Each group of curves has a name and a colour. A level is a player that was not trained."""
    points = [point for _, curves in groups for curve in curves for point in curve]
    scale, axis, caption = time_axis(max(point[across] for point in points), across)
    bounds = [bound for point in [*points, *levels] for bound in _bounds(point)]
    chart = Chart(
        axis, ticks(min(bounds), max(bounds)), caption, bottom=max(300, _LINE * (len(levels) + 1))
    )

    def marks(curve: Curve) -> Iterator[Mark]:
        for point in curve:
            title = f"{point['name']}: {point['elo']:+.0f}"
            yield Mark(point[across] / scale, point["elo"], *_bounds(point), title)

    series = [(name, "".join(chart.curve([*marks(c)]) for c in own)) for name, own in groups]
    return chart.draw(series, chart.levels([(own["elo"], own["name"]) for own in levels]))


def _bounds(point: Point) -> tuple[float, float]:
    return point.get("elo_low", point["elo"]), point.get("elo_high", point["elo"])


def _share(value: float, axis: Ticks) -> float:
    return (value - min(axis)) / ((max(axis) - min(axis)) or 1)


def _label(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{_text(words)}</text>'


def _text(words: str) -> str:
    """XML has no way to write a control character."""
    return escape(harmless(words, 1000))


def ticks(low: float, high: float, most: int = 8, least_span: float = 1) -> Ticks:
    """A few round numbers that span the range."""
    high = max(high, low + least_span)
    rough = (high - low) / most
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    unit, letter = (1e6, "M") if high >= 1e6 else (1e3, "k") if high >= 1e4 else (1, "")
    values = (step * i for i in range(math.floor(low / step), math.ceil(high / step) + 1))
    return {v: f"{v / unit:g}{letter * bool(v)}" for v in values}
