"""One player's results against another, and how much they show. A draw scores a half.

The games of one opening are not independent: a lopsided opening gives each side one win. So an
opening is one observation. One whose games repeat another's, move for move, moves the mean but adds
no certainty: all the openings together weigh as much as the distinct ones.
"""

import collections
import dataclasses
import math
import statistics
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

Z_95 = statistics.NormalDist().inv_cdf(0.975)
ELO_PER_LOGIT = 400 / math.log(10)
SPRT_ERROR = 0.05  # the chance of each wrong answer
_LEAST_SPRT_OPENINGS = 8  # with fewer, the variance is a guess
_PRIOR_VARIANCE = 0.25  # one coin flip, which keeps a short or one-sided match from seeming certain
# Values of the likelihood's multiplier, as shares of the largest that no result makes infinite.
_MULTIPLIERS = np.geomspace(1e-5, 1 - 1e-9, 160)
_BISECTIONS = 28
_LEAST_SHARE = 0.05  # of a score, for its lower bound, so that no Elo is infinite


@dataclasses.dataclass(frozen=True)
class Estimate:
    value: float
    low: float  # of the 95% interval
    high: float

    def __neg__(self) -> "Estimate":
        return Estimate(-self.value, -self.high, -self.low)

    def fields(self, name: str, digits: int = 1) -> dict[str, float]:
        named = {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}
        return {key: round(value, digits) + 0.0 for key, value in named.items()}

    def bounded(self, name: str, digits: int = 4) -> dict[str, float]:
        """As `fields`, for an object that holds nothing else."""
        return dict(zip([name, "low", "high"], self.fields(name, digits).values(), strict=True))


class _Opening(NamedTuple):
    points: float
    at_stake: float
    games: int  # each has at most one point at stake


@dataclasses.dataclass
class ScoreTally:
    openings: int = 0  # that are distinct
    _counts: collections.Counter[_Opening] = dataclasses.field(default_factory=collections.Counter)

    def add_opening(
        self, points: Sequence[float], at_stake: Sequence[float] = (), *, is_repeat: bool = False
    ) -> None:
        """Both are by game. By default each has a point at stake."""
        stakes = sum(at_stake) if at_stake else len(points)
        self._counts[_Opening(sum(points), stakes, len(points))] += 1
        self.openings += not is_repeat

    def stored(self) -> dict[str, Any]:
        counts = [[*opening, count] for opening, count in self._counts.items()]
        return {"openings": self.openings, "counts": counts}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """Raises ValueError, TypeError or LookupError for what is damaged."""
        counts = {_Opening(float(a), float(b), int(c)): int(n) for a, b, c, n in stored["counts"]}
        is_sound = all(0 <= own.points <= own.at_stake <= own.games for own in counts)
        if not (is_sound and 0 < stored["openings"] <= sum(counts.values()) < 2**31):
            raise ValueError
        return cls(int(stored["openings"]), +collections.Counter(counts))

    def __add__(self, other: "ScoreTally") -> "ScoreTally":
        return ScoreTally(self.openings + other.openings, self._counts + other._counts)

    @property
    def points(self) -> float:
        return math.fsum(own.points * count for own, count in self._counts.items())

    @property
    def at_stake(self) -> float:
        """Between two teams, the number of games."""
        return math.fsum(own.at_stake * count for own, count in self._counts.items())

    @property
    def weight(self) -> float:
        """Of each opening, as evidence."""
        return self.openings / max(self._counts.total(), 1)

    @property
    def score(self) -> float:
        """With one drawn game added, so that its Elo is always finite."""
        return (self.weight * self.points + 0.5) / (self.weight * self.at_stake + 1)

    @property
    def variance_ratio(self) -> float:
        """The variance of the points, over what it would be for independent wins and losses."""
        counts, at_stake = self._counts, self.at_stake
        together = max(at_stake / max(counts.total(), 1), 1)
        if self.openings < 2 or not at_stake:
            return together
        mean = self.points / at_stake
        spread = math.fsum(n * (own.points - mean * own.at_stake) ** 2 for own, n in counts.items())
        spread *= self.weight * self.openings / (self.openings - 1)
        independent = self.weight * at_stake * mean * (1 - mean)
        return (spread + _PRIOR_VARIANCE) / (independent + _PRIOR_VARIANCE)

    def elo(self, z: float = Z_95) -> Estimate:
        return Estimate(*map(to_elo, dataclasses.astuple(self.interval(z))))

    def interval(self, z: float = Z_95) -> Estimate:
        """The scores that a likelihood-ratio test does not reject.

        The likelihood is the empirical one (Owen, 1988), with room for results that have not been
        seen. A win adds a term that is never negative, so it cannot lower the lower bound.
        """
        counts = self._counts or {_Opening(0, 0, 1): 0}
        (points, at_stake, games), copies = np.array([*counts]).T, np.array([*counts.values()])
        multipliers = _MULTIPLIERS[:, None] / games.max()

        def lower_bound(won: np.ndarray) -> float:
            total = float(won @ copies)
            low, high = 0.0, total / (self.at_stake or 1)
            for _ in range(_BISECTIONS if total else 0):
                middle = (low + high) / 2
                ratio = (np.log1p(multipliers * (won / middle - at_stake)) @ copies).max()
                low, high = (middle, high) if self.weight * ratio > z**2 / 2 else (low, middle)
            return max(high, _LEAST_SHARE * (total + 0.5) / (self.at_stake + 1))

        return Estimate(self.score, lower_bound(points), 1 - lower_bound(at_stake - points))

    def log_likelihood_ratio(self, elo0: float, elo1: float) -> float:
        """For "the difference is elo1" against "it is elo0", in the normal approximation."""
        low, high = to_score(elo0), to_score(elo1)
        middle = (low + high) / 2
        variance = self.variance_ratio * middle * (1 - middle)
        return (high - low) * self.weight * (self.points - middle * self.at_stake) / variance

    def sprt(self, elo0: float, elo1: float) -> str | None:
        """Once the sequential test has accepted elo0 or elo1, its name: H0 or H1."""
        ratio = self.log_likelihood_ratio(elo0, elo1)
        if self.openings < _LEAST_SPRT_OPENINGS or abs(ratio) < math.log(1 / SPRT_ERROR - 1):
            return None
        return "H1" if ratio > 0 else "H0"


def to_elo(score: float) -> float:
    """400 Elo are odds of ten to one."""
    return ELO_PER_LOGIT * math.log(score / (1 - score))


def to_score(elo: float) -> float:
    return 1 / (1 + math.exp(-elo / ELO_PER_LOGIT))


def mean_score(scores: Sequence[float], lines: Sequence[Hashable] = ()) -> Estimate:
    """Of single games, each from 0 to 1. With `lines` of moves, repeats add no certainty."""
    counts = collections.Counter(_Opening(score, 1, 1) for score in scores)
    tally = ScoreTally(len(set(lines) or scores), counts)
    mean, interval = tally.points / tally.at_stake, tally.interval()
    return Estimate(mean, min(interval.low, mean), max(interval.high, mean))
