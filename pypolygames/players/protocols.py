"""Outside engines, as child processes that speak GTP or UCI. None of them is trusted to behave."""

import abc
import contextlib
import os
import re
import selectors
import signal
import subprocess
import threading
import time
from concurrent.futures import CancelledError
from fractions import Fraction
from typing import NamedTuple

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.logs import warn_once
from pypolygames.notation.gtp_position import SWAP_PIECES, SWAP_SIDES, Position
from pypolygames.notation.record import replay
from pypolygames.notation.stones import stones_of
from pypolygames.notation.uci_variants import UCI_VARIANTS
from pypolygames.notation.vertices import sized_name
from pypolygames.players.player import Player

_LONGEST_LINE = 1 << 16
_POLL_SECONDS = 0.1
_COLOURS = ("black", "white")
# Area scoring, positional superko and no suicide, for engines that know KGS's or KataGo's command.
_GO_RULES = ("kgs-rules chinese", "kata-set-rule ko POSITIONAL", "kata-set-rule suicide false")
_CLEANUP = "kgs-genmove_cleanup"  # which does not pass while the other side has dead stones


class Program(NamedTuple):
    command: tuple[str, ...]
    options: tuple[tuple[str, str], ...]  # UCI's, each with its value
    timeout: float  # for an answer, beyond its budget


class EngineError(Exception):
    """The engine forfeits the game. The message completes "It ..."."""


class RefusalError(EngineError):
    """It has answered a command with a failure."""


class ExternalEngine(abc.ABC):
    has_moved = False  # by its own choice, and legally

    def __init__(
        self, player: Player, program: Program, game: _core.Game, abandoned: threading.Event
    ) -> None:
        self._game, self._budget, self._abandoned = game, player.budget, abandoned
        self._name, self._options = player.name, program.options
        self._timeout = program.timeout + player.budget.seconds
        self._deadline = 0.0
        self._unread = b""
        try:
            # In a session of its own, so that what it starts can be ended with it.
            self._process = subprocess.Popen(
                program.command,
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

    def new_game(self, start: str) -> None:
        self._known = _core.State(self._game, start)  # the game as far as the engine has been told

    def move(self, state: _core.State) -> str | _core.Concession:
        for move in state.moves()[len(self._known.moves()) :]:
            self._tell(self._known, move)
            self._known.play(move)
        if (move := self._choose(state)) == "resign":
            self.has_moved = True
            return _core.Concession(is_forfeit=False, reason="resigned")
        try:
            self._known.play(move)
        except UserError:
            raise EngineError(f"played the illegal move {move[:20]!r}") from None
        self.has_moved = self.has_moved or not _must_pass(state)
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
    def new_game(self, start: str) -> None:
        super().new_game(start)
        self._position = Position(self._game, self._known.copy())  # as the engine has it
        self._ask(f"boardsize {_board_size(self._game)}")
        self._ask("clear_board")
        for command in _GO_RULES if self._game.family == "Go" else ():
            self._try(command)
        self._genmove = "genmove"
        with contextlib.suppress(RefusalError):
            if self._game.family == "Go" and self._ask(f"known_command {_CLEANUP}") == "true":
                self._genmove = _CLEANUP
        if "komi" in self._game.options:
            self._ask(f"komi {self._game.options['komi']}")
        if self._budget.seconds:  # GTP counts whole seconds, so a period is for several moves
            period = Fraction(self._budget.seconds).limit_denominator(1000)
            self._try(f"time_settings 0 {period.numerator} {period.denominator}")
        if start and self._game.family not in ("Go", "Hex"):
            raise UserError(f"GTP cannot set up a position of {self._game.name}: give its moves")
        for colour, stones in zip(_COLOURS, self._position.stones(), strict=True) if start else ():
            for vertex in sorted(stones):
                self._ask(f"play {colour} {vertex}")

    def _tell(self, state: _core.State, move: str) -> None:
        colour, vertex = self._position.colour_to_move, self._position.vertex_of(move)
        if move == "swap":  # swapping sides moves no stone, so an engine need not know of it
            known = (s for s in (SWAP_SIDES, SWAP_PIECES) if self._try(f"play white {s}"))
            vertex = next(known, SWAP_SIDES)
        else:
            (self._try if _must_pass(state) else self._ask)(f"play {_COLOURS[colour]} {vertex}")
        self._position = self._position.play(colour, vertex)

    def _choose(self, state: _core.State) -> str:
        if _must_pass(state):
            self._tell(state, "pass")
            return "pass"
        colour = self._position.colour_to_move
        if (vertex := self._ask(f"{self._genmove} {_COLOURS[colour]}")).lower() == "resign":
            return "resign"
        if self._breaks_only_superko(vertex):
            vertex = self._choose_again(state)
        before = self._position
        try:
            self._position = before.play(colour, vertex)
        except UserError:
            raise EngineError(f"played the illegal move {vertex[:20].lower()!r}") from None
        return (
            self._position.state.moves()[-1] if self._position.state is not before.state else "swap"
        )

    def _breaks_only_superko(self, vertex: str) -> bool:
        position = self._position
        if self._game.family != "Go" or vertex.lower() in position.state.legal_moves():
            return False
        try:
            after = position.set_up(position.stones(), position.colour_to_move)
            after = after.play(position.colour_to_move, vertex)
        except UserError:
            return False
        before = replay(self._game, position.state.moves()[:-1], position.state.start)
        return stones_of(after.state) != stones_of(before)  # or it retakes a ko

    def _choose_again(self, state: _core.State) -> str:
        """GTP has no standard way to state the ko rule, so the engine may not have known it."""
        warn_once(f"{self._name} does not keep to superko: there it plays another move, or passes")
        colour = _COLOURS[self._position.colour_to_move]
        self._ask("undo")
        with contextlib.suppress(RefusalError):  # a command of GNU Go's
            points = (move for move in state.legal_moves() if move != "pass")
            return self._ask(f"restricted_genmove {colour} {' '.join(points)}")
        self._ask(f"play {colour} pass")
        return "pass"

    def _try(self, command: str) -> bool:
        with contextlib.suppress(RefusalError):
            self._ask(command)
            return True
        return False

    def _ask(self, command: str) -> str:
        self._send(command)
        while not (first := self._read_line()).startswith(("=", "?")):
            pass  # banners and blank lines
        while self._read_line():
            pass  # a blank line ends the response
        if first.startswith("?"):
            raise RefusalError(f"refused `{command[:60]}` ({first[1:61].strip()!r})")
        return first[1:].strip()


class UciEngine(ExternalEngine):
    _greeted = False

    def new_game(self, start: str) -> None:
        super().new_game(start)
        self._variant = UCI_VARIANTS[self._game.name]
        if start and self._variant.fen is None:
            raise UserError(f"UCI cannot set up a position of {self._game.name}: give its moves")
        self._start = (
            f"fen {self._variant.fen(start)}" if start and self._variant.fen else "startpos"
        )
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
        self._send(
            f"position {self._start}" + " moves " * bool(self._moves) + " ".join(self._moves)
        )
        return "".join(self._ask(f"go {limit}", "bestmove")[-1].split()[1:2])

    def _ask(self, command: str, answer: str) -> list[str]:
        """The options that the engine lists meanwhile, and then the line with the answer."""
        self._send(command)
        lines = []
        while (line := self._read_line()).split()[:1] != [answer]:
            lines += [line] * line.startswith("option")
        return [*lines, line]


def _must_pass(state: _core.State) -> bool:
    """Othello engines pass by themselves, and some refuse to be told."""
    return state.legal_moves() == ["pass"]


def _board_size(game: _core.Game) -> str:
    if sized := sized_name(game):
        return sized[2]
    width, height = game.encoders[0].width, game.encoders[0].height
    return str(width) if width == height else f"{width} {height}"
