"""What a search has found, as text for people."""

from pypolygames import _core
from pypolygames.games.drawing import STONES
from pypolygames.play.diagram import diagram_of

_MOVES_SHOWN = 5
_LINE_SHOWN = 10


def describe_position(game: _core.Game, state: _core.State, result: _core.SearchResult) -> str:
    moves, picture = state.moves(), diagram_of(game, state).plain
    return (
        f"{' '.join(moves) or 'start'}, with {STONES[state.player]} to move\n"
        f"{picture}{describe_search(result)}\n"
    )


def describe_search(result: _core.SearchResult) -> str:
    best, *others = result.ranked
    shown = [best, *others[: _MOVES_SHOWN - 1]]
    width = max(4, *(len(candidate.move) for candidate in shown))
    lines = [
        f"best {best.move}, value {signed(result.value)} for the side to move, "
        f"after {result.simulations:,} simulations",
        f"  {'move':<{width}}  policy  prior  {'value':>10}  line",
    ]
    for candidate in shown:
        lines.append(
            f"  {candidate.move:<{width}}  {candidate.policy:6.0%}  {candidate.prior:5.0%}  "
            f"{_value_of(candidate):>10}  {' '.join(candidate.line[1:_LINE_SHOWN])}".rstrip()
        )
    return "\n".join(lines)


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
