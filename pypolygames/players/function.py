"""A user's own player: any callable from a state to the name of a move."""

import contextlib
import dataclasses
import functools
import secrets
import textwrap
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games import Game, State
from pypolygames.players.player import Player
from pypolygames.user_input import printable, user_path


@dataclasses.dataclass(frozen=True, kw_only=True)
class FunctionPlayer(Player):
    function: Callable[[State], object]

    @classmethod
    def read(cls, name: str, text: str) -> Self:
        """From FILE:NAME."""
        from pypolygames.rules.source import read_source  # it brings NumPy

        file, _, title = text.rpartition(":")
        if not (file and title.isidentifier()):
            raise UserError(f"a player of your own is py:FILE:NAME, not py:{text[:200]}")
        path = user_path(file).absolute()
        found = _definitions(path, read_source(path)).get(title)
        if not callable(found) or isinstance(found, type):
            raise UserError(f"{file} defines no function, or other callable object, called {title}")
        return cls(name, function=found)

    @functools.cached_property
    def identity(self) -> str:
        """Nothing shows whether it has changed, so no stored game is its."""
        return f"own {secrets.token_hex()}"

    def plays_as(self, other: Player) -> bool:
        return isinstance(other, FunctionPlayer) and self.function is other.function

    @contextlib.contextmanager
    def agent(self, game: _core.Game, abandoned: threading.Event) -> Iterator[_core.Agent]:
        """It is called from the match's threads, but one at a time, and with a state of its own."""
        from pypolygames.rules.positions import FAULTS, explain

        lock, public = threading.Lock(), Game(game)

        def move(state: _core.State) -> str:
            try:
                with lock:
                    choice = printable(str(self.function(State(public, state.copy()))))
                state.play(choice)
            except FAULTS as error:
                moves = textwrap.shorten(" ".join(state.moves()), 2000)
                where = f"after {moves}" if moves else "at the start"
                raise UserError(f"the player {self.name}: {explain(error, where)}") from None
            return choice

        yield _core.ExternalAgent(lambda: move)


@functools.cache  # a file's code runs once
def _definitions(path: Path, source: bytes) -> dict[str, object]:
    from pypolygames.rules.source import run_source

    return vars(run_source(path, source))
