"""The settings that fix a network's shape. A checkpoint holds them all."""

from dataclasses import dataclass
from typing import Any

from pypolygames.params.common import BLOCKS, CHANNELS, OwnModelSettings
from pypolygames.setting import AUTO, setting

DEFAULT_MODEL, TABLE_MODEL = "default", "tables"
MCTS, ALPHABETA = "mcts", "alphabeta"
SIZES = {"blocks", "channels"}
UNSIZED: dict[str, Any] = {"blocks": 0, "channels": 1}  # where the size is not read


@dataclass(frozen=True, kw_only=True)
class PlaneSettings:
    """More input planes"""

    history: int = setting(0, "earlier positions", within=(0, 16))
    random_features: int = setting(0, "fixed patterns that tell the cells apart", within=(0, 64))
    geometric_features: bool = setting(False, "each cell's row, column and distances")
    one_feature: bool = setting(False, "a plane of ones")
    turn_features: bool = setting(False, "the seat to move, as a number")
    turn_features_mc: bool = setting(False, "the seat to move, as a plane for each")
    out_features: bool = setting(False, "the border")


@dataclass(frozen=True, kw_only=True)
class ZooSettings:
    """Polygames' models"""

    nb_layers_per_net: int = setting(3, "convolutions in a block", within=(1, 16))
    nnks: int = setting(3, "the side of a convolution; odd", within=(1, 15))
    fcsize: int = setting(1024, "the width of dense layers", within=(1, 16384))
    bn: bool = setting(False, "batch norm")
    pooling: bool = setting(False, "a max-pool after each convolution of a block")
    activation_function: str = setting("relu", "of V2", choices=("relu", "gelu", "celu"))
    global_pooling: float = setting(
        0.0, "the share of V2's channels that each block pools", within=(0, 1)
    )


@dataclass(frozen=True, kw_only=True)
class ModelSettings(ZooSettings, PlaneSettings, OwnModelSettings):
    """The network"""

    blocks: int = setting(AUTO, "the network's depth", within=BLOCKS, aliases=("nb_nets",))
    channels: int = setting(AUTO, "the width of each convolution", within=CHANNELS)
    predict_end_state: bool = setting(
        False, "also learn to predict each game's last position; by default where that helps"
    )
    predict_n_states: int = setting(
        0, "also learn to predict this many of the mover's next positions", within=(0, 16)
    )


@dataclass(frozen=True, kw_only=True)
class NewModelSettings(ModelSettings):
    """A new network"""

    input_features: bool = setting(
        True, "a new network also reads the game's input features, if it has any"
    )
    nnsize: float | None = setting(
        None, "sets --channels to this many for each input plane", within=(0, 1024), kept=False
    )
    init_method: str | None = setting(
        None,
        "for new weights; by default PyTorch's own",
        choices=("xavier_uniform", "xavier_normal", "kaiming_uniform", "kaiming_normal"),
    )
