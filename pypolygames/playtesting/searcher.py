"""The playtest's one player, searching on all cores."""

import dataclasses
import itertools
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from pypolygames import _core
from pypolygames.players import Budget, SearchPlayer
from pypolygames.players.executor import Executor

_OUTCOMES = 12  # about the most positions that stand in for one where chance is to move
RAW_POLICY = 1  # in place of simulations: where information is hidden, the only level of skill

Item = TypeVar("Item")


class Assessment(NamedTuple):
    returns: list[float]  # by seat
    proven: bool


class Searcher:
    def __init__(self, game: _core.Game, player: SearchPlayer, cores: int = 0) -> None:
        """The player must be loaded."""
        self.game, self._player = game, player
        self._executor = Executor(game, [player], cores)
        self.cores, self.poll = self._executor.cores, self._executor.poll
        self.batch_size = player.games_per_thread(self.cores)

    def player_with(self, simulations: int) -> SearchPlayer:
        is_raw = self.game.hides_information and simulations == RAW_POLICY
        budget = Budget(0 if is_raw else simulations)
        return dataclasses.replace(self._player, name=str(simulations), budget=budget)

    def search(
        self, states: Sequence[_core.State], simulations: int, seed: int = 0
    ) -> list[_core.SearchResult]:
        agent = self.player_with(simulations).search_agent(self.game)
        return _core.analyze(agent, states, seed, self.poll)

    def assess(self, state: _core.State, simulations: int) -> Assessment:
        """Of any position: chance may be to move, or the game over."""
        returns, proven = [0.0] * self.game.players, state.player != _core.CHANCE
        for own, probability in after_chance(state, random.Random(0)):
            if own.player == _core.NOBODY:
                values = own.returns
            else:
                (result,) = self.search([own], simulations)
                values, proven = result.returns, proven and is_proven(result)
            returns = [total + probability * values[seat] for seat, total in enumerate(returns)]
        return Assessment(returns, proven)

    def on_all_cores(self, work: Callable[[int], Iterable[Item]]) -> list[Item]:
        """All that `work` gives for each core's number, in no order."""
        return [*itertools.chain(*self._executor.map(lambda i: [*work(i)], range(self.cores)))]


def is_proven(result: _core.SearchResult) -> bool:
    won = result.best.proven and result.best.value > 0
    return won or all(candidate.proven for candidate in result.candidates)


def after_chance(
    state: _core.State, rng: random.Random, weight: float = 1.0
) -> Iterator[tuple[_core.State, float]]:
    """Where chance leads, with the probabilities: everywhere if that is few places, or a sample."""
    if state.player != _core.CHANCE:
        yield state, weight
        return
    outcomes = list(zip(state.legal_moves(), state.probabilities(), strict=True))
    if not 0 < len(outcomes) <= (affordable := max(1, round(weight * _OUTCOMES))):
        outcomes = [
            (state.random_move(rng.getrandbits(64)), 1 / affordable) for _ in range(affordable)
        ]
    for outcome, probability in outcomes:
        (following := state.copy()).play(outcome)
        while len(outcomes) == 1 and following.player == _core.CHANCE:  # or it recurses too deep
            following.play(following.random_move(rng.getrandbits(64)))
        yield from after_chance(following, rng, weight * probability)
