"""Rates the runs of a comparison in one tournament, and each arm by its runs."""

import dataclasses
import itertools
import logging
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pypolygames import _core
from pypolygames.checkpoint.files import read_versioned
from pypolygames.evaluation import ratings, records, report
from pypolygames.evaluation.match import MatchRunner
from pypolygames.evaluation.tally import Estimate
from pypolygames.evaluation.tournament import play_tournament
from pypolygames.games.teams import seatings
from pypolygames.params.common import describe_game
from pypolygames.params.compare import GAMES_FOR_EACH_RUN, ComparisonSettings
from pypolygames.params.match import MatchSettings
from pypolygames.players import Budget, NetworkPlayer

log = logging.getLogger(__name__)

FORMAT_VERSION = 1

Run = list[NetworkPlayer]  # its checkpoints, oldest first


@dataclasses.dataclass(frozen=True)
class Arm:
    name: str
    checkpoints: list[list[Path]]  # for each seed, oldest first


def rate_arms(
    game: _core.Game,
    arms: Sequence[Arm],
    settings: ComparisonSettings,
    inference: Mapping[str, Any],
    out: Path,
) -> dict[str, Any]:
    """What `compare --json` prints. It also writes that, and the report."""
    read_versioned(out / "comparison.json", FORMAT_VERSION)  # for its refusal
    each = len(seatings(game, 0))
    openings = -(-GAMES_FOR_EACH_RUN // (each * (len(arms) * settings.seeds - 1)))
    games = settings.num_game_eval or each * openings
    match = MatchSettings(num_game_eval=games, seed_eval=settings.seed_eval, **inference)

    def player(path: Path) -> NetworkPlayer:
        name, budget = str(path.relative_to(out)), Budget(seconds=settings.move_time)
        return dataclasses.replace(NetworkPlayer.read(path, match), name=name, budget=budget)

    runs_by_arm = [[list(map(player, paths)) for paths in arm.checkpoints] for arm in arms]
    runs, runner = list(itertools.chain(*runs_by_arm)), MatchRunner(game, match)
    with records.open_store(out, game) as runner.store:
        standings = play_tournament(runner, _pairs(runs), anchor=runs[0][-1].name)
        fitted = ratings.fit_ratings(standings.tallies, standings.anchor)
        summary = _summarize([arm.name for arm in arms], runs_by_arm, fitted)
        page = report.render_comparison(f"{describe_game(game)} comparison", summary)
        report.write(out, "comparison.json", FORMAT_VERSION, game, summary, page)
    if settings.seeds == 1:
        log.warning("with one seed the intervals leave out the spread between seeds")
    return summary


def _pairs(runs: Sequence[Run]) -> list[tuple[NetworkPlayer, NetworkPlayer]]:
    """The last networks all meet. Each earlier one meets the next of its own run."""
    successive = itertools.chain(*map(itertools.pairwise, runs))
    return [*itertools.combinations([run[-1] for run in runs], 2), *successive]


def _summarize(
    names: Sequence[str], runs_by_arm: Sequence[list[Run]], fitted: Mapping[str, Estimate]
) -> dict[str, Any]:
    lasts = [[fitted[run[-1].name] for run in runs] for runs in runs_by_arm]
    zero = statistics.fmean(rating.value for rating in lasts[0])
    leads = [Estimate(0, 0, 0), *(ratings.lead(own, lasts[0]) for own in lasts[1:])]

    def point(player: NetworkPlayer) -> dict[str, Any]:
        counters, elo = player.checkpoint.counters, round(fitted[player.name].value - zero, 1)
        seconds = round(counters.seconds, 1)
        return {"name": player.name, "seconds": seconds, "step": counters.step, "elo": elo}

    return {
        "arms": [
            {"name": name, **lead.fields("elo"), "runs": [list(map(point, run)) for run in runs]}
            for name, lead, runs in zip(names, leads, runs_by_arm, strict=True)
        ]
    }
