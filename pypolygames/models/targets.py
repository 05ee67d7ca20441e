"""What a network is trained to predict. Each target is declared here, and its label, under the same
name, in cpp/selfplay/targets.cc. The name is also that of its output and, with `_loss`, its metric.
"""

import abc
import dataclasses
from collections.abc import Mapping
from typing import ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from pypolygames import _core
from pypolygames.models.shapes import predicted_planes
from pypolygames.params.model import ModelSettings

Array = NDArray[np.float32]


@dataclasses.dataclass(frozen=True)
class Target(abc.ABC):
    name: ClassVar[str]
    game: _core.Game
    encoder: _core.Encoder
    settings: ModelSettings

    def count(self) -> int:
        """How many labels a position has; none if the settings leave the target out."""
        return 1

    def head(self, channels: int, *, flat: bool) -> nn.Module | None:
        """An auxiliary head, on the trunk's features. None if it is part of every network."""
        return None

    @abc.abstractmethod
    def loss(self, output: Tensor, batch: Mapping[str, Tensor]) -> Tensor:
        """A mean over the batch."""

    @abc.abstractmethod
    def native_loss(self, output: Array, batch: Mapping[str, Tensor], weight: float) -> float:
        """The same, of the default network's native output, which it replaces by the gradient of
        `weight` times that.
        """


class Policy(Target):
    name = "policy"

    def loss(self, output: Tensor, batch: Mapping[str, Tensor]) -> Tensor:
        return functional.cross_entropy(legal_logits(output, batch), batch[self.name])

    def native_loss(self, output: Array, batch: Mapping[str, Tensor], weight: float) -> float:
        shares, legal = batch[self.name].numpy(), batch["legal"].numpy()
        terms = batch["moves"].numpy() if "moves" in batch else None
        return _core.cross_entropy(output, shares, weight, legal, terms)


def by_move(output: Tensor, batch: Mapping[str, Tensor]) -> Tensor:
    """A policy head's numbers, with a column as the batch's `legal` has."""
    if (moves := batch.get("moves")) is None:
        return output
    return output.gather(1, moves.flatten(1)).view_as(moves).sum(2)  # each is a sum of terms


def legal_logits(output: Tensor, batch: Mapping[str, Tensor]) -> Tensor:
    """Illegal moves are masked before the softmax, so that they take no probability."""
    return by_move(output, batch).masked_fill(~batch["legal"], -1e9)


class Value(Target):
    name = "value"
    # Squared errors of returns are about this much smaller than the cross-entropies beside them.
    SQUARED_ERROR_SCALE = 2.0

    def loss(self, output: Tensor, batch: Mapping[str, Tensor]) -> Tensor:
        label = batch[self.name]
        if "bound" in batch:
            return bounded_loss(output[:, 0], label[:, 0] - label[:, 2], batch["bound"][:, 0])
        if self.game.is_two_player_zero_sum:
            if output.shape[1] > 1:
                return functional.cross_entropy(output, label)
            label = label[:, :1] - label[:, 2:]  # a win's chance, less a loss's
        return self.SQUARED_ERROR_SCALE * functional.mse_loss(output.tanh(), label)

    def native_loss(self, output: Array, batch: Mapping[str, Tensor], weight: float) -> float:
        label, scale = batch[self.name].numpy(), self.SQUARED_ERROR_SCALE
        if self.game.is_two_player_zero_sum:
            return _core.cross_entropy(output, label, weight)
        return scale * _core.squared_error(output, label, scale * weight)


def bounded_loss(output: Tensor, value: Tensor, bound: Tensor) -> Tensor:
    """The divergence of a win's chance, where the output is on the wrong side of its `bound`."""
    chance = ((1 + value) / 2).clamp(0, 1)
    entropy = torch.special.entr(chance) + torch.special.entr(1 - chance)
    loss = functional.binary_cross_entropy_with_logits(2 * output, chance, reduction="none")
    divergence: Tensor = (loss - entropy) * ((output.tanh() - value) * bound <= 0)
    return divergence.mean()


class EndState(Target):
    """The planes of the game's last position."""

    name = "end_state"

    def count(self) -> int:
        return int(self.settings.predict_end_state)

    def head(self, channels: int, *, flat: bool) -> nn.Module:
        return PlanesHead(self.encoder, channels, self.count(), flat=flat)

    def loss(self, output: Tensor, batch: Mapping[str, Tensor]) -> Tensor:
        label = batch[self.name][..., : output.shape[-1]].clamp(0, 1)
        return functional.binary_cross_entropy_with_logits(output, label)

    def native_loss(self, output: Array, batch: Mapping[str, Tensor], weight: float) -> float:
        label = batch[self.name].flatten(2, 3).numpy()
        samples, positions, cells, _ = label.shape
        by_position = output.reshape(samples, cells, positions, -1)
        return _core.binary_cross_entropy(by_position, label, weight)


class NextStates(EndState):
    """The planes of the mover's next positions."""

    name = "next_states"

    def count(self) -> int:
        return self.settings.predict_n_states


def targets_for(game: _core.Game, encoder: _core.Encoder, settings: ModelSettings) -> list[Target]:
    kinds = Policy, Value, EndState, NextStates
    return [target for kind in kinds if (target := kind(game, encoder, settings)).count()]


class PlanesHead(nn.Linear):
    """Gives logits of the bit and field planes of some positions: [N, positions, H, W, planes]."""

    def __init__(self, encoder: _core.Encoder, channels: int, count: int, *, flat: bool) -> None:
        """A `flat` trunk has one set of features for the whole board."""
        planes = predicted_planes(encoder)
        rows, columns = (encoder.height, encoder.width) if flat else (1, 1)
        super().__init__(channels, count * planes * rows * columns)
        self.planes, self.rows, self.columns = planes, rows, columns

    def forward(self, trunk: Tensor) -> Tensor:
        return self.arrange(functional.linear(trunk.permute(0, 2, 3, 1), self.weight, self.bias))

    def arrange(self, cells: Tensor) -> Tensor:
        """The dense layer's outputs, [N, H, W, outputs], in the shape of the labels."""
        height, width = cells.shape[1] * self.rows, cells.shape[2] * self.columns
        return cells.reshape(len(cells), height, width, -1, self.planes).permute(0, 3, 1, 2, 4)


class AuxiliaryHeads(nn.Module):
    """They run in training mode alone."""

    def __init__(self, targets: list[Target], channels: int, *, flat: bool = False) -> None:
        super().__init__()
        heads = {target.name: target.head(channels, flat=flat) for target in targets}
        self.heads = nn.ModuleDict({name: head for name, head in heads.items() if head})

    def forward(self, trunk: Tensor) -> dict[str, Tensor]:
        outputs: dict[str, Tensor] = {}
        if self.training:
            for name, head in self.heads.items():
                outputs[name] = head(trunk)
        return outputs
