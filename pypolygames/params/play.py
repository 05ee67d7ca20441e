"""The settings of the commands that play."""

from dataclasses import dataclass

from pypolygames.params.common import MOST_SIMULATIONS, SEEDS, GameSettings, InferenceSettings
from pypolygames.params.match import SECONDS_A_MOVE
from pypolygames.setting import setting

USUAL_SECONDS = 1.0
SEARCH_THREADS = (1, 128)
TREE_MEGABYTES = (1, 65_536)
CLOCK_SHARE = 0.035
USUAL_PORT = 8765
LEVELS = 10


@dataclass(frozen=True, kw_only=True)
class ThinkingSettings(InferenceSettings):
    """The search"""

    num_actor: int | None = setting(
        None, "search threads; by default one a core, up to 8", within=SEARCH_THREADS
    )
    tree_memory: int = setting(
        512, "a search ends when its tree takes this much", within=TREE_MEGABYTES, metavar="MB"
    )
    seed: int | None = setting(None, "for playouts and dice; by default a new one", within=SEEDS)


@dataclass(frozen=True, kw_only=True)
class EngineSettings(ThinkingSettings, GameSettings):
    """The engine"""

    checkpoint: str | None = setting(
        None,
        "a checkpoint, or a run's folder; by default the network that is shipped for --game",
        aliases=("init_checkpoint",),
        metavar="PATH",
    )
    pure_mcts: bool = setting(False, "or search with random playouts, and no network")
    num_rollouts: int | None = setting(
        None, "the most simulations a move; 0 for the raw network", within=(0, MOST_SIMULATIONS)
    )
    move_time: float | None = setting(
        None,
        f"the longest think; by default {USUAL_SECONDS:g} s, if there is no other limit",
        within=SECONDS_A_MOVE,
        metavar="SECONDS",
    )
    level: int = setting(
        LEVELS, "lower ones search less, and make plausible mistakes", within=(1, LEVELS)
    )
    time_ratio: float = setting(
        CLOCK_SHARE, "on a clock, the share of the time left that a move takes", within=(0.0001, 1)
    )


@dataclass(frozen=True, kw_only=True)
class SeatSettings(EngineSettings):
    """Seats and the clock"""

    human_first: bool = setting(False, "the engine moves second")
    total_time: float = setting(
        0.0, "the engine's clock for a game; 0 for none", within=(0, 10**9), metavar="SECONDS"
    )

    def human_seat(self, players: int) -> int:
        return 0 if self.human_first or players == 1 else 1


@dataclass(frozen=True, kw_only=True)
class ServeSettings(ThinkingSettings, GameSettings):
    """The server"""

    checkpoint: tuple[str, ...] = setting(
        (), "checkpoints or runs' folders, to offer beside the shipped networks", metavar="PATH"
    )
    level: int | None = setting(
        None, "the level at which the page opens; by default its last", within=(1, LEVELS)
    )
    port: int | None = setting(
        None,
        f"on loopback; by default {USUAL_PORT}, and with 0 any that is free",
        within=(0, 65535),
    )
    browser: bool = setting(True, "open the page, if this is a terminal on a desktop")
