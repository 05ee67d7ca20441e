"""The Universal Chess Interface."""

import dataclasses
import importlib.metadata
import itertools
import math
import re
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.notation import chess_position
from pypolygames.params.common import MOST_SIMULATIONS
from pypolygames.params.play import LEVELS, SEARCH_THREADS, TREE_MEGABYTES, EngineSettings
from pypolygames.play.clock import allowance, budget_for
from pypolygames.play.engine import Engine
from pypolygames.play.lines import input_lines, send
from pypolygames.players import Budget

# A tree search has no depth, so `depth D` stands for this many times D squared simulations.
_SIMULATIONS_AT_DEPTH_ONE = 100
CALIBRATION_SECONDS = 5.0  # cutechess waits 15 for an answer
_INFO_SECONDS = 0.5
_POLL_SECONDS = 0.02
_GRACE_SECONDS = 3  # for a `go mate` that is followed by more than `stop`
_NUMBERS = ("wtime", "btime", "winc", "binc", "movestogo", "depth", "nodes", "mate", "movetime")
_WORDS = ("searchmoves", "ponder", "infinite", *_NUMBERS)
_LINES = (1, 256)
_OVERHEAD_MILLISECONDS, _USUAL_OVERHEAD = (0, 60_000), 10


@dataclasses.dataclass(frozen=True)
class GoCommand:
    """What a `go` asks for."""

    budget: Budget
    only: Sequence[str] = ()
    ponder: bool = False
    infinite: bool = False


class UciSearch:
    """One `go`, which reports from a thread of its own while commands are still read."""

    def __init__(
        self,
        engine: Engine,
        state: _core.State | None,
        go: GoCommand,
        lines: int,
        *,
        shows_wdl: bool,
    ) -> None:
        """With no state, the answer is the null move."""
        self._engine, self._lines, self._shows_wdl = engine, lines, shows_wdl
        self._state, self._budget = state, go.budget
        self._began = time.monotonic()
        self._seconds = go.budget.seconds
        self._deadline = math.inf
        self._has_move = state is not None and state.player >= 0
        # UCI forbids an early answer to `infinite` and `ponder`, even if the search has ended.
        self._may_answer = threading.Event()
        if not go.ponder and not go.infinite:
            self._may_answer.set()
        if state is None:
            _remark("the last position was refused, so there is no move to find")
        elif not self._has_move:
            send(f"info depth 0 score {'mate' if any(state.returns) else 'cp'} 0")
        else:
            seconds = 0.0 if go.ponder else go.budget.seconds
            engine.search.start(state, go.budget.simulations, seconds, go.only)
        self._ends_itself = go.budget != Budget()
        self._thread = threading.Thread(target=self._report)
        self._thread.start()

    def ponder_hit(self) -> None:
        if self._seconds:
            self._deadline = time.monotonic() + self._seconds
        self._may_answer.set()

    def stop(self) -> None:
        self._engine.search.stop()
        self._may_answer.set()
        self._thread.join()

    def finish(self) -> None:
        """Lets it run to its limit, if it has one."""
        if self._may_answer.is_set():
            self._thread.join(None if self._ends_itself else _GRACE_SECONDS)
        self.stop()

    def _report(self) -> None:
        line = ["0000"]
        try:
            if self._state and self._has_move:
                self._watch()
                line = self._send_info(self._engine.result(self._state, self._budget))
        except (UserError, RuntimeError) as error:  # the GUI still needs its answer
            _remark(error)
        self._may_answer.wait()
        send(f"bestmove {' ponder '.join(line[:2])}")

    def _watch(self) -> None:
        told = self._began
        while not self._engine.search.wait(
            min(_POLL_SECONDS, max(self._deadline - time.monotonic(), 1e-3))
        ):
            if time.monotonic() >= self._deadline:
                self._engine.search.stop()
            elif time.monotonic() - told >= _INFO_SECONDS:
                told = time.monotonic()
                self._send_info(self._engine.search.result())

    def _send_info(self, result: _core.SearchResult) -> list[str]:
        """Returns the best line."""
        seconds = time.monotonic() - self._began
        count, candidates = result.simulations, result.ranked
        depth = result.depth or max(1, math.isqrt(count // _SIMULATIONS_AT_DEPTH_ONE))
        for rank, candidate in enumerate(candidates[: self._lines], 1):
            score = _score(candidate) + _wdl(candidate, result.draw) * self._shows_wdl
            send(
                f"info depth {depth} seldepth {len(candidate.line)} multipv {rank} "
                f"score {score} nodes {count} nps {count / max(seconds, 1e-3):.0f} "
                f"time {1000 * seconds:.0f} pv {' '.join(candidate.line)}"
            )
        return candidates[0].line if candidates else []


class UciSession:
    def __init__(self, engine: Engine, settings: EngineSettings) -> None:
        if engine.game.family != "Chess":
            raise UserError(f"UCI is for Chess, not {engine.game.name}; see `pypolygames gtp`")
        self._engine, self._settings = engine, settings
        self._state: _core.State | None = _core.State(engine.game)
        self._overhead = _USUAL_OVERHEAD
        self._search: UciSearch | None = None
        self._lines, self._shows_wdl = 1, False
        self._commands: dict[str, Callable[[list[str]], object]] = {
            "uci": self._greet,
            "isready": lambda _: send("readyok"),
            "setoption": self._set_option,
            "ucinewgame": self._new_game,
            "position": self._position,
            "go": self._go,
            "stop": lambda _: self._search.stop() if self._search else None,
            "ponderhit": lambda _: self._search.ponder_hit() if self._search else None,
            "debug": lambda _: None,
            "register": lambda _: None,
        }

    def run(self) -> None:
        known = {*self._commands, "quit"}
        try:
            for line in input_lines():
                # UCI has an engine skip the words that it does not know.
                words = list(itertools.dropwhile(lambda word: word not in known, line.split()))
                if words[:1] == ["quit"]:
                    return
                try:
                    if words:
                        self._commands[words[0]](words[1:])
                    elif line.strip():
                        raise UserError(f"unknown command {line.strip()[:60]!r}")
                except UserError as error:
                    _remark(error)
            self._finish_search()
        finally:
            if self._search:
                self._search.stop()

    def _greet(self, _: list[str]) -> None:
        send(f"id name pypolygames {importlib.metadata.version('pypolygames')}")
        send("id author the pypolygames developers")
        for name, value, (least, most) in (
            ("Threads", self._engine.threads, SEARCH_THREADS),
            ("Hash", self._engine.settings.tree_memory, TREE_MEGABYTES),
            ("MultiPV", self._lines, _LINES),
            ("Move Overhead", self._overhead, _OVERHEAD_MILLISECONDS),
            ("Skill Level", self._settings.level, (1, LEVELS)),
        ):
            send(f"option name {name} type spin default {value} min {least} max {most}")
        send("option name Ponder type check default false")
        send("option name UCI_ShowWDL type check default false")
        send("option name SyzygyPath type string default <empty>")  # lichess-bot insists on it
        send("uciok")
        self._calibrate()  # for which `isready` waits

    def _set_option(self, words: list[str]) -> None:
        match [word.lower() for word in words]:
            case ["name", "threads", "value", value]:
                self._configure(num_actor=_within("Threads", value, SEARCH_THREADS))
            case ["name", "hash", "value", value]:
                self._configure(tree_memory=_within("Hash", value, TREE_MEGABYTES))
            case ["name", "multipv", "value", value]:
                self._lines = _within("MultiPV", value, _LINES)
            case ["name", "move", "overhead", "value", value]:
                self._overhead = _within("Move Overhead", value, _OVERHEAD_MILLISECONDS)
            case ["name", "skill", "level", "value", value]:
                level = _within("Skill Level", value, (1, LEVELS))
                self._settings = dataclasses.replace(self._settings, level=level)
                self._calibrate()
            case ["name", "ponder", "value", "true" | "false"]:
                pass  # it is the GUI that starts the pondering
            case ["name", "uci_showwdl", "value", "true" | "false" as value]:
                self._shows_wdl = value == "true"
            case ["name", "syzygypath", *_]:
                _remark("tablebases are not used")
            case _:
                raise UserError(f"unknown option {' '.join(words)[:60]!r}")

    def _new_game(self, _: list[str]) -> None:
        self._configure()
        self._state = _core.State(self._engine.game)

    def _calibrate(self) -> None:
        self._engine.calibrate(self._settings.level, CALIBRATION_SECONDS)

    def _configure(self, **changes: Any) -> None:
        self._finish_search()
        self._engine.configure(dataclasses.replace(self._engine.settings, **changes))

    def _position(self, words: list[str]) -> None:
        """After a mistake there is none, as a move for the one before could be illegal."""
        self._state = None
        split = words.index("moves") if "moves" in words else len(words)
        start, moves = words[:split], words[split + 1 :]
        if "startpos" in start:
            fen = chess_position.START
        elif "fen" in start[:-1]:
            fen = " ".join(start[start.index("fen") + 1 :])
        else:
            raise UserError("position takes startpos, or fen and a position")
        self._state = chess_position.follow(self._engine.game, fen, moves)

    def _go(self, words: list[str]) -> None:
        self._finish_search()
        self._calibrate()  # for a GUI that sends no greeting
        self._search = UciSearch(
            self._engine, self._state, self._read_go(words), self._lines, shows_wdl=self._shows_wdl
        )

    def _read_go(self, words: list[str]) -> GoCommand:
        """A word that makes no sense is left out, since every `go` must have its answer."""
        numbers = {}
        for word, value in itertools.pairwise([*words, ""]):
            if word in _NUMBERS and re.fullmatch(r"-?[0-9]{1,18}", value):
                numbers[word] = max(int(value), 0)
            elif word in _NUMBERS:
                _remark(f"{word} takes a whole number")
        listed = words[words.index("searchmoves") + 1 :] if "searchmoves" in words else []
        listed = list(itertools.takewhile(lambda word: word not in _WORDS, listed))
        only = [move for move in self._state.legal_moves() if move in listed] if self._state else []
        if len(only) < len(set(listed)):
            _remark("searchmoves lists a move that is not legal")
        infinite = "infinite" in words
        return GoCommand(
            Budget() if infinite else self._budget(numbers), only, "ponder" in words, infinite
        )

    def _budget(self, numbers: dict[str, int]) -> Budget:
        side = "b" if self._state and self._state.player == 1 else "w"
        times = [numbers["movetime"] / 1000] if "movetime" in numbers else []
        if f"{side}time" in numbers:
            moves_left = numbers.get("movestogo")
            share = 1 / (moves_left + 1) if moves_left else self._settings.time_ratio
            left, bonus = numbers[f"{side}time"] / 1000, numbers.get(f"{side}inc", 0) / 1000
            times.append(allowance(left, share, bonus))
        counts = [numbers["nodes"]] if "nodes" in numbers else []
        counts += [_SIMULATIONS_AT_DEPTH_ONE * numbers["depth"] ** 2] if "depth" in numbers else []
        counts += [MOST_SIMULATIONS] * ("mate" in numbers)  # a proof ends any search
        settings = self._settings
        if counts:
            settings = dataclasses.replace(settings, num_rollouts=min(*counts, MOST_SIMULATIONS))
        budget = budget_for(settings, min(times) - self._overhead / 1000 if times else None)
        return self._engine.at_level(budget, settings.level)

    def _finish_search(self) -> None:
        if self._search:
            self._search.finish()
        self._search = None


def _score(candidate: _core.Candidate) -> str:
    if candidate.proven and candidate.value:
        return f"mate {math.copysign((candidate.proof_plies + 1) // 2, candidate.value):.0f}"
    # As in Elo's scale, where 400 are odds of ten to one.
    value = min(max(candidate.value, -0.999), 0.999)
    return f"cp {round(400 * math.log10((1 + value) / (1 - value)))}"


def _wdl(candidate: _core.Candidate, draw: float) -> str:
    """In thousandths. The chance of a draw is the position's, as far as the value leaves room."""
    room = 1 - abs(candidate.value)
    draw = room if candidate.proven else min(draw, room)
    win, loss = (int(500 * max(1 - draw + sign * candidate.value, 0)) for sign in (1, -1))
    return f" wdl {win} {1000 - win - loss} {loss}"


def _within(name: str, word: str, limits: tuple[int, int]) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", word) or not limits[0] <= int(word) <= limits[1]:
        raise UserError(f"{name} must be from {limits[0]} to {limits[1]}")
    return int(word)


def _remark(problem: object) -> None:
    send("info string " + " ".join(str(problem).split()))
