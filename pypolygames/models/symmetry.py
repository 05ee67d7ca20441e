"""Ties the default network's weights, so that what it learns one way round it knows in all.

Most channels come in sets, with one member for each of the board's turns and mirrors, whose kernels
are turned copies of each other (Cohen and Welling, 2016). The layers stay plain convolutions, so
nothing that runs or stores a network knows of the ties, and training can let go of them.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Self

import torch
from torch import Tensor, nn

from pypolygames import _core
from pypolygames.models.resnet import ResNet

Turn = tuple[int, ...]  # of a 3x3 kernel: where each tap is taken from

SET_SHARE = 0.75  # of the channels; each of the rest is the same however the board is turned
LEAST_SETS = 3
_ROUNDING = 0.01  # the most that tied weights drift apart, against their size


class Ties:
    def __init__(self, module: ResNet, turns: Sequence[Turn], sets: int) -> None:
        self._weights = [*module.stem.parameters(), *module.blocks.parameters()]
        sizes = [weight.numel() for weight in self._weights]
        places = torch.arange(sum(sizes)).split(sizes)

        def image(turn: Turn) -> Tensor:
            members = torch.tensor([turns.index(_compose(turn, other)) for other in turns])
            channels = torch.arange(module.stem.conv.out_channels)
            in_sets = channels[: sets * len(turns)].view(sets, -1)
            in_sets[:] = in_sets[:, members]
            return torch.cat(
                [
                    _turned(
                        own.view(weight.shape),
                        channels,
                        turn,
                        stem=weight is module.stem.conv.weight,
                    )
                    for own, weight in zip(places, self._weights, strict=True)
                ]
            )

        images = torch.stack([image(turn) for turn in turns]).to(self._weights[0].device)
        # An orbit is all the places that must hold one number.
        firsts, self._orbit_of = images.amin(0).unique(return_inverse=True)
        self._orbits = images[:, firsts]

    @classmethod
    def find(cls, module: nn.Module, encoder: _core.Encoder) -> Self | None:
        """None for other networks, for boards with no turn or mirror, and for too few channels."""
        if not isinstance(module, ResNet) or encoder.width * encoder.height == 1:
            return None
        turns = _turns_of(encoder)
        sets = int(SET_SHARE * module.stem.conv.out_channels) // len(turns)
        return cls(module, turns, sets) if len(turns) > 1 and sets >= LEAST_SETS else None

    @torch.no_grad()
    def hold(self) -> bool:
        """They do not once a network has been trained without them, or made wider."""
        tied = self._gather(self._weights)
        return bool((tied - tied[0]).norm() <= _ROUNDING * tied.norm())

    def impose(self) -> None:
        """On new weights. Their mean would have too little spread."""
        self._equalize(self._weights, lambda tied: tied[0])

    def average_gradients(self) -> None:
        gradients = [weight.grad for weight in self._weights if weight.grad is not None]
        self._equalize(gradients, lambda tied: tied.mean(0))

    def _gather(self, tensors: Sequence[Tensor]) -> Tensor:
        """[turns, orbits]"""
        flat = torch.cat([tensor.flatten() for tensor in tensors])
        return flat.index_select(0, self._orbits.flatten()).view_as(self._orbits)

    @torch.no_grad()
    def _equalize(self, tensors: Sequence[Tensor], choose: Callable[[Tensor], Tensor]) -> None:
        flat = choose(self._gather(tensors)).index_select(0, self._orbit_of)
        for tensor, part in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
            tensor.copy_(part.view(tensor.shape))


def _turned(weight: Tensor, channels: Tensor, turn: Turn, *, stem: bool) -> Tensor:
    weight = weight[channels]
    if weight.dim() == 2:  # it reads each channel's mean, and then each one's maximum
        weight = weight[:, torch.cat([channels, channels + len(channels)])]
    elif weight.dim() == 4:
        weight = (weight if stem else weight[:, channels]).flatten(2)[:, :, list(turn)]
    return weight.flatten()


def _turns_of(encoder: _core.Encoder) -> list[Turn]:
    """Those that are symmetries of the game, with all that follow from them."""
    board = torch.arange(encoder.height * encoder.width).view(encoder.height, encoder.width)
    transposes = [False, True][: 1 + (encoder.height == encoder.width)]
    known, turns = encoder.cell_symmetries, set[Turn]()
    for transpose, axes in itertools.product(transposes, [(), (0,), (1,), (0, 1)]):
        cells, taps = (
            (grid.T if transpose else grid).flip(axes).flatten().tolist()
            for grid in (board, torch.arange(9).view(3, 3))
        )
        if cells in known:
            turns.add(tuple(taps))
    while more := {_compose(a, b) for a in turns for b in turns} - turns:
        turns |= more
    return sorted(turns)


def _compose(first: Turn, second: Turn) -> Turn:
    return tuple(first[tap] for tap in second)
