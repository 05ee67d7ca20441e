"""Levels 1 to 10: budgets that lie evenly apart in Elo, for one network.

A ladder of budgets runs from near-random moves to a full search. Each plays the next, and the
levels are read off the Elo that this gives. docs/play.md has the method and its figures.
"""

import contextlib
import dataclasses
import hashlib
import itertools
import json
import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pypolygames import _core
from pypolygames.checkpoint.files import atomic_write
from pypolygames.checkpoint.sources import PRETRAINED_FOLDER
from pypolygames.evaluation.match import MatchRunner, Poll
from pypolygames.evaluation.tally import to_elo
from pypolygames.games.survey import survey_of
from pypolygames.games.teams import seatings
from pypolygames.machine import cache_folder
from pypolygames.params.match import MatchSettings
from pypolygames.params.play import LEVELS
from pypolygames.players import Budget, NetworkPlayer, Player, SearchPlayer

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
TOP = Budget(1600)
# Simulations, and the inverse of the temperature. The last stands for TOP when interpolating.
_LADDER = [
    *((0, inverse) for inverse in (0.01, 0.08, 0.16, 0.25, 0.36, 0.5, 0.7, 1.0, 1.4)),
    *((6, 1.4), (24, 1.6), (96, 2.0), (384, 2.5), (TOP.simulations, 4.0)),
]
# Where information is hidden, a sharper policy could be exploited, and matches with a search are
# too slow. So the ladder ends at the raw policy, and the levels above that are fixed.
_HIDDEN_LADDER = [(0, inverse) for inverse in (0.01, 0.08, 0.16, 0.25, 0.36, 0.5, 0.7, 1.0)]
_SEARCHED_LEVELS = [Budget(0), Budget(100), Budget(400), TOP]
_FIRST_LEVEL_ELO = 100  # above moves that are random but for a win in one
# A pair's games: as many as these simulations a move allow in all.
_SIMULATIONS_A_PAIR, _GAMES = 30_000, (40, 300)
_MOST_SECONDS = 60
# What a pair is taken to have scored before it plays.
_PRIOR_SCORE, _PRIOR_GAMES = 0.7, 4

_MOST_PLAYOUTS = 32_768
_NEARLY_ZERO = 0.01  # a temperature that still has a win in one looked for


@dataclasses.dataclass
class _PairResults:
    """Of the stronger of two budgets that are neighbours on the ladder."""

    openings: int = 0
    points: float = 0.0
    at_stake: float = 0.0

    @property
    def gain(self) -> float:
        score = (self.points + _PRIOR_SCORE * _PRIOR_GAMES) / (self.at_stake + _PRIOR_GAMES)
        return max(to_elo(score), 1)


def ready_for(game: _core.Game, player: Player) -> Player:
    """With its level, if it has one, as its budget. Raises UserError if it cannot play the game."""
    fitted = player.for_game(game)
    if not (isinstance(fitted, SearchPlayer) and fitted.level):
        return fitted
    return dataclasses.replace(fitted, budget=budget_at(fitted.level, player, game), level=None)


def budget_at(level: int, player: Player, game: _core.Game, poll: Poll = lambda: None) -> Budget:
    """A network has its levels from its own game, whatever size or options it is to play."""
    if isinstance(player, NetworkPlayer):
        return TOP if level == LEVELS else levels_of(player, poll)[level - 1]
    # Playouts gain about as much from each doubling, and need no calibration.
    counts = np.geomspace(min(survey_of(game).choices, _MOST_PLAYOUTS), _MOST_PLAYOUTS, LEVELS)
    return Budget(round(counts[level - 1]), temperature=_NEARLY_ZERO)


def levels_of(player: NetworkPlayer, poll: Poll = lambda: None) -> list[Budget]:
    """`poll` may raise."""
    if known := known_levels(player):
        return known
    log.info("Calibrating the levels of %s, once: up to %d s", player.name, _MOST_SECONDS)
    path = cache_folder() / file_name(player)
    unfinished = path.with_stem(f"{path.stem}-unfinished")
    pairs = [_PairResults(**own) for own in _read(unfinished).get("pairs", ())]
    pairs = pairs or [_PairResults() for _ in _ladder_for(player)[1:]]
    is_whole, loaded = False, dataclasses.replace(player, search="puct").load()
    with contextlib.closing(loaded), contextlib.suppress(TimeoutError):
        _play_ladder(loaded, pairs, poll)
        is_whole = True
    elos = [0.0, *itertools.accumulate(pair.gain for pair in pairs)]
    hides = player.checkpoint.spec.game.hides_information
    levels = space_evenly(elos, _HIDDEN_LADDER, _SEARCHED_LEVELS) if hides else space_evenly(elos)
    with contextlib.suppress(OSError):  # they are then measured again the next time
        if is_whole:
            _write(path, {"levels": list(map(vars, levels))})
            unfinished.unlink(missing_ok=True)
        else:
            log.info("The time ran out, so the levels are spaced in part by guess, for now.")
            _write(unfinished, {"pairs": list(map(vars, pairs))})
    return levels


def known_levels(player: NetworkPlayer) -> list[Budget] | None:
    if carried := player.checkpoint.levels:
        return [Budget(int(own["simulations"]), temperature=own["temperature"]) for own in carried]
    for folder in PRETRAINED_FOLDER, cache_folder():
        if levels := _read(folder / file_name(player)).get("levels"):
            return [Budget(**level) for level in levels]
    return None


def file_name(player: NetworkPlayer) -> str:
    game = player.checkpoint.spec.game
    key = json.dumps(
        [
            player.network_digest,
            game.name,
            game.options,
            game.digest,
            *["hides"] * game.hides_information,
        ]
    )
    return f"levels-{hashlib.sha256(key.encode()).hexdigest()[:16]}.json"


def space_evenly(
    elos: Sequence[float],
    ladder: Sequence[tuple[int, float]] = _LADDER,
    top: Sequence[Budget] = (TOP,),
) -> list[Budget]:
    """From the Elo of each budget on the ladder, which rises to the first of `top`."""
    spaced = LEVELS + 1 - len(top)
    wanted = np.linspace(min(_FIRST_LEVEL_ELO, elos[-1] / spaced), elos[-1], spaced)[:-1]
    simulations, inverses = np.array(ladder).T
    counts = np.expm1(np.interp(wanted, elos, np.log1p(simulations)))
    pairs = zip(counts, np.interp(wanted, elos, inverses), strict=True)
    return [*(_budget(round(count), inverse) for count, inverse in pairs), *top]


def _ladder_for(player: NetworkPlayer) -> list[Budget]:
    if player.checkpoint.spec.game.hides_information:
        return list(itertools.starmap(_budget, _HIDDEN_LADDER))
    return [*itertools.starmap(_budget, _LADDER[:-1]), TOP]


def _budget(simulations: int, inverse_temperature: float) -> Budget:
    # A search of one or two simulations knows no more than the policy, and is less varied.
    return Budget(simulations * (simulations > 2), temperature=round(1 / inverse_temperature, 3))


def _read(path: Path) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError):
        if (content := json.loads(path.read_bytes()))["format_version"] == FORMAT_VERSION:
            return dict(content)
    return {}


def _write(path: Path, content: dict[str, Any]) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with atomic_write(path) as file:
        file.write(json.dumps({"format_version": FORMAT_VERSION} | content).encode() + b"\n")


def _play_ladder(player: NetworkPlayer, pairs: list[_PairResults], poll: Poll) -> None:
    """Adds the openings that each pair lacks. Raises TimeoutError if there is not time for all."""
    game, deadline = player.checkpoint.spec.game, time.monotonic() + _MOST_SECONDS

    def check() -> None:
        poll()
        if time.monotonic() > deadline:
            raise TimeoutError

    ladder = map(player.with_budget, _ladder_for(player))
    for results, (weaker, stronger) in zip(pairs, itertools.pairwise(ladder), strict=True):
        wanted = (
            int(np.clip(_SIMULATIONS_A_PAIR // (stronger.budget.simulations + 1), *_GAMES)) // 2
        )
        if (games := (wanted - results.openings) * len(seatings(game, 0))) <= 0:
            continue
        settings = MatchSettings(num_game_eval=games, opening_plies=0, seed_eval=results.openings)
        earlier = dataclasses.replace(results)
        for played, tally in enumerate(
            MatchRunner(game, settings, check).contest(stronger, weaker), 1
        ):
            results.openings = earlier.openings + played
            results.points = earlier.points + tally.points
            results.at_stake = earlier.at_stake + tally.at_stake
