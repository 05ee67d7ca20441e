"""The default network: residual, with global pooling, and free of the board's size.

cpp/network/network.cc runs the same network, and finds its layers by the names given here.
"""

import torch
from torch import Tensor, nn

from pypolygames import _core
from pypolygames.models.layers import (
    MOVES,
    PLANES,
    VALUES,
    ConvNorm,
    LayerAxes,
    from_pool,
    pool,
    with_axes,
)
from pypolygames.models.shapes import POOLING_PERIOD, policy_features
from pypolygames.models.targets import AuxiliaryHeads, targets_for
from pypolygames.params.model import ModelSettings

# A new block changes the trunk only a little, so that a deep network starts as a shallow one does.
FIRST_BRANCH_GAIN = 0.3
MOST_LOGIT_OFFSET = 4


class Block(nn.Module):
    def __init__(self, channels: int, side: int, *, pooling: bool) -> None:
        super().__init__()
        self.first = ConvNorm(channels, channels, side)
        self.second = ConvNorm(channels, channels, side)
        self.pool = from_pool(channels, channels) if pooling else None
        with_axes(self.second.norm, LayerAxes(ends_branch=True))
        nn.init.constant_(self.second.norm.weight, FIRST_BRANCH_GAIN)

    def forward(self, trunk: Tensor) -> Tensor:
        inner = self.first(trunk)
        if self.pool is not None:
            inner = inner + self.pool(pool(trunk))[:, :, None, None]
        return torch.relu_(self.second(torch.relu_(inner)).add_(trunk))


class ResNet(nn.Module):
    """Maps planes [N, inputs, H, W] to a dict of:

    - `policy` [N, logits]: the policy planes, flattened, then the board-free moves. An encoder
      with no policy planes gets a dense head, which ties the network to one board size;
    - `value`: logits of a win, a draw and a loss in a two-player zero-sum game; otherwise a
      number for each player, counted from the mover, whose tanh is that player's return;
    - in training, whatever `AuxiliaryHeads` adds.

    Flat inputs are a board of one cell, on which this is a residual network of dense layers.
    """

    def __init__(
        self,
        game: _core.Game,
        encoder: _core.Encoder,
        settings: ModelSettings,
        more_inputs: int = 0,
    ) -> None:
        super().__init__()
        blocks, channels = settings.blocks, settings.channels
        cells = encoder.width * encoder.height
        side = 3 if cells > 1 else 1
        self.stem = ConvNorm(encoder.channels + more_inputs, channels, side)
        with_axes(self.stem.conv, LayerAxes([(PLANES,)]))
        self.blocks = nn.Sequential(
            *(
                Block(channels, side, pooling=cells > 1 and i % POOLING_PERIOD == 1)
                for i in range(blocks)
            )
        )
        extras, dense = encoder.extra_logits, encoder.policy_planes == 0
        features = policy_features(encoder, channels)
        self.policy = with_axes(
            nn.Linear(channels, features), LayerAxes(None, None if dense else [(MOVES,)])
        )
        board = LayerAxes([(encoder.height, encoder.width, features)])
        self.dense_policy = with_axes(nn.Linear(cells * features, extras), board) if dense else None
        self.extra_logits = from_pool(channels, extras) if extras and not dense else None
        self.value_hidden = from_pool(channels, 2 * channels)
        self.value = with_axes(
            nn.Linear(2 * channels, game.value_outputs), LayerAxes(None, [(VALUES,)])
        )
        # Checkpoints hold their weights under this name.
        self.foresight = AuxiliaryHeads(targets_for(game, encoder, settings), channels)

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        trunk = self.blocks(torch.relu_(self.stem(planes)))
        pooled, cells = pool(trunk), self.policy(trunk.permute(0, 2, 3, 1))
        if self.dense_policy is not None:
            policy = self.dense_policy(torch.relu(cells).flatten(1))
        else:
            policy = cells.permute(0, 3, 1, 2).flatten(1)
        if self.extra_logits is not None:
            policy = torch.cat([policy, self.extra_logits(pooled)], 1)
        outputs = {"policy": policy, "value": self.value(torch.relu(self.value_hidden(pooled)))}
        outputs.update(self.foresight(trunk))
        return outputs

    @torch.no_grad()
    def centre_logits(self) -> None:
        """Takes away what all logits share, once it is large. The policy stays as it is.

        That has no gradient but rounding errors, which Adam follows at full speed. It would reach
        hundreds in a long run, where 16-bit floats no longer tell the moves apart.
        """
        if self.dense_policy is None and abs(offset := self.policy.bias.mean()) > MOST_LOGIT_OFFSET:
            for layer in filter(None, [self.policy, self.extra_logits]):
                layer.bias.sub_(offset)
