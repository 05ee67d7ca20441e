"""The games and opponents that a server offers. A request can choose among them, and add none."""

import collections
import contextlib
import dataclasses
import functools
import re
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from typing import Any

from pypolygames import _core
from pypolygames.checkpoint.sources import PRETRAINED, pretrained_games
from pypolygames.errors import UserError
from pypolygames.games import loading
from pypolygames.params.common import split_options
from pypolygames.params.play import ServeSettings
from pypolygames.play.engine import PURE_MCTS, Engine, make_engine
from pypolygames.players import Budget, NetworkPlayer, SearchPlayer, known_game

_ENGINES_KEPT = 4  # two players and an adviser, with one to spare; they share the tree memory
_LONGEST_QUEUE_SECONDS = 20


class BusyError(Exception):
    """Other searches have kept a request waiting too long."""


class EngineService:
    def __init__(self, settings: ServeSettings) -> None:
        """The page opens on the game that the settings name, or else on the first opponent's."""
        names = [*settings.checkpoint, *(PRETRAINED + game for game in pretrained_games())]
        opponents = [NetworkPlayer.read(name, settings) for name in dict.fromkeys(names)]
        self._opponents = [*opponents, PURE_MCTS]
        first = None
        if settings.game is not None or settings.game_options:
            first = settings.load_game(known_game(opponents) if settings.checkpoint else None)
        own = [first, *(opponent.checkpoint.spec.game for opponent in opponents)]
        self.games = {label_of(game): game for game in own if game}
        # What the page opens on, if the command line says; otherwise, where it left off.
        self.opens = next(iter(self.games)) if first or settings.checkpoint else None
        self.level = settings.level
        share = max(1, settings.tree_memory // _ENGINES_KEPT)
        self._settings = dataclasses.replace(settings, tree_memory=share)
        self._engines: collections.OrderedDict[object, Engine] = collections.OrderedDict()
        self._searching = threading.Lock()
        self.is_closing: Callable[[], bool] = lambda: False  # searches end at once if so
        self._onlooker, self._looking = functools.lru_cache(16)(_core.Onlooker), threading.Lock()
        self.opponents_for = functools.lru_cache(64)(self._find_opponents)

    def game(self, label: str) -> _core.Game:
        """One that the server was started with, or a built-in one, as in `Go9 komi=6.5`.

        A page may still name a user's own game by the options that it had before.
        """
        own = (game for game in self.games.values() if game.digest)
        named = next((game for game in own if game.name == label.partition(" ")[0]), None)
        return self.games.get(label) or named or _built_in(label)

    def stored_game(self, stored: Mapping[str, Any]) -> _core.Game:
        """That of a saved record."""
        for game in self.games.values():
            if (game.name, game.options) == (stored["name"], stored["options"]):
                return game
        if "digest" in stored or not re.fullmatch(r"(?a)\w+", stored["name"]):
            raise UserError("its game is not built in: start the server with --game for it")
        return loading.from_stored(stored)

    def think(
        self, label: str, opponent: int, role: int, state: _core.State, budget: Budget, level: int
    ) -> _core.SearchResult:
        """Each `role` has its own tree, so that advice never makes a weak opponent stronger."""
        if opponent not in self.opponents_for(label):
            raise UserError("there is no such opponent for this game")
        if not self._searching.acquire(timeout=_LONGEST_QUEUE_SECONDS):
            raise BusyError
        try:
            key = label, opponent, role
            if key not in self._engines:
                self._engines[key] = make_engine(
                    self.game(label), self._opponents[opponent], self._settings
                )
            self._engines.move_to_end(key)
            if len(self._engines) > _ENGINES_KEPT:
                self._engines.popitem(last=False)[1].close()
            engine = self._engines[key]
            budget = engine.at_level(budget, level, self._leave_if_closing)
            return engine.think(state, budget, self.is_closing)
        except CancelledError:
            raise BusyError from None
        finally:
            self._searching.release()

    def seat_position(self, game: _core.Game, state: _core.State, seat: int, seed: int) -> str:
        """In JSON. An onlooker is kept only since it is quicker when a game goes on."""
        with self._looking:
            return _core.seat_position_json(state, self._onlooker(game, seat), seed)

    def close(self) -> None:
        with self._searching:
            while self._engines:
                self._engines.popitem()[1].close()

    def _leave_if_closing(self) -> None:
        if self.is_closing():
            raise BusyError

    def _find_opponents(self, label: str) -> dict[int, SearchPlayer]:
        """By their numbers. Those trained on this very game come first."""
        game, found = self.game(label), {}
        for number, opponent in enumerate(self._opponents):
            with contextlib.suppress(UserError):
                opponent.for_game(game)
                found[number] = opponent

        def distance(number: int) -> int:
            own = known_game([found[number]])
            return own.name != game.name if own else 2

        return {number: found[number] for number in sorted(found, key=distance)}


def label_of(game: _core.Game) -> str:
    """Its name, with the options that are not the usual ones."""
    usual = _core.load_game(game.name).options if loading.is_built_in(game) else {}
    options = [f"{key}={value}" for key, value in game.options.items() if usual.get(key) != value]
    return " ".join([game.name, *options])


@functools.lru_cache(64)
def _built_in(label: str) -> _core.Game:
    words = re.sub(r"\s*=\s*", "=", label).split()
    name = "".join(word for word in words if "=" not in word)  # as in "Connect 4"
    return _core.load_game(name, split_options("game_options", [w for w in words if "=" in w]))
