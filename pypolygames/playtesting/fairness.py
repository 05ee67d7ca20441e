"""Who is ahead, in one game or among variants. No tie gets a winner, whatever the order."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence

from pypolygames.evaluation.tally import Estimate
from pypolygames.games.teams import Team, team_name
from pypolygames.playtesting.balance import SkillLevel
from pypolygames.playtesting.wording import listed, percent

FAIR_WITHIN = 0.06  # of an even score, for the whole of an interval
NEARLY_ALWAYS = 0.9
# A verdict rests on intervals so much wider, or one fair game in twenty would be called unfair.
VERDICT_WIDTH = 1.4


def describe_balance(levels: Sequence[SkillLevel]) -> Iterator[str]:
    """`levels` are weakest first."""
    best, leaders = levels[-1], _leaders(levels[-1])
    if len(best.scores) == 1:
        ((team, score),) = best.scores.items()
        name, at_random = team_name(best.game, team), percent(levels[0].scores[team])
        yield f"{name} scores {percent(score)}, against {at_random} in random play."
        return
    yield _proven_result(best) or _verdict(best)
    if len(leaders) == 1:
        by_skill = [level.scores[leaders[0]] for level in levels]
        never_falls = all(b.high >= a.low for a, b in itertools.pairwise(by_skill))
        if by_skill[-1].low > by_skill[0].high and never_falls:
            name = team_name(best.game, leaders[0])
            yield f"the score of {name} grows with skill, from {percent(by_skill[0])} at random."


def compare_variants(key: str, variants: Mapping[str, SkillLevel]) -> list[str]:
    """It ends with a sentence for each."""
    levels = {f"{key}={value}": variants[value] for value in sorted(variants, key=_numbers_first)}
    contested = {name: level for name, level in levels.items() if len(level.scores) > 1}
    sentences = [_least_uneven(contested)] if contested else []
    for (a, one), (b, other) in itertools.pairwise(contested.items()):
        if (first := _leaders(one)) and (then := _leaders(other)) and not {*first} & {*then}:
            sentences.append(f"The advantage changes sides between {a} and {b}.")
    for name, level in levels.items():
        sentences.append(
            f"With {name}, {_first_score(level)}; {level.draws:.0%} of the games are drawn, and "
            f"{level.cut_off:.0%} cut off."
        )
    return sentences


def _proven_result(level: SkillLevel) -> str | None:
    if level.solution is None:
        return None
    winners = [team for team in level.scores if level.score_of(level.solution, team) == 1]
    if not winners:
        return f"perfect play leads to a draw, which is proven; {level.draws:.0%} of the games did."
    name, score = team_name(level.game, winners[0]), percent(level.scores[winners[0]])
    return f"{name} wins with perfect play, which is proven, and scores {score} in these games."


def _verdict(level: SkillLevel) -> str:
    scores, even, leaders = level.scores, level.even_score, _leaders(level)
    if level.cut_off >= NEARLY_ALWAYS:
        return "too few games end to say whether the game is fair."
    if level.draws >= NEARLY_ALWAYS:
        return f"good play leads to a draw: {level.draws:.0%} of the games were drawn."
    many, clauses = len(scores) > 2, []
    if sweepers := _sweepers(level):
        clauses.append(_clause(level, sweepers, *[f"won all {len(level.games):,} games"] * 2))
    elif leaders:
        is_sure = scores[leaders[0]].value >= NEARLY_ALWAYS
        one = "nearly always wins" if is_sure else "has the advantage"
        clauses.append(_clause(level, leaders, one, "share the lead"))
    behind = [team for team, score in _sure_scores(level).items() if score.high < even]
    if behind and (many or not clauses):
        never = all(scores[team].value == 0 for team in behind)
        verbs = ["never won"] * 2 if never else ["is at a disadvantage", "are at a disadvantage"]
        is_open = not clauses and len(behind) + 1 < len(scores)
        clauses += [_clause(level, behind, *verbs), *["no other is clearly ahead"] * is_open]
    if not clauses:
        low, high = min(s.low for s in scores.values()), max(s.high for s in scores.values())
        is_close = max(high - even, even - low) <= FAIR_WITHIN
        verdict = (
            "the game is about even" if is_close else "no seat is clearly ahead in these games"
        )
        clauses.append(f"{verdict}: each seat's score is between {low:.0%} and {high:.0%}")
    return "; ".join(clauses) + f". An even score is {even:.0%}" * many + "."


def _clause(level: SkillLevel, teams: Sequence[Team], of_one: str, of_several: str) -> str:
    names = listed(team_name(level.game, team) for team in teams)
    scores = listed(percent(level.scores[team]) for team in teams)
    return f"{names} {of_one if len(teams) == 1 else of_several}, with {scores}"


def _sweepers(level: SkillLevel) -> list[Team]:
    return [team for team, score in level.scores.items() if score.value == 1]


def _leaders(level: SkillLevel) -> list[Team]:
    """The one that is most clearly above an even score, and any that may be its equal."""
    scores = _sure_scores(level)
    highest = max(score.low for score in scores.values())
    if highest <= (even := level.even_score):
        return []
    return [
        team
        for team, own in scores.items()
        if own.low == highest or (own.high >= highest and own.value > even + FAIR_WITHIN / 2)
    ]


def _sure_scores(level: SkillLevel) -> dict[Team, Estimate]:
    return {
        team: Estimate(value, *(value + VERDICT_WIDTH * (bound - value) for bound in bounds))
        for team, score in level.scores.items()
        for value, *bounds in [dataclasses.astuple(score)]
    }


def _least_uneven(levels: Mapping[str, SkillLevel]) -> str:
    gaps = {name: _imbalance(level) for name, level in levels.items()}
    least = [name for name, gap in gaps.items() if gap.low <= min(g.high for g in gaps.values())]
    is_unfair = all(gaps[name].low > 0 or _sweepers(levels[name]) for name in least)
    if len(least) == 1:
        verdict = "is the least uneven" + ", and not fair" * is_unfair
        return f"Of these, {least[0]} {verdict}: {_first_score(levels[least[0]])}."
    verdict = "None is fair, and these" if is_unfair else "These"
    return f"{verdict} games do not show which of {listed(least)} is the least uneven."


def _imbalance(level: SkillLevel) -> Estimate:
    """The furthest that a score is from an even one."""
    even, scores = level.even_score, _sure_scores(level).values()
    return Estimate(
        max(abs(score.value - even) for score in scores),
        max(max(score.low - even, even - score.high, 0) for score in scores),
        max(max(score.high - even, even - score.low) for score in scores),
    )


def _first_score(level: SkillLevel) -> str:
    team, score = next(iter(level.scores.items()))
    even = f", where {level.even_score:.0%} is even" * (len(level.scores) > 2)
    return f"{team_name(level.game, team)} scores {percent(score)}{even}"


def _numbers_first(value: str) -> tuple[float, int, str]:
    try:
        return float(value), 0, value
    except ValueError:
        return float("inf"), len(value), value  # so that Hex9 comes before Hex11
