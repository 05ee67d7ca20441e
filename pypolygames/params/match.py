"""The settings of matches and tournaments."""

from dataclasses import dataclass, replace
from typing import Self

from pypolygames.params.common import MOST_SIMULATIONS, SEEDS, GameSettings, InferenceSettings
from pypolygames.setting import REQUIRED, setting

USUAL_GAMES = 100
SPRT_GAMES = 20_000
MOST_GAMES = 1_000_000
SECONDS_A_MOVE = (0.001, 86_400)
PLAYER_FORMS = (
    "a checkpoint, a run's folder, a .player, pretrained:GAME, mcts:N, random, py:FILE:NAME, "
    "gtp:COMMAND or uci:COMMAND"
)


@dataclass(frozen=True, kw_only=True)
class MatchSettings(InferenceSettings):
    """The games"""

    num_game_eval: int | None = setting(
        None, f"games for each pair of players; {USUAL_GAMES} by default", within=(1, MOST_GAMES)
    )
    num_rollouts_eval: int = setting(
        400,
        "simulations a move, unless a player's name ends in @N, @0.5s or @level3",
        within=(0, MOST_SIMULATIONS),
    )
    search_eval: str = setting("puct", "the networks' tree search", choices=("gumbel", "puct"))
    other_models: tuple[str, ...] = setting(
        (), "more networks of your own that players need, beside --model_name", metavar="FILE:CLASS"
    )
    openings: str | None = setting(
        None, "as for `analyze --positions`; by default random ones", metavar="FILE"
    )
    opening_plies: int | None = setting(
        None, "moves in a random opening; by default enough to vary them", within=(0, 10_000)
    )
    seed_eval: int = setting(2, "for the openings, chance and playouts", within=SEEDS)
    num_parallel_games_eval: int | None = setting(
        None, "the most games under way at once; by default what suits", within=(1, MOST_GAMES)
    )
    eval_verbosity: int = setting(0, "from 1, show each game's moves and result", within=(0, 9))
    engine_timeout: float = setting(
        60.0,
        "how long an outside engine may overstay before it forfeits",
        within=SECONDS_A_MOVE,
        metavar="SECONDS",
    )


@dataclass(frozen=True, kw_only=True)
class EvalSettings(MatchSettings):
    """The opponent"""

    checkpoint_opponent: str = setting(
        "mcts", PLAYER_FORMS, aliases=("opponent",), metavar="PLAYER"
    )
    num_rollouts_opponent: int | None = setting(
        None,
        "its simulations a move; by default 2000 for mcts, and --num_rollouts_eval for others",
        within=(0, MOST_SIMULATIONS),
    )
    device_eval: tuple[str, ...] = setting((), "the player's, if not --devices", metavar="DEVICE")
    device_opponent: tuple[str, ...] = setting((), "the opponent's, likewise", metavar="DEVICE")
    sprt: tuple[float, ...] = setting(
        (),
        "two Elo differences: stop once it is clear which is nearer, by default within "
        f"{SPRT_GAMES:,} games",
        within=(-2000, 2000),
        metavar="ELO",
    )
    real_time: bool = setting(False, "evaluate a run's checkpoints while it is still training")

    def on(self, devices: tuple[str, ...]) -> Self:
        return replace(self, devices=devices or self.devices)


@dataclass(frozen=True, kw_only=True)
class EvalCommandSettings(EvalSettings, GameSettings):
    """The player"""

    checkpoint: str | None = setting(None, PLAYER_FORMS, metavar="PLAYER")
    pure_mcts: bool = setting(False, "or pure MCTS, with --num_rollouts_eval simulations")
    checkpoint_dir: str | None = setting(
        None, "or a run, each of whose checkpoints plays a match", metavar="FOLDER"
    )
    plot_enabled: bool = setting(False, "plot the results of --checkpoint_dir in its TensorBoard")
    exploitability: bool = setting(
        False,
        "in place of a match, where information is hidden: what a best response gains against it. "
        "It is of the raw policy, unless a budget is given",
    )
    max_time: float = setting(
        60.0,
        "for training that response, if the game is too large for an exact one",
        within=(1, 10**9),
        metavar="SECONDS",
    )
    out: str | None = setting(
        None, "keep the games here, and play only those that are missing", metavar="FOLDER"
    )


@dataclass(frozen=True, kw_only=True)
class TournamentSettings(MatchSettings, GameSettings):
    """The tournament"""

    players: tuple[str, ...] = setting(REQUIRED, PLAYER_FORMS, positional=True, metavar="PLAYER")
    every: int | None = setting(
        None, "enter every Nth checkpoint of each run, not just its newest", within=(1, 10**9)
    )
    gauntlet: bool = setting(
        False, "the first player meets each of the others, and they no one else"
    )
    anchor: str | None = setting(None, "who is rated 0; by default the last", metavar="PLAYER")
    out: str | None = setting(
        None,
        "for the games and the report, runs/tournaments/<game> by default; games that are "
        "already there are not played again",
        metavar="FOLDER",
    )
