"""Trains each arm of a comparison on each seed, and hands the runs to a tournament."""

import dataclasses
import hashlib
import itertools
import json
import logging
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from pypolygames import _core
from pypolygames.checkpoint.folder import RunFolder, load_checkpoint
from pypolygames.checkpoint.format import Counters, read_checkpoint
from pypolygames.checkpoint.locking import claim_folder
from pypolygames.errors import UserError
from pypolygames.evaluation.comparison import Arm, rate_arms
from pypolygames.evaluation.tournament import MOST_PLAYERS
from pypolygames.games.loading import identity
from pypolygames.models import own_model
from pypolygames.own_code import load_own_code
from pypolygames.params.common import (
    GameSettings,
    InferenceSettings,
    folder_name,
    split_options,
    split_values,
)
from pypolygames.params.compare import CompareSettings, ComparisonSettings
from pypolygames.params.train import UNREAD_BY_SEARCH, RunSettings, TrainSettings
from pypolygames.rules.dependencies import files_digest
from pypolygames.setting import check_values, find_setting, values_for
from pypolygames.training.recipe.prepare import prepare_run
from pypolygames.training.run import train
from pypolygames.user_input import user_path

log = logging.getLogger(__name__)

# The checkpoints that are rated are the nearest to these shares of each run, and its last.
CURVE_SHARES = (1 / 8, 1 / 4, 1 / 2)
MOST_RUNS = MOST_PLAYERS // (len(CURVE_SHARES) + 1)
_UNUSABLE = {"checkpoint_dir", "init_epoch", "patience"}
_THE_SAME_FOR_ALL = {"game", "game_options", "seed", "config"}


@dataclasses.dataclass(frozen=True)
class PlannedRun:
    folder: RunFolder
    flags: dict[str, Any]

    def share_done(self, counters: Counters) -> float:
        limits = RunSettings(**values_for(RunSettings, self.flags))
        steps = limits.num_epoch and limits.num_epoch * limits.epoch_len
        seconds = limits.max_time
        return max(counters.step / (steps or math.inf), counters.seconds / (seconds or math.inf))

    def is_finished(self) -> bool:
        newest = self.folder.newest()
        return newest is not None and self.share_done(newest.counters) >= 1

    def train(self, command: str) -> None:
        """From the start, as a run that had been stopped would not be like the others."""
        if (path := self.folder.path).exists():
            self.folder.set_aside([own for own in path.iterdir() if own.name != "superseded"])
        train(self.flags | {"checkpoint_dir": path}, command).pass_on_signal()

    def rated_checkpoints(self) -> list[Path]:
        """Oldest first. The run may have been trained on since, and that does not count."""
        paths = list(map(self.folder.checkpoint, self.folder.epochs()))
        shares = {path: self.share_done(read_checkpoint(path).counters) for path in paths}
        last = next((path for path in paths if shares[path] >= 1), paths[-1])
        trained = paths[1 : paths.index(last)] or [last]
        nearest = (min(trained, key=lambda p: abs(shares[p] - aim)) for aim in CURVE_SHARES)
        return list(dict.fromkeys([*nearest, last]))


def compare(values: Mapping[str, Any], command: str) -> dict[str, Any]:
    """Raises UserError for a mistake in any arm before it trains the first."""
    settings = ComparisonSettings(**values_for(ComparisonSettings, values))
    if unusable := values.keys() & _UNUSABLE:
        raise UserError(f"a comparison takes no --{min(unusable)}; its runs go in --out")
    game = GameSettings(**values_for(GameSettings, values)).load_game()
    out = user_path(settings.out or f"runs/comparisons/{folder_name(game)}")
    shared, first_seed = values_for(TrainSettings, values), values.get("seed", RunSettings.seed)
    names, changes = zip(*arms_of(settings), strict=True)

    planned: list[list[PlannedRun]] = []
    for index, (name, change) in enumerate(zip(names, changes, strict=True)):
        unread = UNREAD_BY_SEARCH.get(change.get("search", ""), ())  # but by other arms
        flags = _checked_flags(shared | change | dict.fromkeys(unread), out)
        folder = out / _folder_for(name, names[:index].count(name), game, flags)
        seeds = range(first_seed, first_seed + settings.seeds)
        planned.append(
            [PlannedRun(RunFolder(folder / f"seed{s}"), flags | {"seed": s}) for s in seeds]
        )

    # The arms take turns, so that a slow spell of the machine falls on all of them.
    in_turn = list(itertools.chain(*zip(*planned, strict=True)))
    with claim_folder(out):
        for number, run in enumerate(in_turn, 1):
            if not run.is_finished():
                log.info("Run %d of %d", number, len(in_turn))
                run.train(command)
    arms = [
        Arm(name, [run.rated_checkpoints() for run in runs])
        for name, runs in zip(names, planned, strict=True)
    ]
    return rate_arms(game, arms, settings, values_for(InferenceSettings, values), out)


def arms_of(settings: ComparisonSettings) -> list[tuple[str, dict[str, Any]]]:
    """Each one's name, and its own flags. A flag that it leaves out is None."""
    choices: dict[str, list[str]] = {}
    for typed in settings.vary:
        ((key, text),) = split_options("vary", [typed]).items()
        name = find_setting(CompareSettings, key.lstrip("-")).name
        if name in {*_UNUSABLE, *_THE_SAME_FOR_ALL, *vars(settings)}:
            raise UserError(f"--vary cannot take {name}, which is the same for all arms")
        if name in choices:
            raise UserError(f"--vary names {name} twice; give its values together, as in KEY=A,B")
        choices[name] = split_values(text)
    if (count := math.prod(map(len, choices.values()))) < 2:
        raise UserError("--vary needs two values or more, as in --vary lr=0.004,0.008")
    if count * settings.seeds > MOST_RUNS:
        raise UserError(f"that is {count * settings.seeds:,} runs; the most is {MOST_RUNS}")
    arms = (
        dict(zip(choices, words, strict=True)) for words in itertools.product(*choices.values())
    )
    return [
        (
            " ".join(map("=".join, arm.items())),
            {name: None if word == "default" else word for name, word in arm.items()},
        )
        for arm in arms
    ]


def _checked_flags(values: Mapping[str, Any], out: Path) -> dict[str, Any]:
    flags = check_values(TrainSettings, values)
    limits = [flags[name] for name in ("max_time", "num_epoch") if name in flags]
    if not limits or not all(limits):
        raise UserError("each run needs a limit above zero: give --max_time or --num_epoch")
    if "num_epoch" in flags:  # so that a short run, too, has checkpoints for its curve
        flags.setdefault("saving_period", math.ceil(flags["num_epoch"] * CURVE_SHARES[0]))
    load_own_code(flags)
    prepare_run(flags | {"checkpoint_dir": out / "trial"}, "", None)  # for its refusals
    return flags


def _folder_for(name: str, repeats: int, game: _core.Game, flags: Mapping[str, Any]) -> str:
    """It differs for any other flags, files or package, so that no run stands in for another."""
    trained = {key: value for key, value in flags.items() if key not in ("game", "seed")}
    networks = filter(None, map(flags.get, ["init_checkpoint", "opponent_model_path"]))
    package = Path(_core.__file__).parent
    inputs = [
        *(load_checkpoint(source).network_digest() for source in networks),
        own_model.code_digest(flags.get("model_name")),
        files_digest(map(user_path, flags.get("init_games", ()))),
        files_digest([Path(_core.__file__), *package.rglob("*.py")]),
        torch.__version__,
    ]
    facts = json.dumps([identity(game), trained, inputs, repeats], sort_keys=True)
    label = re.sub(r"[^\w.=-]+", "_", name)[:100]
    return f"{label}-{hashlib.sha256(facts.encode()).hexdigest()[:8]}"
