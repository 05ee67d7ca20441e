"""Ratings from several matches, and their uncertainty."""

import dataclasses
import functools
import math
import statistics
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from pypolygames.evaluation.tally import ELO_PER_LOGIT, Z_95, Estimate, ScoreTally, to_elo


def mean_return(returns: Sequence[float]) -> Estimate:
    """For games of one player. Returns lie in -1 to 1, and so does the interval."""
    mean, count = statistics.fmean(returns), len(returns)
    # One imagined game at each extreme, so that equal results do not give an interval of nothing.
    padded = [*returns, -1.0, 1.0]
    centre = statistics.fmean(padded)
    reach = Z_95 * statistics.stdev(padded) / math.sqrt(count + 2)
    return Estimate(mean, max(-1.0, min(centre - reach, mean)), min(1.0, max(centre + reach, mean)))


def mean_estimate(values: Sequence[float], bound: float) -> Estimate:
    """Of values that may be far smaller than their `bound`. Its interval is about Student's."""
    mean, count = statistics.fmean(values), len(values)
    if count < 2:
        return Estimate(mean, -bound, bound)
    # With one imagined value of the opposite sign, so that equal ones do not seem certain.
    spread = statistics.stdev([*values, -math.copysign(max(map(abs, values)), mean)])
    reach = Z_95 * (1 + 1.5 / (count - 1)) * spread / math.sqrt(count)
    return Estimate(mean, max(mean - reach, -bound), min(mean + reach, bound))


def score_of_lead(lead: Estimate) -> Estimate:
    """A lead in returns is from -2 to 2."""
    return Estimate(*(0.5 + own / 4 for own in dataclasses.astuple(lead)))


def elo_of_lead(lead: Estimate) -> Estimate:
    scores = dataclasses.astuple(score_of_lead(lead))
    return Estimate(*(to_elo(min(max(own, 0.001), 0.999)) for own in scores))


def rating_from(matches: Sequence[tuple[float, ScoreTally]]) -> float:
    """From results against players of known Elo. The closer matches count for more."""
    return statistics.fmean(
        [elo + to_elo(tally.score) for elo, tally in matches],
        [own.weight * own.at_stake * own.score * (1 - own.score) for _, own in matches],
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
        quantile = _students_95(degrees)
    difference = statistics.fmean(groups[0]) - statistics.fmean(groups[1])
    reach = quantile * math.sqrt(2 * variance / len(own))
    return Estimate(difference, difference - reach, difference + reach)


def _students_95(degrees: int) -> float:
    from mpmath import fp  # which torch brings too

    tails = functools.partial(fp.betainc, degrees / 2, 0.5, 0, regularized=True)
    return float(fp.findroot(lambda t: tails(degrees / (degrees + t * t)) - 0.05, Z_95))


def fit_ratings(tallies: Mapping[tuple[str, str], ScoreTally], anchor: str) -> dict[str, Estimate]:
    """The maximum-likelihood ratings of players who are all linked by games, with `anchor` at 0.

    A tally is the first player's of its pair. Intervals come from the sandwich estimate; that of a
    single match is its own.
    """
    if len(tallies) == 1:
        (((first, second), tally),) = tallies.items()
        own = tally.elo()
        other = {first: own} if anchor == second else {second: -own}
        return other | {anchor: Estimate(0.0, 0.0, 0.0)}
    others = sorted({name for pair in tallies for name in pair} - {anchor})
    # One row for each pairing, whose product with the ratings is the first player's lead.
    signs = np.array([[(name == a) - (name == b) for name in others] for a, b in tallies], float)
    fitted = dict(zip(others, fit_leads(signs, list(tallies.values())), strict=True))
    return fitted | {anchor: Estimate(0.0, 0.0, 0.0)}


def fit_leads(signs: NDArray[np.float64], tallies: Sequence[ScoreTally]) -> list[Estimate]:
    """The Elo of each column, where a row's product with those is the lead in its match."""
    # Each player's imagined drawn game is shared among its pairings.
    prior = min(1.0, (signs.shape[1] + 1) / (2 * len(tallies)))
    games = np.array([tally.weight * tally.at_stake + prior for tally in tallies])
    points = np.array([tally.weight * tally.points + prior / 2 for tally in tallies])

    ratings = np.zeros(signs.shape[1])
    for _ in range(200):
        expected = 1 / (1 + np.exp(-signs @ ratings))
        weights = games * expected * (1 - expected)
        inverse = np.linalg.inv(signs.T * weights @ signs)
        step = inverse @ signs.T @ (points - games * expected)
        longest = np.abs(signs @ step).max()
        if longest < 1e-9:
            break
        ratings += step / max(1.0, longest)  # Newton's full step can overshoot

    variances = weights * [tally.variance_ratio for tally in tallies]
    reach = Z_95 * np.sqrt(np.diag(inverse @ (signs.T * variances @ signs) @ inverse))
    bounds = ELO_PER_LOGIT * np.stack([ratings, ratings - reach, ratings + reach], axis=1)
    return [Estimate(*row) for row in bounds.tolist()]
