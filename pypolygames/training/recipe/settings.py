"""What the user chose: the flags, over those that a resumed run had, over the defaults."""

import contextlib
import dataclasses
import logging
import math
import re
from collections.abc import Mapping
from typing import Any

import torch

from pypolygames.checkpoint import replay
from pypolygames.checkpoint.folder import RunFolder, load_checkpoint
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.errors import UserError, require_extra
from pypolygames.games import loading
from pypolygames.games.teams import has_opponents
from pypolygames.models import own_model
from pypolygames.models.names import unread_settings
from pypolygames.models.spec import ModelSpec
from pypolygames.params.model import SIZES
from pypolygames.params.train import (
    FLAGS_OF_METHOD,
    UNREAD_BY_SEARCH,
    UNREAD_WITHOUT_SEARCH,
    TrainSettings,
)
from pypolygames.setting import check_values, settings_of
from pypolygames.training.learner import optimizers
from pypolygames.training.recipe import defaults
from pypolygames.training.recipe.method import Method, choose_method
from pypolygames.training.recipe.recorded_games import RecordedGames, read_recorded_games
from pypolygames.training.recipe.stages import Recipe, plan

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class RunConfig:
    settings: TrainSettings
    given: dict[str, Any]  # those that the user chose, and that a resumed run keeps
    command: str
    folder: RunFolder
    recipe: Recipe
    opponent: Checkpoint | None  # of --opponent_model_path
    method: str  # and why, in words
    recorded: RecordedGames | None = None  # of --init_games, if they are still to be learnt
    was_restarted: bool = False  # by Slurm or torchrun
    step_seconds: float = 0.0  # what a move costs, with its planes, in rules that are not built in

    def as_flags(self, spec: ModelSpec) -> dict[str, Any]:
        """The settings in force, as a user would give them to train in the same way again."""
        values = dataclasses.asdict(self.settings)
        values["game"] = loading.name_elsewhere(spec.game)
        values["game_options"] = [f"{key}={value}" for key, value in spec.game.options.items()]
        if spec.game.encoders[0].feature_planes:
            values["input_features"] = spec.base_encoder.feature_planes > 0
        if spec.family.is_own:
            values["model_name"] = own_model.name_elsewhere(values["model_name"])
        left_out = {"init_epoch", "reset_optimizer_state", "nnsize", "trust_code"}
        left_out |= UNREAD_WITHOUT_SEARCH if spec.game.hides_information else {"magnet_weight"}
        left_out |= unread_settings(values["model_name"])
        left_out |= {"method"}.union(
            *(flags for method, flags in FLAGS_OF_METHOD.items() if method != spec.family.method)
        )
        if self.settings.grow_after:  # the size is then the one to start from
            left_out |= SIZES - self.given.keys()
            values |= {name: self.given[name] for name in SIZES - left_out}
        return {name: value for name, value in values.items() if name not in left_out}


def make_config(
    given: Mapping[str, Any],
    command: str,
    folder: RunFolder,
    start: Checkpoint,
    device: torch.device,
    memory: int,
) -> RunConfig:
    """Raises UserError if the settings do not go together."""
    declared, spec = settings_of(TrainSettings), start.spec
    kept = {name: value for name, value in start.given.items() if name in declared}
    _check_search(given, kept)
    _warn_of_unread_flags(given, spec)
    given = _keeping_optimizer(check_values(TrainSettings, kept), given) | dict(given)
    if start.settings and "grow_after" not in start.settings:  # it began before networks grew
        given.setdefault("grow_after", 0.0)
    if "nnsize" in given:  # which a resumed run does not keep
        given["channels"] = spec.model.channels
    chosen: dict[str, Any] = given | dataclasses.asdict(spec.model) | {"game": spec.game.name}
    settings = TrainSettings(**defaults.automatic_settings(spec, device, memory, given) | chosen)
    _check_together(settings, spec)
    opponent = None
    if path := settings.opponent_model_path:
        opponent = load_checkpoint(path).for_game(spec.game, path)
    kept = {name: value for name, value in given.items() if declared[name].kept}
    recorded = None
    if settings.init_games and start.counters.num_add and not settings.no_self_play:
        log.info("This run has begun self-play, so --init_games is not read again.")
    elif settings.init_games:
        recorded = read_recorded_games(settings.init_games, spec, settings.replay_capacity)
        if settings.no_self_play and not given.keys() & {"max_time", "max_total_time", "num_epoch"}:
            steps = settings.imitation_passes * recorded.positions / settings.batchsize
            settings = dataclasses.replace(
                settings, num_epoch=math.ceil(steps / settings.epoch_len)
            )
    positions = recorded.positions if recorded else 0
    recipe = plan(settings, spec, opponent, positions, _game_stopped_in(folder, start))
    method = _describe_method(spec, given, device, is_new=not folder.epochs())
    return RunConfig(settings, kept, command, folder, recipe, opponent, method, recorded)


def _describe_method(
    spec: ModelSpec, given: Mapping[str, Any], device: torch.device, *, is_new: bool
) -> str:
    if spec.game.hides_information:
        return "magnetic mirror descent with a critic, as the game hides information"
    if is_new and "init_checkpoint" not in given:
        return str(choose_method(spec.game, given, on_cpu=device.type == "cpu"))
    return str(Method(spec.family.method, "the network that it goes on from has it"))


def _game_stopped_in(folder: RunFolder, start: Checkpoint) -> str | None:
    """None for a new run. A checkpoint that has no stages leaves it to its replay data."""
    with contextlib.suppress(LookupError, TypeError):
        return start.stages[0]["game"]
    with contextlib.suppress(LookupError, OSError, replay.DamagedReplayError):
        return (
            str(replay.read_header(folder.replay_files()[0])["game"]) if folder.epochs() else None
        )
    return ""


def _check_search(given: Mapping[str, Any], kept: Mapping[str, Any]) -> None:
    search = given.get("search", kept.get("search", TrainSettings.search))
    (other,) = UNREAD_BY_SEARCH.keys() - {search}
    for name in given.keys() & UNREAD_BY_SEARCH[search]:
        if given[name] not in (getattr(TrainSettings, name), kept.get(name)):
            raise UserError(f"--{name} is for --search {other}: give that too, or leave it out")


def _warn_of_unread_flags(given: Mapping[str, Any], spec: ModelSpec) -> None:
    """It only warns, as a run keeps its command, and its rules may come to hide something."""
    unread = UNREAD_WITHOUT_SEARCH if spec.game.hides_information else {"magnet_weight"}
    if names := sorted(unread & given.keys()):
        cause = "hides information, so self-play has no search"
        cause = cause if spec.game.hides_information else "hides nothing"
        log.warning("%s %s: --%s has no effect", spec.game.name, cause, ", --".join(names))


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


def _check_together(settings: TrainSettings, spec: ModelSpec) -> None:
    game = spec.game
    if settings.grow_after and not spec.family.grows:
        raise UserError(f"--grow_after is for the default network, and {spec} cannot grow")
    if settings.no_self_play and not settings.init_games:
        raise UserError("--no_self_play needs games to learn from: give --init_games")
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
    if (settings.tournament_mode or settings.opponent_model_path) and not has_opponents(game):
        raise UserError(f"{game.name} has one player or team, so there is no one to train against")
    if not re.fullmatch(r"all|[1-9][0-9]{0,8}", text := settings.keep_checkpoints.lower()):
        raise UserError(f"--keep_checkpoints must be a number from 1, or all, not {text[:60]!r}")
