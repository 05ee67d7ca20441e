"""What a run's folder says of it. It reads no checkpoint, and so needs none of a user's code."""

import contextlib
import dataclasses
import functools
import itertools
import math
import statistics
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

from pypolygames.checkpoint.folder import RunFolder
from pypolygames.evaluation import progress
from pypolygames.evaluation.progress import Baseline, Match, Network
from pypolygames.evaluation.tally import Z_95, Estimate

RECENT_SHARE = 1 / 3  # of a run's time, by which it is judged
_RATING_NOISE = 70  # about the standard error of one in the metrics, which has a few dozen games

Row = dict[str, float]


class Rated(NamedTuple):
    seconds: float
    elo: Estimate


@dataclasses.dataclass(frozen=True)
class History:
    name: str
    settings: Mapping[str, Any]
    epochs: list[Row]  # each with its `duration` too
    matches: list[Match]

    @classmethod
    def read(cls, folder: RunFolder, name: str) -> Self:
        settings, epochs, before = {}, [], 0.0
        with contextlib.suppress(OSError, ValueError):
            settings = tomllib.loads(folder.config.read_text("utf-8"))
        for stored in folder.rows(folder.metrics):
            row = {n: v for n, v in stored.items() if isinstance(v, int | float) and abs(v) < 1e18}
            if row.get("seconds", 0) > before:
                epochs.append(row | {"duration": row["seconds"] - before})
                before = row["seconds"]
        return cls(name, settings, epochs, progress.read_matches(folder))

    @property
    def seconds(self) -> float:
        return self.epochs[-1]["seconds"] if self.epochs else 0.0

    @functools.cached_property
    def ratings(self) -> dict[Network | Baseline, Estimate]:
        return progress.ratings_of(self.matches)

    @functools.cached_property
    def curve(self) -> list[Rated]:
        """Where no matches were kept, the metrics have each rating, from soon after it was made."""
        fitted = [Rated(p.seconds, r) for p, r in self.ratings.items() if isinstance(p, Network)]
        first, reach = min((own.seconds for own in fitted), default=math.inf), Z_95 * _RATING_NOISE
        rated = [row for row in self.epochs if "elo" in row and row["seconds"] < first]
        earlier = [
            Rated(next(rows)["seconds"], Estimate(elo, elo - reach, elo + reach))
            for elo, rows in itertools.groupby(rated, lambda row: row["elo"])
        ]
        return earlier + sorted(fitted, key=lambda own: own.seconds)

    @functools.cached_property
    def lead(self) -> tuple[Baseline, Estimate] | None:
        """Of the newest network that was rated."""
        stored = (Baseline(progress.SIMULATIONS), self.curve[-1].elo) if self.curve else None
        return progress.lead_over_mcts(self.matches, self.ratings) or stored

    @functools.cached_property
    def gain(self) -> Estimate | None:
        """The Elo that a doubling of the time has lately brought."""
        if self.matches:
            return progress.gain_of_a_doubling(self.matches)
        recent = [own for own in self.curve if own.seconds >= progress.RECENT_SHARE * self.seconds]
        if len(recent) < 2:
            return None
        across = [math.log2(own.seconds) for own in recent]
        slope = statistics.linear_regression(across, [own.elo.value for own in recent]).slope
        reach = Z_95 * _RATING_NOISE / math.sqrt(len(across) * statistics.pvariance(across))
        return Estimate(slope, slope - reach, slope + reach)

    def recent(self, name: str) -> float | None:
        """A metric's mean over the last part of the run. A time is given as a share of that."""
        since = (1 - RECENT_SHARE) * self.seconds
        if not (rows := [row for row in self.epochs if name in row and row["seconds"] >= since]):
            return None
        if name.startswith("time_"):
            return sum(row[name] for row in rows) / sum(row["duration"] for row in rows)
        return statistics.fmean([row[name] for row in rows], [row["duration"] for row in rows])

    def stages(self) -> Iterator[tuple[float, str]]:
        """When each but the first began, to within an epoch, and what was new in it."""
        for before, row in itertools.pairwise(self.epochs):
            grown = [name for name in _MARKS if row.get(name, 0) > before.get(name, math.inf)]
            if grown:
                yield before["seconds"], _MARKS[grown[0]].format(row[grown[0]])


_MARKS = {
    "board_width": "a board {:.0f} wide",
    "parameters": "{:,.0f} parameters",
    "stage": "the next stage",
}
