"""What `playtest` does, for the command line and the Python API alike."""

import contextlib
import dataclasses
import hashlib
import json
import signal
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pypolygames import _core
from pypolygames.checkpoint.files import atomic_write, output_file
from pypolygames.errors import UserError
from pypolygames.games import loading
from pypolygames.games.checking import check_quickly
from pypolygames.games.survey import survey_of
from pypolygames.inference.player import PlayerSpec, known_game, network_player
from pypolygames.params.common import (
    InferenceSettings,
    describe_game,
    folder_name,
    split_options,
    split_values,
)
from pypolygames.params.playtest import PlaytestSettings
from pypolygames.params.setting import values_for
from pypolygames.playtesting import findings, report
from pypolygames.playtesting.playtest import Playtest, run_games
from pypolygames.playtesting.searcher import Searcher
from pypolygames.tables import table_lines
from pypolygames.training import loop
from pypolygames.training.config.prepare import prepare_run
from pypolygames.training.metrics.terminal import clock
from pypolygames.training.setup import open_run

FOLDER = Path("runs/playtests")
TRAINING_SHARE = 0.6  # of the time
MOST_VARIANTS = 12


def run_playtest(
    settings: PlaytestSettings, command: str, started: float | None
) -> tuple[dict[str, Any], str]:
    """The summary, as data and as text. Mistakes are refused before anything is trained."""
    started = started or time.monotonic()
    given = network_player(settings.checkpoint, settings) if settings.checkpoint else None
    key, games = _variants(settings, known_game([given] if given else []))
    for game in games.values():
        check_quickly(game, settings.max_time / len(games))
        if given:
            given.for_game(game)
    out = settings.out or str(FOLDER / folder_name(next(iter(games.values()))) / "report.html")
    if not out.lower().endswith((".html", ".htm")):
        raise UserError(f"--out must name a file that ends in .html, not {out[:200]!r}")
    with output_file(out) as path:
        pass

    tests = {}
    for value, game in games.items():
        player = given if given and not key else _trained(game, settings, command, started)
        with contextlib.closing(player.for_game(game).load()) as loaded:
            searcher, words = Searcher(game, loaded), _describe(player, game)
            tests[value] = run_games(searcher, words, started + settings.max_time, settings.seed)
        started = time.monotonic()

    page = report.render_variants(key, tests) if key else report.render_playtest(tests[""])
    with output_file(out), atomic_write(path) as file:
        file.write(page.encode(errors="replace"))
    summary, lines = _compared(key, tests) if key else _summarized(tests[""])
    return summary | {"report": str(path)}, "\n".join([*lines, f"The report is {path}"])


def _variants(
    settings: PlaytestSettings, known: _core.Game | None
) -> tuple[str, dict[str, _core.Game]]:
    """The option that varies, and the game for each value as typed. With none, both are empty."""
    if settings.compare is None:
        return "", {"": settings.load_game(known)}
    ((key, text),) = split_options("compare", [settings.compare]).items()
    values = split_values(text)
    if not key or not 2 <= len(values) == len(set(values)) <= MOST_VARIANTS:
        raise UserError(
            f"--compare takes an option and 2 to {MOST_VARIANTS} different values: komi=5.5,7.5"
        )

    def variant(value: str) -> PlaytestSettings:
        if key == "game":
            return dataclasses.replace(settings, game=value)
        options = (*settings.game_options, f"{key}={value}")
        return dataclasses.replace(settings, game_options=options)

    return key, {value: variant(value).load_game(known) for value in values}


def _trained(
    game: _core.Game, settings: PlaytestSettings, command: str, started: float
) -> PlayerSpec:
    """The same rules again train on, and changed ones start afresh."""
    if survey_of(game).choices <= 1:
        return PlayerSpec("mcts", inference=settings)  # there is nothing to learn
    facts = [describe_game(game), loading.rules_digest(game), settings.checkpoint]
    digest = hashlib.sha256(json.dumps([*facts, settings.model_name]).encode()).hexdigest()
    folder = FOLDER / folder_name(game) / digest[:8]
    flags = values_for(InferenceSettings, vars(settings)) | {
        "game": loading.name_here(game),
        "game_options": [f"{key}={value}" for key, value in game.options.items()],
        "checkpoint_dir": folder,
        "init_checkpoint": settings.checkpoint,
        "max_time": TRAINING_SHARE * settings.max_time,
        "seed": settings.seed,
        "eval_share": 0,
    }
    with open_run(*prepare_run(flags, command, started)) as run:
        loop.train(run)
    if run.signals.received is not None:
        signal.raise_signal(run.signals.received)
    return network_player(folder, settings)


def _describe(player: PlayerSpec, game: _core.Game) -> str:
    if player.checkpoint is None:
        return "pure MCTS"
    seconds, own = player.checkpoint.counters.seconds, describe_game(player.checkpoint.spec.game)
    return f"a network with {clock(seconds)} of training" + f" on {own}" * (
        own != describe_game(game)
    )


def _summarized(test: Playtest) -> tuple[dict[str, Any], list[str]]:
    sentences, doubts, best = findings.findings(test), findings.warnings(test), test.best
    title = f"{describe_game(test.game)}: {len(best.games):,} games with {best.name} a move"
    lines = [title, *(f"  {text}" for text in sentences), *(f"  Warning: {t}" for t in doubts)]
    return test.figures() | {"findings": sentences, "warnings": doubts}, lines


def _compared(key: str, tests: Mapping[str, Playtest]) -> tuple[dict[str, Any], list[str]]:
    variants = {value: _summarized(test)[0] for value, test in tests.items()}
    sentences = findings.compare_variants(key, tests)
    lines = [
        *table_lines(report.variant_rows(key, tests), "<>>>>>"),
        *sentences[: -len(tests)],  # the others are the table's rows
        *(f"Warning for {v}: {text}" for v, own in variants.items() for text in own["warnings"]),
    ]
    return {"variants": variants, "findings": sentences}, lines
