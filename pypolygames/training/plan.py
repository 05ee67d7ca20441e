"""Works out what a `train` command means, from its flags and its folder, and writes nothing."""

import dataclasses
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from pypolygames import _core
from pypolygames.checkpoint.folder import RunFolder, load_checkpoint
from pypolygames.checkpoint.format import Checkpoint, read_checkpoint
from pypolygames.errors import UserError, require_extra
from pypolygames.games import loading
from pypolygames.games.checking import check_game
from pypolygames.machine import usable_memory
from pypolygames.models import own_model
from pypolygames.models.choice import choose_spec, unread_settings
from pypolygames.models.spec import ModelSpec
from pypolygames.params.common import GameSettings, describe_game, folder_name
from pypolygames.params.setting import check_values, settings_of
from pypolygames.params.train import TrainSettings
from pypolygames.training import defaults, optimizers
from pypolygames.training.distributed import ALONE, Team
from pypolygames.training.memory import check_memory
from pypolygames.training.remote.endpoint import Endpoint
from pypolygames.training.resources import Resources, share_machine

LEAGUE_SHARE = 0.5
QUICK_CHECK_GAMES = 4


@dataclasses.dataclass(frozen=True)
class Plan:
    settings: TrainSettings
    resources: Resources
    folder: RunFolder
    start: Checkpoint  # for a new run, its epoch 0
    resumed: bool
    epochs_found: list[int]  # in the folder, before it was claimed
    opponent: Checkpoint | None  # of --opponent_model_path
    most_checkpoints: int | None
    team: Team
    endpoint: Endpoint | None  # of --listen

    @property
    def local_workers(self) -> int:
        """Processes that take the actors' place, for rules that the GIL would hold to one core."""
        game = self.start.spec.game
        needed = game.in_python and loading.name_elsewhere(game) and not self.settings.deterministic
        return self.resources.cores if needed else 0

    def as_config(self) -> dict[str, Any]:
        """The settings in force, as a user would give them to train in the same way again."""
        game, values = self.start.spec.game, dataclasses.asdict(self.settings)
        values["game"] = loading.name_elsewhere(game)
        values["game_options"] = [f"{key}={value}" for key, value in game.options.items()]
        if own_model.is_own(values["model_name"]):
            values["model_name"] = own_model.name_elsewhere(values["model_name"])
        left_out = {"init_epoch", "reset_optimizer_state", "nnsize"}
        left_out |= unread_settings(values["model_name"])
        return {name: value for name, value in values.items() if name not in left_out}

    @property
    def league_share(self) -> float:
        """Of the games, those that are not self-play."""
        return 1.0 if self.opponent else LEAGUE_SHARE * self.settings.tournament_mode


def make_plan(values: Mapping[str, Any], command: str, team: Team = ALONE) -> Plan:
    """Raises UserError if the settings are invalid, or do not fit the run that is there."""
    with team.failing_together():
        plan = _make_own_plan(values, command, team)
    if len(set(team.gather((plan.resumed, plan.start.counters.step)))) > 1:
        raise UserError(f"the ranks find different runs in {plan.folder.path}: it must be shared")
    return plan


def _make_own_plan(values: Mapping[str, Any], command: str, team: Team) -> Plan:
    given = check_values(TrainSettings, values)
    if team.was_restarted:
        given.pop("init_epoch", None)  # the first start has gone back already
    asked = GameSettings(game=given.get("game"), game_options=given.get("game_options", ()))
    devices = team.own_devices(given.get("devices", ()))
    folder = _find_folder(asked, given)
    epochs = folder.epochs()
    start = _resume(folder, asked, given)
    resumed = start is not None
    start = start or _begin(asked, given, devices[0])

    if start.spec.game.digest:
        check_game(start.spec.game, QUICK_CHECK_GAMES)

    declared = settings_of(TrainSettings)
    kept = {name: value for name, value in start.given.items() if name in declared}
    kept = _keeping_optimizer(check_values(TrainSettings, kept), given)
    given = kept | given
    chosen: dict[str, Any] = (
        given | dataclasses.asdict(start.spec.model) | {"game": start.spec.game.name}
    )
    memory = usable_memory() // team.local_size
    automatic = defaults.automatic_settings(start.spec, devices[0], memory, chosen)
    settings = TrainSettings(**automatic | chosen)
    _check_together(settings, start.spec.game)
    trial = start.spec.build()
    check_memory(start.spec, trial, settings, devices[0], memory)
    optimizers.make_optimizers(trial, settings)  # for its refusals
    resources = share_machine(
        devices,
        settings.num_threads or team.own_cores(),
        start.spec,
        settings,
        deterministic=settings.deterministic,
    )
    start = dataclasses.replace(
        start,
        optimizer={} if settings.reset_optimizer_state else start.optimizer,
        settings=dataclasses.asdict(settings),
        given={name: value for name, value in given.items() if declared[name].kept},
        command_history=[*start.command_history, command],
    )
    opponent = None
    if path := settings.opponent_model_path:
        opponent = load_checkpoint(path).for_game(start.spec.game, path)
    endpoint = (
        Endpoint.parse(settings.listen, settings, serving=True)
        if settings.listen is not None
        else None
    )
    most = _most_checkpoints(settings)
    return Plan(settings, resources, folder, start, resumed, epochs, opponent, most, team, endpoint)


def _keeping_optimizer(kept: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A resumed run's flags, less those that were for an optimiser that it no longer has."""
    before = optimizers.standard_name(kept.get("optimizer", TrainSettings.optimizer))
    if "optimizer" not in given and not optimizers.is_installed(before):
        raise UserError(f"the run's optimiser is not an installed one: give --optimizer {before!r}")
    if optimizers.standard_name(given.get("optimizer", before)) == before:
        return kept
    return {
        n: v for n, v in kept.items() if n not in ("optimizer_options", "lr", "weight_decay", "eps")
    }


def _check_together(settings: TrainSettings, game: _core.Game) -> None:
    if settings.wandb:
        require_extra("wandb", "wandb")
    if settings.replay_warmup > settings.replay_capacity:
        raise UserError(
            f"--replay_warmup ({settings.replay_warmup:,}) cannot be more than "
            f"--replay_capacity ({settings.replay_capacity:,})"
        )
    if settings.connect is not None:
        raise UserError("only the command `pypolygames train` can be a worker")
    if settings.listen is not None and settings.deterministic:
        raise UserError("--deterministic cannot take games from workers: leave out --listen")
    if settings.patience is not None and not settings.eval_share:
        raise UserError("--patience counts ratings, and --eval_share 0 turns them off")
    if game.players == 1 and (settings.tournament_mode or settings.opponent_model_path):
        raise UserError(f"{game.name} has one player, so there can be no opponent to train against")


def _most_checkpoints(settings: TrainSettings) -> int | None:
    text = settings.keep_checkpoints.lower()
    if not re.fullmatch(r"all|[1-9][0-9]{0,8}", text):
        raise UserError(f"--keep_checkpoints must be a number from 1, or all, not {text[:60]!r}")
    return None if text == "all" else int(text)


def _find_folder(asked: GameSettings, given: Mapping[str, Any]) -> RunFolder:
    if "checkpoint_dir" in given:
        return RunFolder(given["checkpoint_dir"])
    known = None
    if asked.game is None and "init_checkpoint" in given:
        known = load_checkpoint(given["init_checkpoint"]).spec.game
    return RunFolder(Path("runs") / folder_name(asked.load_game(known)))


def _resume(folder: RunFolder, asked: GameSettings, given: Mapping[str, Any]) -> Checkpoint | None:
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
    _check_network(start.spec, given, f"the run in {folder.path}", elsewhere)
    return start


def _begin(asked: GameSettings, given: Mapping[str, Any], device: torch.device) -> Checkpoint:
    if "init_checkpoint" in given:
        return _begin_from(given["init_checkpoint"], asked, given)
    game = asked.load_game()
    spec = choose_spec(game, game.encoders[0], given, device=device.type)
    seed = given.get("seed", TrainSettings.seed)
    return Checkpoint.untrained(spec, seed, given.get("init_method"))


def _begin_from(path: str, asked: GameSettings, given: Mapping[str, Any]) -> Checkpoint:
    source = load_checkpoint(path)
    spec = source.for_game(asked.load_game(source.spec.game), path).spec
    _check_network(spec, given, path, "leave that flag out, or see `pypolygames convert`")
    return Checkpoint(spec=spec, weights=source.weights)


def _check_network(spec: ModelSpec, given: Mapping[str, Any], owner: str, advice: str) -> None:
    asked = choose_spec(spec.game, spec.base_encoder, given, spec.model).model
    for name, value in dataclasses.asdict(spec.model).items():
        if (wanted := getattr(asked, name)) != value:
            raise UserError(f"{owner} has --{name} {value}, not {wanted}; {advice}")
