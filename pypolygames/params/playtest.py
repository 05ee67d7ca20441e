"""The settings of `playtest`."""

from dataclasses import dataclass

from pypolygames.params.common import SEEDS, GameSettings, InferenceSettings
from pypolygames.setting import setting


@dataclass(frozen=True, kw_only=True)
class PlaytestSettings(InferenceSettings, GameSettings):
    """The playtest"""

    checkpoint: str | None = setting(
        None,
        "the network to play with; by default one is trained. With --compare, each variant trains "
        "on from it",
        metavar="CHECKPOINT",
    )
    max_time: float = setting(
        120.0,
        "for training and playing together; with --compare, for each variant",
        within=(1, 10**9),
        metavar="SECONDS",
    )
    compare: str | None = setting(
        None,
        "a game option with a value for each variant, as in komi=5.5,7.5; or game=Hex5,Hex7",
        metavar="KEY=A,B",
    )
    out: str | None = setting(
        None, "the report, runs/playtests/<game>/report.html by default", metavar="FILE.html"
    )
    seed: int = setting(1, "for the training, the moves and chance", within=SEEDS)
