"""Runs the files that a user names, before any checkpoint that needs them is read."""

from collections.abc import Mapping
from typing import Any

from pypolygames.games import loading
from pypolygames.models import own_model
from pypolygames.models.family import family_of

# The settings that may name a .player.
NAMING_PLAYERS = {
    "checkpoint",
    "checkpoint_opponent",
    "players",
    "init_checkpoint",
    "opponent_model_path",
}


def load_own_code(values: Mapping[str, Any]) -> None:
    """That in players' files comes first, so that the user's own takes its place."""
    for setting in sorted(NAMING_PLAYERS & values.keys()) if values.get("trust_code") else ():
        from pypolygames.checkpoint.player_file import carried_code
        from pypolygames.players.naming import file_of

        names = [values[setting]] if isinstance(values[setting], str) else values[setting]
        for path in filter(None, map(file_of, names)):
            load_own_code(carried_code(path) | {"interpret": values.get("interpret")})
    if loading.is_file_name(values.get("game") or ""):
        loading.load(values["game"], interpret=bool(values.get("interpret")))
    for name in filter(None, [*values.get("other_models", ()), values.get("model_name")]):
        if family_of(name).is_own:
            own_model.load(name)


def model_name_of(model: object) -> object:
    """A class gets a name, as the settings need. Anything else is for them to check."""
    if not isinstance(model, type):
        return model
    return own_model.register(model)
