"""What `playtest` does, for the command line and the Python API alike."""

import contextlib
import dataclasses
import hashlib
import json
import logging
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pypolygames import _core
from pypolygames.checkpoint.files import atomic_write, output_file
from pypolygames.checkpoint.folder import RunFolder, load_checkpoint
from pypolygames.errors import UserError
from pypolygames.games import loading
from pypolygames.games.checking import check_quickly
from pypolygames.games.survey import survey_of
from pypolygames.output import clock
from pypolygames.params.common import (
    InferenceSettings,
    describe_game,
    folder_name,
    split_options,
    split_values,
)
from pypolygames.params.playtest import PlaytestSettings
from pypolygames.players import NetworkPlayer, SearchPlayer, known_game
from pypolygames.playtesting import fairness, findings, report
from pypolygames.playtesting.doubts import warnings
from pypolygames.playtesting.playtest import Playtest, run_games
from pypolygames.playtesting.searcher import Searcher
from pypolygames.setting import values_for
from pypolygames.tables import table_lines
from pypolygames.training.run import train

log = logging.getLogger(__name__)

FOLDER = Path("runs/playtests")
TRAINING_SHARE = 0.6  # of the time
MOST_VARIANTS = 12


def run_playtest(
    settings: PlaytestSettings, command: str, started: float | None
) -> tuple[dict[str, Any], str]:
    """The summary, as data and as text. Mistakes are refused before anything is trained."""
    started = started or time.monotonic()
    given = NetworkPlayer.read(settings.checkpoint, settings) if settings.checkpoint else None
    key, games = _variants(settings, known_game([given]))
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
            searcher, words = Searcher(game, loaded, settings.num_threads), _describe(player, game)
            test = run_games(searcher, words, started + settings.max_time, settings.seed)
        tests[value] = dataclasses.replace(test, is_untrained=_is_untrained(player))
        started = time.monotonic()

    page = report.render_variants(key, tests) if key else report.render_playtest(tests[""])
    if not settings.out and path.exists():
        log.info("The earlier report is set aside in %s", RunFolder(path.parent).set_aside([path]))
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
) -> SearchPlayer:
    """The same rules again train on, and changed ones start afresh."""
    if survey_of(game).choices <= 1:
        return SearchPlayer("mcts")  # there is nothing to learn
    facts = [describe_game(game), loading.rules_digest(game), settings.checkpoint]
    facts += [load_checkpoint(settings.checkpoint).network_digest()] if settings.checkpoint else []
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
    train(flags, command, started).pass_on_signal()
    return NetworkPlayer.read(folder, settings)


def _is_untrained(player: SearchPlayer) -> bool:
    """A network that was converted, or that a run began from, has no steps of its own either."""
    if not isinstance(player, NetworkPlayer):
        return False
    if (own := player.checkpoint).counters.step or own.counters.epoch:
        return False
    return "init_checkpoint" not in own.given if own.settings else not own.command_history


def _describe(player: SearchPlayer, game: _core.Game) -> str:
    if not isinstance(player, NetworkPlayer):
        return "pure MCTS"
    checkpoint = player.checkpoint
    words = "an untrained network" if _is_untrained(player) else f"the network {player.name}"
    if checkpoint.counters.step:
        more = "further " * ("init_checkpoint" in checkpoint.given)
        words = f"a network with {clock(checkpoint.counters.seconds)} of {more}training"
    own = describe_game(checkpoint.spec.game)
    return words + f" on {own}" * (own != describe_game(game))


def _summarized(test: Playtest) -> tuple[dict[str, Any], list[str]]:
    sentences, doubts, best = findings.findings(test), warnings(test), test.best
    title = f"{describe_game(test.game)}: {len(best.games):,} games with {best.effort}"
    lines = [title, *(f"  {text}" for text in sentences), *(f"  Warning: {t}" for t in doubts)]
    return test.figures() | {"findings": sentences, "warnings": doubts}, lines


def _compared(key: str, tests: Mapping[str, Playtest]) -> tuple[dict[str, Any], list[str]]:
    variants = {value: _summarized(test)[0] for value, test in tests.items()}
    sentences = fairness.compare_variants(key, {value: test.best for value, test in tests.items()})
    lines = [
        *table_lines(report.variant_rows(key, tests), "<>>>>>"),
        *sentences[: -len(tests)],  # the others are the table's rows
        *(f"Warning for {v}: {text}" for v, own in variants.items() for text in own["warnings"]),
    ]
    return {"variants": variants, "findings": sentences}, lines
