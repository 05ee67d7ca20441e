"""Outside engines, as child processes that speak GTP or UCI. None of them is trusted to behave."""

import abc
import contextlib
import math
import os
import re
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from typing import TYPE_CHECKING

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games.uci_variants import UCI_VARIANTS
from pypolygames.games.vertices import from_vertex, sized_name, to_vertex, why_not_gtp

if TYPE_CHECKING:
    from pypolygames.inference.player import PlayerSpec

_LONGEST_LINE = 1 << 16
_POLL_SECONDS = 0.1


class EngineError(Exception):
    """The engine forfeits the game. The message completes "It ..."."""


class ExternalEngine(abc.ABC):
    def __init__(
        self, player: "PlayerSpec", game: _core.Game, timeout: float, abandoned: threading.Event
    ) -> None:
        self._game, self._budget, self._abandoned = game, player.budget, abandoned
        self._name, self._options = player.name, player.options
        self._timeout = timeout + player.budget.seconds
        self._deadline = 0.0
        self._unread = b""
        try:
            # In a session of its own, so that what it starts can be ended with it.
            self._process = subprocess.Popen(
                player.command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )
        except OSError as error:
            raise EngineError(f"did not start ({error.strerror})") from None
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        os.set_blocking(self._input.fileno(), False)

    def new_game(self) -> None:
        self._known = _core.State(self._game)  # the game as far as the engine has been told

    def move(self, state: _core.State) -> str | _core.Concession:
        for move in state.moves()[len(self._known.moves()) :]:
            self._tell(self._known, move)
            self._known.play(move)
        if (move := self._choose(state)) == "resign":
            return _core.Concession(is_forfeit=False, reason="resigned")
        try:
            self._known.play(move)
        except UserError:
            raise EngineError(f"played the illegal move {move[:20]!r}") from None
        return move

    @abc.abstractmethod
    def _tell(self, state: _core.State, move: str) -> None:
        """A move that the engine did not choose was played in `state`."""

    @abc.abstractmethod
    def _choose(self, state: _core.State) -> str:
        """Its move, which may be illegal."""

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._input.close()
        self._output.close()

    def _send(self, line: str) -> None:
        """Starts the clock for the answer."""
        self._deadline = time.monotonic() + self._timeout
        data = line.encode() + b"\n"
        while data:
            self._wait(self._input.fileno(), selectors.EVENT_WRITE)
            try:
                data = data[self._input.write(data) or 0 :]
            except BrokenPipeError:
                raise EngineError("died") from None

    def _read_line(self) -> str:
        while b"\n" not in self._unread:
            if len(self._unread) > _LONGEST_LINE:
                raise EngineError("sent a line with no end")
            self._wait(self._output.fileno(), selectors.EVENT_READ)
            if not (chunk := self._output.read(_LONGEST_LINE)):
                raise EngineError("died")
            self._unread += chunk
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode(errors="replace").strip()

    def _wait(self, descriptor: int, event: int) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(descriptor, event)
            while (left := self._deadline - time.monotonic()) > 0:
                if self._abandoned.is_set():
                    raise CancelledError
                if selector.select(min(left, _POLL_SECONDS)):
                    return
        raise EngineError(f"did not answer within {self._timeout:g} s")


class GtpEngine(ExternalEngine):
    def new_game(self) -> None:
        super().new_game()
        self._colours = ["black", "white"]
        self._ask(f"boardsize {_board_size(self._game)}")
        self._ask("clear_board")
        if "komi" in self._game.options:
            self._ask(f"komi {self._game.options['komi']}")
        if self._budget.seconds:  # an optional command, which counts whole seconds
            self._ask(f"time_settings 0 {math.ceil(self._budget.seconds)} 1", may_fail=True)

    def _tell(self, state: _core.State, move: str) -> None:
        spelling = "swap-sides" if move == "swap" else to_vertex(self._game, move)
        self._ask(f"play {self._colours[state.player]} {spelling}", may_fail=_must_pass(state))
        self._note(move)

    def _choose(self, state: _core.State) -> str:
        if _must_pass(state):
            self._tell(state, "pass")
            return "pass"
        answer = self._ask(f"genmove {self._colours[state.player]}").lower()
        move = "swap" if answer == "swap-sides" else from_vertex(self._game, answer)
        self._note(move)
        return move

    def _note(self, move: str) -> None:
        if move == "swap":
            self._colours.reverse()

    def _ask(self, command: str, *, may_fail: bool = False) -> str:
        self._send(command)
        while not (first := self._read_line()).startswith(("=", "?")):
            pass  # banners and blank lines
        while self._read_line():
            pass  # a blank line ends the response
        if first.startswith("?") and not may_fail:
            raise EngineError(f"refused `{command}` ({first[1:61].strip()!r})")
        return first[1:].strip()


class UciEngine(ExternalEngine):
    _greeted = False

    def new_game(self) -> None:
        super().new_game()
        self._variant = UCI_VARIANTS[self._game.name]
        self._moves: list[str] = []  # as the engine names them
        self._begun: list[str] = []  # the plies of a move that is not yet whole
        self._planned: list[str] = []  # the rest of them, if the engine has chosen it
        if not self._greeted:
            self._greet()
            self._greeted = True
        self._send("ucinewgame")
        self._ask("isready", "readyok")

    def _greet(self) -> None:
        lines = map(re.compile(r"option name (.+?) type (.*)").match, self._ask("uci", "uciok"))
        offered = {found[1].lower(): found[2].split() for found in lines if found}
        options = dict(self._options)
        if (variant := self._variant.name) != "chess":
            if variant not in offered.get("uci_variant", ()):
                raise UserError(f"{self._name} has no UCI_Variant called {variant}")
            options["UCI_Variant"] = variant
        for name, value in options.items():
            if name.lower() not in offered:
                raise UserError(f"{self._name} has no option called {name!r}")
            self._send(f"setoption name {name} value {value}")

    def _tell(self, state: _core.State, move: str) -> None:
        if not self._begun:
            self._before = state.copy()
        self._begun.append(move)
        if len(self._begun) == self._variant.plies:
            # A pass is written as a move of a piece that the engine picks.
            name = self._search("depth 1") if move == "pass" else None
            self._moves.append(name or self._variant.spell(self._before, self._begun))
            self._begun = []

    def _choose(self, state: _core.State) -> str:
        self._planned = self._planned or (["pass"] if _must_pass(state) else self._plan(state))
        self._tell(state, move := self._planned.pop(0))
        return move

    def _plan(self, state: _core.State) -> list[str]:
        legal = self._variant.legal_moves(self._before if self._begun else state, self._begun)
        limit = f"nodes {max(self._budget.simulations, 1)}"
        if self._budget.seconds:
            limit = f"movetime {round(1000 * self._budget.seconds)}"
        if self._begun:  # an opening has ended within a move
            limit += f" searchmoves {' '.join(legal)}"
        if (move := self._search(limit)) not in legal:
            raise EngineError(f"played the illegal move {move[:20]!r}")
        return legal[move][len(self._begun) :]

    def _search(self, limit: str) -> str:
        self._send("position startpos" + " moves " * bool(self._moves) + " ".join(self._moves))
        return "".join(self._ask(f"go {limit}", "bestmove")[-1].split()[1:2])

    def _ask(self, command: str, answer: str) -> list[str]:
        """The options that the engine lists meanwhile, and then the line with the answer."""
        self._send(command)
        lines = []
        while (line := self._read_line()).split()[:1] != [answer]:
            lines += [line] * line.startswith("option")
        return [*lines, line]


ENGINES: dict[str, type[ExternalEngine]] = {"gtp": GtpEngine, "uci": UciEngine}


def why_not(protocol: str, game: _core.Game) -> str | None:
    """The reason that the protocol cannot carry this game, if there is one."""
    if protocol == "gtp":
        return why_not_gtp(game)
    shared = game.name in UCI_VARIANTS and not game.digest
    return None if shared else f"UCI is for {', '.join(UCI_VARIANTS)}"


@contextlib.contextmanager
def engine_agent(
    player: "PlayerSpec", game: _core.Game, timeout: float, abandoned: threading.Event
) -> Iterator[_core.Agent]:
    """Each thread keeps its own process from game to game, and replaces one that forfeits."""
    engines: dict[int, ExternalEngine] = {}

    def new_game() -> Callable[[_core.State], str | _core.Concession]:
        thread, has_begun = threading.get_ident(), False

        def move(state: _core.State) -> str | _core.Concession:
            nonlocal has_begun
            try:
                if thread not in engines:
                    engines[thread] = ENGINES[player.protocol](player, game, timeout, abandoned)
                if not has_begun:
                    has_begun = True
                    engines[thread].new_game()
                return engines[thread].move(state)
            except EngineError as error:
                if engine := engines.pop(thread, None):
                    engine.close()
                return _core.Concession(is_forfeit=True, reason=str(error))

        return move

    try:
        yield _core.ExternalAgent(new_game)
    finally:
        for engine in engines.values():
            engine.close()


def _must_pass(state: _core.State) -> bool:
    """Othello engines pass by themselves, and some refuse to be told."""
    return state.legal_moves() == ["pass"]


def _board_size(game: _core.Game) -> str:
    if sized := sized_name(game):
        return sized[2]
    width, height = game.encoders[0].width, game.encoders[0].height
    return str(width) if width == height else f"{width} {height}"
