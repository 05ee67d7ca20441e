"""The Go Text Protocol, version 2, for any game of two players with no chance."""

import importlib.metadata
import inspect
import itertools
import logging
import math
import re
from collections.abc import Callable, Sequence

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games import loading
from pypolygames.games.layout import coordinates
from pypolygames.notation import gtp_position, sgf, stones
from pypolygames.notation.files import GameFile
from pypolygames.notation.gtp_position import BLACK, SWAP_PIECES, SWAP_SIDES, WHITE, Position
from pypolygames.notation.vertices import sized_name, to_vertex, why_not_gtp
from pypolygames.params.play import EngineSettings
from pypolygames.play import gtp_analysis
from pypolygames.play.clock import Clock
from pypolygames.play.diagram import StyledLabel, arrange
from pypolygames.play.engine import Engine
from pypolygames.play.lines import input_lines, send
from pypolygames.rules.board import STONES

log = logging.getLogger(__name__)

_COLOURS = {"b": BLACK, "black": BLACK, "w": WHITE, "white": WHITE}
_RESTRICTION = r"(avoid|allow) (b|w|black|white) ([a-z0-9,]+) [0-9]{1,9}"
_SYNTAX_ERROR = "syntax error"
# The standard failure of each command that has one. The cause goes to standard error.
_FAILURES = {"boardsize": "unacceptable size", "play": "illegal move"}
_FAILURES |= {"final_score": "cannot score", "set_free_handicap": "bad vertex list"}
_FAILURES |= {"loadsgf": "cannot load file"}
_COMMANDS = """
    protocol_version name version known_command list_commands quit boardsize clear_board komi play
    genmove reg_genmove undo time_settings time_left final_score showboard loadsgf
    kgs-time_settings lz-analyze lz-genmove_analyze
""".split()  # noqa: SIM905
_GREETINGS = ("protocol_version", "name", "version", "known_command", "list_commands", "quit")
_GO_COMMANDS = ["fixed_handicap", "place_free_handicap", "set_free_handicap"]
_GO_COMMANDS += ["final_status_list", "kgs-genmove_cleanup"]


class GtpError(Exception):
    """Its message is the whole response."""


class GtpSession:
    """Each command is a method of the same name, which takes its words and returns the response."""

    def __init__(
        self, engine: Engine, settings: EngineSettings, *, swap_pieces: bool, resign_below: float
    ) -> None:
        if reason := why_not_gtp(engine.game):
            raise UserError(f"{reason}, not {engine.game.name}")
        self._engine, self._settings = engine, settings
        self._swap = SWAP_PIECES if swap_pieces else SWAP_SIDES
        self._commands = _COMMANDS + _GO_COMMANDS * (engine.game.family == "Go")
        self._time: tuple[float, float, int] | None = None
        self._resign_below = resign_below
        self._analysis: gtp_analysis.GtpAnalysis | None = None
        self._counts_periods = False  # time_left does, in place of stones
        self._has_quit = False
        self._before_undone_swap: Position | None = None
        self.clear_board()

    def run(self) -> None:
        try:
            for line in input_lines():
                self._stop_analysis()  # as any line does, even an empty one
                text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", line).partition("#")[0]
                if words := text.split():
                    response = self._respond(words)
                    send(response if self._analysis else response + "\n")
                if self._analysis:
                    self._analysis.start_reporting()
                if self._has_quit:
                    return
        finally:
            self._stop_analysis()

    def _stop_analysis(self) -> None:
        if self._analysis:
            self._analysis.stop()
        self._analysis = None

    def _respond(self, words: list[str]) -> str:
        number = words.pop(0) if re.fullmatch(r"[0-9]+", words[0]) else ""
        name, *arguments = words or [""]
        if (name := name.lower()) not in self._commands:
            return f"?{number} unknown command"
        command: Callable[..., str | None] = getattr(self, name.replace("-", "_"))
        try:
            inspect.signature(command).bind(*arguments)
        except TypeError:
            return f"?{number} {_SYNTAX_ERROR}"
        try:
            if name not in _GREETINGS:
                self._engine.calibrate(self._settings.level)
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
        position = self._position_for(side)
        self._line.append(position if resigns else position.play(side, vertex))

    def genmove(self, colour: str) -> str:
        return self._move(_colour(colour))[0]

    def reg_genmove(self, colour: str) -> str:
        return self._choose(_colour(colour), None)[0]

    def kgs_genmove_cleanup(self, colour: str) -> str:
        """It does not pass while a dead stone of the other colour is on the board."""
        side = _colour(colour)
        position = self._line[-1].with_turn(side)
        dead = stones.dead_chains(position.game, position.state)
        must_capture = any(chain <= position.stones()[1 - side] for chain in dead)
        moves = [move for move in position.state.legal_moves() if move != "pass"]
        return self._move(side, moves if must_capture else (), may_resign=False)[0]

    def lz_analyze(self, *words: str) -> None:
        side, seconds, only = self._analysis_options(words)
        position = self._line[-1].with_turn(side)
        self._analysis = gtp_analysis.GtpAnalysis(self._engine, position, seconds, only)

    def lz_genmove_analyze(self, *words: str) -> str:
        side, _, only = self._analysis_options(words)
        vertex, info = self._move(side, only)
        return f"\n{info}\nplay {vertex}"

    def loadsgf(self, name: str, *rest: str) -> None:
        """The position before the move of that number, if the last word is one."""
        before = _integer(rest[-1]) if rest and rest[-1].isdecimal() else None
        path = " ".join([name, *rest[: None if before is None else -1]])
        if path == "-":
            raise UserError("standard input is for commands")
        nodes = sgf.main_lines(GameFile.read(path).text)[0]
        game = sgf.game_of(nodes, self._engine.game)
        # The last of each number of moves, so that `undo` takes back a move and not a comment.
        last = math.inf if before is None else max(before - 1, 0)
        line = dict(itertools.takewhile(lambda own: own[0] <= last, sgf.positions(nodes, game)))
        if game.family != self._engine.game.family or not line:
            raise UserError(f"it has no position of {self._engine.game.family}")
        self._engine.change_game(game)
        self._line = list(line.values())

    def undo(self) -> None:
        if len(self._line) == 1:
            raise GtpError("cannot undo")
        undone = self._line.pop()
        is_swap = undone.swapped and not undone.mirrored and not self._line[-1].swapped
        self._before_undone_swap = self._line[-1] if is_swap else None

    def _position_for(self, colour: int) -> Position:
        """HexGui sends no undo for a swap of sides, so that one may have meant the stone before."""
        if colour == BLACK and self._line[-1] is self._before_undone_swap:
            self._line.pop()
        return self._line[-1]

    def time_settings(self, main: str, period: str, stones: str) -> None:
        self._time = _seconds(main), _seconds(period), _integer(stones)
        if not self._time[1]:
            self._time = (self._time[0], 0, 0) if self._time[0] else None
        elif not self._time[2]:  # GTP's way to say that there is no limit
            self._time = None
        self._counts_periods = False
        self._wind_clocks()

    def kgs_time_settings(self, system: str, *numbers: str) -> None:
        match system.lower(), numbers:
            case "none", _:
                self.time_settings("0", "0", "0")
            case "absolute", (main,):
                self.time_settings(main, "0", "0")
            case "canadian", (main, period, count):
                self.time_settings(main, period, count)
            case "byoyomi", (main, period, periods):  # it never lets a period run out
                self.time_settings(main, period if _integer(periods) else "0", "1")
                self._counts_periods = True
            case _:
                raise GtpError(_SYNTAX_ERROR)

    def time_left(self, colour: str, seconds: str, stones: str) -> None:
        side, left, stones_left = _colour(colour), _number(seconds), _integer(stones)
        clock = self._clocks[side] or Clock(left)
        clock.left, clock.stones_left = (
            left,
            min(stones_left, 1) if self._counts_periods else stones_left,
        )
        self._clocks[side] = clock

    def final_score(self) -> str:
        position = self._line[-1]
        return (
            position.without_dead_stones() if position.game.family == "Go" else position
        ).score()

    def final_status_list(self, status: str) -> str:
        """A line for each chain. Those in seki count as alive."""
        position = self._line[-1]
        dead = stones.dead_chains(position.game, position.state)
        alive = [chain for chain in stones.chains(position.state) if chain not in dead]
        if (chains := {"dead": dead, "alive": alive, "seki": []}.get(status.lower())) is None:
            raise GtpError(_SYNTAX_ERROR)
        return "\n".join(sorted(" ".join(sorted(chain)).upper() for chain in chains))

    def showboard(self) -> str:
        """X is black."""
        position = self._line[-1]
        game, board = position.game, position.state.board()
        cells = {position.vertex_of(cell.name): cell for cell in board.cells}
        marks = [StyledLabel(to_vertex(game, text), x, y) for text, x, y in coordinates(game)]
        for place in board.cells:
            cell = cells[to_vertex(game, place.name)]
            stone = STONES[cell.owner ^ position.crossed] if cell.owner >= 0 else ""
            marks.append(StyledLabel(stone + cell.piece.lower() or ".", place.x, place.y))
        return "\n" + arrange(marks).plain + "\n".join(board.notes)

    def fixed_handicap(self, count: str) -> str:
        size = self._engine.game.encoders[0].width
        if not (points := gtp_position.handicap_points(size, _integer(count))):
            raise GtpError("invalid number of stones")
        self.set_free_handicap(*points)
        return " ".join(points).upper()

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
        self._line = [self._line[-1].set_up([list(map(str.lower, vertices)), []], WHITE)]

    def _move(
        self, colour: int, only: Sequence[str] = (), *, may_resign: bool = True
    ) -> tuple[str, str]:
        vertex, info = self._choose(colour, self._clocks[colour], only, may_resign=may_resign)
        self.play("bw"[colour], vertex)
        return vertex, info

    def _choose(
        self, colour: int, clock: Clock | None, only: Sequence[str] = (), *, may_resign: bool = True
    ) -> tuple[str, str]:
        """The vertex, and the search as lz-analyze reports it."""
        if self._line[-1].is_over and self._engine.game.family != "Go":
            return "pass", ""
        position = self._position_for(colour).with_turn(colour)
        result = self._engine.choose(position.state, self._settings, clock, only)
        move, info = result.best.move, gtp_analysis.info_line(position, result)
        if may_resign and max(1 + result.value, 0) / 2 < self._resign_below:
            return "resign", info
        vertex = self._swap if move == "swap" else position.vertex_of(move)
        is_point = position.game.family == "Go" and move != "pass"  # Lizzie reads only capitals
        return vertex.upper() if is_point else vertex, info

    def _analysis_options(self, words: Sequence[str]) -> tuple[int, float, list[str]]:
        """The colour; the seconds between reports, given in hundredths; the moves, if not all."""
        pattern = rf"(b|w|black|white)? ?(?:(?:interval )?([0-9]{{1,9}}))?((?: ?{_RESTRICTION})*)"
        if (found := re.fullmatch(pattern, " ".join(words).lower())) is None:
            raise GtpError(_SYNTAX_ERROR)
        side = _colour(found[1]) if found[1] else self._line[-1].colour_to_move
        rules = [own for own in re.findall(_RESTRICTION, found[3]) if _colour(own[1]) == side]
        only = gtp_analysis.allowed_moves(self._line[-1].with_turn(side), rules) if rules else []
        return side, int(found[2] or 0) / 100 or gtp_analysis.USUAL_SECONDS, only

    def _wind_clocks(self) -> None:
        self._clocks = [self._time and Clock(*self._time) for _ in (BLACK, WHITE)]


def _resized(game: _core.Game, width: int, height: int) -> str:
    """The name of the game on that board. Raises UserError if it has no other size."""
    encoder = game.encoders[0]
    sized = sized_name(game)
    built_in = loading.is_built_in(game)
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
