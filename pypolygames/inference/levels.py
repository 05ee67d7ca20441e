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
import math
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pypolygames import _core
from pypolygames.checkpoint.files import atomic_write
from pypolygames.checkpoint.sources import PRETRAINED_FOLDER
from pypolygames.inference.budget import Budget
from pypolygames.machine import cache_folder, usable_cores
from pypolygames.params.play import LEVELS

if TYPE_CHECKING:
    from pypolygames.inference.player import PlayerSpec

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
TOP = Budget(1600)
# Simulations, and the inverse of the temperature. The last stands for TOP when interpolating.
_LADDER = [
    *((0, inverse) for inverse in (0.01, 0.08, 0.16, 0.25, 0.36, 0.5, 0.7, 1.0, 1.4)),
    *((6, 1.4), (24, 1.6), (96, 2.0), (384, 2.5), (TOP.simulations, 4.0)),
]
_FIRST_LEVEL_ELO = 100  # above moves that are random but for a win in one
# A pair's games: as many as these simulations a move allow in all.
_SIMULATIONS_A_PAIR, _GAMES = 30_000, (40, 300)
_MOST_SECONDS = 60
# What a pair is taken to have scored before it plays. That is all there is if the time runs out.
_PRIOR_SCORE, _PRIOR_GAMES = 0.7, 4

_MOST_PLAYOUTS = 32_768
_NEARLY_ZERO = 0.01  # a temperature that still has a win in one looked for


def budget_at(
    level: int, player: "PlayerSpec", game: _core.Game, poll: Callable[[], None] = lambda: None
) -> Budget:
    """A network has its levels from its own game, whatever size or options it is to play."""
    if player.checkpoint is not None:
        return TOP if level == LEVELS else levels_of(player, poll)[level - 1]
    # Playouts gain about as much from each doubling, and need no calibration.
    counts = np.geomspace(min(game.survey().choices, _MOST_PLAYOUTS), _MOST_PLAYOUTS, LEVELS)
    return Budget(round(counts[level - 1]), temperature=_NEARLY_ZERO)


def levels_of(player: "PlayerSpec", poll: Callable[[], None] = lambda: None) -> list[Budget]:
    """Of a network. `poll` may raise."""
    assert player.checkpoint is not None
    if known := known_levels(player):
        return known
    log.info("Calibrating the levels of %s, once: up to %d s", player.name, _MOST_SECONDS)
    with contextlib.closing(dataclasses.replace(player, search="puct").load()) as loaded:
        levels = space_evenly(_rate_ladder(loaded, player.checkpoint.spec.game, poll))
    content = {"format_version": FORMAT_VERSION, "levels": [vars(level) for level in levels]}
    path = cache_folder() / file_name(player)
    with contextlib.suppress(OSError):  # they are then measured again the next time
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(json.dumps(content).encode() + b"\n")
    return levels


def known_levels(player: "PlayerSpec") -> list[Budget] | None:
    for folder in PRETRAINED_FOLDER, cache_folder():
        with contextlib.suppress(OSError, ValueError):
            content = json.loads((folder / file_name(player)).read_bytes())
            if content["format_version"] == FORMAT_VERSION:
                return [Budget(**level) for level in content["levels"]]
    return None


def file_name(player: "PlayerSpec") -> str:
    assert player.checkpoint is not None
    game = player.checkpoint.spec.game
    key = json.dumps([player.weights_digest, game.name, game.options, game.digest])
    return f"levels-{hashlib.sha256(key.encode()).hexdigest()[:16]}.json"


def space_evenly(elos: Sequence[float]) -> list[Budget]:
    """From the Elo of each budget on the ladder, which never falls."""
    wanted = np.linspace(min(_FIRST_LEVEL_ELO, elos[-1] / LEVELS), elos[-1], LEVELS)[:-1]
    simulations, inverses = np.array(_LADDER).T
    counts = np.expm1(np.interp(wanted, elos, np.log1p(simulations)))
    pairs = zip(counts, np.interp(wanted, elos, inverses), strict=True)
    return [*(_budget(round(count), inverse) for count, inverse in pairs), TOP]


def _budget(simulations: int, inverse_temperature: float) -> Budget:
    # A search of one or two simulations knows no more than the policy, and is less varied.
    return Budget(simulations * (simulations > 2), temperature=round(1 / inverse_temperature, 3))


def _rate_ladder(player: "PlayerSpec", game: _core.Game, poll: Callable[[], None]) -> list[float]:
    deadline, threads = time.monotonic() + _MOST_SECONDS, 1 if game.in_python else usable_cores()
    budgets = [*itertools.starmap(_budget, _LADDER[:-1]), TOP]
    elos = [0.0]
    for pair in itertools.pairwise(budgets):
        count = int(np.clip(_SIMULATIONS_A_PAIR // (pair[1].simulations + 1), *_GAMES))
        agents = [player.with_budget(budget).search_agent(game) for budget in pair]
        schedule, returns = _schedule(game, count), dict[int, list[float]]()
        match = _core.Match(agents, schedule, threads, player.games_per_thread(threads))
        with contextlib.closing(match):
            while len(returns) < len(schedule) and time.monotonic() < deadline:
                poll()
                if finished := match.next(0.1):
                    returns[finished[0]] = finished[1].returns
        scores = _scores(game, returns)
        score = (sum(scores) + _PRIOR_SCORE * _PRIOR_GAMES) / (len(scores) + _PRIOR_GAMES)
        elos.append(elos[-1] + max(400 * math.log10(score / (1 - score)), 1))
    return elos


def _schedule(game: _core.Game, count: int) -> list[_core.ScheduledGame]:
    """Game `i` has the stronger, agent 1, in seat `i` modulo the players.

    Where a return is no verdict on the other player, the weaker then takes that seat too.
    """
    start, players = _core.State(game), range(game.players)
    seatings = [[int(seat == i % game.players) for seat in players] for i in range(count)]
    if game.is_two_player_zero_sum:
        return [_core.ScheduledGame(start, seats, i) for i, seats in enumerate(seatings)]
    return [
        _core.ScheduledGame(start, own, i)
        for i, seats in enumerate(seatings)
        for own in (seats, [0] * game.players)
    ]


def _scores(game: _core.Game, returns: dict[int, list[float]]) -> list[float]:
    """The stronger's, from the returns of the scheduled games that have ended."""
    if game.is_two_player_zero_sum:
        leads = [own[i % 2] for i, own in returns.items()]
    else:
        pairs = [(i, i // 2 % game.players) for i in returns if i % 2 == 0 and i + 1 in returns]
        leads = [returns[i][seat] - returns[i + 1][seat] for i, seat in pairs]
    return [0.5 if lead == 0 else float(lead > 0) for lead in leads]
