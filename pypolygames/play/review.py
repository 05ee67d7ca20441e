"""What each move of a game gave away."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence

from pypolygames import _core
from pypolygames.games.layout import seat_names
from pypolygames.notation.record import Record
from pypolygames.play.report import describe_result, signed
from pypolygames.tables import table_lines

# By the value lost, of which a won game has 2.
_MARKS = {"??": 0.5, "?": 0.2}
_WORST_SHOWN = 3

Search = Callable[[Sequence[_core.State]], Iterable[_core.SearchResult]]


@dataclasses.dataclass(frozen=True)
class MoveReview:
    ply: int  # from 1, counting chance's moves too
    player: int
    move: str
    best: str
    value: float  # before the move, for its player
    loss: float

    @property
    def mark(self) -> str:
        return next((mark for mark, least in _MARKS.items() if self.loss >= least), "")


def review(record: Record, search: Search) -> list[MoveReview]:
    """One for each move that a player made."""
    moves, states = record.state.moves(), [_core.State(record.game, record.state.start)]
    for move in moves:
        states.append(states[-1].copy())
        states[-1].play(move)
    plies = [ply for ply, state in enumerate(states) if state.player >= 0]
    found = dict(zip(plies, search([states[ply] for ply in plies]), strict=True))

    def value_after(ply: int, player: int) -> float:
        played = next(c for c in found[ply].candidates if c.move == moves[ply])
        # Where chance comes next, the game's own course would count luck as skill.
        if played.proven or (played.visits and states[ply + 1].player == _core.CHANCE):
            return played.value
        for later in range(ply + 1, len(states)):
            if later in found:
                return found[later].returns[player]
        over = states[-1].player == _core.NOBODY
        return (states[-1] if over else found[ply]).returns[player]

    reviews = []
    for ply in filter(lambda ply: ply < len(moves), plies):
        player, best = states[ply].player, found[ply].best.move
        value = found[ply].returns[player]
        loss = 0.0 if moves[ply] == best else max(0.0, value - value_after(ply, player))
        reviews.append(MoveReview(ply + 1, player, moves[ply], best, value, loss))
    return reviews


def describe_review(record: Record, reviews: Sequence[MoveReview]) -> str:
    seats = seat_names(record.game)
    names = [f"{seat} ({name})" for seat, name in zip(seats, record.players, strict=True)]
    rows: list[list[object]] = [["ply", "player", "move", "value", "lost", "better"]]
    for own in reviews:
        remark = [f"{own.loss:.2f}", own.best] if round(own.loss, 2) else []
        rows.append([own.ply, seats[own.player], own.move + own.mark, signed(own.value), *remark])
    lines = [f"{record.game.name}: {' against '.join(names)}", *table_lines(rows, "><<>><")]
    if record.state.player == _core.NOBODY:
        lines.append(describe_result(record.state.returns, names))
    worst = sorted((j for j in reviews if j.mark), key=lambda j: -j.loss)[:_WORST_SHOWN]
    lines.append("The moves that lost most:" if worst else "No move lost much.")
    for judged in worst:
        lines.append(
            f"  ply {judged.ply}, {seats[judged.player]}'s {judged.move}: {judged.loss:.2f}, "
            f"where {judged.best} was best"
        )
    return "\n".join(lines)
