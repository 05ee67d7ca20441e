"""Holds a game to the contract, over seeded random games."""

import functools
import random
import textwrap

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games.loading import host_of
from pypolygames.games.rules_host import Position, RulesHost

_LONGEST_ACCOUNT = 4000


def check_game(game: _core.Game, games: int, seed: int = 0) -> None:
    """Raises UserError with the first fault, and the moves that lead to it."""
    if first := host_of(game):
        rng = random.Random(seed)
        for _ in range(games):
            host = host_of(game) or first
            if _look(host, host.first) != _look(first, first.first):
                raise UserError("two new games start differently: chance belongs in chances()")
            _check_rules(host, rng)
    if breach := game.find_breach(games, seed):
        raise UserError(breach[:_LONGEST_ACCOUNT])


def _look(host: RulesHost, position: Position) -> object:
    planes = [host.planes(position, player).tobytes() for player in range(host.players)]
    return host.entry(position)[1:], planes


def _check_rules(host: RulesHost, rng: random.Random) -> None:
    """What C++ cannot see, because it takes positions never to change."""
    look = functools.partial(_look, host)
    position, mover, actions, _ = host.start()
    for _ in range(host.max_plies):
        before, action = look(position), rng.choice(actions)
        following = host.step(position, action)
        where = following[0].where()
        if look(position) != before:
            raise UserError(f"a copy shares state: a move in it changed the original, {where}")
        if look(following[0]) != look(host.step(position, action)[0]):
            raise UserError(f"one move has two results: chance belongs in chances(), {where}")
        position, mover, actions, _ = following
        if mover == _core.NOBODY:
            return
    if not host.cyclic:
        raise UserError(
            f"the game has not ended in {host.max_plies:,} plies: if play can go on for ever, or "
            f"longer than that, set max_plies; {textwrap.shorten(position.where(), 200)}"
        )
