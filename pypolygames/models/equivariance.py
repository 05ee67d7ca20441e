"""Makes the default network's trunk equivariant under the board's rotations and reflections.

Most channels come in sets, with one member for each symmetry, whose kernels are transformed copies
of each other (Cohen and Welling, 2016). That is done by tying the weights of plain convolutions, so
nothing that runs or stores a network knows of it, and training can switch it off.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import Self

import torch
from torch import Tensor, nn

from pypolygames import _core
from pypolygames.models.resnet import ResNet

Symmetry = tuple[int, ...]  # of a 3x3 kernel: where each tap is taken from

# Of every 32 channels the first 24 are in sets, and the rest invariant. So a channel keeps its part
# when more are added after it.
PERIOD, IN_SETS = 32, 24
LEAST_SETS = 3
_ROUNDING = 0.01  # the most that tied weights drift apart, against their size


class TiedGroup:
    """Weights of one shape, with the same orbits: the places that must hold one number."""

    def __init__(self, images: Tensor, indices: list[int]) -> None:
        """`images` is [symmetries, places]: where each symmetry takes each place's number from."""
        self.indices = indices  # among the trunk's weights
        firsts = images.amin(0)
        is_first = firsts == torch.arange(len(firsts), device=images.device)
        self.orbits = images[:, is_first]  # [symmetries, orbits]
        self.orbit_of = (is_first.cumsum(0) - 1)[firsts]

    def gather(self, tensors: Sequence[Tensor]) -> Tensor:
        """[weights, symmetries, orbits]"""
        rows = torch.stack([tensors[index].flatten() for index in self.indices])
        return rows.index_select(1, self.orbits.flatten()).view(-1, *self.orbits.shape)


class Equivariance:
    def __init__(self, module: ResNet, symmetries: Sequence[Symmetry], sets: Tensor) -> None:
        """`sets` has a row of channels for each set."""
        self._weights = [*module.stem.parameters(), *module.blocks.parameters()]
        kinds: dict[tuple[torch.Size, bool], list[int]] = {}
        for index, weight in enumerate(self._weights):
            kinds.setdefault((weight.shape, weight is module.stem.conv.weight), []).append(index)

        def image(symmetry: Symmetry, shape: torch.Size, stem: bool) -> Tensor:
            members = [symmetries.index(_compose(symmetry, other)) for other in symmetries]
            channels = torch.arange(module.stem.conv.out_channels)
            channels[sets] = sets[:, members]
            places = torch.arange(shape.numel()).view(shape)
            return _transformed(places, channels, symmetry, stem=stem)

        device = self._weights[0].device
        self._groups = [
            TiedGroup(torch.stack([image(own, *kind) for own in symmetries]).to(device), indices)
            for kind, indices in kinds.items()
        ]

    @classmethod
    def find(cls, module: nn.Module, encoder: _core.Encoder) -> Self | None:
        """None for other networks, for boards with no symmetry, and for too few channels."""
        if not isinstance(module, ResNet) or encoder.width * encoder.height == 1:
            return None
        symmetries = _symmetries_of(encoder)
        channels = torch.arange(module.stem.conv.out_channels)
        channels = channels[channels % PERIOD < IN_SETS]
        count = len(channels) // len(symmetries)
        if len(symmetries) == 1 or count < LEAST_SETS:
            return None
        return cls(module, symmetries, channels[: count * len(symmetries)].view(count, -1))

    @torch.no_grad()
    def holds(self) -> bool:
        """It does not once a network has been trained without it."""
        tied = [group.gather(self._weights) for group in self._groups]
        gap = torch.stack([(own - own[:, :1]).norm() for own in tied]).norm()
        return bool(gap <= _ROUNDING * torch.stack([own.norm() for own in tied]).norm())

    @torch.no_grad()
    def impose(self) -> None:
        """On new weights. Their mean would have too little spread."""
        for group in self._groups:
            rows = group.gather(self._weights)[:, 0].index_select(1, group.orbit_of)
            for index, row in zip(group.indices, rows, strict=True):
                self._weights[index].copy_(row.view(self._weights[index].shape))

    def orbits(self, places: Mapping[Tensor, Tensor]) -> Tensor:
        """The places that must hold one number, [orbits, symmetries], from those of each weight."""
        own = [places[weight] for weight in self._weights]
        return torch.cat([group.gather(own).mT.flatten(0, 1) for group in self._groups])


def _transformed(weight: Tensor, channels: Tensor, symmetry: Symmetry, *, stem: bool) -> Tensor:
    weight = weight[channels]
    if weight.dim() == 2:  # it reads each channel's mean, and then each one's maximum
        weight = weight[:, torch.cat([channels, channels + len(channels)])]
    elif weight.dim() == 4:
        weight = (weight if stem else weight[:, channels]).flatten(2)[:, :, list(symmetry)]
    return weight.flatten()


def _symmetries_of(encoder: _core.Encoder) -> list[Symmetry]:
    """The group that the game's rotations and reflections generate."""
    board = torch.arange(encoder.height * encoder.width).view(encoder.height, encoder.width)
    transposes = [False, True][: 1 + (encoder.height == encoder.width)]
    known, symmetries = encoder.cell_symmetries, set[Symmetry]()
    for transpose, axes in itertools.product(transposes, [(), (0,), (1,), (0, 1)]):
        cells, taps = (
            (grid.T if transpose else grid).flip(axes).flatten().tolist()
            for grid in (board, torch.arange(9).view(3, 3))
        )
        if cells in known:
            symmetries.add(tuple(taps))
    while more := {_compose(a, b) for a in symmetries for b in symmetries} - symmetries:
        symmetries |= more
    return sorted(symmetries)


def _compose(first: Symmetry, second: Symmetry) -> Symmetry:
    return tuple(first[tap] for tap in second)
