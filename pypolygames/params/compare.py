"""The settings of `compare`."""

from dataclasses import dataclass

from pypolygames.params.common import SEEDS, GameSettings
from pypolygames.params.match import MOST_GAMES, SECONDS_A_MOVE
from pypolygames.params.model import NewModelSettings
from pypolygames.params.train import (
    ActorSettings,
    LearnerSettings,
    RunSettings,
    SelfPlaySettings,
    StrengthSettings,
)
from pypolygames.setting import REQUIRED, setting

GAMES_FOR_EACH_RUN = 200


@dataclass(frozen=True, kw_only=True)
class ComparisonSettings:
    """The comparison"""

    vary: tuple[str, ...] = setting(
        REQUIRED,
        "a flag of `train`, with a value for each arm; `default` leaves it out. Several give "
        "every combination",
        metavar="KEY=A,B",
    )
    seeds: int = setting(3, "runs of each arm, with seeds from --seed on", within=(1, 100))
    move_time: float = setting(
        0.005, "for each network in the tournament", within=SECONDS_A_MOVE, metavar="SECONDS"
    )
    num_game_eval: int | None = setting(
        None,
        f"games for each pair; by default about {GAMES_FOR_EACH_RUN} in all for each run",
        within=(1, MOST_GAMES),
    )
    seed_eval: int = setting(2, "for the tournament's openings and chance", within=SEEDS)
    out: str | None = setting(
        None,
        "for the runs, the games and the report, runs/comparisons/<game> by default; what is "
        "already there is not done again",
        metavar="FOLDER",
    )


@dataclass(frozen=True, kw_only=True)
class CompareSettings(
    ComparisonSettings,
    ActorSettings,
    StrengthSettings,
    SelfPlaySettings,
    LearnerSettings,
    NewModelSettings,
    RunSettings,
    GameSettings,
):
    """A comparison, and what its runs share."""
