"""What a network is for, and what it is made of: all that it takes to build it again."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from pypolygames import _core
from pypolygames.models import shapes
from pypolygames.models.arrays import LAYOUT, arrays_of
from pypolygames.models.family import ModelFamily, family_of
from pypolygames.params.model import DEFAULT_MODEL, ModelSettings, PlaneSettings

if TYPE_CHECKING:  # torch is imported only once a module is built
    import torch
    from torch import Tensor, nn

    from pypolygames.models.targets import Target


@dataclasses.dataclass(frozen=True)
class ModelSpec:
    game: _core.Game
    base_encoder: _core.Encoder  # before any extra planes
    model: ModelSettings

    @classmethod
    def default(cls, game: _core.Game, blocks: int, channels: int, **settings: Any) -> Self:
        model = ModelSettings(
            model_name=DEFAULT_MODEL, blocks=blocks, channels=channels, **settings
        )
        return cls(game, game.encoders[0], model)

    @functools.cached_property
    def encoder(self) -> _core.Encoder:
        return extend(self.game, self.base_encoder, self.model)

    @property
    def targets(self) -> "list[Target]":
        from pypolygames.models.targets import targets_for

        return targets_for(self.game, self.encoder, self.model)

    def labels(self) -> dict[str, int]:
        """How many of each a batch must have. A network's own losses get the last position."""
        from pypolygames.models.own_losses import has_extra_losses

        own = self.family.is_own and has_extra_losses(self.skeleton())
        return {
            **({"end_state": 1} if own else {}),
            **({"bound": 1} if self.family.has_tables else {}),
            **{target.name: target.count() for target in self.targets},
        }

    @property
    def family(self) -> ModelFamily:
        return family_of(self.model.model_name)

    def build(
        self,
        weights: "Mapping[str, Tensor] | None" = None,
        layout: "torch.memory_format | None" = None,
    ) -> "nn.Module":
        """On the CPU, with new weights unless some are given; by default with channels last."""
        from pypolygames.models.building import build

        return build(self.game, self.encoder, self.model, weights, layout)

    def skeleton(self) -> "nn.Module":
        """With shapes, but no memory."""
        import torch

        with torch.device("meta"):
            return self.build()

    def shapes(self) -> shapes.Shapes:
        """Of its weights."""
        if self.family.grows:
            return shapes.resnet_shapes(self.game, self.encoder, self.model)
        if self.family.has_tables:
            return shapes.table_shapes(self.encoder)
        return {name: tuple(own.shape) for name, own in self.skeleton().state_dict().items()}

    @functools.cached_property
    def parameter_count(self) -> int:
        return sum(weight.numel() for weight in self.skeleton().parameters())

    def resized(self, blocks: int, channels: int) -> Self:
        model = dataclasses.replace(self.model, blocks=blocks, channels=channels)
        return dataclasses.replace(self, model=model)

    def for_game(self, game: _core.Game) -> Self:
        """Another size or variant of its game, with the same version of the planes."""
        version = self.base_encoder.version
        encoder = next((own for own in game.encoders if own.version == version), game.encoders[0])
        return dataclasses.replace(self, game=game, base_encoder=encoder)

    def sized_for(self, weights: "Mapping[str, Tensor]") -> Self:
        """A run's network may have grown since these weights, or before them."""
        if not self.family.grows:
            return self
        blocks = sum(name.endswith(".first.conv.weight") for name in weights)
        return self.resized(blocks, len(weights["stem.conv.weight"]))

    def fits(self, weights: "Mapping[str, Tensor]") -> bool:
        arrays, has_layout = arrays_of(weights), self.family.has_tables
        fixed = (name for name in arrays if not (has_layout and name.startswith(LAYOUT)))
        return self.shapes() == {name: arrays[name].shape for name in fixed}

    def fits_game(self, game: _core.Game) -> bool:
        """Whether its weights have the same shapes there."""
        return self.for_game(game).shapes() == self.shapes()

    def plane_names(self) -> list[str]:
        """A name for each input plane, which it keeps when others are added."""
        base, model = self.base_encoder, self.model
        ages = [f", {age} ago" if age else "" for age in range(model.history, -1, -1)]
        first_number = base.bit_planes + base.field_planes

        def own(first: int, end: int) -> list[str]:
            return [f"plane {index}{age}" for age in ages for index in range(first, end)]

        return [
            *own(0, base.bit_planes),
            *own(base.bit_planes, first_number),
            *(f"random {k + 1}" for k in range(model.random_features)),
            *["row", "column", "from the centre", "from the edge"] * model.geometric_features,
            *["ones"] * model.one_feature,
            *["seat to move"] * model.turn_features,
            *[f"seat {seat} to move" for seat in range(self.game.players)] * model.turn_features_mc,
            *["border"] * model.out_features,
            *own(first_number, base.channels),
        ]

    def __str__(self) -> str:
        size = f"{self.model.blocks} blocks of {self.model.channels} channels"
        return size if self.family.grows else str(self.model.model_name)


def extend(game: _core.Game, encoder: _core.Encoder, planes: PlaneSettings) -> _core.Encoder:
    extra = _core.ExtraPlanes(
        history=planes.history,
        random=planes.random_features,
        geometric=planes.geometric_features,
        ones=planes.one_feature,
        turn=planes.turn_features,
        turns=planes.turn_features_mc,
        border=planes.out_features,
    )
    return _core.with_extra_planes(encoder, extra, game.players)
