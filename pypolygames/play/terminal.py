"""A game against a person at the keyboard."""

import contextlib
import difflib
import re
import sys
from collections.abc import Callable

from rich.console import Console
from rich.text import Text

from pypolygames import _core
from pypolygames.checkpoint.files import atomic_write, output_file
from pypolygames.errors import UserError
from pypolygames.notation import record
from pypolygames.notation.files import GameFile, as_game
from pypolygames.params.common import describe_game, folder_name
from pypolygames.params.play import SeatSettings
from pypolygames.play.clock import budget_for, game_clock
from pypolygames.play.diagram import SEAT_STYLES, diagram_of
from pypolygames.play.engine import Engine
from pypolygames.play.narrator import Narrator
from pypolygames.play.report import describe_result, describe_search
from pypolygames.rules.board import STONES
from pypolygames.user_input import printable, read_text, without_escapes

HELP = """\
Type a move, or one of:
  moves         list the legal moves
  hint          show what the engine would play
  undo          take back your last move
  swap          change seats; `seats` does so where swap is a move
  history       list the moves so far
  save [FILE]   add the game to a file, which `pypolygames analyze --review` reads
  load [FILE]   go on from the last game in a file, which may be SGF or PGN
  new           start again
  exit"""
_OTHER_NAMES = {"u": "undo", "quit": "exit", "seats": "swap", "?": "help"}
_OTHER_NAMES |= {"printmoves": "history", "printvalue": "hint"}  # Polygames' own

_WIPE = "\x1b[H\x1b[2J\x1b[3J"  # the screen, and what has scrolled off it


class TerminalSession:
    def __init__(
        self, engine: Engine, settings: SeatSettings, people: int = 1, *, typed_chance: bool
    ) -> None:
        if people > engine.game.players:
            raise UserError(f"--people is {people}, and the game has {engine.game.players} seats")
        self._engine, self._game, self._settings = engine, engine.game, settings
        self._typed_chance = typed_chance
        self._console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
        self._people, self._first_seat = people, settings.human_seat(self._game.players)
        self._seat = self._first_seat  # whose view is shown
        self._narrator = Narrator(self._game)
        self._all_look = False  # at the screen, before anyone has taken it
        self._commands: dict[str, Callable[[str], None]] = {
            "help": lambda _: self._say(HELP),
            "moves": lambda _: self._say(" ".join(self._state.legal_moves()) or "There are none."),
            "history": lambda _: self._say(" ".join(self._known_moves()) or "start"),
            "hint": self._hint,
            "undo": self._undo,
            "swap": self._swap,
            "save": self._save,
            "load": self._load,
            "new": self._new,
        }
        self._new("")

    def run(self) -> None:
        """Until the person leaves, or the input ends."""
        if sys.stdin.isatty():
            with contextlib.suppress(ImportError):
                import readline  # noqa: F401 - it gives `input` editing and history
        self._say(f"{describe_game(self._game)} against {self._engine.player.name}.")
        self._say("`help` lists the commands.")
        while True:
            try:
                self._let_others_move()
                self._hand_over()
                if self._changed:
                    self._show()
                line = printable(input(self._prompt())).strip()
            except EOFError:
                self._say("")
                return
            except UnicodeDecodeError:
                line = "\ufffd"
            try:
                if not self._obey(line):
                    return
            except UserError as error:
                self._say(str(error), "yellow")

    @property
    def _own_seats(self) -> list[int]:
        """In a game for one, the seat after the person's is the onlooker's."""
        return [(self._first_seat + i) % max(self._game.players, 2) for i in range(self._people)]

    def _let_others_move(self) -> None:
        while (mover := self._state.player) not in (*self._own_seats, _core.NOBODY):
            if mover == _core.CHANCE and self._typed_chance:
                return
            if mover == _core.CHANCE:
                self._play(self._engine.roll(self._state))
            else:
                self._play(self._engine.choose(self._state, self._settings, self._clock).best.move)
            if self._state.player != _core.CHANCE or self._typed_chance:
                self._tell_news()

    def _hand_over(self) -> None:
        """To the person who moves next, with nothing of the last one's left on the screen."""
        mover = self._state.player
        if mover not in self._own_seats or (mover == self._seat and not self._all_look):
            return
        self._seat, self._changed, self._all_look = mover, True, False
        if self._game.hides_information:
            if self._console.is_terminal:
                self._console.file.write(_WIPE)
            if readline := sys.modules.get("readline"):
                readline.clear_history()
            input(f"It is {self._seat_name(mover)}'s turn. Press Enter once no one else looks. ")
            self._tell_news()

    def _tell_news(self) -> None:
        if self._all_look:
            return
        for mover, moves in self._narrator.news(self._state, self._viewer):
            if mover == _core.CHANCE and not self._typed_chance:
                self._say(f"Chance gives {moves}")
            elif mover >= 0 and mover != self._seat:
                has_clock = self._clock and mover not in self._own_seats
                left = f" ({self._clock.left:.2f} s left)" if self._clock and has_clock else ""
                self._say(f"{self._seat_name(mover)} plays {moves}{left}")

    @property
    def _viewer(self) -> int:
        return self._seat % self._game.players

    def _known_moves(self) -> list[str]:
        return [name for _, name in self._narrator.known_plies(self._state, self._viewer)]

    def _obey(self, line: str) -> bool:
        """False if it is time to leave. A legal move goes before a command of the same name."""
        word, _, argument = re.sub(r"\s", " ", line).partition(" ")
        command = _OTHER_NAMES.get(word.lower(), word.lower())
        if (move := "-".join(line.split())).lower() in map(str.lower, self._state.legal_moves()):
            self._play(move)
        elif command in self._commands:
            self._commands[command](argument.strip())
        elif command == "exit" or (not line and self._state.player == _core.NOBODY):
            return False
        elif near := difflib.get_close_matches(command[:20], [*self._commands, "exit"], 1, 0.7):
            raise UserError(f"{word[:20]!r} is no move or command: did you mean `{near[0]}`?")
        elif line:
            self._play(line)  # for the game's own refusal, or an outcome that it does not list
        return True

    def _play(self, move: str) -> None:
        self._state.play(move)
        self._changed = True

    def _go_to(self, state: _core.State) -> None:
        self._state, self._changed = state, True
        self._narrator.skip_to(state)
        self._all_look = self._people > 1 and self._game.hides_information

    def _new(self, _: str) -> None:
        self._clock = game_clock(self._settings)
        self._go_to(_core.State(self._game))

    def _hint(self, _: str) -> None:
        if self._state.player < 0:
            raise UserError("No player is to move.")
        result = self._engine.think(self._state, budget_for(self._settings))
        self._say(describe_search(result))

    def _undo(self, _: str) -> None:
        typed = self._own_seats + [_core.CHANCE] * self._typed_chance
        if (before := record.before_last_move(self._game, self._state, typed)) is None:
            raise UserError("You have made no move to take back.")
        self._go_to(before)

    def _swap(self, _: str) -> None:
        self._first_seat += 1
        self._seat, self._changed = self._own_seats[0], True

    def _save(self, name: str) -> None:
        players = [self._name_of(seat, "human") for seat in range(self._game.players)]
        line = record.to_line(record.Record(self._game, players, self._state))
        with output_file(self._file_name(name)) as path:
            earlier = read_text(str(path)).strip() if path.exists() else ""
            try:
                count = len(record.split(earlier)) if earlier else 0
            except UserError:
                raise UserError(f"{path} holds something else; name another file") from None
            with atomic_write(path) as file:
                file.write((earlier + "\n" * bool(earlier) + line).encode())
        self._say(f"Saved as game {count + 1} of {path}.")

    def _load(self, name: str) -> None:
        saved = GameFile.read(self._file_name(name)).game(self._game)
        self._go_to(as_game(saved, self._game).state)

    def _file_name(self, name: str) -> str:
        name = name.strip("\"'") or f"{folder_name(self._game)}.jsonl"
        if "\0" in name or name == "-":
            raise UserError("That is not a file's name.")
        return name

    def _seat_name(self, seat: int) -> str:
        return without_escapes(self._game.seats[seat]) if self._game.seats else STONES[seat]

    def _name_of(self, seat: int, person: str) -> str:
        return person if seat in self._own_seats else self._engine.player.name

    def _show(self) -> None:
        self._changed = False
        self._console.print(Text("\n") + diagram_of(self._game, self._state, self._viewer))
        if self._state.player == _core.NOBODY:
            names = [
                f"{self._seat_name(s)} ({self._name_of(s, 'you')})"
                for s in range(self._game.players)
            ]
            self._say(describe_result(self._state.returns, names), "bold")
        elif self._game.players > 1:
            self._say(f"You are {self._seat_name(self._seat)}.", SEAT_STYLES[self._seat])

    def _prompt(self) -> str:
        prompts = {_core.NOBODY: "save, undo, new or exit> ", _core.CHANCE: "chance's move> "}
        return prompts.get(self._state.player, "your move> ")

    def _say(self, text: str, style: str = "") -> None:
        self._console.print(Text(without_escapes(text), style))
