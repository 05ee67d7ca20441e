"""Luck and skill in a game that hides information, from deals that are played more than once."""

import dataclasses
import math
import statistics
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from pypolygames.evaluation.match import MatchRunner
from pypolygames.evaluation.ratings import elo_of_lead, mean_estimate, score_of_lead
from pypolygames.evaluation.results import MatchResult
from pypolygames.evaluation.tally import Z_95, Estimate
from pypolygames.games.teams import has_opponents, team_return
from pypolygames.params.match import MatchSettings
from pypolygames.players import Budget, SearchPlayer
from pypolygames.playtesting.depth import YARDSTICK_SIMULATIONS, Depth
from pypolygames.playtesting.searcher import RAW_POLICY, Searcher

MOST_GAMES = 4000  # of a match
LEAST_REPLAYS = 10
# As a verdict on balance has, or a game with no skill would be said to have some in one of forty.
VERDICT_WIDTH = 1.4
_ONE_SIDED_95 = statistics.NormalDist().inv_cdf(0.95)


@dataclasses.dataclass(frozen=True)
class Luck:
    lead: Estimate  # of the trained player's return over random play's
    spread: float  # the standard deviation of that lead in single games
    share: Estimate | None  # of the variance of equal players' returns, that chance explains

    @property
    def games_to_show(self) -> int | None:
        """Over which the trained player is ahead 19 times in 20; None if it may have no lead."""
        if self.lead.value + VERDICT_WIDTH * (self.lead.low - self.lead.value) <= 0:
            return None
        return max(1, math.ceil((_ONE_SIDED_95 * self.spread / self.lead.value) ** 2))

    def figures(self) -> dict[str, Any]:
        return {
            "skill": self.lead.bounded("lead") | {"games_to_show": self.games_to_show},
            "luck": self.share and self.share.bounded("share"),
        }


def measure_luck(searcher: Searcher, deadline: float, seed: int) -> tuple[Luck, Depth]:
    settings = MatchSettings(num_game_eval=MOST_GAMES, seed_eval=seed, num_threads=searcher.cores)
    runner, trained = MatchRunner(searcher.game, settings), searcher.player_with(RAW_POLICY)
    random, mcts = (SearchPlayer("mcts", Budget(n)) for n in (0, YARDSTICK_SIMULATIONS[1]))

    def match(share_of_time: float, *players: SearchPlayer) -> MatchResult:
        now = time.monotonic()
        return runner.play(players, deadline=now + share_of_time * (deadline - now))

    if has_opponents(searcher.game):
        result = match(1 / 4, trained, random)
        lead, replays = result.lead(), match(1 / 3, trained, trained).games
        leads = [
            own.own_return - team_return(own.outcome.returns, own.seats_of(1))
            for own in result.games
        ]
        pairs = [
            (a.outcome.returns, b.outcome.returns)
            for a, b in zip(replays[::2], replays[1::2], strict=False)
        ]
        over_mcts = match(1, trained, mcts).lead()
    else:
        ours = match(1 / 4, trained)
        leads = _leads(ours, match(1 / 4, random))
        lead, pairs = mean_estimate(leads, 2), []
        over_mcts = mean_estimate(_leads(ours, match(1, mcts)), 2)

    elos = {0: Estimate(0, 0, 0), RAW_POLICY: elo_of_lead(lead)}
    depth = Depth(elos, Estimate(0, 0, 0), score_of_lead(over_mcts))
    return Luck(lead, statistics.pstdev(leads), _share_of_chance(pairs)), depth


def _leads(first: MatchResult, second: MatchResult) -> list[float]:
    return [a.own_return - b.own_return for a, b in zip(first.games, second.games, strict=False)]


def _share_of_chance(pairs: Sequence[tuple[list[float], list[float]]]) -> Estimate | None:
    """It is the correlation of a seat's returns in two games that had the same chance."""
    if len(pairs) < LEAST_REPLAYS:
        return None
    returns = np.array(pairs)
    returns -= returns.mean((0, 1))
    if (variance := np.square(returns).mean()) < 1e-12:
        return None
    products = (returns[:, 0] * returns[:, 1]).mean(1)
    share = float(products.mean() / variance)
    residuals = products - share * np.square(returns).mean((1, 2))
    reach = float(Z_95 * residuals.std() / variance / math.sqrt(len(pairs)))

    return Estimate(*(min(max(own, 0.0), 1.0) for own in (share, share - reach, share + reach)))
