"""Holds a game to the contract, over seeded random games."""

import random
import textwrap

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games.loading import host_of
from pypolygames.games.probing import checked_step, look
from pypolygames.games.rules_host import RulesHost

_LONGEST_ACCOUNT = 4000


def check_game(game: _core.Game, games: int, seed: int = 0) -> None:
    """Raises UserError with the first fault, and the moves that lead to it."""
    if first := host_of(game):
        rng = random.Random(seed)
        for _ in range(games):
            host = host_of(game) or first
            if look(host, host.first) != look(first, first.first):
                raise UserError("two new games start differently: chance belongs in chances()")
            _check_rules(host, rng)
    if breach := game.find_breach(games, seed):
        raise UserError(breach[:_LONGEST_ACCOUNT])


def _check_rules(host: RulesHost, rng: random.Random) -> None:
    position, mover, actions, _ = host.start()
    for _ in range(host.max_plies):
        position, mover, actions, _ = checked_step(host, position, rng.choice(actions))
        if mover == _core.NOBODY:
            return
    if not host.cyclic:
        raise UserError(
            f"the game has not ended in {host.max_plies:,} plies: if play can go on for ever, or "
            f"longer than that, set max_plies; {textwrap.shorten(position.where(), 200)}"
        )
