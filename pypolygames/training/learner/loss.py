"""The loss: a weighted sum over the targets, each of which models/targets.py declares."""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor

from pypolygames.models.targets import Target
from pypolygames.params.train import LearnerSettings


def losses(
    outputs: Mapping[str, Tensor], batch: Mapping[str, Tensor], targets: Iterable[Target]
) -> dict[str, Tensor]:
    """By the names of their metrics."""
    return {f"{own.name}_loss": own.loss(outputs[own.name].float(), batch) for own in targets}


def with_total(parts: Mapping[str, Tensor], settings: LearnerSettings) -> dict[str, Tensor]:
    """The weighted sum is `loss`. The parts stay as they are, so that runs can be compared."""
    weights = {"policy_loss": settings.policy_weight, "value_loss": settings.value_weight}
    terms = [weights.get(name, settings.auxiliary_weight) * part for name, part in parts.items()]
    return {"loss": torch.stack(terms).sum(), **parts}
