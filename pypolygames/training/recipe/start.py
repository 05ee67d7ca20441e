"""Finds a run's folder, and the checkpoint that it starts from. It writes nothing."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from pypolygames.checkpoint.folder import RunFolder, load_checkpoint, load_for_game
from pypolygames.checkpoint.format import Checkpoint, read_checkpoint
from pypolygames.errors import UserError
from pypolygames.games.checking import check_quickly
from pypolygames.models import own_model
from pypolygames.models.choice import choose_spec
from pypolygames.models.spec import ModelSpec
from pypolygames.params.common import GameSettings, describe_game, folder_name
from pypolygames.params.train import TrainSettings
from pypolygames.training.recipe.method import asked_method, choose_method, with_its_network


def find_folder(asked: GameSettings, given: Mapping[str, Any]) -> RunFolder:
    if "checkpoint_dir" in given:
        return RunFolder(given["checkpoint_dir"])
    known = None
    if asked.game is None and "init_checkpoint" in given:
        known = load_checkpoint(given["init_checkpoint"]).spec.game
    return RunFolder(Path("runs") / folder_name(asked.load_game(known)))


def resume(folder: RunFolder, asked: GameSettings, given: Mapping[str, Any]) -> Checkpoint | None:
    if "init_epoch" not in given:
        start = folder.newest()
    elif given["init_epoch"] in folder.epochs():
        start = read_checkpoint(folder.checkpoint(given["init_epoch"]))
    else:
        saved = ", ".join(map(str, folder.epochs()[-20:])) or "none"
        raise UserError(
            f"{folder.path} has no checkpoint of epoch {given['init_epoch']} (it has: {saved})"
        )
    if start is None:
        return None

    elsewhere = "choose another --checkpoint_dir for a new run"
    held, wanted = describe_game(start.spec.game), describe_game(asked.load_game(start.spec.game))
    if held != wanted:
        raise UserError(f"{folder.path} holds a run of {held}, not {wanted}; {elsewhere}")
    origin = start.given.get("init_checkpoint")
    if given.get("init_checkpoint", origin) != origin:
        raise UserError(
            f"{folder.path} holds a run that did not start from {given['init_checkpoint']}; "
            + elsewhere
        )
    _check_method(start.spec, given, f"the run in {folder.path}", elsewhere)
    given = _without_first_size(given, start)
    _check_network(start.spec, given, f"the run in {folder.path}", elsewhere)
    return start


def begin(asked: GameSettings, given: Mapping[str, Any], device: torch.device) -> Checkpoint:
    if (path := given.get("init_checkpoint")) is not None:
        source = load_for_game(path, asked)
        advice = "leave that flag out, or see `pypolygames convert`"
        _check_method(source.spec, given, path, "leave that out")
        _check_network(source.spec, given, path, advice)
        check_quickly(source.spec.game, given.get("max_time"))
        return Checkpoint(spec=source.spec, weights=source.weights)
    game = asked.load_game()
    check_quickly(game, given.get("max_time"))  # before random games are trusted to end in time
    given = with_its_network(choose_method(game, given, on_cpu=device.type == "cpu"), given)
    plays_on = "cpu" if game.in_python else device.type
    spec = choose_spec(game, game.encoders[0], given, device=plays_on)
    seed = given.get("seed", TrainSettings.seed)
    return Checkpoint.untrained(spec, seed, given.get("init_method"))


def _without_first_size(given: Mapping[str, Any], start: Checkpoint) -> dict[str, Any]:
    """The network may have grown past the size that the same command gave it at first."""
    asked = choose_spec(start.spec.game, start.spec.base_encoder, given, start.spec.model).model
    flags = {"blocks": ["blocks"], "channels": ["channels", "nnsize"]}
    repeated = [f for n in flags if getattr(asked, n) == start.given.get(n) for f in flags[n]]
    return {name: value for name, value in given.items() if name not in repeated}


def _check_method(spec: ModelSpec, given: Mapping[str, Any], owner: str, advice: str) -> None:
    if (asked := asked_method(given)) and asked.name != spec.family.method:
        raise UserError(f"{owner} has --method {spec.family.method}, and not {asked}; {advice}")


def _check_network(spec: ModelSpec, given: Mapping[str, Any], owner: str, advice: str) -> None:
    asked = choose_spec(spec.game, spec.base_encoder, given, spec.model).model
    for name, value in dataclasses.asdict(spec.model).items():
        wanted = getattr(asked, name)
        if wanted != value and not (name == "model_name" and own_model.are_one(wanted, value)):
            raise UserError(f"{owner} has --{name} {value}, not {wanted}; {advice}")
