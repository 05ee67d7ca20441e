"""A playtest, or several side by side, as one HTML page with nothing to fetch."""

import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from pathlib import Path

from pypolygames.evaluation.report import html_page
from pypolygames.games.layout import seat_names
from pypolygames.games.teams import team_name
from pypolygames.notation.record import replay
from pypolygames.params.common import describe_game
from pypolygames.playtesting import boards, charts, fairness, findings
from pypolygames.playtesting.doubts import is_trusted, warnings
from pypolygames.playtesting.drama import DECIDED, example_games
from pypolygames.playtesting.openings import main_lines
from pypolygames.playtesting.playtest import Playtest
from pypolygames.playtesting.puzzles import Puzzle
from pypolygames.playtesting.wording import percent

_STATIC = Path(__file__).with_name("static")
_MOST_MOVES_LISTED = 12
_INTERVALS = "A draw scores a half. Bars and brackets are 95% intervals."
_MARGINS = " A score is the mean return, from 0 for the worst to 100% for the best."


def render_playtest(test: Playtest) -> str:
    return _page(f"{describe_game(test.game)}: a playtest", _sections(test))


def render_variants(key: str, tests: Mapping[str, Playtest]) -> str:
    values, levels = list(tests), [test.best for test in tests.values()]
    doubts = [f"{key}={v}: {text}" for v, test in tests.items() for text in warnings(test)]
    depths = {f"{key}={value}": test.depth.elos for value, test in tests.items()}
    parts = [
        _lead(fairness.compare_variants(key, dict(zip(values, levels, strict=True))), doubts),
        _table(variant_rows(key, tests)),
        _figures(
            _figure("Each seat's score", _INTERVALS, charts.scores(levels, values, key)),
            _figure("Games with no winner", "In good play.", charts.endings(levels, values, key)),
            _figure("Depth", "Elo above random play.", charts.depth(depths)),
        ),
    ]
    for value, test in tests.items():
        title = f"<summary>{escape(key)}={escape(value)} in full</summary>"
        parts += ['<details class="variant">', title, *_sections(test), "</details>"]
    names = dict.fromkeys(test.game.name for test in tests.values())
    return _page(f"{', '.join(names)}: a playtest of {key}", parts)


def variant_rows(key: str, tests: Mapping[str, Playtest]) -> list[list[str]]:
    """A header, then a row for each."""
    rows = [[key, "first seat's score", "draws", "cut off", "moves", "Elo over random"]]
    for value, test in tests.items():
        best = test.best
        score, moves = next(iter(best.scores.values())), statistics.fmean(best.lengths)
        rows.append([value, percent(score), f"{best.draws:.0%}", f"{best.cut_off:.0%}"])
        rows[-1] += [f"{moves:.0f}", f"{test.depth.elos[best.simulations].value:+.0f}"]
    return rows


def _sections(test: Playtest) -> Iterator[str]:
    best = test.best
    yield _lead(findings.findings(test), warnings(test))
    yield (
        f"<p>From {len(best.games):,} games, {best.distinct_games:,} of them distinct, which "
        f"{escape(test.player)} played against itself from the real start, with "
        f"{escape(best.effort)}. Scores are evidence from this one player. "
        f"{_INTERVALS}{_MARGINS * test.game.hides_information}</p>"
    )
    for title, figures in {
        "Balance and depth": _balance(test),
        "The course of a game": _course(test),
        "Openings": _openings(test),
        "Games": _games(test),
        "Puzzles": (_puzzle(test, puzzle) for puzzle in test.puzzles),
    }.items():
        if content := list(figures):
            yield f"<h2>{title}</h2>{_figures(*content)}"


def _balance(test: Playtest) -> Iterator[str]:
    if test.luck:
        chart = charts.scores(test.levels, ["random", "trained"], "the players")
        yield _figure("Each seat's score, by skill", "With equal players in all seats.", chart)
        return
    names = [charts.level_name(level.simulations) for level in test.levels]
    yield _figure(
        "Each seat's score, by skill",
        "A trend towards 0 or 100% points to the result of perfect play.",
        charts.scores(test.levels, names, "simulations a move"),
    )
    yield _figure(
        "Games with no winner",
        "A game that is cut off has not been drawn by the rules.",
        charts.endings(test.levels, names, "simulations a move"),
    )
    yield _figure(
        "Depth: Elo above random play",
        "Each point doubles the search, in matches from random openings. Luck gives a flat line.",
        charts.depth({"": test.depth.elos}),
    )


def _course(test: Playtest) -> Iterator[str]:
    lengths = charts.histogram(test.best.lengths, "moves")
    yield _figure("Length", "The share of the games.", lengths)
    if margins := test.best.margins:
        chart = charts.histogram(list(map(round, margins)), "points")
        yield _figure("Margins", "The leader's points at the end, less the next player's.", chart)
    yield _figure("Legal moves", "The mean, as a game goes on.", charts.choices(test.best))
    if test.drama and is_trusted(test):
        yield _figure(
            "When games are decided",
            f"From here on, the search gave the winner {DECIDED:.0%} or more.",
            charts.shares_of_game(test.drama.decided_at),
        )
    if test.usage.cells:
        picture = f'<div class="board">{boards.usage_map(test.game, test.usage.cells)}</div>'
        yield _figure("Cells in use", "The percentage of games that used each.", picture)


def _openings(test: Playtest) -> Iterator[str]:
    values, note = test.first_move_scores, "The score that the search expects for the mover"
    if len(values) < 2 or test.luck or not is_trusted(test):
        return
    if picture := boards.first_move_map(test.game, values):
        yield _figure("First moves", f"{note}, in percent.", f'<div class="board">{picture}</div>')
    rows = [[move, f"{score:.0%}"] for move, score in values.items()]
    table = _table([["move", "score"], *rows[:_MOST_MOVES_LISTED]])
    yield _figure("The best first moves", f"{note}.", table)
    first = team_name(test.game, next(iter(test.best.scores)))
    rows = [[" ".join(m), f"{share:.0%}", f"{s:.0%}"] for m, share, s in main_lines(test.best)]
    table = _table([["moves", "games", "score"], *rows])
    yield _figure("Main openings", f"With the score of {first}.", table)


def _games(test: Playtest) -> Iterator[str]:
    for title, trace in example_games(test.best, with_comeback=is_trusted(test)).items():
        returns = zip(seat_names(test.game), trace.returns, strict=True)
        result = ", ".join(f"{seat} {value + 0:+.2g}" for seat, value in returns)
        start = replay(test.game, ())
        viewer = boards.position(test.game, start) + boards.stepper(test.game, start, trace.moves)
        viewer += charts.course(test.best, trace)
        yield _figure(title, "Cut off." if trace.is_cut_off else f"It ends {result}.", viewer)


def _puzzle(test: Playtest, puzzle: Puzzle) -> str:
    start = replay(test.game, puzzle.moves)
    mover = seat_names(test.game)[start.player]
    others = "Every other is proven not to." if puzzle.is_unique else "The search found no other."
    answer = escape(f"{mover} wins by {puzzle.line[0]}. Step through the best play after it.")
    return _figure(
        f"{mover} to move and win",
        f"One move is proven to win, within {puzzle.plies_to_win} plies. {others}",
        f"{boards.position(test.game, start)}<details><summary>The answer</summary><p>{answer}</p>"
        f"{boards.stepper(test.game, start, puzzle.line)}</details>",
    )


def _page(title: str, parts: Iterable[str]) -> str:
    script = f"<script>{(_STATIC / 'report.js').read_text()}</script>"
    return html_page(title, *parts, script, style=(_STATIC / "report.css").read_text())


def _lead(sentences: Sequence[str], doubts: Sequence[str]) -> str:
    cautions = "".join(f'<p class="warning">{escape(text)}</p>' for text in doubts)
    return f"{cautions}<ul>{''.join(f'<li>{escape(text)}</li>' for text in sentences)}</ul>"


def _figures(*figures: str) -> str:
    return f"<section>{''.join(figures)}</section>"


def _figure(title: str, note: str, markup: str) -> str:
    return f"<figure><h3>{escape(title)}</h3><p>{escape(note)}</p>{markup}</figure>"


def _table(rows: Sequence[Sequence[str]]) -> str:
    header, *body = ([escape(cell) for cell in row] for row in rows)
    lines = (f"<tr><th>{name}</th><td>{'</td><td>'.join(cells)}</td></tr>" for name, *cells in body)
    head = f"<thead><tr><th>{'</th><th>'.join(header)}</th></tr></thead>"
    return f"<div><table>{head}<tbody>{''.join(lines)}</tbody></table></div>"
