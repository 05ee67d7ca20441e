"""The settings of `train`. Those that default to AUTO come from training/recipe/defaults.py."""

from dataclasses import dataclass

from pypolygames.params.common import MOST_SIMULATIONS, SEEDS, GameSettings, InferenceSettings
from pypolygames.params.model import ALPHABETA, MCTS, NewModelSettings
from pypolygames.setting import AUTO, setting, settings_of

UNREAD_BY_SEARCH = {
    "gumbel": ("exploration", "sample_before_step_idx"),
    "puct": ("gumbel_candidates", "gumbel_scale"),
}
UNREAD_WITHOUT_SEARCH = {
    *("num_rollouts", "randomized_rollouts", "rewind", "false_resignations", "random_plies"),
    *("fast_moves", "search", *UNREAD_BY_SEARCH["gumbel"], *UNREAD_BY_SEARCH["puct"]),
}
# Each of these chooses its method.
FLAGS_OF_METHOD = {
    MCTS: {
        *settings_of(NewModelSettings).keys() - {"model_name"},
        *("search", *UNREAD_BY_SEARCH["gumbel"], *UNREAD_BY_SEARCH["puct"]),
        *("fast_moves", "grow_after", "tied_steps", "batchnorm_momentum", "evaluator"),
    },
    ALPHABETA: {"inner_nodes"},
}
USUAL_VALUE_LAMBDA = 0.8
USUAL_LRS = {"muon": 0.008, "adamw": 0.003, "adam": 0.002, "sgd": 0.05, "rmsprop": 0.001}


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    """The run"""

    config: str | None = setting(
        None, "settings in TOML, which flags override", metavar="FILE", kept=False
    )
    checkpoint_dir: str | None = setting(
        None,
        "the run's folder, runs/<game> by default; a run that is already there is resumed",
        aliases=("save_dir",),
        metavar="FOLDER",
        kept=False,
    )
    max_time: float | None = setting(
        None, "stop after this long", within=(0, 10**9), metavar="SECONDS", kept=False
    )
    max_total_time: float | None = setting(
        None,
        "stop once the run has trained this long over all its starts; its schedule spans them",
        within=(0, 10**9),
        metavar="SECONDS",
        kept=False,
    )
    num_epoch: int | None = setting(
        None, "stop after this many more epochs", within=(0, 10**9), kept=False
    )
    epoch_len: int = setting(200, "training steps in an epoch", within=(1, 10**9))
    saving_period: int | None = setting(
        None,
        "epochs between checkpoints; by default a tenth of the run so far, from 15 s to 10 min",
        within=(1, 10**9),
    )
    keep_checkpoints: str = setting(
        "32", "thin out old checkpoints to this many, or keep `all`", metavar="N|all"
    )
    save_uncompressed: bool = setting(False, "write checkpoint_N.pt, not checkpoint_N.pt.gz")
    do_not_save_replay_buffer: bool = setting(False, "a resumed run then warms up again")
    wandb: bool = setting(False, "also send the metrics to Weights & Biases", kept=False)
    init_checkpoint: str | None = setting(
        None, "start a new run from these weights", metavar="CHECKPOINT"
    )
    init_games: tuple[str, ...] = setting(
        (),
        "first learn from the games in these files: game records, SGF, PGN or lines of moves",
        metavar="FILE",
        kept=False,
    )
    imitation_passes: float = setting(
        4.0, "over those games, before self-play; at most half of a limit", within=(0.01, 10**6)
    )
    no_self_play: bool = setting(
        False, "learn from those games alone: until the limit, or for those passes", kept=False
    )
    method: str | None = setting(
        None,
        "mcts, with a convolutional network, or alphabeta, with a table network. By default the "
        "game's traits choose, or any flag that only one of them has",
        choices=(MCTS, ALPHABETA),
    )
    curriculum: bool = setting(
        True, "begin self-play on smaller boards or in shorter games, if the rules allow"
    )
    init_epoch: int | None = setting(
        None, "resume from this epoch, not the newest", within=(0, 10**9), kept=False
    )
    seed: int = setting(1, "for the weights, the games and the sampling", within=SEEDS)
    deterministic: bool = setting(
        False, "alternate one actor with the learner, so that a seed gives the same weights twice"
    )


@dataclass(frozen=True, kw_only=True)
class StrengthSettings:
    """Rating and the league"""

    eval_share: float = setting(
        0.05, "the share of the cores that rates saved networks; 0 for none", within=(0, 0.5)
    )
    patience: int | None = setting(
        None, "stop after this many ratings with no new best", within=(1, 10**9), kept=False
    )
    tournament_mode: bool = setting(False, "play half of the games against earlier checkpoints")
    opponent_model_path: str | None = setting(
        None, "play every game against this one network", metavar="CHECKPOINT"
    )


@dataclass(frozen=True, kw_only=True)
class LearnerSettings:
    """Learning"""

    batchsize: int = setting(AUTO, "positions in a training step", within=(2, 65536))
    optimizer: str = setting(
        "muon", "muon, adamw, adam, sgd, rmsprop, or any other as package.module:Class"
    )
    optimizer_options: tuple[str, ...] = setting(
        (), "for its constructor, such as betas=(0.9,0.95)", metavar="KEY=VALUE"
    )
    lr: float = setting(AUTO, "the peak learning rate; by default the optimiser's", within=(0, 10))
    weight_decay: float | None = setting(None, "by default the optimiser's", within=(0, 10))
    eps: float | None = setting(None, "by default the optimiser's", within=(0, 1))
    scheduler: str = setting(
        AUTO,
        "how the learning rate falls towards the run's limit; by default `trapezoid`, and in "
        "alpha-beta `root`, which also falls as the root of the steps",
        choices=("trapezoid", "root", "constant", "linear", "cosine", "exponential"),
    )
    warmup_steps: int = setting(20, "over which the learning rate first rises", within=(0, 10**9))
    reset_optimizer_state: bool = setting(False, "resume with a new optimiser", kept=False)
    grow_after: float = setting(
        AUTO,
        "the default network grows once the run has played this many positions for each parameter "
        "of its next size; 0 for never, which is the default on a GPU or with a given size",
        within=(0, 10**6),
    )
    weight_averaging: float = setting(
        0.0,
        "play with a moving average of the weights, which keeps this share at each step; 0.99 if "
        "no share is given",
        within=(0, 0.999999),
        bare=0.99,
    )
    tied_steps: int | None = setting(
        None,
        "for which the default network is kept equivariant under the board's symmetries; by "
        "default all",
        within=(0, 10**15),
    )
    batchnorm_momentum: float | None = setting(None, "by default the network's", within=(0, 1))
    grad_clip: float = setting(2.0, "the largest gradient norm; 0 for none", within=(0, 10**6))
    value_lambda: float = setting(
        AUTO,
        "1 trains values on results alone, 0 on the search's values alone; by default 0.8, or more "
        "after light searches and in a long game of chance",
        within=(0, 1),
    )
    magnet_weight: float = setting(
        0.15,
        "where information is hidden: how strongly the policy is at first drawn towards even play",
        within=(0, 100),
    )
    policy_weight: float = setting(1.0, "of the policy's loss in the total", within=(0, 100))
    value_weight: float = setting(AUTO, "of the value's loss", within=(0, 100))
    auxiliary_weight: float = setting(
        AUTO,
        "of each other loss: of the last position, the next ones, or your own",
        within=(0, 100),
    )
    learner: str = setting(
        "auto",
        "native runs the default network's forward and backward passes in C++, in float32, and "
        "is what auto takes on a CPU; torch trains any network on any device",
        choices=("auto", "native", "torch"),
        kept=False,
    )
    amp: bool = setting(AUTO, "mixed precision in torch; by default where the hardware gains")
    compile: bool = setting(False, "train through torch.compile, not TorchScript")


@dataclass(frozen=True, kw_only=True)
class SelfPlaySettings:
    """Self-play"""

    num_rollouts: int | None = setting(
        None,
        "simulations a move, each of 64 nodes in alpha-beta; by default as many as the actors have "
        "time for. With 0 the policy plays, and learns from results alone",
        within=(0, MOST_SIMULATIONS),
    )
    randomized_rollouts: bool = setting(False, "vary that from move to move, by up to 3/4")
    fast_moves: float = setting(
        AUTO, "the share of moves that get a light search, and are not trained on", within=(0, 0.9)
    )
    rewind: int = setting(
        AUTO, "times to replay a game from its last misjudged position", within=(0, 1000)
    )
    false_resignations: float = setting(
        AUTO,
        "the share of self-play games that may be resigned wrongly: by default 0.05, with "
        "alpha-beta 0.3, or where the run learns from results alone 0, which plays every game out",
        within=(0, 0.5),
    )
    search: str = setting("gumbel", "the kind of tree search", choices=("gumbel", "puct"))
    gumbel_candidates: int = setting(
        16, "the most moves that gumbel tries at the root", within=(2, 65535)
    )
    gumbel_scale: float = setting(
        0.1, "c_scale: how far gumbel's values outweigh the prior", within=(0.001, 10)
    )
    exploration: float = setting(0.7, "c_puct, if the search is puct", within=(0, 100))
    inner_nodes: float = setting(
        AUTO, "positions within each alpha-beta search that are trained on", within=(0, 1000)
    )
    random_plies: int = setting(
        AUTO, "each game opens with up to this many random moves", within=(0, 10_000)
    )
    sample_before_step_idx: int = setting(
        30, "plies for which puct samples its move", within=(0, 10**6)
    )
    sample_ratio: float = setting(
        AUTO, "positions trained on for each one played; 0 for no throttle", within=(0, 10**4)
    )
    sync_period: int = setting(
        20, "steps between weight pushes; 10 where information is hidden", within=(1, 10**9)
    )
    replay_warmup: int = setting(AUTO, "positions played before learning", within=(1, 10**10))
    replay_capacity: int = setting(
        AUTO, "the most positions in the replay buffer", within=(1, 10**10)
    )


@dataclass(frozen=True, kw_only=True)
class ActorSettings(InferenceSettings):
    """This machine's actors"""

    num_game: int = setting(
        0, "actor threads; 0 to suit the cores", within=(0, 4096), for_each_core=16, kept=False
    )
    per_thread_batchsize: int = setting(
        0,
        "leaves that each evaluates at once, from up to as many games; 0 to suit the evaluator",
        within=(0, 16384),
        kept=False,
    )


@dataclass(frozen=True, kw_only=True)
class WorkerSettings:
    """Self-play on other machines"""

    listen: str | None = setting(
        None,
        "accept workers here; under torchrun each rank of a host takes the next port",
        metavar="tcp://HOST:PORT",
        kept=False,
    )
    connect: str | None = setting(
        None, "be a worker, for the learner there", metavar="tcp://HOST:PORT", kept=False
    )
    credentials: str | None = setting(
        None, "from `pypolygames credentials`; needed off loopback", metavar="FOLDER", kept=False
    )
    insecure: bool = setting(False, "do without credentials, on a trusted network", kept=False)
    max_weights_age: int = setting(
        10_000,
        "drop workers' games from weights this many steps old; 500 where information is hidden",
        within=(1, 10**12),
    )


@dataclass(frozen=True, kw_only=True)
class TrainSettings(
    WorkerSettings,
    ActorSettings,
    StrengthSettings,
    SelfPlaySettings,
    LearnerSettings,
    NewModelSettings,
    RunSettings,
    GameSettings,
):
    """Everything about a run."""
