"""Plays a user's `Rules`. Any fault in them is reported with the moves that lead to it."""

import contextlib
import functools
import gc
import random
import traceback
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.rules import chance
from pypolygames.rules.base import Rules
from pypolygames.rules.declared import Layout, layout_of, store_of, with_store
from pypolygames.rules.hosted import MOST_PLIES
from pypolygames.rules.watchdog import EndlessCall, Watchdog, is_ours

USUAL_MAX_PLIES = 1000
FAULTS = Exception, SystemExit, EndlessCall  # of a user's code
# In new objects. At Python's 700, to look for cycles among positions takes an eighth of the time.
_COLLECTION_PERIOD = 50_000
_SETUP = object()  # in place of the first call's move


class _Draw(NamedTuple):
    odds: chance.Odds
    taken: int  # of the outcomes
    rules: Rules  # as they were
    answers: list[Any]  # before it


class Position:
    """It never changes once it has been made."""

    mover: int = _core.NOBODY
    options: Sequence[Any] = ()  # the legal moves, or chance's outcomes
    numbers: Sequence[float] = ()  # the outcomes' odds or, at the end, the returns
    # If a call awaits an outcome: the rules before it, its move, and its answers so far.
    pending: tuple[Rules, Any, list[Any]] | None = None
    # The rest of that call, with outcomes drawn ahead, so that a long deal runs once in a search.
    ahead: "tuple[list[_Draw], Rules] | None" = None
    terms = b""  # the logits of the legal moves: see terms.py
    names: dict[Any, str] | None = None  # theirs, once asked for

    def __init__(self, rules: Rules, parent: "Position | None" = None, taken: Any = None) -> None:
        self.rules, self.parent, self.taken = rules, parent, taken  # the parent's option


@functools.cache
def rules_watchdog() -> Watchdog:
    return Watchdog({__file__, str(Path(__file__).with_name("adapter.py"))})


def explain(error: BaseException, where: str) -> UserError:
    """With the user's own frames of the traceback, and none of ours."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not is_ours(frame.filename)]
    lines = "".join(report.stack.format()).rstrip()
    if isinstance(error, UserError):
        return UserError(f"{error}, {where}" + f"\n{lines}" * bool(lines))
    if isinstance(error, EndlessCall) and report.stack:
        return UserError(
            f"{report.stack[0].name}() does not return, {where}; if it is only slow, set "
            f"max_call_seconds in the rules. It was at\n{lines}"
        )
    return UserError(f"your code failed {where}\n{''.join(report.format()).rstrip()}")


class Referee:
    def __init__(self, rules: Rules, name_of: Callable[[Position, Any], str]) -> None:
        """`name_of` names one of a position's options."""
        rules_watchdog().limit = max(rules_watchdog().limit, rules.max_call_seconds)
        gc.set_threshold(gc.get_threshold()[0] and max(gc.get_threshold()[0], _COLLECTION_PERIOD))
        self.first, self.layout, self._name_of = rules, layout_of(rules), name_of
        self._seats = range(rules.players if type(rules.players) is int else 0)
        with self.blaming(Position(rules)):
            if not 1 <= len(self._seats) <= 6:
                raise UserError(f"players must be from 1 to 6, not {rules.players!r}")
            if rules.max_plies is not None and rules.max_plies not in range(1, MOST_PLIES + 1):
                raise UserError(f"max_plies must be from 1 to {MOST_PLIES:,}")
        self.max_plies = int(rules.max_plies or USUAL_MAX_PLIES)
        self._draws_several = False  # in one call
        self._chances: tuple[Mapping[Any, float], list[Any], Sequence[float]] = {}, [], ()

    def start(self) -> Position:
        if (position := self.first_look(self.first)).mover == _core.NOBODY:
            raise UserError("result() must be None while the game goes on, as at the start")
        return position

    def first_look(self, rules: Rules) -> Position:
        """At rules that have just been constructed."""
        return self._call(None, None, rules, _SETUP) if layout_of(rules) else self.at(rules)

    def at(self, rules: Rules, parent: Position | None = None, taken: Any = None) -> Position:
        with self.blaming(position := Position(rules, parent, taken)):
            self._look_at(position)
        return position

    def after(self, position: Position, option: Any) -> Position:
        if position.pending is None:
            return self._call(position, option, position.rules, option)
        before, move, answers = position.pending
        draws, last = position.ahead or ([], before)
        if not draws or option != position.options[draws[0].taken]:
            return self._call(position, option, before, move, [*answers, option])
        if len(draws) == 1:
            return self.at(last, position, option)
        following = Position(draws[1].rules, position, option)
        _await(following, draws[1].odds, (before, move, draws[1].answers))
        following.ahead = draws[1:], last
        return following

    def foresee(self, position: Position, seed: int) -> int:
        """One of chance's options, by its odds. -1 if it would save nothing to draw ahead."""
        if position.ahead is None and position.pending and self._draws_several:
            (before, move, answers), draws = position.pending, list[_Draw]()
            script = chance.active.script = chance.Script(answers, random.Random(seed))
            rules = before.copy()
            script.on_draw = lambda odds, taken: draws.append(
                _Draw(odds, taken, rules.copy(), script.answers[:])
            )
            try:
                rules.setup() if move is _SETUP else rules.play(move)
            except FAULTS as error:
                told = (own.odds[0][own.taken] for own in draws)
                where = " ".join(
                    [self.where(position), *(self._name_of(position, o) for o in told)]
                )
                raise explain(error, where) from None
            finally:
                chance.active.script = script.on_draw = None
            position.ahead = draws, rules
        return position.ahead[0][0].taken if position.ahead else -1

    def playout(self, position: Position, seed: int, plies: int) -> Sequence[float]:
        """The returns after random moves; none if the game outlasts `plies`."""
        rng, taken = random.Random(seed), list[Any]()
        script = chance.active.script = chance.Script(rng=rng)
        try:
            rules, move, script.answers = position.pending or (position.rules, None, [])
            rules, given, script.answers = rules.copy(), len(script.answers), list(script.answers)
            if position.pending:
                rules.setup() if move is _SETUP else rules.play(move)
            while (result := rules.result()) is None and len(taken) + script.used - given < plies:
                if chances := rules.chances():
                    move = rng.choices(list(chances), list(chances.values()))[0]
                else:
                    move = rng.choice(_legal_moves(rules))
                taken.append((script.used, move))
                rules.play(move)
            return () if result is None else self._returns(result)
        except FAULTS as error:
            raise explain(error, self._where_in_playout(position, taken, script)) from None
        finally:
            chance.active.script = None

    def where(self, position: Position) -> str:
        return "after " + " ".join(names) if (names := self.line(position)) else "at the start"

    def line(self, position: Position) -> list[str]:
        """The names of the moves and outcomes that lead to it."""
        names = []
        while parent := position.parent:
            names.append(str(position.taken))
            with contextlib.suppress(*FAULTS):  # naming may be the very thing that is broken
                names[-1] = self._name_of(parent, position.taken)
            position = parent
        return names[::-1]

    @contextlib.contextmanager
    def blaming(self, position: Position) -> Iterator[None]:
        try:
            yield
        except FAULTS as error:
            raise explain(error, self.where(position)) from None

    def _call(
        self, parent: Position | None, taken: Any, before: Rules, move: Any, answers: Any = ()
    ) -> Position:
        """It runs for each simulation, so it spares itself `blaming`."""
        position = Position(before, parent, taken)
        active = chance.active
        active.script = chance.Script(answers) if answers else chance.UNBEGUN
        try:
            rules = position.rules = before.copy()
            rules.setup() if move is _SETUP else rules.play(move)
            active.script = chance.CLOSED
            self._look_at(position)
        except chance.Unanswered as call:
            _await(position, call.odds, (before, move, call.answers))
            self._draws_several |= bool(call.answers)
        except FAULTS as error:
            raise explain(error, self.where(position)) from None
        finally:
            active.script = None
        return position

    def _look_at(self, position: Position) -> None:
        rules = position.rules
        before = store_of(rules)[:] if self.layout else None
        if (result := rules.result()) is not None:
            position.numbers = self._returns(result)
        elif chances := rules.chances():
            if chances != (known := self._chances)[0]:  # most rules give the same again and again
                known = self._chances = dict(chances), list(chances), _odds_of(chances)
            position.mover, (_, position.options, position.numbers) = _core.CHANCE, known
        elif rules.player in self._seats:
            position.mover, position.options = int(rules.player), _legal_moves(rules)
        else:
            raise UserError(f"player is {rules.player!r}, not one of 0 to {len(self._seats) - 1}")
        if self.layout and before != store_of(rules):
            _refuse_change(self.layout, rules, before)

    def _returns(self, result: Any) -> list[float]:
        with contextlib.suppress(TypeError, ValueError):
            returns = [] if isinstance(result, Set | Mapping) else list(map(float, result))
            if len(returns) == len(self._seats) and all(-1 <= value <= 1 for value in returns):
                return returns
        raise UserError(
            f"result() must be None, or a list with a number from -1 to 1 for each of the "
            f"{len(self._seats)} players, not {result!r}"
        )

    def _where_in_playout(self, position: Position, taken: list[Any], script: chance.Script) -> str:
        """The same moves again, to name them. The last is not made, as it may never return."""
        moves, last = iter(taken), taken[-1:]
        with contextlib.suppress(*FAULTS):
            used = 0
            while True:
                if position.pending:
                    option = script.answers[used + len(position.pending[2])]
                else:
                    used, option = own = next(moves)
                    if last and own is last[0] and used == script.used:
                        return self.where(Position(position.rules, position, option))
                try:
                    position = self.after(position, option)
                except UserError:
                    return self.where(Position(position.rules, position, option))
        return self.where(position)


def _await(position: Position, odds: chance.Odds, call: tuple[Rules, Any, list[Any]]) -> None:
    position.mover, position.pending, position.options, total = (
        _core.CHANCE,
        call,
        odds[0],
        sum(odds[1]),
    )
    position.numbers = array("d", [weight / total for weight in odds[1]])


def _legal_moves(rules: Rules) -> list[Any]:
    if moves := list(rules.legal_moves()):
        return moves
    raise UserError(
        "the player has no legal move, but result() says that the game goes on "
        '(a pass is a move, as in ["pass"])'
    )


def _odds_of(chances: Mapping[Any, float]) -> Sequence[float]:
    odds = array("d", map(float, chances.values()))
    if len(odds) > chance.MOST_OUTCOMES or not (min(odds) > 0 and abs(sum(odds) - 1) < 1e-5):
        raise UserError(
            f"chances() must give up to {chance.MOST_OUTCOMES:,} probabilities above zero that "
            f"sum to one, not {len(odds)} that sum to {sum(odds):g}"
        )
    return odds


def _refuse_change(layout: Layout, rules: Rules, before: Any) -> NoReturn:
    """It makes the same calls again, and watches for the line that writes there."""
    slot = next(i for i, code in enumerate(store_of(rules)) if code != before[i])
    lines: list[traceback.FrameSummary] = []

    class Watched(array):  # type: ignore[type-arg]
        def __setitem__(self, index: Any, value: Any) -> None:
            was = self[slot]
            super().__setitem__(index, value)
            if self[slot] != was:
                stack = traceback.extract_stack()
                ours = max(
                    i
                    for i, frame in enumerate(stack)
                    if frame.filename == __file__ and frame.name == "_refuse_change"
                )
                lines[:] = [own for own in stack[ours:] if not is_ours(own.filename)]

    again = with_store(rules, Watched("i", before))
    if again.result() is None and not again.chances():
        list(again.legal_moves())
    raise UserError(
        f"{lines[0].name if lines else 'legal_moves'}() has changed {layout.name_at(slot)}, which "
        f"only play() may do; to try a move, use self.copy(). It was at\n"
        + "".join(traceback.format_list(lines)).rstrip()
    )
