"""Reasons not to trust a playtest. Its player must show that it is strong enough."""

import statistics
from collections.abc import Iterator

from pypolygames.games.teams import team_name
from pypolygames.playtesting.depth import YARDSTICK_SIMULATIONS
from pypolygames.playtesting.playtest import Playtest
from pypolygames.playtesting.wording import elo, percent, sentence

LEAST_GAMES, LEAST_DISTINCT_GAMES = 30, 50
LEAST_SURE_SCORE = 0.25  # against pure MCTS, for the whole of its interval
MOST_MISJUDGED = 0.2  # the gap between the score that the player expects, and what it gets
STILL_GAINING_ELO = 100  # from four times the search
LEVEL_WITHIN = 0.01  # a sound mixed strategy may only draw with a poor one
LOSING_ELO = 20  # likewise
_ADVICE = " Give it a longer --max_time."


def warnings(test: Playtest) -> list[str]:
    return list(map(sentence, _doubts(test)))


def is_trusted(test: Playtest) -> bool:
    """If not, its opinions of moves and positions are left out."""
    return _weakness(test) is None


def _weakness(test: Playtest) -> str | None:
    best, depth, weak = test.best, test.depth, "the player is too weak to trust"
    own, rival = YARDSTICK_SIMULATIONS
    if test.is_untrained:
        return f"{weak}: its network has had no step of training."
    if len(best.games) < LEAST_GAMES:
        return f"only {len(best.games)} games were played, too few to judge the player or the game."
    if depth.over_mcts is None:
        return "the rules are too slow for the player to be tried against pure MCTS in this time."
    score = percent(depth.over_mcts)
    yardstick = f"with {own} simulations it scores {score} against pure MCTS with {rival}"
    if test.luck:
        yardstick = f"it scores {score} against information-set MCTS with {rival} simulations"
    if depth.over_mcts.high < 0.5 - LEVEL_WITHIN * bool(test.luck):
        return f"{weak}: {yardstick}."
    if depth.over_mcts.low < LEAST_SURE_SCORE:
        return f"it is not clear that the player is strong enough: {yardstick}."
    if depth.last_gain.high < -LOSING_ELO:
        return f"{weak}: four times the search makes it worse, at {elo(depth.last_gain)}."
    starts = [best.expected(own.decisions[0].values) for own in best.games if own.decisions]
    ends = [best.expected(own.returns) for own in best.games]
    for team, result in best.scores.items() if starts else ():
        hoped, got = (statistics.fmean(own[team] for own in part) for part in (starts, ends))
        if abs(hoped - got) > MOST_MISJUDGED + (result.high - result.low) / 2:
            name = team_name(test.game, team)
            return f"{weak}: it expects {name} to get {hoped:.0%}, and the games give {got:.0%}."
    return None


def _doubts(test: Playtest) -> Iterator[str]:
    best, lower = test.best, test.levels[-2]
    if weakness := _weakness(test):
        yield weakness + _ADVICE
    if best.solution is not None:
        return
    if not weakness and test.depth.last_gain.low > STILL_GAINING_ELO:
        yield f"the player is far from perfect: a stronger one may find another balance.{_ADVICE}"
    for team, now in best.scores.items() if len(test.levels) > 2 else ():
        if (before := lower.scores[team]).high < now.low:
            yield (
                f"the score of {team_name(test.game, team)} has not settled: it was "
                f"{percent(before)} with {lower.name}, and is {percent(now)} with {best.name}."
            )
    if not test.luck and best.distinct_games < min(LEAST_DISTINCT_GAMES, len(best.games)):
        yield f"only {best.distinct_games} of the {len(best.games):,} games differ from each other."
