"""Exports a network with its description, and checks the result."""

import json
from typing import Any

import numpy as np
import torch

from pypolygames import _core
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.errors import UserError
from pypolygames.export.formats import ExportJob, serialize
from pypolygames.export.frozen import FrozenNetwork, other_board
from pypolygames.games.game import policy_indices
from pypolygames.games.loading import to_stored
from pypolygames.models.spec import ModelSpec

FORMAT = "pypolygames export"
FORMAT_VERSION = 1
SAMPLES = 4
TOLERANCE = 1e-4  # of the largest output, if that is over 1


@torch.no_grad()
def export(checkpoint: Checkpoint, kind: str) -> tuple[bytes, dict[str, Any]]:
    """The file, and the description that it holds."""
    spec, frozen = checkpoint.spec, FrozenNetwork(checkpoint)
    states = _sample_states(spec.game)
    planes = torch.tensor(np.stack([s.planes(spec.encoder) for s in states]).transpose(0, 3, 1, 2))
    planes, other = planes.contiguous(), other_board(spec, frozen)
    description = _describe(spec, free_board=other is not None)
    description["samples"] = [
        {
            "moves": state.moves(),
            "planes": inputs.tolist(),
            "legal": policy_indices(state, spec.encoder),
            "policy": policy.tolist(),
            "value": value.tolist(),
        }
        for state, inputs, policy, value in zip(states, planes, *frozen(planes), strict=True)
    ]
    job = ExportJob(
        frozen, planes if other is None else other, other is not None, json.dumps(description)
    )
    try:
        data, run = serialize(kind, job)
        trials = [planes, planes[:1], job.example]
        gap = max(
            float((got - wanted).abs().max() / wanted.abs().max().clamp_min(1))
            for inputs in trials
            for got, wanted in zip(run(inputs), frozen(inputs), strict=True)
        )
    except UserError:
        raise
    except Exception as error:  # a network of the user's own may do what a format cannot
        raise UserError(f"{spec} cannot be exported as {kind}: {str(error)[:2000]}") from None
    if not gap <= TOLERANCE:
        raise UserError(f"the exported network differs from the checkpoint's, by {gap:.2g}")
    return data, description


def _describe(spec: ModelSpec, *, free_board: bool) -> dict[str, Any]:
    encoder = spec.encoder
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "game": to_stored(spec.game),
        "players": spec.game.players,
        "encoding": spec.base_encoder.about
        or "The planes and moves are as the game's rules give them.",
        "planes": {
            "layout": "float32 [batch, plane, row, column], as the player to move sees the board",
            "names": spec.plane_names(),
            "height": encoder.height,
            "width": encoder.width,
            "any_board_size": free_board,
        },
        "policy": {
            "layout": "logits: [plane, row, column] flattened, then the extra ones. Take the "
            "softmax over the legal moves"
            + ", each of whose logits is the sum of its terms"
            * bool(encoder.move_terms),
            "planes": encoder.policy_planes,
            "extra_logits": encoder.extra_logits,
        },
        "value": {"layout": "each player's return from -1 to 1, the player to move first"},
    }


def _sample_states(game: _core.Game) -> list[_core.State]:
    """From the start to the end of one random game."""
    state, states = _core.State(game), []
    while state.player != _core.NOBODY:
        if state.player >= 0:
            states.append(state.copy())
        state.play(state.random_move(len(state.moves())))
    return [states[i * len(states) // SAMPLES] for i in range(SAMPLES)]
