"""The course of the games, as the search saw it: leads, comebacks, and when they were decided."""

import dataclasses
import itertools
import statistics
from collections.abc import Sequence

from pypolygames.games.teams import Team
from pypolygames.playtesting.balance import SkillLevel
from pypolygames.playtesting.games import GameTrace

LEAST_LEAD = 0.2  # in expected score, over the next team: 60% against 40%
DECIDED = 0.9  # the winner's expected score, from which it never falls back
COMEBACK = 0.5  # of an even score: the winner was once expected to get less


@dataclasses.dataclass(frozen=True)
class Drama:
    lead_changes: float  # in a game
    comebacks: float  # the share of the games that had a winner
    decided_at: Sequence[float]  # for each of those, as a share of its length


def expected_scores(level: SkillLevel, trace: GameTrace, team: Team) -> list[float]:
    """Before each of the players' moves."""
    return [level.expected(decision.values)[team] for decision in trace.decisions]


def measure_drama(level: SkillLevel) -> Drama | None:
    """None if no game had a winner and a loser."""
    courses = [course for trace in level.games if (course := _winners_course(level, trace))]
    if len(level.scores) < 2 or not courses:
        return None
    return Drama(
        statistics.fmean(_lead_changes(level, trace) for trace in level.games),
        statistics.fmean(min(course) < COMEBACK * level.even_score for course in courses),
        [_decided_at(course) for course in courses],
    )


def example_games(level: SkillLevel, *, with_comeback: bool = True) -> dict[str, GameTrace]:
    """By their titles."""
    ending = statistics.mode(tuple(trace.returns) for trace in level.games)
    usual = [trace for trace in level.games if tuple(trace.returns) == ending]
    usual.sort(key=lambda trace: len(trace.decisions))
    examples = {
        "A typical game": usual[len(usual) // 2],
        "The shortest game": min(level.games, key=lambda trace: len(trace.decisions)),
    }
    lows = [(min(_winners_course(level, trace) or [1]), trace) for trace in level.games]
    low, comeback = min(lows, key=lambda pair: pair[0])
    if with_comeback and low < level.even_score - LEAST_LEAD / 2:
        examples[f"The greatest comeback, from {low:.0%}"] = comeback
    return examples


def _winners_course(level: SkillLevel, trace: GameTrace) -> list[float]:
    winners = [team for team in level.scores if level.score_in(trace, team) == 1]
    return expected_scores(level, trace, winners[0]) if len(winners) == 1 else []


def _lead_changes(level: SkillLevel, trace: GameTrace) -> int:
    leaders = []
    for decision in trace.decisions:
        scores = list(level.expected(decision.values).values())
        best, second, *_ = sorted(scores, reverse=True)
        if best - second >= LEAST_LEAD:
            leaders.append(scores.index(best))
    return sum(a != b for a, b in itertools.pairwise(leaders))


def _decided_at(course: Sequence[float]) -> float:
    open_until = max((i + 1 for i, score in enumerate(course) if score < DECIDED), default=0)
    return open_until / len(course)
