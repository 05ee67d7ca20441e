"""Moves that a network's own game never allowed, such as a swap, and the game it now plays does."""

from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import Tensor

from pypolygames import _core
from pypolygames.models.spec import ModelSpec

_GAMES = 16


@torch.no_grad()
def with_untrained_moves_likely(
    weights: Mapping[str, Tensor], trained: ModelSpec, playing: ModelSpec
) -> dict[str, Tensor]:
    """Each such board-free move becomes as likely as the best other, so that a search tries it."""
    weights = dict(weights)
    layers = [name.removesuffix(".bias") for name in weights if name.endswith("extra_logits.bias")]
    if playing.encoder.move_terms or len(layers) != 1:
        return weights
    if not (allowed := _positions_by_extra_logit(playing)):
        return weights
    first = playing.encoder.logits - playing.encoder.extra_logits
    for extra in allowed.keys() - _positions_by_extra_logit(trained).keys():
        states = allowed[extra][:_GAMES]
        planes = np.stack([state.planes(playing.encoder) for state in states])
        policies = playing.build(weights).eval()(torch.tensor(planes).permute(0, 3, 1, 2))["policy"]
        others = [[i for i in own.logits(playing.encoder) if i != first + extra] for own in states]
        best = [
            float(policy[own].max()) for policy, own in zip(policies, others, strict=True) if own
        ]
        for part, value in ("weight", 0.0), ("bias", sum(best) / max(len(best), 1)):
            name = f"{layers[0]}.{part}"
            weights[name] = weights[name].index_fill(0, torch.tensor(extra), value)
    return weights


def _positions_by_extra_logit(spec: ModelSpec) -> dict[int, list[_core.State]]:
    first, found = spec.encoder.logits - spec.encoder.extra_logits, dict[int, list[_core.State]]()
    for state in _random_positions(spec.game):
        for logit in state.logits(spec.base_encoder):
            if logit >= first and len(found.setdefault(logit - first, [])) < _GAMES:
                found[logit - first].append(state.copy())
    return found


def _random_positions(game: _core.Game) -> Iterator[_core.State]:
    for number in range(_GAMES):
        state = _core.State(game)
        for ply in range(game.max_plies):
            if state.player == _core.NOBODY:
                break
            yield state
            state.play(state.random_move(number << 32 | ply))
