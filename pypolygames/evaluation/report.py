"""A tournament or a comparison as one HTML page, with no script and nothing to fetch."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from pypolygames import _core
from pypolygames.checkpoint.files import atomic_write
from pypolygames.evaluation import text
from pypolygames.evaluation.chart import COLOURS, elo_chart
from pypolygames.evaluation.tournament import Standings
from pypolygames.params.common import describe_game
from pypolygames.players import NetworkPlayer

log = logging.getLogger(__name__)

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
h1, h2 { overflow-wrap: anywhere; }
svg { width: 100%; max-width: 36rem; fill: currentColor; }
.figures { display: grid; gap: 0 2rem;
  grid-template-columns: repeat(auto-fit, minmax(min(22rem, 100%), 1fr)); }
@media (max-width: 40rem) {
  table, thead, tbody { display: block; }
  tr { display: flex; flex-wrap: wrap; border-bottom: 1px solid #8884; }
  th, td { flex: 1 1 0; min-width: 0; padding: .1rem; border: 0;
    font-size: .85rem; white-space: normal; }
  th:first-child { flex-basis: 100%; min-width: 0; font-size: 1rem; }
}
"""

Row = Mapping[str, Any]


def write(out: Path, name: str, version: int, game: _core.Game, summary: Row, page: str) -> None:
    """The summary as JSON under that name, and its page as report.html."""
    stored = {"format_version": version, "game": describe_game(game), **summary}
    for path, content in (out / name, json.dumps(stored, indent=1)), (out / "report.html", page):
        with atomic_write(path) as file:
            file.write(content.encode(errors="replace"))
    log.info("The report is %s", path)


def render_tournament(title: str, standings: Standings, summary: Row) -> str:
    names = [row["name"] for row in summary["ratings"]]
    scores = [(a, [_score_cell(standings.score(a, b)) for b in names]) for a in names]
    return html_page(
        title,
        "<h2>Ratings</h2><p>A maximum-likelihood fit, relative to the anchor.</p>",
        _figures(text.rating_rows(summary)),
        *(f"<p>{escape(line)}</p>" for line in text.describe_forfeits(summary)),
        *_progress(standings, {row["name"]: row for row in summary["ratings"]}),
        "<h2>Cross table</h2><p>Each row's share of the points against each column.</p>",
        _table(["player", *map(str, range(1, len(names) + 1))], scores),
    )


def render_comparison(title: str, summary: Row) -> str:
    curves = [(arm["name"], arm["runs"]) for arm in summary["arms"]]
    return html_page(
        title,
        "<h2>Arms</h2><p>The mean Elo of each arm's runs, less that of the first arm's. The "
        "intervals cover the spread between seeds, if there are several.</p>",
        _figures(text.arm_rows(summary)),
        "<h2>Elo against training time</h2><p>There is a line for each seed.</p>",
        elo_chart(curves, "seconds"),
        "<h2>Elo against training steps</h2>",
        elo_chart(curves, "step"),
    )


def html_page(title: str, *parts: str, style: str = "") -> str:
    head = (
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title><style>{_STYLE}{style}</style><h1>{escape(title)}</h1>",
    )
    return "\n".join([*head, *parts, "</html>\n"])


def _figures(table: Iterable[Sequence[str]]) -> str:
    header, *rows = table
    return _table(header, [(name, [f"<td>{c}</td>" for c in cells]) for name, *cells in rows])


def _table(header: Sequence[str], rows: Sequence[tuple[str, Sequence[str]]]) -> str:
    """Each row is a name, as text, and its cells, as markup."""
    head = "".join(f"<th>{title}</th>" for title in header)
    body = "\n".join(
        f"<tr><th>{rank}. {escape(name)}</th>{''.join(cells)}</tr>"
        for rank, (name, cells) in enumerate(rows, 1)
    )
    return f"<div><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"


def _score_cell(score: tuple[float, float] | None) -> str:
    if score is None:
        return "<td></td>"
    points, at_stake = score
    share = points / at_stake
    colour = COLOURS[share < 0.5] + f"{round(220 * abs(share - 0.5)):02x}"
    return f'<td style="background: {colour}" title="{points:g} of {at_stake:g}">{share:.0%}</td>'


def _progress(standings: Standings, rows: Mapping[str, Row]) -> Iterator[str]:
    """A line for each run, and a level for each player that was not trained."""
    runs: dict[str, list[Row]] = {}
    levels = []
    for player in standings.players:
        if isinstance(player, NetworkPlayer):
            point = {**rows[player.name], "seconds": player.checkpoint.counters.seconds}
            runs.setdefault(player.run, []).append(point)
        else:
            levels.append(rows[player.name])
    if runs:
        yield "<h2>Elo against training time</h2><p>Bars are 95% intervals.</p>"
        yield elo_chart([(run, [curve]) for run, curve in runs.items()], "seconds", levels)
