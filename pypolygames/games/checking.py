"""Holds a game to the contract, over seeded random games."""

import logging
import random
import textwrap
from collections.abc import Iterator

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games.adapter import Entry
from pypolygames.games.loading import adapter_of
from pypolygames.games.rules_adapter import RulesAdapter

log = logging.getLogger(__name__)

_LONGEST_ACCOUNT = 4000


def check_game(game: _core.Game, games: int, seed: int = 0) -> None:
    """Raises UserError with the first fault, and the moves that lead to it."""
    if adapter := adapter_of(game):
        _check_rules(game, adapter, games, random.Random(seed))
    if breach := game.find_breach(games, seed):
        raise UserError(breach[:_LONGEST_ACCOUNT])


def _check_rules(game: _core.Game, adapter: RulesAdapter, games: int, rng: random.Random) -> None:
    """It also warns of what the contract allows, but is most likely a slip."""
    first_planes, planes_change, movers = adapter.planes(adapter.first, 0), False, set()
    for _ in range(games):
        again = adapter_of(game) or adapter
        if again.look(again.first) != adapter.look(adapter.first):
            raise UserError("two new games start differently: chance belongs in chances()")
        for position, mover, _, _ in _random_game(adapter, rng):
            movers.add(mover)
            planes_change = planes_change or (adapter.planes(position, 0) != first_planes).any()
    if adapter.players > 1 and len(movers - {_core.CHANCE, _core.NOBODY}) == 1:
        log.warning("only one player moved in %d games: does play() set self.player?", games)
    if not planes_change:
        log.warning("planes() never changed in %d games, so a network can learn nothing", games)


def _random_game(adapter: RulesAdapter, rng: random.Random) -> Iterator[Entry]:
    yield (entry := adapter.start())
    for _ in range(adapter.max_plies):
        yield (entry := adapter.checked_step(entry[0], rng.choice(entry[2])))
        if entry[1] == _core.NOBODY:
            return
    if not adapter.cyclic:
        raise UserError(
            f"the game has not ended in {adapter.max_plies:,} plies: if play can go on for ever, "
            f"or longer than that, set max_plies; {textwrap.shorten(entry[0].where(), 200)}"
        )
