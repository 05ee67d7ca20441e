"""Adapts a user's `Rules`. Any fault in them is reported with the moves that lead to it."""

import contextlib
import functools
import hashlib
import random
import traceback
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.rules import board, policy_layout
from pypolygames.rules.base import Rules
from pypolygames.rules.hosted import MOST_PLIES, Entry, GameAdapter
from pypolygames.rules.watchdog import EndlessCall, Watchdog

USUAL_MAX_PLIES = 1000
MOST_OUTCOMES = 4096
_FINGERPRINT_PLIES = 64
_PACKAGE = str(Path(__file__).parent.parent)
FAULTS = Exception, SystemExit, EndlessCall  # of a user's code


class Position(NamedTuple):
    rules: Rules
    parent: "Position | None" = None
    move: Any = None  # from the parent

    def after(self, move: Any) -> "Position":
        return Position(self.rules.copy(), self, move)

    def where(self) -> str:
        names, position = [], self
        while parent := position.parent:
            names.append(str(position.move))
            with contextlib.suppress(*FAULTS):  # naming may be the very thing that is broken
                names[-1] = str(parent.rules.move_name(position.move))
            position = parent
        return "after " + " ".join(reversed(names)) if names else "at the start"


@functools.cache
def rules_watchdog() -> Watchdog:
    return Watchdog(__file__)


def explain(error: BaseException, where: str) -> UserError:
    """With the user's own frames of the traceback, and none of ours."""
    if isinstance(error, UserError):
        return UserError(f"{error}, {where}")
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_PACKAGE)]
    if isinstance(error, EndlessCall) and report.stack:
        lines = "".join(report.stack.format()).rstrip()
        return UserError(
            f"{report.stack[0].name}() does not return, {where}; if it is only slow, set "
            f"max_call_seconds in the rules. It was at\n{lines}"
        )
    return UserError(f"your code failed {where}\n{''.join(report.format()).rstrip()}")


@contextlib.contextmanager
def blaming(position: Position) -> Iterator[None]:
    try:
        yield
    except FAULTS as error:
        raise explain(error, position.where()) from None


class RulesAdapter(GameAdapter):
    """`step` and `planes` run once for each simulation, so they spare themselves `blaming`."""

    def __init__(self, rules: Rules) -> None:
        rules_watchdog().limit = max(rules_watchdog().limit, rules.max_call_seconds)
        self.first = Position(rules)
        self.name, self.players = type(rules).__name__, rules.players
        with blaming(self.first):
            if type(self.players) is not int or not 1 <= self.players <= 6:
                raise UserError(f"players must be from 1 to 6, not {self.players!r}")
            if not isinstance(getattr(rules, "all_moves", None), Collection):  # nor an iterator
                raise UserError(f"{self.name} needs all_moves, a list of every possible move")
            if rules.max_plies is not None and rules.max_plies not in range(1, MOST_PLIES + 1):
                raise UserError(f"max_plies must be from 1 to {MOST_PLIES:,}")
            self._given_shape = shape = _as_array(rules.planes(0)).shape
            if not 1 <= len(shape) <= 3 or 0 in shape:
                raise UserError(f"planes must be planes x rows x columns, or flat, not {shape}")
            depth, rows, columns = (*shape, 1, 1) if len(shape) == 1 else (1, *shape)[-3:]
            layout = policy_layout.lay_out(rules.all_moves, rows, columns)
            self.shape = depth, rows, columns
            self.symmetries = policy_layout.symmetry_tables(rules, layout, self.shape)
            self.easier = {key: str(value) for key, value in dict(rules.easier() or {}).items()}
        self.teams = _teams_by_seat(rules)
        self.zero_sum = bool(rules.zero_sum) and self.players == 2
        self.cyclic = rules.max_plies is not None
        self.max_plies = int(rules.max_plies or USUAL_MAX_PLIES)
        self.max_actions = max(len(layout.logits), MOST_OUTCOMES)
        self.policy_planes, self.extra_logits = layout.policy_planes, layout.extra_logits
        self.logits = layout.logits
        self._moves = {logit: move for move, logit in layout.logits.items()}

    def start(self) -> Entry:
        if (entry := self.entry(self.first))[1] == _core.NOBODY:
            raise UserError("result() must be None while the game goes on, as at the start")
        return entry

    def entry(self, position: Position) -> Entry:
        with blaming(position):
            return self._entry(position)

    def step(self, position: Position, action: int) -> Entry:
        try:
            chances = position.rules.chances()
            position = position.after(list(chances)[action] if chances else self._moves[action])
            position.rules.play(position.move)
            return self._entry(position)
        except FAULTS as error:
            raise explain(error, position.where()) from None

    def planes(self, position: Position, viewer: int) -> NDArray[np.float32]:
        try:
            planes = _as_array(position.rules.planes(viewer))
            if planes.shape != self._given_shape:
                raise UserError(f"the planes have shape {planes.shape}, not {self._given_shape}")
            return planes
        except FAULTS as error:
            raise explain(error, position.where()) from None

    def names(self, position: Position) -> list[str]:
        rules = position.rules
        with blaming(position):
            return [str(rules.move_name(move)) for move in rules.chances() or rules.legal_moves()]

    def board(self, position: Position) -> board.BoardDescription:
        with blaming(position):
            if isinstance(drawn := position.rules.draw(), board.Board):
                return board.describe(drawn, self.players)
        if drawn is not None:
            return board.BoardDescription(str(drawn).splitlines() or [""])
        planes = self.planes(position, 0).reshape(self.shape)
        if planes[0].size == 1:
            return board.BoardDescription([" ".join(f"{number:g}" for number in planes.flat)])
        stones = planes[: self.players] > 0
        owners = np.where(stones.any(0), stones.argmax(0), -1).ravel().tolist()
        cells = zip(self._cells, owners, strict=True)
        return board.BoardDescription([], [(*cell, owner, "") for cell, owner in cells])

    @functools.cached_property
    def _cells(self) -> list[tuple[str, int, int]]:
        return [(board.cell_name(y, x), x, y) for y, x in np.ndindex(self.shape[1:])]

    def playout(self, position: Position, seed: int, plies: int) -> Sequence[float]:
        rng, moves = random.Random(seed), list[Any]()
        try:
            rules = position.rules.copy()
            while (result := rules.result()) is None and len(moves) < plies:
                if chances := rules.chances():
                    moves += rng.choices(list(chances), list(chances.values()))
                else:
                    moves.append(rng.choice(_legal_moves(rules)))
                rules.play(moves[-1])
            return () if result is None else self._returns(result)
        except FAULTS as error:
            with contextlib.suppress(*FAULTS):  # the same moves again, to name them
                for number, move in enumerate(moves, 1):
                    position = position.after(move)
                    if number < len(moves):  # the last may never return
                        position.rules.play(move)
            raise explain(error, position.where()) from None

    def look(self, position: Position) -> object:
        """All that C++ can see of it."""
        planes = [self.planes(position, player).tobytes() for player in range(self.players)]
        return self.entry(position)[1:], planes

    def checked_step(self, position: Position, action: int) -> Entry:
        """It finds what C++ cannot, because C++ takes positions never to change."""
        before, following = self.look(position), self.step(position, action)
        if self.look(position) != before:
            fault = "a copy shares state: a move in it changed the original"
        elif self.look(following[0]) != self.look(self.step(position, action)[0]):
            fault = "one move has two results: chance belongs in chances()"
        else:
            return following
        raise UserError(f"{fault}, {following[0].where()}")

    def fingerprint(self) -> str:
        """Of what a network sees in one fixed game. Checkpoints hold it: keep its method."""
        seen = hashlib.sha256()
        position, mover, actions, _ = self.start()
        for ply in range(min(_FINGERPRINT_PLIES, self.max_plies)):
            if mover == _core.CHANCE:
                keys = list(map(policy_layout.fixed_order, position.rules.chances()))
                actions = sorted(actions, key=keys.__getitem__)
            else:
                actions = sorted(actions)
                # Less the last bits, in which two machines' logarithms may differ.
                planes = self.planes(position, mover).view(np.int32) >> 12
                seen.update(planes.tobytes() + repr(actions).encode())
            position, mover, actions, _ = self.checked_step(
                position, actions[ply**2 % len(actions)]
            )
            if mover == _core.NOBODY:
                break
        return seen.hexdigest()[:16]

    def _entry(self, position: Position) -> Entry:
        rules = position.rules
        if (result := rules.result()) is not None:
            return position, _core.NOBODY, (), self._returns(result)
        if chances := rules.chances():
            odds = list(map(float, chances.values()))
            if len(odds) > MOST_OUTCOMES or not (min(odds) > 0 and abs(sum(odds) - 1) < 1e-5):
                raise UserError(
                    f"chances() must give up to {MOST_OUTCOMES:,} probabilities above zero that "
                    f"sum to one, not {len(odds)} that sum to {sum(odds):g}"
                )
            return position, _core.CHANCE, list(range(len(odds))), odds
        if rules.player not in range(self.players):
            raise UserError(f"player is {rules.player!r}, not one of 0 to {self.players - 1}")
        moves = _legal_moves(rules)
        try:
            return position, int(rules.player), [self.logits[move] for move in moves], ()
        except KeyError as error:
            raise UserError(f"the legal move {error} is not in all_moves") from None

    def _returns(self, result: Any) -> list[float]:
        with contextlib.suppress(TypeError, ValueError):
            returns = [] if isinstance(result, Set | Mapping) else list(map(float, result))
            if len(returns) == self.players and all(-1 <= value <= 1 for value in returns):
                return returns
        raise UserError(
            f"result() must be None, or a list with a number from -1 to 1 for each of the "
            f"{self.players} players, not {result!r}"
        )


def _teams_by_seat(rules: Rules) -> list[int]:
    with contextlib.suppress(TypeError, ValueError):
        seats = sorted((seat, i) for i, team in enumerate(rules.teams) for seat in team)
        if not seats or [seat for seat, _ in seats] == list(range(rules.players)):
            return [team for _, team in seats]
    raise UserError("teams must hold each player once, as [(0, 2), (1, 3)] does, or be left out")


def _legal_moves(rules: Rules) -> list[Any]:
    if moves := list(rules.legal_moves()):
        return moves
    raise UserError("the player has no legal move, but result() says that the game goes on")


def _as_array(planes: Any) -> NDArray[np.float32]:
    try:
        return np.asarray(planes, np.float32)
    except (TypeError, ValueError):
        raise UserError("the planes are not numbers in rows of equal length") from None
