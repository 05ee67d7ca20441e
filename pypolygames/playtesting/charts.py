"""A playtest's figures as charts, each narrow enough for a phone."""

import collections
import math
from collections.abc import Mapping, Sequence

from pypolygames.evaluation.chart import Chart, Mark, Ticks, ticks
from pypolygames.evaluation.tally import Estimate
from pypolygames.games.teams import team_name
from pypolygames.playtesting.balance import SkillLevel
from pypolygames.playtesting.drama import expected_scores
from pypolygames.playtesting.games import GameTrace
from pypolygames.playtesting.playtest import SIMULATIONS
from pypolygames.playtesting.wording import elo, percent

_WIDTH, _BOTTOM = 400, 190
_SHARES = {quarters / 4: f"{quarters / 4:.0%}" for quarters in range(5)}
_MOST_BARS = 25


def level_name(simulations: int) -> str:
    return str(simulations or "random")


def scores(levels: Sequence[SkillLevel], names: Sequence[str], caption: str) -> str:
    chart = _chart(dict(enumerate(names)), _SHARES, caption)
    teams = {team: level.game for level in levels for team in level.scores}
    series = []
    for team, game in teams.items():
        own = {i: level.scores[team] for i, level in enumerate(levels) if team in level.scores}
        series.append(
            (team_name(game, team), chart.curve([_mark(*p, percent(p[1])) for p in own.items()]))
        )
    return chart.draw(series)


def endings(levels: Sequence[SkillLevel], names: Sequence[str], caption: str) -> str:
    chart = _chart(dict(enumerate(names)), _SHARES, caption)
    shares = {
        "drawn by the rules": [level.draws for level in levels],
        "cut off at the ply limit": [level.cut_off for level in levels],
    }
    return chart.draw(
        [
            (name, chart.curve([Mark(i, y, y, y, f"{y:.1%}") for i, y in enumerate(own)]))
            for name, own in shares.items()
        ]
    )


def depth(curves: Mapping[str, Mapping[int, Estimate]]) -> str:
    """Each curve has a name, and an Elo by simulations."""
    points = [point for curve in curves.values() for point in curve.values()]
    up = ticks(min(p.low for p in points), max(200, *(p.high for p in points)), 5)
    rungs = sorted({simulations for curve in curves.values() for simulations in curve})
    across: Ticks = {n.bit_length(): level_name(n) * (n in SIMULATIONS) for n in rungs}
    chart = _chart(across, up, "simulations a move")
    return chart.draw(
        [
            (name, chart.curve([_mark(n.bit_length(), own, elo(own)) for n, own in curve.items()]))
            for name, curve in curves.items()
        ]
    )


def histogram(values: Sequence[int], caption: str) -> str:
    width = math.ceil((max(values) - min(values) + 1) / _MOST_BARS)
    counts = collections.Counter(value // width * width for value in values)
    heights = {x - 0.45: 100 * count / len(values) for x, count in counts.items()}
    across = ticks(min(counts) - 1, max(*(x + width for x in counts), min(counts) + 4), 5)
    chart = _chart(
        {x: text * (x >= 0) for x, text in across.items()}, _percentages(heights), caption
    )
    return chart.draw([("", chart.bars(heights, width))])


def shares_of_game(shares: Sequence[float]) -> str:
    """A histogram, from the start of a game to its end."""
    counts = collections.Counter(min(int(share * _MOST_BARS), _MOST_BARS - 1) for share in shares)
    heights = {bar / _MOST_BARS: 100 * count / len(shares) for bar, count in counts.items()}
    chart = _chart(_SHARES, _percentages(heights), "of the game")
    return chart.draw([("", chart.bars(heights, 1 / _MOST_BARS))])


def _percentages(heights: Mapping[float, float]) -> Ticks:
    return {y: f"{text}%" for y, text in ticks(0, max(heights.values()), 5).items()}


def choices(level: SkillLevel) -> str:
    means = level.choices_by_move()
    chart = _chart(ticks(0, max(len(means), 5), 5), ticks(0, max([*means, 5]), 5), "move")
    return chart.draw([("", chart.curve([Mark(i, y, y, y) for i, y in enumerate(means, 1)]))])


def course(level: SkillLevel, trace: GameTrace) -> str:
    """Each team's expected score through a game. The page moves the cursor along it."""
    chart = Chart(ticks(0, max(len(trace.moves), 5), 5), _SHARES, "ply", _WIDTH, 110)
    plies, series = [*(decision.ply for decision in trace.decisions), len(trace.moves)], []
    for team in list(level.scores)[: 1 if level.game.is_two_player_zero_sum else None]:
        own = [*expected_scores(level, trace, team), level.expected(trace.returns)[team]]
        marks = [Mark(ply, y, y, y) for ply, y in zip(plies, own, strict=True)]
        series.append((f"expected score of {team_name(level.game, team)}", chart.curve(marks)))
    step = (chart.x(100) - chart.x(0)) / 100
    cursor = (
        f'<path d="M{chart.x(0)} {chart.y(0)}V{chart.y(1)}" data-step="{step}" stroke="#e8502f"/>'
    )
    return chart.draw(series, cursor)


def _chart(across: Ticks, up: Ticks, caption: str) -> Chart:
    return Chart(across, up, caption, _WIDTH, _BOTTOM)


def _mark(x: float, estimate: Estimate, title: str) -> Mark:
    return Mark(x, estimate.value, estimate.low, estimate.high, title)
