"""How the games of one level of skill ended, and for whom."""

import dataclasses
import functools
import statistics
from collections.abc import Sequence

from pypolygames import _core
from pypolygames.evaluation.tally import Estimate, mean_score
from pypolygames.games.teams import Team, has_opponents, team_return, team_score, teams_of
from pypolygames.playtesting.games import GameTrace


@dataclasses.dataclass(frozen=True)
class SkillLevel:
    game: _core.Game
    simulations: int  # 0 for random play
    games: Sequence[GameTrace]
    solution: Sequence[float] | None = None  # the returns of perfect play, if they are proven

    @property
    def name(self) -> str:
        if self.game.hides_information and self.simulations:
            return "the network's own mixed strategy"
        return f"{self.simulations:,} simulations" if self.simulations else "random play"

    @property
    def effort(self) -> str:
        """To follow "with"."""
        return self.name + " a move" * (not self.game.hides_information)

    @functools.cached_property
    def scores(self) -> dict[Team, Estimate]:
        """Without chance, a game that is played again only shows the player's habits again."""
        if all(trace.returns == self.solution for trace in self.games):
            exact = {team: self.score_in(self.games[0], team) for team in teams_of(self.game)}
            return {team: Estimate(score, score, score) for team, score in exact.items()}
        is_drawn = self.has_chance or self.game.hides_information
        lines = [] if is_drawn else [trace.course for trace in self.games]
        return {
            team: mean_score([self.score_in(trace, team) for trace in self.games], lines)
            for team in teams_of(self.game)
        }

    def score_in(self, trace: GameTrace, team: Team) -> float:
        return self.score_of(trace.returns, team)

    def score_of(self, returns: Sequence[float], team: Team) -> float:
        """Where information is hidden, margins count, as they do in a match."""
        if has_opponents(self.game) and not self.game.hides_information:
            return team_score(returns, team)
        return (1 + team_return(returns, team)) / 2

    def scaled(self, value: float) -> float:
        """A return, or the search's estimate of one, from 0 for the worst to 1 for the best."""
        worst, best = self._range
        return min(max((value - worst) / (best - worst), 0), 1)

    def expected(self, values: Sequence[float]) -> dict[Team, float]:
        """By team. A network values each seat apart, so they are made to add up as results do."""
        own = {team: self.scaled(team_return(values, team)) for team in self.scores}
        total = sum(own.values())
        factor = self._usual_total / total if self._usual_total and total else 1
        return {team: min(factor * score, 1) for team, score in own.items()}

    @functools.cached_property
    def _range(self) -> tuple[float, float]:
        returns = {value for trace in self.games for value in trace.returns}
        return (
            (min(returns), max(returns)) if len(self.scores) > 2 and len(returns) > 1 else (-1, 1)
        )

    @functools.cached_property
    def _usual_total(self) -> float | None:
        """Of the scaled returns, if nearly all games that are not level have the same."""
        totals = [
            round(sum(self.scaled(team_return(trace.returns, team)) for team in self.scores), 3)
            for trace in self.games
            if has_opponents(self.game) and not self._is_level(trace)
        ]
        usual = statistics.mode(totals or [0])
        return usual if totals.count(usual) > 0.9 * len(totals) else None

    @property
    def has_chance(self) -> bool:
        return any(len(trace.decisions) < len(trace.moves) for trace in self.games)

    @property
    def even_score(self) -> float:
        """What each team would score in a fair game."""
        return statistics.fmean(score.value for score in self.scores.values())

    @property
    def draws(self) -> float:
        """The share that the rules themselves ended level."""
        return statistics.fmean(self._is_level(own) and not own.is_cut_off for own in self.games)

    @property
    def cut_off(self) -> float:
        return statistics.fmean(trace.is_cut_off for trace in self.games)

    @property
    def margins(self) -> list[float]:
        """In each game that the rules ended: the most points, less the next most."""
        ended = (sorted(own.points) for own in self.games if not own.is_cut_off)
        return [points[-1] - points[-2] for points in ended if len(points) > 1]

    @property
    def mean_points(self) -> list[float]:
        """By seat. Empty if the rules keep no score."""
        return list(map(statistics.fmean, zip(*(own.points for own in self.games), strict=True)))

    @property
    def distinct_games(self) -> int:
        return len({trace.moves for trace in self.games})

    @property
    def lengths(self) -> list[int]:
        """In the players' moves."""
        return [len(trace.decisions) for trace in self.games]

    def choices_by_move(self) -> list[float]:
        """The mean number of legal moves, for as long as a twentieth of the games last."""
        longest = sorted(self.lengths)[int(0.95 * len(self.games))]
        return [
            statistics.fmean(g.decisions[i].choices for g in self.games if i < len(g.decisions))
            for i in range(longest)
        ]

    def _is_level(self, trace: GameTrace) -> bool:
        return all(self.score_in(trace, team) == 0.5 for team in teams_of(self.game))
