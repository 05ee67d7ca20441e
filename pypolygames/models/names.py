"""The names of the kinds of network, and the settings that each reads."""

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pypolygames.errors import UserError
from pypolygames.models import own_model
from pypolygames.models.family import family_of
from pypolygames.params.model import (
    DEFAULT_MODEL,
    SIZES,
    TABLE_MODEL,
    UNSIZED,
    ModelSettings,
    ZooSettings,
)
from pypolygames.setting import settings_of

if TYPE_CHECKING:
    from pypolygames.models.zoo import Design


def settled(values: Mapping[str, Any]) -> ModelSettings:
    """Checked, and with the settings that its kind does not read put back to what they were."""
    declared, name = settings_of(ModelSettings), standard_name(values["model_name"])
    checked = {
        key: declared[key].check(values[key]) for key in values.keys() - unread_settings(name)
    }
    return dataclasses.replace(ModelSettings(**UNSIZED | checked), model_name=name)


def standard_name(name: str) -> str:
    if family_of(name).is_own:
        return own_model.stored_name(name)
    if family_of(name).runs_natively:
        return name.lower()
    known = {model.lower(): model for model in [DEFAULT_MODEL, TABLE_MODEL, *_designs()]}
    if name.lower() not in known:
        raise UserError(
            f"there is no model {name[:60]!r}; give FILE.py:Class, or one of "
            + ", ".join(known.values())
        )
    return known[name.lower()]


def unread_settings(name: str) -> set[str]:
    if name == TABLE_MODEL:
        return settings_of(ModelSettings).keys() - {"model_name"}
    is_own = family_of(name).is_own
    reads = SIZES if is_own or name == DEFAULT_MODEL else _designs()[name].reads
    heads = {"predict_end_state", "predict_n_states"} if is_own else set()
    return (SIZES | settings_of(ZooSettings).keys()) - reads | heads


def _designs() -> "Mapping[str, Design]":
    from pypolygames.models import zoo  # it brings torch

    return zoo.DESIGNS
