"""Moves that a network's own game never allowed, such as a swap, and the game it now plays does."""

import math
import statistics
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pypolygames import _core
from pypolygames.models.arrays import LazyTensors, arrays_of, weights_blob
from pypolygames.models.spec import ModelSpec

_GAMES = 16
# A prior is never so small as to show a lead of over 46, and all logits may drift by hundreds.
_MOST_ROUNDS = 200


def with_untrained_moves_likely(
    weights: Mapping[str, Any], trained: ModelSpec, playing: ModelSpec
) -> Mapping[str, Any]:
    """Each such board-free move becomes as likely as the best other, so that a search tries it."""
    layers = [name.removesuffix(".bias") for name in weights if name.endswith("extra_logits.bias")]
    if playing.encoder.move_terms or len(layers) != 1:
        return weights
    if not (allowed := _positions_by_extra_logit(playing)):
        return weights
    arrays = {name: own.copy() for name, own in arrays_of(weights).items()}
    rows, biases = arrays[f"{layers[0]}.weight"], arrays[f"{layers[0]}.bias"]
    first = playing.encoder.logits - playing.encoder.extra_logits
    for extra in allowed.keys() - _positions_by_extra_logit(trained).keys():
        rows[extra] = biases[extra] = 0
        for _ in range(_MOST_ROUNDS):
            leads = []
            for state, logits in _legal_logits(playing, arrays, allowed[extra]):
                own = logits.pop(state.logits(playing.encoder).index(first + extra))
                leads += [max(logits) - own] if logits else []
            biases[extra] += (lead := statistics.fmean(leads or [0]))
            if abs(lead) < 1:
                break
    return LazyTensors(arrays)


def _legal_logits(
    spec: ModelSpec, weights: Mapping[str, Any], states: list[_core.State]
) -> Iterator[tuple[_core.State, list[float]]]:
    """Of each state, up to a constant."""
    if spec.family.runs_natively:
        model = _core.NativeModel(spec.game, spec.encoder, _core.Precision.float32, 0)
        model.update(weights_blob(weights))
        agent = _core.SearchAgent(model, _core.Algorithm.puct, 0)
        for state, found in zip(states, _core.analyze(agent, states, 0, lambda: None), strict=True):
            priors = {own.move: own.prior for own in found.candidates}
            yield state, [math.log(priors[move]) for move in state.legal_moves()]
        return
    import torch

    planes = torch.tensor(np.stack([state.planes(spec.encoder) for state in states]))
    policies = spec.build(LazyTensors(weights)).eval()(planes.permute(0, 3, 1, 2))["policy"]
    for state, policy in zip(states, policies, strict=True):
        yield state, policy[state.logits(spec.encoder)].tolist()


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
