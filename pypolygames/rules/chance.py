"""Chance in the middle of a move.

Rules ask for an outcome, and go on with it. When there is none to give, the call is abandoned and
becomes a chance node; for each outcome it is then made again, from its start, with that answer.
"""

import collections
import functools
import itertools
import math
import random
import threading
from collections.abc import Callable, Sequence
from typing import Any

from pypolygames.errors import UserError

MOST_OUTCOMES = 4096

Odds = tuple[Sequence[Any], Sequence[float]]  # the outcomes, and a weight for each


class Unanswered(BaseException):  # so that the rules' own `except Exception` lets it through
    def __init__(self, odds: Odds, answers: list[Any]) -> None:
        self.odds, self.answers = odds, answers  # those before it


class Script:
    """The outcomes of one call. With a generator, it draws those that it has not been given."""

    on_draw: Callable[[Odds, int], None] | None = None  # it is told which has been drawn

    def __init__(self, answers: Sequence[Any] = (), rng: random.Random | None = None) -> None:
        self.answers, self.rng, self.used = list(answers), rng, 0


class _Active(threading.local):
    script: Script | None = None


active = _Active()
# In place of a script: for a call with no answers yet, and for one that may not use chance.
UNBEGUN, CLOSED = Script(), Script()


def outcome(odds: Callable[[], Odds]) -> Any:
    """Rules that are called directly, as in a test of their own, get a random one."""
    script = active.script or Script(rng=random.Random())
    if script is UNBEGUN:
        script = active.script = Script()
    elif script is CLOSED:
        raise UserError("dice and draws belong in play() and setup(), and nowhere else")
    if script.used == len(script.answers):
        outcomes, weights = known = odds()
        index = 0
        if len(outcomes) > 1:
            if script.rng is None:
                raise Unanswered(known, script.answers)
            (index,) = script.rng.choices(range(len(outcomes)), weights)
            if script.on_draw:
                script.on_draw(known, index)
        script.answers.append(outcomes[index])
    script.used += 1
    return script.answers[script.used - 1]


def faces_of(die: Any) -> Odds:
    """Of a number of sides, of faces with any repeats, or of a weight for each outcome."""
    return _sides(die) if isinstance(die, int) else _odds_of(die)


@functools.cache
def _sides(sides: int) -> Odds:
    return _odds_of(range(1, sides + 1))


def _odds_of(faces: Any) -> Odds:
    if not 0 < len(counts := +collections.Counter(faces)) <= MOST_OUTCOMES:
        raise ValueError(f"a roll needs 1 to {MOST_OUTCOMES:,} outcomes, not {len(counts):,}")
    return list(counts), list(counts.values())


@functools.cache
def throws_of(faces: tuple[Any, ...], dice: int) -> Odds:
    """Dice that are alike, so that their order does not count."""
    kinds = collections.Counter(faces)
    throws = list(itertools.combinations_with_replacement(kinds, dice))
    weights = [
        math.prod(
            kinds[face] ** n / math.factorial(n) for face, n in collections.Counter(own).items()
        )
        for own in throws
    ]
    return throws, weights
