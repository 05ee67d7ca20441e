"""Polygames' thirteen models, each as a trunk and two heads."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Literal

from torch import Tensor, nn

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.models import heads, trunks
from pypolygames.models.layers import MOVES, VALUES, Axis
from pypolygames.models.targets import AuxiliaryHeads, targets_for
from pypolygames.params.model import ModelSettings


@dataclasses.dataclass(frozen=True)
class Design:
    trunk: Callable[[_core.Encoder, ModelSettings], nn.Module]
    reads: set[str]  # of `blocks`, `channels` and the ZooSettings
    policy: Literal["conv", "dense", "summed"] = "dense"
    pooled_value: bool = False
    depth: int = 0  # hidden layers, in a head that is not a convolution
    blocks: int = 5  # by default
    nnsize: int = 2


_CONV = {"channels", "nnks", "bn"}
_DEEP = _CONV | {"blocks", "pooling"}
_CHAINS = _DEEP | {"nb_layers_per_net"}
_generic = functools.partial(trunks.PlainTrunk, depth=3, skips=True)
_residual = functools.partial(trunks.ResidualTrunk, late_norm=True)

_WITH_EITHER_POLICY = {
    "Nano": Design(functools.partial(trunks.PlainTrunk, depth=0), _CONV),
    "DeepConv": Design(lambda e, s: trunks.PlainTrunk(e, s, s.blocks), _DEEP, blocks=13),
    "ResConv": Design(_residual, _CHAINS),
    "UConv": Design(trunks.UNetTrunk, _CHAINS),
}
DESIGNS = {
    **{f"{name}FCLogitModel": design for name, design in _WITH_EITHER_POLICY.items()},
    **{
        f"{name}ConvLogitModel": dataclasses.replace(design, policy="conv")
        for name, design in _WITH_EITHER_POLICY.items()
    },
    "ResConvConvLogitPoolModel": Design(_residual, _CHAINS, "conv", pooled_value=True),
    "ResConvConvLogitPoolModelV2": Design(
        functools.partial(trunks.ResidualTrunk, late_norm=False),
        _CHAINS | {"activation_function", "global_pooling"},
        "conv",
        pooled_value=True,
        depth=1,
    ),
    "GenericModel": Design(_generic, _CONV | {"fcsize"}, depth=2),
    "AmazonsModel": Design(_generic, _CONV | {"fcsize"}, "summed", depth=2, nnsize=4),
    "Connect4BenchModel": Design(trunks.MlpTrunk, set()),
}


class ZooModel(nn.Module):
    """As ResNet, but in a two-player zero-sum game `value` is one number, as for one player."""

    def __init__(self, game: _core.Game, encoder: _core.Encoder, settings: ModelSettings) -> None:
        super().__init__()
        if settings.nnks % 2 == 0:
            raise UserError(f"--nnks must be odd, not {settings.nnks}")
        design = DESIGNS[str(settings.model_name)]
        self.trunk = design.trunk(encoder, settings)
        board = encoder.height, encoder.width
        flat = design.trunk is trunks.MlpTrunk
        shape = (trunks.BENCH_WIDTH, 1, 1) if flat else (settings.channels, *board)

        if design.policy == "dense" or not encoder.policy_planes:
            logits: Axis = [(MOVES, *board), (encoder.extra_logits,)]
            depth = design.depth * (not design.pooled_value)
            self.policy: nn.Module = heads.DenseHead(settings, shape, encoder.logits, logits, depth)
        elif design.policy == "summed":
            self.policy = heads.SummedPolicy(encoder, settings, shape)
        else:
            self.policy = heads.ConvPolicy(encoder, settings)

        values = 1 if game.is_two_player_zero_sum else game.players
        axis: Axis = [(1,)] if game.is_two_player_zero_sum else [(VALUES,)]
        if design.pooled_value:
            self.value: nn.Module = heads.PooledHead(settings, values, axis, design.depth)
        else:
            self.value = heads.DenseHead(settings, shape, values, axis, design.depth)
        # Checkpoints hold their weights under this name.
        self.foresight = AuxiliaryHeads(targets_for(game, encoder, settings), shape[0], flat=flat)

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        features = self.trunk(planes)
        outputs: dict[str, Tensor] = self.foresight(features)
        outputs["policy"] = self.policy(features)
        outputs["value"] = self.value(features)
        return outputs
