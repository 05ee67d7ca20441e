"""Which seats play together, and how a game ended for them."""

import functools
import itertools
import random
import statistics
from collections.abc import Collection, Sequence
from typing import NamedTuple

from pypolygames import _core

Team = tuple[int, ...]  # of seats

_GAMES_SAMPLED = 24
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


class Contest(NamedTuple):
    points: float
    at_stake: float


@functools.lru_cache(maxsize=16)
def team_numbers(game: _core.Game) -> list[int]:
    """Each seat's team: as the rules name them, or else as random games show."""
    return game.teams or _partners_found(game)


@functools.lru_cache(maxsize=16)
def teams_of(game: _core.Game) -> list[Team]:
    numbers, seats = team_numbers(game), range(game.players)
    return [tuple(s for s in seats if numbers[s] == team) for team in dict.fromkeys(numbers)]


def has_opponents(game: _core.Game) -> bool:
    return len(teams_of(game)) > 1


def team_name(game: _core.Game, team: Team) -> str:
    """To stand in a sentence."""
    if not has_opponents(game):
        return "the player" if game.players == 1 else "the team"
    if game.seats:
        return "the team of " * (len(team) > 1) + " and ".join(game.seats[seat] for seat in team)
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


def seatings(game: _core.Game, opening: int) -> list[list[int]]:
    """For each game from that opening of a match, the player in each seat: 0 or 1.

    Player 0 has one team and player 1 the rest, and then they change places. Where
    information is hidden the deal counts for much, so each is played so with every team.
    """
    teams = teams_of(game)
    turns = [teams[opening % len(teams) if len(teams) > 2 else 0]]
    turns = teams if game.hides_information and len(teams) > 2 else turns
    return [
        [int(seat not in own) ^ side for seat in range(game.players)]
        for own in turns
        for side in (0, 1)[: len(teams)]
    ]


def contest(game: _core.Game, seats: Sequence[int], returns: Sequence[float]) -> Contest:
    """Each team of player 0 is compared with each of player 1, for equal shares of one point.

    Two that lose alike show nothing of each other. With their share left out, the odds of a point
    are those of one player's team against the other's, however many teams each player has.

    Where information is hidden, margins count: to win most hands of poker is not to win.
    """
    results = {team: team_return(returns, team) for team in teams_of(game)}
    sides = ([r for team, r in results.items() if seats[team[0]] == player] for player in (0, 1))
    pairs, best = list(itertools.product(*sides)), max(results.values())
    if game.hides_information:
        return Contest(0.5 + statistics.fmean(a - b for a, b in pairs) / 4, 1.0)
    told = [score_of(a - b) for a, b in pairs if score_of(a - b) != 0.5 or score_of(a - best)]
    return Contest(sum(told) / len(pairs), len(told) / len(pairs))


def _partners_found(game: _core.Game) -> list[int]:
    """Seats that get the same return in every random game, unless that may be bad luck."""
    seats = range(game.players)
    if game.players == 1 or game.is_two_player_zero_sum:
        return list(seats)
    rng, results = random.Random(0), list[list[float]]()
    for _ in range(_GAMES_SAMPLED):
        state = _core.State(game)
        while state.player != _core.NOBODY:
            state.play(state.random_move(rng.getrandbits(64)))
        results.append(state.returns)
        by_seat = list(zip(*results, strict=True))
        numbers = list(map(by_seat.index, by_seat))
        if len(set(numbers)) == game.players:
            return numbers
    if len(set(numbers)) == 1:  # two whose rules say that both can gain, or any with a score
        return numbers if game.players == 2 or any(by_seat[0]) else list(seats)
    # Seats that have only ever lost together are partners if others have won together.
    joined = [seat for seat in seats if numbers[seat] != seat]
    have_won = any(own[seat] > min(own) for own in results for seat in joined)
    return numbers if have_won else list(seats)
