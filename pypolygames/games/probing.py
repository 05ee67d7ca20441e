"""Plays rules in Python to see what C++ cannot, because it takes positions never to change."""

import hashlib

import numpy as np

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games.adapter import Entry
from pypolygames.games.policy_layout import fixed_order
from pypolygames.games.rules_adapter import Position, RulesAdapter

_FINGERPRINT_PLIES = 64


def look(adapter: RulesAdapter, position: Position) -> object:
    planes = [adapter.planes(position, player).tobytes() for player in range(adapter.players)]
    return adapter.entry(position)[1:], planes


def checked_step(adapter: RulesAdapter, position: Position, action: int) -> Entry:
    before, following = look(adapter, position), adapter.step(position, action)
    if look(adapter, position) != before:
        fault = "a copy shares state: a move in it changed the original"
    elif look(adapter, following[0]) != look(adapter, adapter.step(position, action)[0]):
        fault = "one move has two results: chance belongs in chances()"
    else:
        return following
    raise UserError(f"{fault}, {following[0].where()}")


def fingerprint(adapter: RulesAdapter) -> str:
    """Of what a network sees in one fixed game. Checkpoints hold it: keep its method."""
    seen = hashlib.sha256()
    position, mover, actions, _ = adapter.start()
    for ply in range(min(_FINGERPRINT_PLIES, adapter.max_plies)):
        if mover == _core.CHANCE:
            keys = list(map(fixed_order, position.rules.chances()))
            actions = sorted(actions, key=keys.__getitem__)
        else:
            actions = sorted(actions)
            # Less the last bits, in which two machines' logarithms may differ.
            planes = adapter.planes(position, mover).view(np.int32) >> 12
            seen.update(planes.tobytes() + repr(actions).encode())
        position, mover, actions, _ = checked_step(
            adapter, position, actions[ply**2 % len(actions)]
        )
        if mover == _core.NOBODY:
            break
    return seen.hexdigest()[:16]
