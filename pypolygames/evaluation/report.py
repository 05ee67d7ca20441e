"""A tournament as one HTML page, with no script and nothing to fetch."""

import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

from pypolygames.evaluation import text
from pypolygames.evaluation.tournament import Standings

_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin: 2rem 0 .25rem; font-size: 1.15rem; }
p { margin: .25rem 0 .75rem; opacity: .75; overflow-wrap: anywhere; }
div { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .7rem; border-bottom: 1px solid #8884; text-align: right;
  white-space: nowrap; }
th:first-child { text-align: left; white-space: normal; overflow-wrap: anywhere; min-width: 12rem; }
tbody th { font-weight: normal; }
svg { width: 100%; min-width: 36rem; font-size: 13px; fill: currentColor; }
"""
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 880, 15, 340
_TIME_UNITS = (("hours", 3600), ("minutes", 60), ("seconds", 1))

Row = Mapping[str, Any]


def render(title: str, standings: Standings, summary: Row) -> str:
    header, *rows = text.rating_rows(summary)
    names = [row["name"] for row in summary["ratings"]]
    return "\n".join(
        [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>",
            "<h2>Ratings</h2><p>A maximum-likelihood fit, relative to the anchor.</p>",
            _table(header, [(row[0], [f"<td>{cell}</td>" for cell in row[1:]]) for row in rows]),
            *(f"<p>{escape(line)}</p>" for line in text.describe_forfeits(summary)),
            *_progress(standings, {row["name"]: row for row in summary["ratings"]}),
            "<h2>Cross table</h2><p>Each row's share of the points against each column.</p>",
            _table(
                ["player", *map(str, range(1, len(names) + 1))],
                [
                    (name, [_score_cell(standings.score(name, other)) for other in names])
                    for name in names
                ],
            ),
            "</html>\n",
        ]
    )


def _table(header: Sequence[str], rows: Sequence[tuple[str, Sequence[str]]]) -> str:
    """Each row is a name, as text, and its cells, as markup."""
    head = "".join(f"<th>{title}</th>" for title in header)
    body = "\n".join(
        f"<tr><th>{rank}. {escape(name)}</th>{''.join(cells)}</tr>"
        for rank, (name, cells) in enumerate(rows, 1)
    )
    return f"<div><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"


def _score_cell(score: tuple[float, int] | None) -> str:
    if score is None:
        return "<td></td>"
    points, games = score
    share = points / games
    colour = _COLOURS[share < 0.5] + f"{round(220 * abs(share - 0.5)):02x}"
    return f'<td style="background: {colour}" title="{points:g} of {games}">{share:.0%}</td>'


def _progress(standings: Standings, rows: Mapping[str, Row]) -> Iterator[str]:
    """A line for each run, and a level for each player that was not trained."""
    runs: dict[str, list[tuple[float, Row]]] = {}
    levels = []
    for player in standings.players:
        if player.checkpoint:
            point = player.checkpoint.counters.seconds, rows[player.name]
            runs.setdefault(player.run, []).append(point)
        else:
            levels.append(rows[player.name])
    if not runs:
        return
    longest = max(seconds for points in runs.values() for seconds, _ in points)
    unit, scale = next((u for u in _TIME_UNITS if longest >= 3 * u[1]), _TIME_UNITS[-1])
    times = _ticks(0, longest / scale)
    elos = _ticks(
        min(r["elo_low"] for r in rows.values()), max(r["elo_high"] for r in rows.values())
    )

    def x(seconds: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * seconds / scale / times[-1], 1)

    def y(elo: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (elo - elos[0]) / (elos[-1] - elos[0]), 1)

    yield "<h2>Elo against training time</h2><p>Bars are 95% intervals.</p>"
    yield f'<div><svg viewBox="0 0 900 {_BOTTOM + 55 + 20 * len(runs)}" role="img">'
    for elo in elos:
        yield f'<path d="M{_LEFT} {y(elo)}H{_RIGHT}" stroke="#8884"/>'
        yield _label(_LEFT - 8, y(elo) + 4, f"{elo:g}", "end")
    yield from (_label(x(time * scale), _BOTTOM + 20, f"{time:g}", "middle") for time in times)
    yield _label((_LEFT + _RIGHT) / 2, _BOTTOM + 40, f"{unit} of training", "middle")
    for row in levels:
        yield f'<path d="M{_LEFT} {y(row["elo"])}H{_RIGHT}" stroke="#888" stroke-dasharray="6"/>'
        yield _label(_RIGHT, y(row["elo"]) - 5, row["name"], "end")
    for index, (run, points) in enumerate(runs.items()):
        points.sort(key=lambda point: point[0])
        line = " ".join(f"{x(seconds)},{y(row['elo'])}" for seconds, row in points)
        yield f'<g color="{_COLOURS[index % len(_COLOURS)]}" fill="currentColor">'
        yield f'<polyline points="{line}" fill="none" stroke="currentColor" stroke-width="2"/>'
        for seconds, row in points:
            bar = f"M{x(seconds)} {y(row['elo_low'])}V{y(row['elo_high'])}"
            yield f'<path d="{bar}" stroke="currentColor"/>'
            yield f'<circle cx="{x(seconds)}" cy="{y(row["elo"])}" r="4">'
            yield f"<title>{escape(row['name'])}: {row['elo']:+.0f}</title></circle>"
        yield _label(_LEFT, _BOTTOM + 62 + 20 * index, f"\N{BLACK CIRCLE} {run}", "start") + "</g>"
    yield "</svg></div>"


def _label(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def _ticks(low: float, high: float) -> list[float]:
    """A few round numbers that span the range."""
    high = max(high, low + 1)
    rough = (high - low) / 8
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * i for i in range(math.floor(low / step), math.ceil(high / step) + 1)]
