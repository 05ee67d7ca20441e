"""What a playtest shows, in plain sentences that claim no more than its intervals allow."""

import itertools
import statistics
from collections.abc import Iterator, Mapping, Sequence

from pypolygames.evaluation.tally import Estimate
from pypolygames.games import loading
from pypolygames.games.teams import Team, team_name
from pypolygames.playtesting.balance import SkillLevel
from pypolygames.playtesting.depth import YARDSTICK_SIMULATIONS
from pypolygames.playtesting.drama import expected_scores
from pypolygames.playtesting.openings import pie_rule
from pypolygames.playtesting.playtest import Playtest

LEAST_DISTINCT_GAMES = 50
FAIR_WITHIN = 0.06  # of an even score, for the whole of an interval
NEARLY_ALWAYS = 0.9
MOST_MISJUDGED = 0.2  # the gap between the score that the player expects, and what it gets
STILL_GAINING_ELO = 100  # from four times the search
LOSING_ELO = 20  # likewise
FLAT_WITHIN_ELO = 75
_MOST_NAMED = 8


def findings(test: Playtest) -> list[str]:
    parts = _balance, _endings, _depth, _openings, _drama, _usage
    first, *rest = (text for part in parts for text in part(test))
    return list(map(_sentence, ["with this player, " * bool(warnings(test)) + first, *rest]))


def warnings(test: Playtest) -> list[str]:
    """Reasons not to trust the findings."""
    return list(map(_sentence, _doubts(test)))


def compare_variants(key: str, tests: Mapping[str, Playtest]) -> list[str]:
    bests = {value: test.best for value, test in tests.items()}
    sentences = []
    if contested := {value: level for value, level in bests.items() if len(level.scores) > 1}:
        value = min(contested, key=lambda value: _imbalance(contested[value]))
        team, score = _leader(level := contested[value])
        verdict = "is the least uneven" + ", and not fair" * (not _may_be_fair(level))
        name = team_name(level.game, team)
        sentences.append(f"Of these, {key}={value} {verdict}: {name} scores {percent(score)}.")
        for (a, one), (b, other) in itertools.pairwise(contested.items()):
            if _leader(one)[0] != _leader(other)[0] and not (
                _may_be_fair(one) or _may_be_fair(other)
            ):
                sentences.append(f"The advantage changes sides between {key}={a} and {key}={b}.")
    for value, level in bests.items():
        team, score = next(iter(level.scores.items()))
        sentences.append(
            f"With {key}={value}, {team_name(level.game, team)} scores {percent(score)}; "
            f"{level.draws:.0%} of the games are drawn, and {level.cut_off:.0%} cut off."
        )
    return sentences


def percent(score: Estimate) -> str:
    return f"{score.value:.0%} ({score.low:.0%} to {score.high:.0%})"


def elo(gain: Estimate) -> str:
    return f"{gain.value:+.0f} Elo ({gain.low:+.0f} to {gain.high:+.0f})"


def _balance(test: Playtest) -> Iterator[str]:
    best, (team, score) = test.best, _leader(test.best)
    name, at_random = team_name(test.game, team), test.levels[0].scores[team]
    if len(best.scores) == 1:
        yield f"{name} scores {percent(score)}, against {percent(at_random)} in random play."
    elif best.cut_off >= NEARLY_ALWAYS:
        yield "too few games end to say whether the game is fair."
    elif best.draws >= NEARLY_ALWAYS:
        yield f"good play leads to a draw: {best.draws:.0%} of the games were drawn."
    elif score.low > best.even_score:
        verdict = "nearly always wins" if score.value >= NEARLY_ALWAYS else "has the advantage"
        yield f"{name} {verdict}, and scores {percent(score)}."
        by_skill = itertools.pairwise(level.scores[team] for level in test.levels)
        if score.low > at_random.high and all(b.high >= a.low for a, b in by_skill):
            yield f"that grows with skill, from {percent(at_random)} in random play."
    elif not _may_be_fair(best):
        team, score = min(best.scores.items(), key=lambda item: item[1].value)
        yield f"{team_name(test.game, team)} is at a disadvantage, and scores {percent(score)}."
    else:
        bounds = (bound for own in best.scores.values() for bound in (own.low, own.high))
        close = all(abs(bound - best.even_score) <= FAIR_WITHIN for bound in bounds)
        verdict = "the game is about even" if close else "no seat is clearly ahead in these games"
        yield f"{verdict}: {name} does best, with {percent(score)}."


def _endings(test: Playtest) -> Iterator[str]:
    best, lengths = test.best, test.best.lengths
    choices = [decision.choices for trace in best.games for decision in trace.decisions]
    yield (
        f"a game takes {statistics.fmean(lengths):.0f} moves on average ({min(lengths)} to "
        f"{max(lengths)}), with {statistics.fmean(choices or [0]):.0f} to choose from at each."
    )
    if 0 < best.draws < NEARLY_ALWAYS:
        yield f"{best.draws:.1%} of the games are drawn."
    if best.cut_off:
        yield (
            f"{best.cut_off:.1%} of the games did not end: they were cut off at "
            f"{test.game.max_plies:,} plies, and count as a half for all."
        )


def _depth(test: Playtest) -> Iterator[str]:
    depth, most = test.depth, test.best.simulations
    if min(depth.over_random.low, depth.elos[most].low) > 0:
        yield f"skill matters: {most:,} simulations are {elo(depth.elos[most])} above random play."
        if depth.last_gain.low > 0:
            yield f"there is more to find: the last two doublings gain {elo(depth.last_gain)}."
        elif depth.last_gain.high >= 0:
            yield f"the last two doublings of the search gain little, {elo(depth.last_gain)}."
    elif max(own.low for own in depth.elos.values()) > 0:
        yield "skill seems to matter, but this player's search does not show how much."
    elif depth.over_random.high < FLAT_WITHIN_ELO:
        cause = "luck decides the games" if test.best.has_chance else "the moves do not matter"
        yield (
            f"no depth was found: the search is {elo(depth.over_random)} above random play. Either "
            f"{cause}, or this player has not found what does."
        )
    else:
        yield f"it is not clear whether skill matters: {elo(depth.over_random)} over random play."


def _openings(test: Playtest) -> Iterator[str]:
    values = test.first_moves
    if len(values) < 2:
        return
    best, *_, worst = values
    scores = [f"{(1 + values[move]) / 2:.0%}" for move in (best, worst)]
    if scores[0] == scores[1]:
        yield f"the search rates all first moves alike, at a score of {scores[0]}."
    else:
        yield (
            f"the search rates {best} the best first move, at {scores[0]}, and {worst} the worst, "
            f"at {scores[1]}."
        )
    first = next(iter(test.best.scores.values()))
    if (pie := pie_rule(test.game, values)) and first.low > 0.5:
        yield f"with a pie rule the first player would play {pie.move}, for {pie.score:.0%}."


def _drama(test: Playtest) -> Iterator[str]:
    if drama := test.drama:
        share = statistics.median(drama.decided_at)
        when = f"{share:.0%} of the way through" if share else "from the first move"
        yield (
            f"by the search's estimates, the lead changes {drama.lead_changes:.1f} times a game, "
            f"{drama.comebacks:.0%} of the wins are comebacks, and a typical one is safe {when}."
        )


def _usage(test: Playtest) -> Iterator[str]:
    usage = test.usage
    cells = [name for name, share in usage.cells.items() if not share]
    if cells and test.best.distinct_games >= LEAST_DISTINCT_GAMES:
        yield f"good play never used {len(cells)} of the {len(usage.cells)} cells: {some(cells)}."
    if moves := [move for move in usage.unused_moves if move not in usage.cells]:
        yield f"it never played {len(moves)} of the {usage.moves} common moves: {some(moves)}."


def _doubts(test: Playtest) -> Iterator[str]:
    best, depth, advice = test.best, test.depth, "Give it a longer --max_time."
    team, score = _leader(best)
    expected = [scores[0] for trace in best.games if (scores := expected_scores(trace, team))]
    mean_return = statistics.fmean((1 + trace.returns[team[0]]) / 2 for trace in best.games)
    gap = abs(statistics.fmean(expected) - mean_return) if expected else 0
    if depth.over_mcts.high < 0.5:
        yield (
            f"the player is too weak to trust: with {YARDSTICK_SIMULATIONS[0]} simulations it "
            f"scores {percent(depth.over_mcts)} against pure MCTS with {YARDSTICK_SIMULATIONS[1]}. "
            + advice
        )
    elif gap > MOST_MISJUDGED + (score.high - score.low) / 2:
        yield (
            f"the player is too weak to trust: it expects {team_name(test.game, team)} to get "
            f"{statistics.fmean(expected):.0%}, and the games give {mean_return:.0%}. {advice}"
        )
    elif depth.last_gain.high < -LOSING_ELO:
        yield f"the player is too weak to trust: more search gains {elo(depth.last_gain)}. {advice}"
    elif depth.last_gain.low > STILL_GAINING_ELO:
        yield f"the player is far from perfect: a stronger one may find another balance. {advice}"
    before = test.levels[-2].scores[team]
    if len(test.levels) > 2 and (before.high < score.low or score.high < before.low):
        yield (
            f"the score has not settled: it was {percent(before)} with {test.levels[-2].name}, and "
            f"is {percent(score)} with {best.name}."
        )
    if best.distinct_games < LEAST_DISTINCT_GAMES:
        yield f"only {best.distinct_games} of the {len(best.games):,} games differ from each other."
    if (adapter := loading.adapter_of(test.game)) and adapter.first.rules.hides_information:
        yield "the search sees what the players cannot, so people will play this game differently."


def some(names: Sequence[str]) -> str:
    return ", ".join(itertools.islice(names, _MOST_NAMED)) + " and more" * (
        len(names) > _MOST_NAMED
    )


def _leader(level: SkillLevel) -> tuple[Team, Estimate]:
    return max(level.scores.items(), key=lambda item: item[1].value)


def _imbalance(level: SkillLevel) -> float:
    return max(abs(score.value - level.even_score) for score in level.scores.values())


def _may_be_fair(level: SkillLevel) -> bool:
    return all(score.low <= level.even_score <= score.high for score in level.scores.values())


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]
