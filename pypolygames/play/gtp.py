"""The Go Text Protocol, version 2, for any game of two players with no chance."""

import importlib.metadata
import inspect
import logging
import re
from collections.abc import Callable

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games import loading
from pypolygames.games.vertices import sized_name, why_not_gtp
from pypolygames.params.play import EngineSettings
from pypolygames.play import gtp_position
from pypolygames.play.clock import Clock
from pypolygames.play.engine import Engine
from pypolygames.play.gtp_position import BLACK, SWAP_PIECES, SWAP_SIDES, WHITE, Position
from pypolygames.play.lines import input_lines, send

log = logging.getLogger(__name__)

_COLOURS = {"b": BLACK, "black": BLACK, "w": WHITE, "white": WHITE}
_SYNTAX_ERROR = "syntax error"
# The standard failure of each command that has one. The cause goes to standard error.
_FAILURES = {"boardsize": "unacceptable size", "play": "illegal move"}
_FAILURES |= {"final_score": "cannot score", "set_free_handicap": "bad vertex list"}
_COMMANDS = """
    protocol_version name version known_command list_commands quit boardsize clear_board komi play
    genmove reg_genmove undo time_settings time_left final_score showboard
""".split()  # noqa: SIM905
_GO_COMMANDS = ["fixed_handicap", "place_free_handicap", "set_free_handicap"]


class GtpError(Exception):
    """Its message is the whole response."""


class GtpSession:
    """Each command is a method of the same name, which takes its words and returns the response."""

    def __init__(self, engine: Engine, settings: EngineSettings, *, swap_pieces: bool) -> None:
        if reason := why_not_gtp(engine.game):
            raise UserError(f"{reason}, not {engine.game.name}")
        self._engine, self._settings = engine, settings
        self._swap = SWAP_PIECES if swap_pieces else SWAP_SIDES
        self._commands = _COMMANDS + _GO_COMMANDS * (engine.game.family == "Go")
        self._time: tuple[float, float, int] | None = None
        self._has_quit = False
        self.clear_board()

    def run(self) -> None:
        for line in input_lines():
            text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", line).partition("#")[0]
            if words := text.split():
                send(self._respond(words) + "\n")
            if self._has_quit:
                return

    def _respond(self, words: list[str]) -> str:
        number = words.pop(0) if re.fullmatch(r"[0-9]+", words[0]) else ""
        name, *arguments = words or [""]
        if (name := name.lower()) not in self._commands:
            return f"?{number} unknown command"
        command: Callable[..., str | None] = getattr(self, name)
        try:
            inspect.signature(command).bind(*arguments)
        except TypeError:
            return f"?{number} {_SYNTAX_ERROR}"
        try:
            # An empty line would end the response.
            return f"={number} " + re.sub(r"\n\s*\n", "\n", command(*arguments) or "").rstrip()
        except GtpError as error:
            return f"?{number} {error}"
        except UserError as error:
            log.info("%s: %s", name, error)
            return f"?{number} {_FAILURES.get(name, ' '.join(str(error).split()))}"

    def protocol_version(self) -> str:
        return "2"

    def name(self) -> str:
        return "pypolygames"

    def version(self) -> str:
        return importlib.metadata.version("pypolygames")

    def known_command(self, name: str) -> str:
        return "true" if name in self._commands else "false"

    def list_commands(self) -> str:
        return "\n".join(self._commands)

    def quit(self) -> None:
        self._has_quit = True

    def boardsize(self, width: str, height: str | None = None) -> None:
        game = self._engine.game
        name = _resized(game, _integer(width), _integer(height or width))
        if name != game.name:
            self._engine.change_game(loading.load(name, game.options))
        self.clear_board()

    def clear_board(self) -> None:
        self._line = [Position(self._engine.game, _core.State(self._engine.game))]
        self._wind_clocks()

    def komi(self, points: str) -> None:
        """A game with no komi takes it, and does nothing."""
        value, game = _number(points), self._engine.game
        if "komi" in game.options and value != float(game.options["komi"]):
            options = game.options | {"komi": f"{value:g}"}
            self._engine.change_game(loading.load(loading.name_here(game), options))
            self._line = [position.for_game(self._engine.game) for position in self._line]

    def play(self, colour: str, vertex: str, *rest: str) -> None:
        """Some games' own move names have spaces."""
        side, vertex = _colour(colour), " ".join([vertex, *rest])
        resigns = vertex.lower() == "resign"
        self._line.append(self._line[-1] if resigns else self._line[-1].play(side, vertex))

    def genmove(self, colour: str) -> str:
        vertex = self._choose(_colour(colour), self._clocks[_colour(colour)])
        self.play(colour, vertex)
        return vertex

    def reg_genmove(self, colour: str) -> str:
        return self._choose(_colour(colour), None)

    def undo(self) -> None:
        if len(self._line) == 1:
            raise GtpError("cannot undo")
        self._line.pop()

    def time_settings(self, main: str, period: str, stones: str) -> None:
        self._time = _seconds(main), _seconds(period), _integer(stones)
        if not self._time[1]:
            self._time = (self._time[0], 0, 0) if self._time[0] else None
        elif not self._time[2]:  # GTP's way to say that there is no limit
            self._time = None
        self._wind_clocks()

    def time_left(self, colour: str, seconds: str, stones: str) -> None:
        side, left, stones_left = _colour(colour), _number(seconds), _integer(stones)
        clock = self._clocks[side] or Clock(left)
        clock.left, clock.stones_left = left, stones_left
        self._clocks[side] = clock

    def final_score(self) -> str:
        return self._line[-1].score()

    def showboard(self) -> str:
        return "\n" + self._line[-1].picture()

    def fixed_handicap(self, count: str) -> str:
        size = self._engine.game.encoders[0].width
        if not (points := gtp_position.handicap_points(size, _integer(count))):
            raise GtpError("invalid number of stones")
        self.set_free_handicap(*points)
        return " ".join(points)

    def place_free_handicap(self, count: str) -> str:
        """GTP lets an engine place fewer stones than it was asked to."""
        size = self._engine.game.encoders[0].width
        counts = range(min(_integer(count), 9), 1, -1)
        return self.fixed_handicap(
            str(next((n for n in counts if gtp_position.handicap_points(size, n)), 0))
        )

    def set_free_handicap(self, *vertices: str) -> None:
        if any(cell.owner >= 0 for cell in self._line[-1].state.board().cells):
            raise GtpError("board not empty")
        if len(vertices) < 2 or "pass" in map(str.lower, vertices):
            raise UserError("a handicap is two or more points")
        self._line = [self._line[-1].set_up([list(vertices), []], WHITE)]

    def _choose(self, colour: int, clock: Clock | None) -> str:
        if self._line[-1].is_over and self._engine.game.family != "Go":
            return "pass"
        position = self._line[-1].with_turn(colour)
        move = self._engine.choose(position.state, self._settings, clock)
        return self._swap if move == "swap" else position.vertex_of(move)

    def _wind_clocks(self) -> None:
        self._clocks = [self._time and Clock(*self._time) for _ in (BLACK, WHITE)]


def _resized(game: _core.Game, width: int, height: int) -> str:
    """The name of the game on that board. Raises UserError if it has no other size."""
    encoder = game.encoders[0]
    sized = sized_name(game)
    built_in = not game.digest and not game.in_python
    if sized and built_in and width == height:  # Havannah's size is its side, not its width
        return f"{sized[1]}{width}{sized[3]}"
    if (width, height) == (encoder.width, encoder.height):
        return game.name
    if built_in and game.family == "MNKGame":
        length = {"TicTacToe": "3", "FreeStyleGomoku": "5"}.get(game.name, game.name.split("_")[-1])
        return f"MNKGame_{width}_{height}_{length}"
    if built_in and game.family in ("Connect4", "Breakthrough"):
        return f"{game.family}_{width}_{height}"
    raise UserError(f"{game.name} cannot be played on {width} by {height}")


def _colour(word: str) -> int:
    if word.lower() not in _COLOURS:
        raise GtpError(_SYNTAX_ERROR)
    return _COLOURS[word.lower()]


def _integer(word: str) -> int:
    if not re.fullmatch(r"[0-9]{1,10}", word):
        raise GtpError(_SYNTAX_ERROR)
    return int(word)


def _number(word: str) -> float:
    if not re.fullmatch(r"[-+]?([0-9]{1,10}(\.[0-9]*)?|\.[0-9]+)", word):
        raise GtpError(_SYNTAX_ERROR)
    return float(word)


def _seconds(word: str) -> float:
    if (seconds := _number(word)) < 0:
        raise GtpError(_SYNTAX_ERROR)
    return seconds
