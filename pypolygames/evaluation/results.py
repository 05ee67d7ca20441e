"""The games of a match, and what they add up to."""

import collections
import dataclasses
from collections.abc import Sequence
from typing import Any

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.evaluation.ratings import elo_of_lead, mean_estimate, mean_return
from pypolygames.evaluation.tally import Estimate, ScoreTally, mean_score
from pypolygames.games.teams import (
    Team,
    contest,
    has_opponents,
    score_of,
    team_return,
    team_score,
    teams_of,
)
from pypolygames.players import Player

# With more, those that are left may not be typical: an engine may fail just when it is losing.
MOST_FORFEITED = 0.25


@dataclasses.dataclass(frozen=True)
class PlayedGame:
    """A game as player 0 of its match sees it."""

    game: _core.Game
    scheduled: _core.ScheduledGame
    outcome: _core.Outcome

    @property
    def line(self) -> tuple[str, ...]:
        """Equal for games that are the same."""
        return self.scheduled.opening.start, *self.outcome.moves

    def seats_of(self, player: int) -> Team:
        return tuple(seat for seat, own in enumerate(self.scheduled.seats) if own == player)

    @property
    def has_one_team(self) -> bool:
        """Otherwise its opponent has one, and it has the rest."""
        return self.seats_of(0) in teams_of(self.game)

    @property
    def own_return(self) -> float:
        return team_return(self.outcome.returns, self.seats_of(0))

    @property
    def score(self) -> float:
        """The game is won or lost by the player that has one team."""
        if self.has_one_team:
            return team_score(self.outcome.returns, self.seats_of(0))
        return 1 - team_score(self.outcome.returns, self.seats_of(1))


@dataclasses.dataclass
class MatchResult:
    players: Sequence[Player]
    games: list[PlayedGame] = dataclasses.field(default_factory=list)
    # Those of openings in which an engine failed. They count for nothing, so seats stay even.
    left_out: list[PlayedGame] = dataclasses.field(default_factory=list)
    tally: ScoreTally = dataclasses.field(default_factory=ScoreTally)
    scores: list[float] = dataclasses.field(default_factory=list)  # of each opening
    _seen: set[object] = dataclasses.field(default_factory=set)

    def add_opening(self, games: Sequence[PlayedGame]) -> None:
        if any(played.outcome.forfeit_seat is not None for played in games):
            self.left_out += games
            return
        self.games += games
        if has_opponents(game := games[0].game):
            contests = (contest(game, own.scheduled.seats, own.outcome.returns) for own in games)
            points, at_stake = zip(*contests, strict=True)
            lines = tuple((own.score, own.seats_of(0), *own.line) for own in games)
            # Players that draw their moves give new evidence, even with a game that has been seen.
            is_repeat = lines in self._seen and not game.hides_information
            self.tally.add_opening(points, at_stake, is_repeat=is_repeat)
            self.scores.append(sum(points) / (sum(at_stake) or 1))
            self._seen.add(lines)

    def forfeits(self) -> list[dict[str, Any]]:
        counts = collections.Counter(
            (self.players[played.scheduled.seats[seat]].name, played.outcome.remark)
            for played in self.left_out
            if (seat := played.outcome.forfeit_seat) is not None
        )
        return [{"player": p, "reason": why, "games": n} for (p, why), n in counts.most_common()]

    def require_games(self) -> None:
        forfeits, played = self.forfeits(), len(self.games) + len(self.left_out)
        if (lost := sum(own["games"] for own in forfeits)) > MOST_FORFEITED * played:
            cause = "{player} {reason}".format(**forfeits[0])
            raise UserError(f"{lost} of {played} games were forfeited, too many to rate: {cause}")

    def mean_return(self) -> Estimate:
        return mean_return([played.own_return for played in self.games])

    def lead(self) -> Estimate:
        """Where information is hidden: its mean return less its opponent's, over whole deals."""
        return mean_estimate([4 * score - 2 for score in self.scores], 2)

    def summary(self) -> dict[str, Any]:
        summary: dict[str, Any] = {
            "player": self.players[0].name,
            "games": len(self.games),
            **_count_results(self.games),
            "distinct_games": len({played.line for played in self.games}),
        }
        if len(self.players) == 1:
            mean = self.mean_return()
            return summary | mean.fields("mean_return", 4) | dict.fromkeys(mean.fields("elo"))
        game, alone = self.games[0].game, [own for own in self.games if own.has_one_team]
        by_seat = [[own for own in alone if s in own.seats_of(0)] for s in range(game.players)]
        same_player, tally = self.players[0].plays_as(self.players[1]), self.tally
        elo = tally.elo()
        if game.hides_information:
            summary |= (lead := self.lead()).fields("lead", 4)
            elo = elo_of_lead(lead)
        return summary | {
            "opponent": self.players[1].name,
            "by_seat": list(map(_count_results, by_seat)),
            "in_other_seats": _count_results([own for own in self.games if not own.has_one_team]),
            "seats": list(map(_seat_score, by_seat)),
            "score": round(tally.points / tally.at_stake, 4),
            "same_player": same_player,
            **(Estimate(0, 0, 0) if same_player else elo).fields("elo"),
            "forfeits": self.forfeits(),
        }


def compare_returns(first: MatchResult, second: MatchResult) -> ScoreTally:
    """Makes a contest of a game with no opponent: each seed goes to the higher return."""
    tally = ScoreTally()
    for own, other in zip(first.games, second.games, strict=False):
        tally.add_opening([score_of(own.own_return - other.own_return)])
    return tally


def _seat_score(games: Sequence[PlayedGame]) -> dict[str, float] | None:
    lines = [played.line for played in games if not played.game.hides_information]
    scores = [played.score for played in games]
    return mean_score(scores, lines).bounded("score") if games else None


def _count_results(games: Sequence[PlayedGame]) -> dict[str, int]:
    scores = [played.score for played in games]
    return {"wins": scores.count(1), "draws": scores.count(0.5), "losses": scores.count(0)}
