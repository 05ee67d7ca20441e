"""One run or several as a page: sentences first, then curves."""

import base64
from collections.abc import Sequence
from html import escape
from pathlib import Path

from pypolygames.checkpoint.files import atomic_write
from pypolygames.evaluation.report import html_page
from pypolygames.output import clock
from pypolygames.reports.figures import Figure, figures_of
from pypolygames.reports.findings import findings_of
from pypolygames.reports.history import History

_MARK = "<!-- pypolygames report -->"
_LEGEND = """<h2>Curves</h2><p>Elo is above pure MCTS with 32 simulations, and its bars are 95%
intervals of the difference from the last point. Each dotted line begins a stage. Runs are rated at
equal simulations, not equal time: <code>pypolygames tournament</code> compares them directly.</p>
"""
_STYLE = """
ul { margin: .25rem 0; padding-left: 1.2rem; }
h3 { margin: 1rem 0 0; font-size: 1rem; }
h3 a { margin-left: .6rem; font-size: .8rem; font-weight: normal; }
"""


def write_page(path: Path, runs: Sequence[History]) -> None:
    title = runs[0].name if len(runs) == 1 else f"{len(runs)} runs"
    figures = "".join(map(_figure, figures_of(runs)))
    page = html_page(
        title,
        _MARK,
        *(_account(run, is_named=len(runs) > 1) for run in runs),
        _LEGEND * bool(figures),
        f'<div class="figures">{figures}</div>',
        style=_STYLE,
    )
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))


def is_run_page(path: Path) -> bool:
    with path.open("rb") as file:
        return _MARK.encode() in file.read(1 << 16)


def write_figures(folder: Path, runs: Sequence[History]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for figure in figures_of(runs):
        for suffix, text in ("svg", figure.svg()), ("csv", figure.csv()):
            (folder / f"{figure.name}.{suffix}").write_bytes(text.encode(errors="replace"))


def _account(run: History, *, is_named: bool) -> str:
    last, game = run.epochs[-1] if run.epochs else {}, Path(str(run.settings.get("game", ""))).name
    facts = [game] * bool(game) + [f"{clock(run.seconds)} of training"]
    facts += [f"{last[key]:,.0f} {words}" for key, words in _COUNTS.items() if key in last]
    items = "".join(f"<li>{_with_code(own)}</li>" for own in findings_of(run).sentences())
    return (
        f"<h2>{escape(run.name)}</h2>" * is_named
        + f"<p>{escape(', '.join(facts))}</p><ul>{items}</ul>"
    )


_COUNTS = {"num_add": "positions", "step": "steps", "parameters": "parameters"}


def _with_code(sentence: str) -> str:
    parts = enumerate(escape(sentence).split("`"))
    return "".join(f"<code>{own}</code>" if place % 2 else own for place, own in parts)


def _figure(figure: Figure) -> str:
    svg, links = figure.svg(), ""
    for kind, suffix, text in ("image/svg+xml", "svg", svg), ("text/csv", "csv", figure.csv()):
        data = base64.b64encode(text.encode(errors="replace")).decode()
        target = f'download="{figure.name}.{suffix}" href="data:{kind};base64,{data}"'
        links += f"<a {target}>{suffix.upper()}</a>"
    return f"<section><h3>{figure.title}{links}</h3>{svg}</section>"
