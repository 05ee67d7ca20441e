"""Makes the default network's trunk equivariant under the board's rotations and reflections.

Most channels come in sets, with one member for each symmetry, whose kernels are transformed copies
of each other (Cohen and Welling, 2016). That is done by tying the weights of plain convolutions, so
nothing that runs or stores a network knows of it, and training can switch it off.
"""

import itertools
from collections.abc import Callable, Mapping, Sequence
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


class Equivariance:
    def __init__(self, module: ResNet, symmetries: Sequence[Symmetry], sets: Tensor) -> None:
        """`sets` has a row of channels for each set."""
        self._weights = [*module.stem.parameters(), *module.blocks.parameters()]
        sizes = [weight.numel() for weight in self._weights]
        places = torch.arange(sum(sizes)).split(sizes)

        def image(symmetry: Symmetry) -> Tensor:
            members = torch.tensor(
                [symmetries.index(_compose(symmetry, other)) for other in symmetries]
            )
            channels = torch.arange(module.stem.conv.out_channels)
            channels[sets] = sets[:, members]
            return torch.cat(
                [
                    _transformed(
                        own.view(weight.shape),
                        channels,
                        symmetry,
                        stem=weight is module.stem.conv.weight,
                    )
                    for own, weight in zip(places, self._weights, strict=True)
                ]
            )

        images = torch.stack([image(symmetry) for symmetry in symmetries]).to(
            self._weights[0].device
        )
        # An orbit is all the places that must hold one number.
        firsts, self._orbit_of = images.amin(0).unique(return_inverse=True)
        self._orbits = images[:, firsts]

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
        tied = self._gather(self._weights)
        return bool((tied - tied[0]).norm() <= _ROUNDING * tied.norm())

    def impose(self) -> None:
        """On new weights. Their mean would have too little spread."""
        self._equalize(self._weights, lambda tied: tied[0])

    def average_gradients(self) -> None:
        gradients = [weight.grad for weight in self._weights if weight.grad is not None]
        self._equalize(gradients, lambda tied: tied.mean(0))

    def orbits(self, places: Mapping[Tensor, Tensor]) -> Tensor:
        """The places that must hold one number, [orbits, symmetries], from those of each weight."""
        return self._gather([places[weight] for weight in self._weights]).T

    def _gather(self, tensors: Sequence[Tensor]) -> Tensor:
        """[symmetries, orbits]"""
        flat = torch.cat([tensor.flatten() for tensor in tensors])
        return flat.index_select(0, self._orbits.flatten()).view_as(self._orbits)

    @torch.no_grad()
    def _equalize(self, tensors: Sequence[Tensor], choose: Callable[[Tensor], Tensor]) -> None:
        flat = choose(self._gather(tensors)).index_select(0, self._orbit_of)
        for tensor, part in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
            tensor.copy_(part.view(tensor.shape))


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
