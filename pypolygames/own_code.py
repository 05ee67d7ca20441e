"""Runs the files that a user names, before any checkpoint that needs them is read."""

from collections.abc import Mapping
from typing import Any

from pypolygames.games import loading
from pypolygames.models.family import family_of


def load_own_code(values: Mapping[str, Any]) -> None:
    if loading.is_file_name(values.get("game") or ""):
        loading.load(values["game"], interpret=bool(values.get("interpret")))
    for name in filter(None, [*values.get("other_models", ()), values.get("model_name")]):
        if family_of(name).is_own:
            from pypolygames.models import own_model  # it brings torch

            own_model.load(name)


def model_name_of(model: object) -> object:
    """A class gets a name, as the settings need. Anything else is for them to check."""
    if not isinstance(model, type):
        return model
    from pypolygames.models import own_model

    return own_model.register(model)
