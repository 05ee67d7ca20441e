"""Elo against the amount of training, as SVG."""

import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 880, 15, 340
# By the field that is drawn across: the names and sizes of its units, largest first.
_UNITS = {
    "seconds": (("hours", 3600), ("minutes", 60), ("seconds", 1)),
    "step": (("thousands of steps", 1000), ("steps", 1)),
}

Point = Mapping[str, Any]  # with a `name` and an `elo`, and perhaps `elo_low` and `elo_high`
Curve = Sequence[Point]


def elo_chart(
    groups: Sequence[tuple[str, Sequence[Curve]]], across: str, levels: Sequence[Point] = ()
) -> Iterator[str]:
    """Each group of curves has a name and a colour. A level is a player that was not trained."""
    points = [point for _, curves in groups for curve in curves for point in curve]
    longest, units = max(point[across] for point in points), _UNITS[across]
    unit, scale = next((u for u in units if longest >= 3 * u[1]), units[-1])
    bounds = [bound for point in [*points, *levels] for bound in _bounds(point)]
    amounts, elos = _ticks(0, longest / scale), _ticks(min(bounds), max(bounds))

    def x(amount: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * amount / scale / amounts[-1], 1)

    def y(elo: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (elo - elos[0]) / (elos[-1] - elos[0]), 1)

    def drawn(curve: Curve) -> Iterator[str]:
        places = sorted((x(point[across]), y(point["elo"])) for point in curve)
        line = " ".join(f"{left},{top}" for left, top in places)
        yield f'<polyline points="{line}" fill="none" stroke="currentColor" stroke-width="2"/>'
        for point in curve:
            left, (low, high) = x(point[across]), _bounds(point)
            yield f'<path d="M{left} {y(low)}V{y(high)}" stroke="currentColor"/>'
            yield f'<circle cx="{left}" cy="{y(point["elo"])}" r="4">'
            yield f"<title>{escape(point['name'])}: {point['elo']:+.0f}</title></circle>"

    yield f'<div><svg viewBox="0 0 900 {_BOTTOM + 55 + 20 * len(groups)}" role="img">'
    for elo in elos:
        yield f'<path d="M{_LEFT} {y(elo)}H{_RIGHT}" stroke="#8884"/>'
        yield _label(_LEFT - 8, y(elo) + 4, f"{elo:g}", "end")
    yield from (_label(x(tick * scale), _BOTTOM + 20, f"{tick:g}", "middle") for tick in amounts)
    yield _label((_LEFT + _RIGHT) / 2, _BOTTOM + 40, f"{unit} of training", "middle")
    for level in levels:
        yield f'<path d="M{_LEFT} {y(level["elo"])}H{_RIGHT}" stroke="#888" stroke-dasharray="6"/>'
        yield _label(_RIGHT, y(level["elo"]) - 5, level["name"], "end")
    for index, (name, curves) in enumerate(groups):
        yield f'<g color="{COLOURS[index % len(COLOURS)]}" fill="currentColor">'
        for curve in curves:
            yield from drawn(curve)
        yield _label(_LEFT, _BOTTOM + 62 + 20 * index, f"\N{BLACK CIRCLE} {name}", "start") + "</g>"
    yield "</svg></div>"


def _bounds(point: Point) -> tuple[float, float]:
    return point.get("elo_low", point["elo"]), point.get("elo_high", point["elo"])


def _label(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def _ticks(low: float, high: float) -> list[float]:
    """A few round numbers that span the range."""
    high = max(high, low + 1)
    rough = (high - low) / 8
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * i for i in range(math.floor(low / step), math.ceil(high / step) + 1)]
