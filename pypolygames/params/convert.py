"""The settings of `convert`."""

from dataclasses import dataclass

from pypolygames.params.common import SEEDS, GameSettings
from pypolygames.params.model import NewModelSettings
from pypolygames.setting import REQUIRED, setting


@dataclass(frozen=True, kw_only=True)
class ConvertSettings(NewModelSettings, GameSettings):
    """The conversion"""

    checkpoint: str = setting(
        REQUIRED, "a checkpoint, or a run's folder", aliases=("init_checkpoint",), metavar="PATH"
    )
    out: str = setting(REQUIRED, "the checkpoint to write", metavar="FILE")
    skip: tuple[str, ...] = setting((), "tensors or layers to start afresh", metavar="NAME")
    zero_shot: bool = setting(False, "make all new weights zero: to play at once, not to train")
    auto_tune_nnsize: bool = setting(False, "keep the width, whatever --nnsize says")
    state_source_channels: tuple[int, ...] = setting(
        (), "for each new input plane, the old one to copy; -1 for none", within=(-65536, 65536)
    )
    move_source_channels: tuple[int, ...] = setting(
        (), "likewise, for each plane of the policy", within=(-65536, 65536)
    )
    seed: int = setting(1, "for the new weights", within=SEEDS)
