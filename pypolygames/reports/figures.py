"""The curves of one run or of several, as SVG and as CSV."""

import csv
import dataclasses
import io
import statistics
from collections.abc import Sequence

import numpy as np

from pypolygames.evaluation.chart import Chart, Mark, ticks, time_axis
from pypolygames.reports.history import History

_MOST_POINTS = 150  # of a curve that is drawn; the CSV has them all
_METRICS = {
    "policy_loss": "Policy loss",
    "value_loss": "Value loss",
    "positions_per_s": "Positions a second",
    "simulations_per_s": "Simulations a second",
    "game_length": "Plies in a game",
}


@dataclasses.dataclass(frozen=True)
class Figure:
    name: str  # of its files, and of its column
    title: str
    curves: list[tuple[History, list[Mark]]]  # across them are seconds

    def svg(self) -> str:
        marks = [(run, _thinned(own)) for run, own in self.curves]
        scale, across, caption = time_axis(max(own.x for _, c in self.curves for own in c))
        low, high = (f(b for _, c in marks for m in c for b in (m.low, m.high)) for f in (min, max))
        chart = Chart(
            across, ticks(0 if self.name.endswith("_per_s") else low, high, 6, 1e-3), caption
        )
        series = []
        for run, own in marks:
            drawn = chart.curve([mark._replace(x=mark.x / scale) for mark in own])
            for seconds, words in run.stages():
                drawn += chart.moment(seconds / scale, words) * (seconds / scale <= max(across))
            series.append((run.name * (len(marks) > 1), drawn))
        return chart.draw(series)

    def csv(self) -> str:
        bounds = ["low", "high"] * (self.name == "elo")
        writer = csv.writer(text := io.StringIO())
        writer.writerow(["run", "seconds", self.name, *bounds])
        for run, marks in self.curves:
            name = "./" * (not run.name[:1].isalnum() and run.name[:1] not in "./") + run.name
            writer.writerows([name, *mark[: 2 + len(bounds)]] for mark in marks)  # never a formula
        return text.getvalue()


def figures_of(runs: Sequence[History]) -> list[Figure]:
    """Those for which any run has data. Each run keeps its place, and so its colour."""
    figures = [Figure("elo", "Elo", [(run, _ratings(run)) for run in runs])]
    for name, title in _METRICS.items():
        figures.append(Figure(name, title, [(run, _metric(run, name)) for run in runs]))
    return [own for own in figures if any(marks for _, marks in own.curves)]


def _ratings(run: History) -> list[Mark]:
    return [
        Mark(seconds, round(elo.value), round(elo.low), round(elo.high), f"{elo.value:+.0f}")
        for seconds, elo in run.curve
    ]


def _metric(run: History, name: str) -> list[Mark]:
    rows = [row for row in run.epochs if name in row]
    if name.endswith("_per_s"):  # an epoch that was cut short may have next to no time
        usual = statistics.median([row["duration"] for row in rows] or [0])
        rows = [row for row in rows if row["duration"] >= usual / 4]
    return [Mark(row["seconds"], row[name], row[name], row[name]) for row in rows]


def _thinned(marks: list[Mark]) -> list[Mark]:
    """Each is the mean of its neighbours."""
    if (size := -(-len(marks) // _MOST_POINTS)) <= 1:
        return marks
    groups = (marks[first : first + size] for first in range(0, len(marks), size))
    return [
        Mark._make([*np.mean([own[:4] for own in group], 0).tolist(), group[-1].title])
        for group in groups
    ]
