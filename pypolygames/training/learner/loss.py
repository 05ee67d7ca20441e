"""The loss: a weighted sum over the targets, each of which models/targets.py declares."""

import math
from collections.abc import Iterable, Mapping

import torch
from torch import Tensor

from pypolygames.models.native_passes import NativePasses
from pypolygames.models.targets import Target
from pypolygames.params.train import LearnerSettings
from pypolygames.training.control.stopwatch import Stopwatch


def losses(
    outputs: Mapping[str, Tensor], batch: Mapping[str, Tensor], targets: Iterable[Target]
) -> dict[str, Tensor]:
    """By the names of their metrics."""
    return {f"{own.name}_loss": own.loss(outputs[own.name].float(), batch) for own in targets}


def with_total(parts: Mapping[str, Tensor], settings: LearnerSettings) -> dict[str, Tensor]:
    """The weighted sum is `loss`. The parts stay as they are, so that runs can be compared."""
    terms = [_weight_of(name, settings) * part for name, part in parts.items()]
    return {"loss": torch.stack(terms).sum(), **parts}


def native_gradients(
    passes: NativePasses,
    batch: Mapping[str, Tensor],
    targets: Iterable[Target],
    settings: LearnerSettings,
    stopwatch: Stopwatch,
) -> dict[str, Tensor]:
    """Writes them with no autograd, and gives the losses and their total."""
    found = {"loss": 0.0}
    with stopwatch("forward"):
        outputs = passes.forward(batch["planes"])
        for target, output in zip(targets, outputs, strict=True):
            weight = _weight_of(name := f"{target.name}_loss", settings)
            found[name] = target.native_loss(output, batch, weight)
            found["loss"] += weight * found[name]
    with stopwatch("backward"):
        if not math.isfinite(found["loss"]):  # the gradients may be, and must not be used
            outputs[0].fill(math.nan)
        passes.backward(outputs)
    return dict(zip(found, torch.tensor([*found.values()]).unbind(), strict=True))


def _weight_of(name: str, settings: LearnerSettings) -> float:
    weights = {"policy_loss": settings.policy_weight, "value_loss": settings.value_weight}
    return weights.get(name, settings.auxiliary_weight)
