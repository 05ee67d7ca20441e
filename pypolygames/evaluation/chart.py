"""Charts as SVG: the axes that all share, and Elo against the amount of training."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's
_LEFT, _RIGHT_MARGIN, _TOP = 55, 25, 15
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
    width: int = 900
    bottom: int = 340

    def x(self, value: float) -> float:
        return round(_LEFT + (self.width - _RIGHT_MARGIN - _LEFT) * _share(value, self.across), 1)

    def y(self, value: float) -> float:
        return round(self.bottom - (self.bottom - _TOP) * _share(value, self.up), 1)

    def draw(self, series: Sequence[tuple[str, str]], *others: str) -> str:
        """Each series is a name for the legend, as text, and markup that takes its colour."""
        right, named = self.width - _RIGHT_MARGIN, sum(bool(name) for name, _ in series)
        parts = [f'<svg viewBox="0 0 {self.width} {self.bottom + 50 + 20 * named}" role="img">']
        for value, text in self.up.items():
            parts.append(f'<path d="M{_LEFT} {self.y(value)}H{right}" stroke="#8884"/>')
            parts.append(_label(_LEFT - 8, self.y(value) + 4, text, "end"))
        parts += [_label(self.x(x), self.bottom + 20, t, "middle") for x, t in self.across.items()]
        parts += [_label((_LEFT + right) / 2, self.bottom + 40, self.caption, "middle"), *others]
        for index, (name, markup) in enumerate(series):
            legend = _label(
                _LEFT, self.bottom + 62 + 20 * index, f"\N{BLACK CIRCLE} {name}", "start"
            )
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
                    f"<title>{escape(title)}</title></circle>",
                ]
        return "".join(parts)

    def bars(self, heights: Mapping[float, float], width: float) -> str:
        """Each begins at its x."""
        return "".join(
            f'<path d="M{self.x(x)} {self.bottom}V{self.y(height)}H{self.x(x + 0.9 * width)}'
            f'V{self.bottom}"/>'
            for x, height in heights.items()
        )

    def level(self, value: float, name: str) -> str:
        right, y = self.width - _RIGHT_MARGIN, self.y(value)
        line = f'<path d="M{_LEFT} {y}H{right}" stroke="#888" stroke-dasharray="6"/>'
        return line + _label(right, y - 5, name, "end")


def elo_chart(
    groups: Sequence[tuple[str, Sequence[Curve]]], across: str, levels: Sequence[Point] = ()
) -> str:
    """Each group of curves has a name and a colour. A level is a player that was not trained."""
    points = [point for _, curves in groups for curve in curves for point in curve]
    longest, units = max(point[across] for point in points), _UNITS[across]
    unit, scale = next((u for u in units if longest >= 3 * u[1]), units[-1])
    bounds = [bound for point in [*points, *levels] for bound in _bounds(point)]
    chart = Chart(ticks(0, longest / scale), ticks(min(bounds), max(bounds)), f"{unit} of training")

    def marks(curve: Curve) -> Iterator[Mark]:
        for point in curve:
            title = f"{point['name']}: {point['elo']:+.0f}"
            yield Mark(point[across] / scale, point["elo"], *_bounds(point), title)

    series = [(name, "".join(chart.curve([*marks(c)]) for c in own)) for name, own in groups]
    return f"<div>{chart.draw(series, *(chart.level(p['elo'], p['name']) for p in levels))}</div>"


def _bounds(point: Point) -> tuple[float, float]:
    return point.get("elo_low", point["elo"]), point.get("elo_high", point["elo"])


def _share(value: float, axis: Ticks) -> float:
    return (value - min(axis)) / ((max(axis) - min(axis)) or 1)


def _label(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def ticks(low: float, high: float, most: int = 8) -> Ticks:
    """A few round numbers that span the range."""
    high = max(high, low + 1)
    rough = (high - low) / most
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    values = (step * i for i in range(math.floor(low / step), math.ceil(high / step) + 1))
    return {value: f"{value:g}" for value in values}
