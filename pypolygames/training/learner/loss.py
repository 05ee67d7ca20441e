"""The loss: a weighted sum over the targets, each of which models/targets.py declares."""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor

from pypolygames.models.targets import Target


def losses(
    outputs: Mapping[str, Tensor], batch: Mapping[str, Tensor], targets: Iterable[Target]
) -> dict[str, Tensor]:
    """The total, as `loss`, and its parts, by the names of their metrics."""
    parts = {
        f"{target.name}_loss": target.weight * target.loss(outputs[target.name].float(), batch)
        for target in targets
    }
    return {"loss": torch.stack(list(parts.values())).sum(), **parts}
