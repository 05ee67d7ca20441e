"""The values of the first moves, the main lines, and what a pie rule would do."""

import collections
import dataclasses
import random
import statistics
import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pypolygames import _core
from pypolygames.games.survey import survey_of
from pypolygames.playtesting.balance import SkillLevel
from pypolygames.playtesting.searcher import Searcher, after_chance

MOST_SIMULATIONS = 4096
MOST_DEALS, DEAL_SIMULATIONS = 200, 64
PROOF_FACTOR = 64  # times as many, for a proof of the start
MAIN_LINES, LONGEST_LINE = 6, 6
LEAST_MAIN_SHARE = 0.1  # lines are as long as leaves the commonest with this share of the games


class MainLine(NamedTuple):
    moves: tuple[str, ...]
    share: float  # of the games
    score: float  # of the first team


@dataclasses.dataclass(frozen=True)
class PieRule:
    """The second player may take the first move for its own, so the first offers the most even."""

    move: str
    score: float  # of the first player


def first_move_values(searcher: Searcher, deadline: float) -> dict[str, float]:
    """From -1 to 1 for their mover, best first. If chance moves before, they are means over it."""
    starts = after_chance(_core.State(searcher.game), random.Random(0))
    tries = [(s, weight, move) for s, weight in starts if s.player >= 0 for move in s.legal_moves()]

    def assess_share(core: int) -> Iterator[tuple[str, float, float]]:
        for state, weight, move in tries[core :: searcher.cores]:
            (following := state.copy()).play(move)
            yield move, searcher.assess(following, simulations).returns[state.player], weight

    simulations = 1
    while True:  # deeper and deeper, while another pass will fit
        began, assessed = time.monotonic(), searcher.on_all_cores(assess_share)
        took = time.monotonic() - began
        if simulations >= MOST_SIMULATIONS or began + 5 * took > deadline:
            break
        simulations *= 4
    by_move = collections.defaultdict(list)
    for move, value, weight in assessed:
        by_move[move].append((value, weight))
    values = {move: statistics.fmean(*zip(*own, strict=True)) for move, own in by_move.items()}
    return dict(sorted(values.items(), key=lambda item: (-item[1], item[0])))


def rolled_out_first_moves(searcher: Searcher, deadline: float) -> dict[str, float]:
    """As `first_move_values`, where information is hidden: of those that the search tries."""
    rng, by_move = random.Random(0), collections.defaultdict(list)
    for _ in range(MOST_DEALS):
        state = _core.State(searcher.game)
        while state.player == _core.CHANCE:
            state.play(state.random_move(rng.getrandbits(64)))
        results = (
            searcher.search([state], DEAL_SIMULATIONS, rng.getrandbits(64))
            if state.player >= 0
            else []
        )
        for own in (own for result in results for own in result.candidates if own.visits):
            by_move[own.move].append(own.value)
        if time.monotonic() > deadline:
            break
    values = {move: statistics.fmean(own) for move, own in by_move.items()}
    return dict(sorted(values.items(), key=lambda item: (-item[1], item[0])))


def solve(searcher: Searcher, deadline: float) -> list[float] | None:
    """The returns of perfect play, if a search can prove them in time."""
    game, simulations = searcher.game, 64
    if not game.is_two_player_zero_sum or survey_of(game).has_chance:
        return None
    while simulations <= PROOF_FACTOR * MOST_SIMULATIONS:
        began, (returns, proven) = time.monotonic(), searcher.assess(_core.State(game), simulations)
        if proven:
            return returns
        if began + 5 * (time.monotonic() - began) > deadline:
            break
        simulations *= 4
    return None


def pie_rule(game: _core.Game, values: Mapping[str, float]) -> PieRule | None:
    """None unless the game is for two, and its first turn is one move, with a choice."""
    start = _core.State(game)
    if not game.is_two_player_zero_sum or start.player != 0 or len(values) < 2:
        return None
    move = min(values, key=lambda move: abs(values[move]))
    start.play(move)
    return PieRule(move, (1 - abs(values[move])) / 2) if start.player == 1 else None


def main_lines(level: SkillLevel) -> list[MainLine]:
    """Of the players' moves, without chance's."""
    first_team, games = next(iter(level.scores)), [(own.chosen, own) for own in level.games]
    for length in range(LONGEST_LINE, 0, -1):
        scores = collections.defaultdict(list)
        for moves, trace in games:
            scores[tuple(moves[:length])].append(level.score_in(trace, first_team))
        if max(map(len, scores.values())) >= LEAST_MAIN_SHARE * len(games):
            break
    lines = [MainLine(m, len(own) / len(games), statistics.fmean(own)) for m, own in scores.items()]
    return sorted(lines, key=lambda line: -line.share)[:MAIN_LINES]
