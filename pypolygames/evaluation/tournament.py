"""Many players, rated together."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pypolygames.errors import UserError
from pypolygames.evaluation import ratings
from pypolygames.evaluation.match import MatchRunner
from pypolygames.evaluation.results import MatchResult, compare_returns
from pypolygames.evaluation.tally import ScoreTally
from pypolygames.games.teams import has_opponents
from pypolygames.players import Player
from pypolygames.players.naming import split_budget

log = logging.getLogger(__name__)

MOST_PLAYERS = 500


@dataclasses.dataclass
class Standings:
    players: Sequence[Player]
    anchor: str
    results: list[MatchResult] = dataclasses.field(default_factory=list)
    # The first player's of each pair.
    tallies: dict[tuple[str, str], ScoreTally] = dataclasses.field(default_factory=dict)

    def summary(self) -> dict[str, Any]:
        fitted = ratings.fit_ratings(self.tallies, self.anchor)
        rows: dict[str, dict[str, Any]] = {
            p.name: {"name": p.name, **fitted[p.name].fields("elo"), "games": 0}
            for p in self.players
        }
        for result in self.results:
            for player in result.players:
                rows[player.name]["games"] += len(result.games)
            if len(result.players) == 1:
                rows[result.players[0].name] |= result.mean_return().fields("mean_return", 4)
        return {
            "ratings": sorted(rows.values(), key=lambda row: -row["elo"]),
            "anchor": self.anchor,
            "forfeits": [forfeit for result in self.results for forfeit in result.forfeits()],
        }

    def score(self, name: str, opponent: str) -> tuple[float, float] | None:
        """Points, and those at stake, if the two have met."""
        if tally := self.tallies.get((name, opponent)):
            return tally.points, tally.at_stake
        if tally := self.tallies.get((opponent, name)):
            return tally.at_stake - tally.points, tally.at_stake
        return None


def expand_runs(names: Sequence[str], every: int) -> list[str]:
    """Replaces each run's folder by every Nth of its checkpoints, the first and newest included."""
    from pypolygames.checkpoint.folder import RunFolder

    expanded = []
    for name in names:
        body, _ = split_budget(name)
        folder = RunFolder(body)
        epochs = folder.epochs()
        chosen = dict.fromkeys(epochs[::every] + epochs[-1:])
        paths = [Path(body) / folder.checkpoint(epoch).name for epoch in chosen]
        expanded += [f"{path}{name.removeprefix(body)}" for path in paths] or [name]
    return expanded


def check_entries(names: Sequence[str], anchor: str | None) -> str:
    """Returns the anchor's name: by default the last."""
    if not 2 <= len(names) <= MOST_PLAYERS:
        raise UserError(f"a tournament takes 2 to {MOST_PLAYERS} players, not {len(names)}")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise UserError(f"{repeated[0]} is named twice")
    if anchor is not None and anchor not in names:
        raise UserError(f"--anchor {anchor} is not one of the players: {', '.join(names)}")
    return anchor or names[-1]


def play_tournament(
    runner: MatchRunner, pairs: Sequence[tuple[Player, Player]], anchor: str
) -> Standings:
    players = list({player.name: player for pair in pairs for player in pair}.values())
    standings = Standings(players, anchor)
    # So that the same games are played, in whatever order the players were named.
    pairs = [(a, b) if a.name < b.name else (b, a) for a, b in pairs]
    if not has_opponents(runner.game):
        alone = {player.name: runner.play([player]) for player in players}
        standings.results += alone.values()
        for a, b in pairs:
            standings.tallies[a.name, b.name] = compare_returns(alone[a.name], alone[b.name])
        return standings
    for number, (a, b) in enumerate(pairs, 1):
        standings.results.append(result := runner.play([a, b]))
        standings.tallies[a.name, b.name] = tally = result.tally
        points = f"{tally.points:.4g} to {tally.at_stake - tally.points:.4g}"
        log.info("%d/%d  %s against %s: %s", number, len(pairs), a.name, b.name, points)
    return standings
