"""Which seats play together, and how a game ended for them."""

import functools
import random
import statistics
from collections.abc import Collection, Sequence

from pypolygames import _core

Team = tuple[int, ...]  # of seats

_GAMES_SAMPLED = 24
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


@functools.lru_cache(maxsize=16)
def teams_of(game: _core.Game) -> list[Team]:
    """Those that the rules name. Otherwise each seat is one, unless all share one score."""
    seats = range(game.players)
    numbers = game.teams or ([0] * game.players if _shares_one_score(game) else list(seats))
    return [tuple(s for s in seats if numbers[s] == team) for team in dict.fromkeys(numbers)]


def has_opponents(game: _core.Game) -> bool:
    return len(teams_of(game)) > 1


def team_name(game: _core.Game, team: Team) -> str:
    """To stand in a sentence."""
    if not has_opponents(game):
        return "the player" if game.players == 1 else "the team"
    if len(team) == 1:
        return f"the {_ORDINALS[team[0]]} player"
    return f"the team of players {' and '.join(str(seat + 1) for seat in team)}"


def team_return(returns: Sequence[float], team: Collection[int]) -> float:
    return statistics.fmean(returns[seat] for seat in team)


def team_score(returns: Sequence[float], team: Collection[int]) -> float:
    """1 if it got more than the others did on average (alone, more than zero), 0 if less."""
    others = [value for seat, value in enumerate(returns) if seat not in team]
    return score_of(team_return(returns, team) - statistics.fmean(others or [0]))


def score_of(lead: float) -> float:
    return 0.5 if abs(lead) < 1e-6 else float(lead > 0)


def _shares_one_score(game: _core.Game) -> bool:
    """In random games. With more than two players, those that end at zero for all show nothing."""
    if game.players == 1 or game.is_two_player_zero_sum:
        return False
    rng, scored = random.Random(0), False
    for _ in range(_GAMES_SAMPLED):
        state = _core.State(game)
        while state.player != _core.NOBODY:
            state.play(state.random_move(rng.getrandbits(64)))
        if len(set(state.returns)) > 1:
            return False
        scored = scored or any(state.returns)
    return scored or game.players == 2  # whose rules have said that both can gain
