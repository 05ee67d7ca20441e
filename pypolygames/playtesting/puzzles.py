"""Positions from the games in which one move is proven to win, and no other is found to."""

import dataclasses
import time
from collections.abc import Iterable, Iterator

from pypolygames.notation.record import replay
from pypolygames.playtesting.games import Decision, GameTrace
from pypolygames.playtesting.searcher import Searcher

PUZZLES = 3
PLIES_TO_WIN = range(3, 10)
LEAST_CHOICES = 3
SIMULATIONS = 1000  # for the answer, and for each other move


@dataclasses.dataclass(frozen=True)
class Puzzle:
    moves: tuple[str, ...]  # that lead to it
    line: list[str]  # the winning move, and the best play after it
    plies_to_win: int
    is_unique: bool  # every other move is proven not to win; otherwise they only look worse


def find_puzzles(searcher: Searcher, games: Iterable[GameTrace], deadline: float) -> list[Puzzle]:
    starts = {
        trace.moves[: decision.ply]: decision.plies_to_win
        for trace in games
        if (decision := next(filter(_is_promising, trace.decisions), None))
    }
    # Wins in five plies are neither plain to see nor hard to prove.
    tries = sorted(starts, key=lambda moves: abs(starts[moves] - 5))

    def try_share(core: int) -> Iterator[Puzzle]:
        unique = 0
        for moves in tries[core :: searcher.cores]:
            if unique >= PUZZLES or time.monotonic() > deadline:
                return
            if puzzle := _verified(searcher, moves, deadline):
                unique += puzzle.is_unique
                yield puzzle

    found = {replay(searcher.game, p.moves).hash: p for p in searcher.on_all_cores(try_share)}
    return sorted(found.values(), key=lambda p: (not p.is_unique, -p.plies_to_win))[:PUZZLES]


def _is_promising(decision: Decision) -> bool:
    return decision.plies_to_win in PLIES_TO_WIN and decision.choices >= LEAST_CHOICES


def _verified(searcher: Searcher, moves: tuple[str, ...], deadline: float) -> Puzzle | None:
    state = replay(searcher.game, moves)
    (result,) = searcher.search([state], SIMULATIONS)
    answer, *others = result.ranked
    if not (answer.proven and answer.value > 0 and answer.proof_plies in PLIES_TO_WIN):
        return None
    is_unique = True
    for other in sorted(others, key=lambda own: -own.prior):  # a second win is soon found
        (following := state.copy()).play(other.move)
        returns, proven = searcher.assess(following, SIMULATIONS)
        if returns[state.player] > 0 or time.monotonic() > deadline:
            return None
        is_unique = is_unique and proven
    return Puzzle(moves, answer.line, answer.proof_plies, is_unique)
