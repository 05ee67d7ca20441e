"""An outside engine as a player."""

import contextlib
import dataclasses
import functools
import re
import shlex
import shutil
import threading
from collections.abc import Callable, Iterator
from typing import Self

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.notation.gtp_position import Position
from pypolygames.notation.record import replay
from pypolygames.notation.uci_variants import UCI_VARIANTS
from pypolygames.notation.vertices import why_not_gtp
from pypolygames.players.budget import Budget
from pypolygames.players.player import Player
from pypolygames.players.protocols import EngineError, ExternalEngine, GtpEngine, Program, UciEngine
from pypolygames.rules.dependencies import dependencies, files_digest, files_named

ENGINES: dict[str, type[ExternalEngine]] = {"gtp": GtpEngine, "uci": UciEngine}
DEAD_STONES_REMOVED = "dead stones removed"  # a game's remark
_UCI_OPTION = re.compile(r"option\.([^=\r\n]+)=([^\r\n]*)")


@dataclasses.dataclass(frozen=True, kw_only=True)
class EnginePlayer(Player):
    protocol: str
    program: Program
    shares_a_thread = False  # it would hold up the other games

    @classmethod
    def parse(cls, name: str, budget: Budget, protocol: str, text: str, timeout: float) -> Self:
        try:
            words = shlex.split(text)
        except ValueError as error:
            raise UserError(f"cannot read the command in {name}: {error}") from None
        if not words:
            raise UserError(f"{name} needs a command after the colon")
        # Debian installs engines in a folder that is not on everyone's path.
        if not (path := shutil.which(words[0]) or shutil.which(words[0], path="/usr/games")):
            raise UserError(f"cannot find the program {words[0]!r}, for {name}")
        found = {word: protocol == "uci" and _UCI_OPTION.fullmatch(word) for word in words[1:]}
        command = path, *(word for word in words[1:] if not found[word])
        options = tuple((option[1], option[2]) for option in found.values() if option)
        return cls(name, budget, protocol=protocol, program=Program(command, options, timeout))

    @functools.cached_property
    def identity(self) -> str:
        words = [*self.program.command, *map("=".join, self.program.options)]
        files = files_named(words)
        digest = files_digest({*files, *dependencies(*files)})
        return f"{self.protocol} {shlex.join(words)} {digest} {self.budget}"

    def for_game(self, game: _core.Game) -> Self:
        reason = why_not_gtp(game) if self.protocol == "gtp" else None
        if self.protocol == "uci" and (game.digest or game.name not in UCI_VARIANTS):
            reason = f"UCI is for {', '.join(UCI_VARIANTS)}"
        if reason:
            raise UserError(f"{self.name} cannot play {game.name}: {reason}")
        return self

    @contextlib.contextmanager
    def agent(self, game: _core.Game, abandoned: threading.Event) -> Iterator[_core.Agent]:
        """Each thread keeps its own process from game to game, and replaces one that forfeits."""
        engines: dict[int, ExternalEngine] = {}
        ended: list[ExternalEngine] = []
        start = functools.partial(ENGINES[self.protocol], self, self.program, game, abandoned)

        def new_game() -> Callable[[_core.State], str | _core.Concession]:
            thread, has_begun = threading.get_ident(), False

            def move(state: _core.State) -> str | _core.Concession:
                nonlocal has_begun
                try:
                    if thread not in engines:
                        engines[thread] = start()
                    if not has_begun:
                        has_begun = True
                        engines[thread].new_game(state.start)
                    return engines[thread].move(state)
                except EngineError as error:
                    if engine := engines.pop(thread, None):
                        engine.close()
                        ended.append(engine)
                    if not any(own.has_moved for own in [*ended, *engines.values()]):
                        raise UserError(
                            f"{self.name} never made a legal move: it {error}"
                        ) from None
                    return _core.Concession(is_forfeit=True, reason=str(error))

            return move

        try:
            yield _core.ExternalAgent(new_game)
        finally:
            for engine in engines.values():
                engine.close()

    def adjudicate(self, game: _core.Game, start: str, outcome: _core.Outcome) -> _core.Outcome:
        """Engines pass in Go with dead stones on the board, which our rules count as alive."""
        if game.family != "Go" or outcome.remark or outcome.moves[-2:] != ["pass", "pass"]:
            return outcome
        last = Position(game, replay(game, outcome.moves, start))
        if (cleared := last.without_dead_stones()).stones() == last.stones():
            return outcome
        black = {"B": 1.0, "W": -1.0, "0": 0.0}[cleared.score()[0]]
        return _core.Outcome(outcome.moves, [black, 0 - black], None, DEAD_STONES_REMOVED)
