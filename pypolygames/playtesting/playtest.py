"""Makes every measurement of one game, each within its share of the time."""

import dataclasses
import logging
import statistics
import time
from collections.abc import Sequence
from typing import Any

from pypolygames import _core
from pypolygames.playtesting.balance import SkillLevel
from pypolygames.playtesting.depth import Depth, measure_depth
from pypolygames.playtesting.drama import Drama, measure_drama
from pypolygames.playtesting.games import play_games
from pypolygames.playtesting.luck import Luck, measure_luck
from pypolygames.playtesting.openings import first_move_values, rolled_out_first_moves, solve
from pypolygames.playtesting.puzzles import Puzzle, find_puzzles
from pypolygames.playtesting.searcher import RAW_POLICY, Searcher
from pypolygames.playtesting.usage import Usage, measure_usage

log = logging.getLogger(__name__)

SIMULATIONS = (0, 4, 16, 64, 256, 1024)  # of the levels of skill
GAMES_A_LEVEL, MOST_GAMES = 200, 1000  # the most is for the highest level
LEAST_GAMES_AT_THE_TOP = 150  # a level that cannot play so many in time is left out
LOWER_LEVEL_SHARE = 0.15  # of the time for all levels
# The shares of the time by which the levels, the depth, the first moves, a proof and the puzzles
# are done.
_DONE_BY = (0.5, 0.78, 0.86, 0.9, 0.95)
_HIDDEN_DONE_BY = (0.08, 0.35, 0.8, 0.85)  # random play, trained play, luck and the first moves
MOST_HIDDEN_GAMES = 4000


@dataclasses.dataclass(frozen=True)
class Playtest:
    game: _core.Game
    player: str  # in words
    levels: Sequence[SkillLevel]  # weakest first
    depth: Depth
    first_moves: dict[str, float]
    drama: Drama | None
    usage: Usage
    puzzles: Sequence[Puzzle]
    luck: Luck | None = None  # where information is hidden
    is_untrained: bool = False

    @property
    def best(self) -> SkillLevel:
        return self.levels[-1]

    @property
    def first_move_scores(self) -> dict[str, float]:
        return {move: self.best.scaled(value) for move, value in self.first_moves.items()}

    def figures(self) -> dict[str, Any]:
        return {
            **_level_figures(self.best),
            "proven_returns": self.best.solution,
            "first_moves": {move: round(v, 4) + 0.0 for move, v in self.first_moves.items()},
            "levels": list(map(_level_figures, self.levels)),
            "depth": [
                {"simulations": n, **e.bounded("elo", 1)} for n, e in self.depth.elos.items()
            ],
        } | (self.luck.figures() if self.luck else {})


def run_games(searcher: Searcher, player: str, deadline: float, seed: int) -> Playtest:
    if searcher.game.hides_information:
        return _run_hidden_games(searcher, player, deadline, seed)
    now = time.monotonic()
    levels_by, depth_by, moves_by, proof_by, puzzles_by = (
        now + s * (deadline - now) for s in _DONE_BY
    )
    levels = _play_levels(searcher, levels_by, seed)
    log.info("Measuring what the search is worth")
    depth = measure_depth(searcher, levels[-1].simulations, depth_by, seed)
    log.info("Looking at the first moves, and for puzzles")
    first_moves = first_move_values(searcher, moves_by)
    levels[-1] = dataclasses.replace(levels[-1], solution=solve(searcher, proof_by))
    puzzles = find_puzzles(searcher, (g for own in levels[::-1] for g in own.games), puzzles_by)
    drama, usage = measure_drama(levels[-1]), measure_usage(levels[-1])
    return Playtest(searcher.game, player, levels, depth, first_moves, drama, usage, puzzles)


def _run_hidden_games(searcher: Searcher, player: str, deadline: float, seed: int) -> Playtest:
    """Nothing can be proven, and what a seat expects from its own view tells no one story."""
    now, levels = time.monotonic(), []
    *levels_by, luck_by, moves_by = (now + s * (deadline - now) for s in _HIDDEN_DONE_BY)
    for simulations, until in zip((0, RAW_POLICY), levels_by, strict=True):
        games = play_games(searcher, simulations, MOST_HIDDEN_GAMES, until, seed)
        levels.append(SkillLevel(searcher.game, simulations, games))
        log.info("Played %s games with %s", f"{len(games):,}", levels[-1].name)
    log.info("Measuring luck and skill")
    luck, depth = measure_luck(searcher, luck_by, seed)
    first_moves, usage = rolled_out_first_moves(searcher, moves_by), measure_usage(levels[-1])
    return Playtest(searcher.game, player, levels, depth, first_moves, None, usage, [], luck)


def _play_levels(searcher: Searcher, deadline: float, seed: int) -> list[SkillLevel]:
    """Upwards, for as long as the next level can play enough games. The last gets the rest."""
    levels, slot = list[SkillLevel](), LOWER_LEVEL_SHARE * (deadline - time.monotonic())
    for simulations in SIMULATIONS:
        began = time.monotonic()
        games = play_games(searcher, simulations, GAMES_A_LEVEL, min(began + slot, deadline), seed)
        now = time.monotonic()
        next_takes = 4 * (now - began) / len(games) * LEAST_GAMES_AT_THE_TOP
        is_last = simulations == SIMULATIONS[-1] or (simulations and now + next_takes > deadline)
        if is_last and now < deadline:
            games += play_games(searcher, simulations, MOST_GAMES - len(games), deadline, seed + 1)
        levels.append(SkillLevel(searcher.game, simulations, games))
        log.info("Played %s games with %s", f"{len(games):,}", levels[-1].name)
        if is_last:
            break
    return levels


def _level_figures(level: SkillLevel) -> dict[str, Any]:
    by_seat = {seat: score for team, score in level.scores.items() for seat in team}
    return {
        "simulations": level.simulations,
        "seats": [by_seat[seat].bounded("score") for seat in sorted(by_seat)],
        "draws": round(level.draws, 4),
        "cut_off": round(level.cut_off, 4),
        "games": len(level.games),
        "distinct_games": level.distinct_games,
        "plies_mean": round(statistics.fmean(len(trace.moves) for trace in level.games), 2),
    } | _points_figures(level)


def _points_figures(level: SkillLevel) -> dict[str, Any]:
    figures: dict[str, Any] = {"points_mean": [round(own, 2) for own in level.mean_points]}
    figures |= {"margin_median": statistics.median(level.margins)} if level.margins else {}
    return figures if level.mean_points else {}
