"""Elo and its uncertainty. A draw scores a half, and 400 Elo are odds of ten to one.

The games of one opening are not independent: a lopsided opening gives each side one win. So the
variance is measured between openings, and every interval and test here uses it. An opening whose
games repeat an earlier one's, move for move, is no new evidence: it joins that one.
"""

import collections
import dataclasses
import math
import operator
import statistics
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

Z_95 = statistics.NormalDist().inv_cdf(0.975)
ELO_PER_LOGIT = 400 / math.log(10)
SPRT_ERROR = 0.05  # the chance of each wrong answer
_LEAST_SPRT_OPENINGS = 8  # with fewer, the variance is a guess
_PRIOR_VARIANCE = 0.25  # one coin flip, which keeps a short or one-sided match from seeming certain


@dataclasses.dataclass(frozen=True)
class Estimate:
    value: float
    low: float  # of the 95% interval
    high: float

    def fields(self, name: str, digits: int = 1) -> dict[str, float]:
        named = {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}
        return {key: round(value, digits) + 0.0 for key, value in named.items()}

    def bounded(self, name: str, digits: int = 4) -> dict[str, float]:
        """As `fields`, for an object that holds nothing else."""
        return dict(zip([name, "low", "high"], self.fields(name, digits).values(), strict=True))


@dataclasses.dataclass
class ScoreTally:
    """One player's results against another, as sums over openings."""

    openings: int = 0
    games: int = 0
    points: float = 0.0
    games_squared: int = 0
    points_squared: float = 0.0
    points_by_games: float = 0.0

    def add_opening(self, scores: Sequence[float], times_before: int = 0) -> None:
        games, points = len(scores), sum(scores)
        growth = (times_before + 1) ** 2 - times_before**2
        self.openings += times_before == 0
        self.games += games
        self.points += points
        self.games_squared += growth * games**2
        self.points_squared += growth * points**2
        self.points_by_games += growth * points * games

    def __add__(self, other: "ScoreTally") -> "ScoreTally":
        return ScoreTally(*map(operator.add, dataclasses.astuple(self), dataclasses.astuple(other)))

    @property
    def score(self) -> float:
        """With one drawn game added, so that its Elo is always finite."""
        return (self.points + 0.5) / (self.games + 1)

    @property
    def variance_ratio(self) -> float:
        """The variance of the points, over what it would be for independent wins and losses."""
        games_together = self.games_squared / self.games if self.games else 1.0
        if self.openings < 2:
            return games_together
        mean = self.points / self.games
        spread = (
            self.points_squared - 2 * mean * self.points_by_games + mean**2 * self.games_squared
        )
        spread *= self.openings / (self.openings - 1)
        doubt = _PRIOR_VARIANCE * max(1, games_together / 2) ** 2
        return (spread + doubt) / (self.games * mean * (1 - mean) + _PRIOR_VARIANCE)

    def elo(self, z: float = Z_95) -> Estimate:
        return Estimate(*map(to_elo, dataclasses.astuple(self.interval(z))))

    def interval(self, z: float = Z_95) -> Estimate:
        """Of the score: Wilson's, for the number of independent games that these are worth."""
        score, pull = self.score, z**2 * self.variance_ratio / max(self.games, 1)
        centre = (score + pull / 2) / (1 + pull)
        reach = math.sqrt(pull * score * (1 - score) + pull**2 / 4) / (1 + pull)
        return Estimate(score, centre - reach, centre + reach)

    def log_likelihood_ratio(self, elo0: float, elo1: float) -> float:
        """For "the difference is elo1" against "it is elo0", in the normal approximation."""
        low, high = to_score(elo0), to_score(elo1)
        middle = (low + high) / 2
        variance = self.variance_ratio * middle * (1 - middle)
        return (high - low) * (self.points - middle * self.games) / variance

    def sprt(self, elo0: float, elo1: float) -> str | None:
        """Once the sequential test has accepted elo0 or elo1, its name: H0 or H1."""
        ratio = self.log_likelihood_ratio(elo0, elo1)
        if self.openings < _LEAST_SPRT_OPENINGS or abs(ratio) < math.log(1 / SPRT_ERROR - 1):
            return None
        return "H1" if ratio > 0 else "H0"


def to_elo(score: float) -> float:
    return ELO_PER_LOGIT * math.log(score / (1 - score))


def to_score(elo: float) -> float:
    return 1 / (1 + math.exp(-elo / ELO_PER_LOGIT))


def mean_return(returns: Sequence[float]) -> Estimate:
    """For games of one player. Returns lie in -1 to 1, and so does the interval."""
    mean, count = statistics.fmean(returns), len(returns)
    # One imagined game at each extreme, so that equal results do not give an interval of nothing.
    padded = [*returns, -1.0, 1.0]
    centre = statistics.fmean(padded)
    reach = Z_95 * statistics.stdev(padded) / math.sqrt(count + 2)
    return Estimate(mean, max(-1.0, min(centre - reach, mean)), min(1.0, max(centre + reach, mean)))


def mean_score(scores: Sequence[float], lines: Sequence[Hashable] = ()) -> Estimate:
    """Of single games, each from 0 to 1. With `lines` of moves, repeats add no certainty."""
    tally, seen = ScoreTally(), collections.Counter[Hashable]()
    for score, line in zip(scores, lines or range(len(scores)), strict=True):
        tally.add_opening([score], seen[line])
        seen[line] += 1
    mean, interval = tally.points / tally.games, tally.interval()
    return Estimate(mean, min(interval.low, mean), max(interval.high, mean))


def rating_from(matches: Sequence[tuple[float, ScoreTally]]) -> float:
    """From results against players of known Elo. The closer matches count for more."""
    return statistics.fmean(
        [elo + to_elo(tally.score) for elo, tally in matches],
        [tally.games * tally.score * (1 - tally.score) for _, tally in matches],
    )


def lead(own: Sequence[Estimate], other: Sequence[Estimate]) -> Estimate:
    """Of one recipe's runs over as many of another's, by Student's t on their ratings.

    The ratings are of one fit. A few can agree by chance, so their variance is taken to be at least
    what the games alone give.
    """
    groups = [[rating.value for rating in group] for group in (own, other)]
    # An interval is of a difference from the anchor, and so holds two players' noise.
    reaches = [
        rating.high - rating.value for rating in [*own, *other] if rating.high > rating.value
    ]
    variance, quantile = statistics.fmean((reach / Z_95) ** 2 for reach in reaches) / 2, Z_95
    if degrees := 2 * (len(own) - 1):
        variance = max(variance, statistics.fmean(map(statistics.variance, groups)))
        quantile += 2.4 / (degrees - 0.98)  # Student's, to within 1%
    difference = statistics.fmean(groups[0]) - statistics.fmean(groups[1])
    reach = quantile * math.sqrt(2 * variance / len(own))
    return Estimate(difference, difference - reach, difference + reach)


def fit_ratings(tallies: Mapping[tuple[str, str], ScoreTally], anchor: str) -> dict[str, Estimate]:
    """The maximum-likelihood ratings of players who are all linked by games, with `anchor` at 0.

    A tally is the first player's of its pair. Intervals come from the sandwich estimate.
    """
    others = sorted({name for pair in tallies for name in pair} - {anchor})
    # One row for each pairing, whose product with the ratings is the first player's lead.
    signs = np.array([[(name == a) - (name == b) for name in others] for a, b in tallies], float)
    # Each player's imagined drawn game is shared among its pairings.
    prior = min(1.0, (len(others) + 1) / (2 * len(tallies)))
    games = np.array([tally.games + prior for tally in tallies.values()])
    points = np.array([tally.points + prior / 2 for tally in tallies.values()])

    ratings = np.zeros(len(others))
    for _ in range(200):
        expected = 1 / (1 + np.exp(-signs @ ratings))
        weights = games * expected * (1 - expected)
        inverse = np.linalg.inv(signs.T * weights @ signs)
        step = inverse @ signs.T @ (points - games * expected)
        longest = np.abs(signs @ step).max()
        if longest < 1e-9:
            break
        ratings += step / max(1.0, longest)  # Newton's full step can overshoot

    variances = weights * [tally.variance_ratio for tally in tallies.values()]
    reach = Z_95 * np.sqrt(np.diag(inverse @ (signs.T * variances @ signs) @ inverse))
    bounds = ELO_PER_LOGIT * np.stack([ratings, ratings - reach, ratings + reach], axis=1)
    fitted = {name: Estimate(*row) for name, row in zip(others, bounds.tolist(), strict=True)}
    return fitted | {anchor: Estimate(0.0, 0.0, 0.0)}
