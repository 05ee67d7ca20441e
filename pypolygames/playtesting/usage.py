"""The moves and cells that good play uses, and those that it never does."""

import collections
import dataclasses

from pypolygames import _core
from pypolygames.games.layout import cell_pattern
from pypolygames.notation.record import replay
from pypolygames.playtesting.balance import SkillLevel

LEAST_CHANCES = 30  # the distinct games in which a move was legal, before it counts as unused


@dataclasses.dataclass(frozen=True)
class Usage:
    cells: dict[str, float]  # the share of the games in which a move named it, or it changed
    unused_moves: list[str]  # those that were legal most often come first
    moves: int  # that were legal often enough to tell


def measure_usage(level: SkillLevel) -> Usage:
    games = list({trace.moves: trace for trace in level.games}.values())
    offered = collections.Counter(move for trace in games for move in trace.offered)
    played = {move for trace in games for move in trace.chosen}
    common = [move for move, count in offered.items() if count >= LEAST_CHANCES]
    unused = sorted(set(common) - played, key=lambda move: (-offered[move], move))

    first, uses = _contents(_core.State(level.game)), collections.Counter[str]()
    pattern = cell_pattern(first)
    for trace in games if first else ():
        cells = {cell for move in trace.chosen for cell in pattern.findall(move)}
        if not cells:
            last = _contents(replay(level.game, trace.moves))
            cells = {name for name, _ in last.items() - first.items()}
        uses.update(cells)
    return Usage({name: uses[name] / len(games) for name in first if uses}, unused, len(common))


def _contents(state: _core.State) -> dict[str, tuple[int, str]]:
    return {cell.name: (cell.owner, cell.piece) for cell in state.board().cells}
