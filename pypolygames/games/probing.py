"""Plays rules in Python to see what C++ cannot, because it takes positions never to change."""

import hashlib

import numpy as np

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games.host import Entry
from pypolygames.games.policy_layout import fixed_order
from pypolygames.games.rules_host import Position, RulesHost

_FINGERPRINT_PLIES = 64


def look(host: RulesHost, position: Position) -> object:
    planes = [host.planes(position, player).tobytes() for player in range(host.players)]
    return host.entry(position)[1:], planes


def checked_step(host: RulesHost, position: Position, action: int) -> Entry:
    before, following = look(host, position), host.step(position, action)
    if look(host, position) != before:
        fault = "a copy shares state: a move in it changed the original"
    elif look(host, following[0]) != look(host, host.step(position, action)[0]):
        fault = "one move has two results: chance belongs in chances()"
    else:
        return following
    raise UserError(f"{fault}, {following[0].where()}")


def fingerprint(host: RulesHost) -> str:
    """Of what a network sees in one fixed game. Checkpoints hold it: keep its method."""
    seen = hashlib.sha256()
    position, mover, actions, _ = host.start()
    for ply in range(min(_FINGERPRINT_PLIES, host.max_plies)):
        if mover == _core.CHANCE:
            keys = list(map(fixed_order, position.rules.chances()))
            actions = sorted(actions, key=keys.__getitem__)
        else:
            actions = sorted(actions)
            # Less the last bits, in which two machines' logarithms may differ.
            planes = host.planes(position, mover).view(np.int32) >> 12
            seen.update(planes.tobytes() + repr(actions).encode())
        position, mover, actions, _ = checked_step(host, position, actions[ply**2 % len(actions)])
        if mover == _core.NOBODY:
            break
    return seen.hexdigest()[:16]
