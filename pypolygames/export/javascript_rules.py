"""What a module needs to run, and to check, the JavaScript twin of rules in Python."""

import json
import numbers
import random
from typing import Any

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.rules.adapter import RulesAdapter

_LEAST_GAMES, _LEAST_PLIES = 3, 1000
_MOST_PLANE_VALUES = 300_000  # later positions are recorded without their planes


def describe_rules(adapter: RulesAdapter) -> dict[str, Any]:
    sizes = [adapter.players, adapter.zero_sum, adapter.max_actions, adapter.max_plies]
    sizes += [adapter.cyclic, *adapter.shape, adapter.policy_planes, adapter.extra_logits]
    return {
        "sizes": sizes,  # as cpp/bindings/wasm/javascript_game.cc takes them
        "logits": [[_plain(move), logit] for move, logit in adapter.logits.items()],
        "games": _record_games(adapter),
    }


def _record_games(adapter: RulesAdapter) -> list[list[dict[str, Any]]]:
    rng, games, values = random.Random(0), list[list[dict[str, Any]]](), 0
    while len(games) < _LEAST_GAMES or sum(map(len, games)) < _LEAST_PLIES:
        games.append(plies := list[dict[str, Any]]())
        position, mover, actions, numbers = adapter.start()
        while mover != _core.NOBODY and len(plies) < adapter.max_plies:
            index, moves = rng.randrange(len(actions)), position.options
            names = [adapter.action_name(position, i) for i in range(len(moves))]
            ply: dict[str, Any] = {"moves": dict(zip(names, map(_plain, moves), strict=True))}
            if mover == _core.CHANCE:
                ply["odds"] = dict(zip(names, numbers, strict=True))
            else:
                ply["player"] = mover
                if values < _MOST_PLANE_VALUES:
                    planes = adapter.planes(position, mover).ravel()
                    ply["planes"], values = (
                        [float(f"{v:.7g}") for v in planes],
                        values + planes.size,
                    )
            plies.append(ply | {"played": names[index]})
            position, mover, actions, numbers = adapter.step(position, actions[index])
        if mover == _core.NOBODY:
            plies.append({"result": list(numbers)})
    return games


def _plain(move: Any) -> Any:
    """As JavaScript has it: a tuple is an array."""
    if isinstance(move, tuple):
        return list(map(_plain, move))
    if isinstance(move, numbers.Integral) and not isinstance(move, bool):
        return int(move)
    try:
        return json.loads(json.dumps(move))
    except TypeError:
        raise UserError(
            f"the move {move!r:.60} has no twin in JavaScript: use numbers, strings and tuples"
        ) from None
