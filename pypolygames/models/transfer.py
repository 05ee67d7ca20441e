"""Carries weights over to a network of another shape.

Each row and column of a layer has a label, by its `LayerAxes`, and a weight goes where both of its
labels are found again. A row that is new starts at random, so that it can learn; the rows that were
there give a new column no weight, so that they compute what they did.
"""

import dataclasses
import itertools
import math
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence

import torch
from torch import Tensor, nn

from pypolygames.errors import UserError
from pypolygames.models.layers import MOVES, PLANES, VALUES, Axis, axes_of
from pypolygames.models.spec import ModelSpec

Names = Mapping[str, Sequence[Hashable]]  # for PLANES, MOVES and VALUES


@dataclasses.dataclass(frozen=True)
class TensorChange:
    """What became of one tensor of parameters, counted in numbers."""

    name: str
    before: list[int] | None  # its shape
    after: list[int] | None
    kept: int
    added: int
    dropped: int


def transfer(
    source: nn.Module,
    old: Names,
    target: nn.Module,
    new: Names,
    *,
    skip: Collection[str] = (),
    zero_shot: bool = False,
) -> list[TensorChange]:
    """Into `target`, which has new weights. Those of `skip` are left new."""
    before, parameters = source.state_dict(), dict(target.named_parameters())
    changes = []
    for name, tensor in target.state_dict().items():
        layer = name.rpartition(".")[0]
        axes = axes_of(target.get_submodule(layer))
        known = before.get(name)
        if name in parameters and (zero_shot or (axes.ends_branch and known is None)):
            tensor.zero_()
        kept = used = 0
        if known is not None and name not in skip and known.dim() == tensor.dim():
            old_axes = axes_of(source.get_submodule(layer))
            sides = (old_axes.outputs, axes.outputs), (old_axes.inputs, axes.inputs)
            pairs = [
                _matches(_labels(was, old, known.shape[i]), _labels(now, new, tensor.shape[i]))
                for i, (was, now) in enumerate(sides[: tensor.dim()])
            ]
            pairs += [_centred(*sizes) for sizes in zip(known.shape, tensor.shape, strict=True)][2:]
            kept, used = _copy(known, tensor, pairs)
        if name in parameters:
            shape, size = (None, 0) if known is None else (list(known.shape), known.numel())
            added = tensor.numel() - kept
            changes.append(TensorChange(name, shape, list(tensor.shape), kept, added, size - used))
    return changes + [
        TensorChange(name, list(weight.shape), None, 0, 0, weight.numel())
        for name, weight in source.named_parameters()
        if name not in parameters
    ]


def names_of(spec: ModelSpec) -> dict[str, Sequence[Hashable]]:
    values = (
        ["win", "draw", "loss"] if spec.game.is_two_player_zero_sum else range(spec.game.players)
    )
    return {PLANES: spec.plane_names(), MOVES: range(spec.encoder.policy_planes), VALUES: values}


def renamed(
    flag: str, old: Sequence[Hashable], count: int, sources: Sequence[int]
) -> list[Hashable]:
    """Names for `count` new channels, each after the old one that it is to copy."""
    if len(sources) != count or max(sources) >= len(old):
        raise UserError(
            f"--{flag} takes {count} numbers, one for each new channel: the old one to copy, "
            f"from 0 to {len(old) - 1}, or -1 for none"
        )
    return [old[index] if index >= 0 else None for index in sources]


def _labels(axis: Axis | None, names: Names, length: int) -> Iterator[Hashable]:
    for run, shape in enumerate(axis or [(length,)]):
        sides = [names[side] if isinstance(side, str) else range(side) for side in shape]
        yield from itertools.product([run], *sides)


def _matches(old: Iterator[Hashable], new: Iterator[Hashable]) -> list[tuple[int, int]]:
    """Each old index with the new one that has its label."""
    places = {label: index for index, label in enumerate(old)}
    return [(places[label], index) for index, label in enumerate(new) if label in places]


def _centred(old: int, new: int) -> list[tuple[int, int]]:
    """For the side of a kernel."""
    shift = (new - old) // 2
    return [(index, index + shift) for index in range(old) if 0 <= index + shift < new]


def _copy(old: Tensor, new: Tensor, pairs: Sequence[list[tuple[int, int]]]) -> tuple[int, int]:
    """Returns how many numbers it wrote, and how many different ones it read."""
    if not all(pairs):
        return 0, 0
    indices = [
        torch.tensor(matches).view(-1, *[1] * (len(pairs) - 1 - i), 2)
        for i, matches in enumerate(pairs)
    ]
    taken = old[tuple(index[..., 0] for index in indices)]
    if pairs:
        new[indices[0][..., 1].flatten()] = 0
    new[tuple(index[..., 1] for index in indices)] = taken
    return taken.numel(), math.prod(len(dict(matches)) for matches in pairs)
