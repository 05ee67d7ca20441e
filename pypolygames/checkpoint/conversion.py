"""Moves a checkpoint to another game, or another shape of network."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from pypolygames.checkpoint.format import Checkpoint
from pypolygames.errors import UserError
from pypolygames.legacy.checkpoint import rename
from pypolygames.models.choice import choose_spec, new_module
from pypolygames.models.layers import MOVES, PLANES
from pypolygames.models.names import settled
from pypolygames.models.spec import ModelSpec
from pypolygames.models.tables import rounded
from pypolygames.models.transfer import TensorChange, names_of, renamed, transfer
from pypolygames.models.untrained_moves import with_untrained_moves_likely
from pypolygames.params.common import describe_game
from pypolygames.params.convert import ConvertSettings


def convert(
    source: Checkpoint, settings: ConvertSettings, given: Mapping[str, Any]
) -> tuple[Checkpoint, list[TensorChange]]:
    """`given` holds the settings that the user chose. The result starts a run; it resumes none."""
    game = settings.load_game(source.spec.game)
    if settings.auto_tune_nnsize:
        given = {name: value for name, value in given.items() if name != "nnsize"}
    spec = choose_spec(game, source.encoder_for(game), given, source.spec.model)
    is_same_game = describe_game(game) == describe_game(source.spec.game)
    if spec.family.has_tables or source.spec.family.has_tables:
        if not is_same_game or spec.model != source.spec.model:
            raise UserError("a table network fits one game alone, so nothing moves to or from it")
        return Checkpoint(spec=source.spec, weights=rounded(source.weights)), []
    old, new = names_of(source.spec), names_of(spec)
    for kind, flag in (PLANES, "state_source_channels"), (MOVES, "move_source_channels"):
        if sources := getattr(settings, flag):
            new[kind] = renamed(flag, old[kind], len(new[kind]), sources)

    module = new_module(spec, settings.seed, settings.init_method)
    skipped = set()
    for name in settings.skip:
        start = rename(name, source.spec.model)
        if not (found := {key for key in source.weights if f"{key}.".startswith(f"{start}.")}):
            raise UserError(f"--skip: there is no tensor {name[:60]!r}; `draw_model` lists them")
        skipped |= found
    before = source.spec.build(source.weights)
    changes = transfer(before, old, module, new, skip=skipped, zero_shot=settings.zero_shot)
    weights: Mapping[str, Any] = dict(module.state_dict())
    if game.family == source.spec.game.family and not is_same_game:
        weights = with_untrained_moves_likely(weights, source.spec, spec)
    return Checkpoint(spec=spec, weights=weights), changes


def enlarged(source: Checkpoint, spec: ModelSpec, seed: int) -> Checkpoint:
    """With the same answers, and as equivariant. Raises UserError for a size past the limits."""
    settled(dataclasses.asdict(spec.model))
    module, names = new_module(spec, seed), names_of(spec)
    transfer(source.spec.build(source.weights), names, module, names)
    return Checkpoint(spec=spec, weights=dict(module.state_dict()))
