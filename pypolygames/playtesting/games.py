"""Games from the real start, which vary only among moves that are nearly as good as the best."""

import dataclasses
import math
import random
import time
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from pypolygames import _core
from pypolygames.games.teams import team_score, teams_of
from pypolygames.playtesting.searcher import Searcher

# A move may be this much worse than the best in an even position, and less in a decided one.
VALUE_MARGIN, LEAST_VALUE_MARGIN = 0.06, 0.01
LEAST_VISIT_SHARE = 0.02  # with fewer, its value is not to be trusted


class Decision(NamedTuple):
    ply: int
    choices: int
    values: Sequence[float]  # the search's, by seat; none in random play
    plies_to_win: int  # if the mover's win is proven, and otherwise 0


@dataclasses.dataclass
class GameTrace:
    moves: tuple[str, ...] = ()  # chance's included
    returns: Sequence[float] = ()
    is_cut_off: bool = False
    decisions: list[Decision] = dataclasses.field(default_factory=list)
    offered: set[str] = dataclasses.field(default_factory=set)  # the moves that were ever legal
    points: Sequence[float] = ()  # at the end, if the rules keep a score

    @property
    def course(self) -> Hashable:
        """Equal for a game and its mirror image too, since the search values them alike."""
        steps = [(own.choices, round(own.values[0], 3)) for own in self.decisions if own.values]
        return (*steps, *self.returns) if steps else self.moves

    @property
    def chosen(self) -> list[str]:
        """The players' moves."""
        return [self.moves[decision.ply] for decision in self.decisions]


def play_games(
    searcher: Searcher, simulations: int, games: int, deadline: float, seed: int
) -> list[GameTrace]:
    """With no simulations, at random. Each that is begun is finished, so long ones count too."""

    def play_share(core: int) -> Iterator[GameTrace]:
        rng, left = random.Random(f"{seed} {core}"), -(-games // searcher.cores)
        while left > 0:
            yield from _play_batch(searcher, simulations, min(left, searcher.batch_size), rng)
            left = 0 if time.monotonic() > deadline else left - searcher.batch_size

    return searcher.on_all_cores(play_share)


def _play_batch(
    searcher: Searcher, simulations: int, size: int, rng: random.Random
) -> Iterator[GameTrace]:
    playing = [(_core.State(searcher.game), GameTrace(), list[str]()) for _ in range(size)]
    while playing:
        searcher.poll()
        for state, trace, moves in playing:
            while state.player == _core.CHANCE:
                moves.append(state.random_move(rng.getrandbits(64)))
                state.play(moves[-1])
            if state.player == _core.NOBODY:
                trace.moves, trace.returns = tuple(moves), state.returns
                trace.is_cut_off, trace.points = state.is_cut_off, state.board().points
                yield trace
        playing = [game for game in playing if game[0].player != _core.NOBODY]
        states = [state for state, _, _ in playing]
        results = searcher.search(states, simulations, rng.getrandbits(64)) if simulations else []
        for index, (state, trace, moves) in enumerate(playing):
            legal = state.legal_moves()
            trace.offered.update(legal)
            result = results[index] if results else None
            values = result.returns[: searcher.game.players] if result else ()
            trace.decisions.append(Decision(len(moves), len(legal), values, _plies_to_win(result)))
            moves.append(
                good_move(searcher.game, state, result, rng) if result else rng.choice(legal)
            )
            state.play(moves[-1])


def _plies_to_win(result: _core.SearchResult | None) -> int:
    return result.best.proof_plies if result and result.best.proven and result.best.value > 0 else 0


def _endings(state: _core.State) -> dict[str, list[float]]:
    """The returns after each move that ends the game."""
    found = {}
    for move in state.legal_moves():
        (following := state.copy()).play(move)
        if following.player == _core.NOBODY:
            found[move] = following.returns
    return found


def good_move(
    game: _core.Game, state: _core.State, result: _core.SearchResult, rng: random.Random
) -> str:
    if game.hides_information:
        return rng.choices(result.candidates, [own.policy for own in result.candidates])[0].move
    best, endings = result.best, _endings(state)
    margin = max(VALUE_MARGIN * (1 - best.value**2), LEAST_VALUE_MARGIN)
    least_visits = max(1.0, LEAST_VISIT_SHARE * result.simulations)
    (team,) = (own for own in teams_of(game) if state.player in own)
    most = max((returns[state.player] for returns in endings.values()), default=-1)
    final = [move for move, returns in endings.items() if returns[state.player] == most]
    wins = [move for move in final if team_score(endings[move], team) == 1]
    if wins and most >= best.value - margin:
        return rng.choice(wins)
    # Where the mover has nothing to gain, the network's habits must not choose among the others.
    if len(endings) == len(result.candidates):
        return rng.choice(final)

    def is_good(own: _core.Candidate) -> bool:
        if best.proven and best.value:  # no slower win, and no quicker loss
            return own.proven and (own.value, own.proof_plies) == (best.value, best.proof_plies)
        trusted = own.value >= 0 if own.proven else own.visits >= least_visits
        return trusted and own.value >= best.value - margin

    good = list(filter(is_good, result.candidates)) or [best]
    return rng.choices(good, [math.sqrt(own.visits + 1) for own in good])[0].move
