"""What a search has found, as text for people."""

from pypolygames import _core
from pypolygames.play.diagram import diagram_of
from pypolygames.rules.board import STONES
from pypolygames.tables import table_lines

_MOVES_SHOWN = 5
_LINE_SHOWN = 10


def describe_position(game: _core.Game, state: _core.State, result: _core.SearchResult) -> str:
    moves, picture = state.moves(), diagram_of(game, state, state.player).plain
    return (
        f"{' '.join(moves) or 'start'}, with {STONES[state.player]} to move\n"
        f"{picture}{describe_search(result)}\n"
    )


def describe_search(result: _core.SearchResult) -> str:
    rows = [["move", "policy", "prior", "value", "line"]]
    for own in result.ranked[:_MOVES_SHOWN]:
        line = " ".join(own.line[1:_LINE_SHOWN])
        rows.append([own.move, f"{own.policy:.0%}", f"{own.prior:.0%}", _value_of(own), line])
    title = (
        f"best {result.best.move}, value {signed(result.value)} for the side to move, "
        f"after {result.simulations:,} simulations"
    )
    return "\n  ".join([title, *table_lines(rows, "<>>><")])


def describe_result(returns: list[float], names: list[str]) -> str:
    if len(returns) == 1:
        return f"The game is over, with a return of {signed(returns[0])}."
    if min(returns) == max(returns):
        return "The game is drawn."
    winners = [name for name, got in zip(names, returns, strict=True) if got == max(returns)]
    return f"The game is won by {' and '.join(winners)}."


def signed(value: float) -> str:
    return f"{round(value, 2) + 0.0:+.2f}"  # never -0.00


def _value_of(candidate: _core.Candidate) -> str:
    if candidate.proven and candidate.value:
        return f"{'win' if candidate.value > 0 else 'loss'} in {candidate.proof_plies}"
    return "draw" if candidate.proven else signed(candidate.value) if candidate.visits else ""
