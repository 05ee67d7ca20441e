"""Holds a game to the contract, over seeded random games."""

import logging
import random
import textwrap
from collections.abc import Iterator

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games.host import Entry
from pypolygames.games.loading import host_of
from pypolygames.games.probing import checked_step, look
from pypolygames.games.rules_host import RulesHost

log = logging.getLogger(__name__)

_LONGEST_ACCOUNT = 4000


def check_game(game: _core.Game, games: int, seed: int = 0) -> None:
    """Raises UserError with the first fault, and the moves that lead to it."""
    if host := host_of(game):
        _check_rules(game, host, games, random.Random(seed))
    if breach := game.find_breach(games, seed):
        raise UserError(breach[:_LONGEST_ACCOUNT])


def _check_rules(game: _core.Game, host: RulesHost, games: int, rng: random.Random) -> None:
    """It also warns of what the contract allows, but is most likely a slip."""
    first_planes, planes_change, movers = host.planes(host.first, 0), False, set()
    for _ in range(games):
        again = host_of(game) or host
        if look(again, again.first) != look(host, host.first):
            raise UserError("two new games start differently: chance belongs in chances()")
        for position, mover, _, _ in _random_game(host, rng):
            movers.add(mover)
            planes_change = planes_change or (host.planes(position, 0) != first_planes).any()
    if host.players > 1 and len(movers - {_core.CHANCE, _core.NOBODY}) == 1:
        log.warning("only one player moved in %d games: does play() set self.player?", games)
    if not planes_change:
        log.warning("planes() never changed in %d games, so a network can learn nothing", games)


def _random_game(host: RulesHost, rng: random.Random) -> Iterator[Entry]:
    yield (entry := host.start())
    for _ in range(host.max_plies):
        yield (entry := checked_step(host, entry[0], rng.choice(entry[2])))
        if entry[1] == _core.NOBODY:
            return
    if not host.cyclic:
        raise UserError(
            f"the game has not ended in {host.max_plies:,} plies: if play can go on for ever, or "
            f"longer than that, set max_plies; {textwrap.shorten(entry[0].where(), 200)}"
        )
