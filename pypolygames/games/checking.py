"""Holds a game to the contract, over seeded random games."""

import logging
import math
import random
import textwrap
import time
from collections.abc import Callable, Iterator

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games.loading import adapter_of, first_position
from pypolygames.games.survey import survey_of
from pypolygames.rules.adapter import RulesAdapter
from pypolygames.rules.hidden_information import find_hidden_fact, find_leak
from pypolygames.rules.hosted import Entry
from pypolygames.rules.symmetry import Poll, find_asymmetry

log = logging.getLogger(__name__)

USUAL_GAMES, _USUAL_SECONDS = 40, 10.0
QUICK_CHECK_GAMES = 4
QUICK_CHECK_SHARE = 0.1  # of a command's time limit
_LEAST_QUICK_CHECK_SECONDS = 1.0
_PROGRESS_SECONDS = 3.0
_LONGEST_ACCOUNT = 4000


class _OutOfTimeError(Exception):
    pass


class _CheckClock:
    """Shows that a slow check is alive, and ends it in time."""

    def __init__(self, task: str, seconds: float) -> None:
        self._task, self._plies, self._shown = task, 0, time.monotonic()
        self._deadline = self._shown + seconds

    def count_ply(self) -> None:
        self._plies += 1
        if (now := time.monotonic()) > self._deadline:
            raise _OutOfTimeError
        if now - self._shown > _PROGRESS_SECONDS:
            self._shown = now
            log.info("Checking %s: %s plies so far", self._task, f"{self._plies:,}")


def check_game(
    game: _core.Game, games: int, seed: int = 0, seconds: float = math.inf, *, resumed: bool = False
) -> None:
    """Raises UserError with the first fault, and the moves that lead to it.

    A run that is `resumed` is only warned of a fault in what players see, so that it can go on.
    """
    rng, adapter = random.Random(seed), adapter_of(game)
    checks: dict[str, Callable[[Poll], None]] = {}
    if adapter:
        checks["the rules"] = lambda poll: _check_rules(game, adapter, games, rng, poll)
    checks["the moves"] = lambda poll: _check_contract(game, games, seed, poll)
    if adapter and adapter.symmetries and (adapter.plane_rules or adapter.move_terms):
        checks["the symmetries"] = lambda poll: _check_symmetries(adapter, games, poll)
    if adapter and (adapter.writes_planes or adapter.hides_information):
        checks["what players see"] = lambda poll: _check_views(adapter, games, rng, poll, resumed)
    finished = True
    for task, check in checks.items():
        try:
            check(_CheckClock(task, seconds / len(checks)).count_ply)
        except _OutOfTimeError:
            finished = False
    if not finished:
        log.info("The check of the rules stops here, to keep to --max_time; `check_game` does all")


def affordable_games(game: _core.Game) -> int:
    """For a check that keeps an author waiting no longer than about `_USUAL_SECONDS`."""
    if not adapter_of(game):
        return USUAL_GAMES
    began = time.process_time()
    _check_contract(game, 1, 0, lambda: None)
    seconds = 2 * (time.process_time() - began)  # the other checks take about as long
    return max(1, int(_USUAL_SECONDS / max(seconds, _USUAL_SECONDS / USUAL_GAMES)))


def check_quickly(game: _core.Game, max_time: float | None, *, resumed: bool = False) -> None:
    """Before a command relies on a user's own game."""
    if game.digest:
        share = math.inf if max_time is None else QUICK_CHECK_SHARE * max_time
        seconds = max(share, _LEAST_QUICK_CHECK_SECONDS)
        check_game(game, QUICK_CHECK_GAMES, 0, seconds, resumed=resumed)
        survey_of(game, seconds / 2)


def _check_contract(game: _core.Game, games: int, seed: int, poll: Poll) -> None:
    if breach := game.find_breach(games, seed, poll):
        raise UserError(breach[:_LONGEST_ACCOUNT])


def _check_symmetries(adapter: RulesAdapter, games: int, poll: Poll) -> None:
    names = adapter.symmetry_names
    for name in names:
        if fault := find_asymmetry(adapter, name, -(-games // len(names)), poll):
            raise UserError(fault[:_LONGEST_ACCOUNT])


def _check_views(
    adapter: RulesAdapter, games: int, rng: random.Random, poll: Poll, resumed: bool
) -> None:
    if adapter.hides_information:
        message = find_leak(adapter, rng, poll, 1 if games > QUICK_CHECK_GAMES else 0.25)
    elif (fact := find_hidden_fact(adapter, rng, poll)) and fact.is_secret:
        message = (
            f"{adapter.name} hides something, too seldom to be noticed each time: set "
            f"hides_information = True or, if all players know it, add it to planes(). "
            f"{fact.example}"
        )
    else:
        message = None
        if fact:
            log.warning("planes() leaves out a public fact that decides games. %s", fact.example)
    if message is None:
        return
    if not resumed:
        raise UserError(message)
    log.warning("%s", message)


def _check_rules(
    game: _core.Game, adapter: RulesAdapter, games: int, rng: random.Random, poll: Poll
) -> None:
    """It also warns of what the contract allows, but is most likely a slip."""
    first = adapter.referee.first_look(adapter.rules)
    planes_change, movers = not adapter.writes_planes, set()
    for _ in range(games):
        if adapter.look(adapter.referee.first_look(first_position(game))) != adapter.look(first):
            raise UserError(
                "two new games start differently: chance belongs in roll(), a pile or chances()"
            )
        for position, mover, _, _ in _random_game(adapter, rng):
            poll()
            movers.add(mover)
            planes_change = (
                planes_change or (adapter.planes(position, 0) != adapter.planes(first, 0)).any()
            )
    if adapter.players > 1 and len(movers - {_core.CHANCE, _core.NOBODY}) == 1:
        log.warning("only one player moved in %d games: does play() set self.player?", games)
    if not planes_change:
        log.warning("planes() never changed in %d games, so a network can learn nothing", games)


def _random_game(adapter: RulesAdapter, rng: random.Random) -> Iterator[Entry]:
    yield (entry := adapter.start())
    for _ in range(adapter.max_plies):
        yield (entry := adapter.checked_step(entry[0], rng.choice(entry[2])))
        if entry[1] == _core.NOBODY:
            return
    if not adapter.cyclic:
        raise UserError(
            f"the game has not ended in {adapter.max_plies:,} plies: if play can go on for ever, "
            "or longer than that, set max_plies; "
            + textwrap.shorten(adapter.referee.where(entry[0]), 200)
        )
