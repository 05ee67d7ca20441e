"""The losses that a user's own network adds, through its method `extra_losses`."""

from collections.abc import Mapping

from torch import Tensor, nn

from pypolygames.errors import UserError
from pypolygames.rules.positions import explain

_TAKEN = ("policy", "value")


def has_extra_losses(module: nn.Module) -> bool:
    return callable(getattr(module, "extra_losses", None))


def extra_losses(
    module: nn.Module, outputs: Mapping[str, Tensor], batch: Mapping[str, Tensor]
) -> dict[str, Tensor]:
    """Each as one number, by the name of its metric. Raises UserError for a fault in them."""
    if not has_extra_losses(module):
        return {}
    last_position = batch["end_state"][:, 0].permute(0, 3, 1, 2)  # laid out as the planes are
    outputs = {name: output.float() for name, output in outputs.items()}
    try:
        found = module.extra_losses(outputs, {**batch, "end_state": last_position})  # type: ignore[operator]
    except Exception as error:
        raise explain(error, "in extra_losses") from None
    if not isinstance(found, Mapping) or not all(isinstance(v, Tensor) for v in found.values()):
        raise UserError("extra_losses must return a dict of tensors, by the names of the losses")
    for name in found:
        if not (isinstance(name, str) and name.isidentifier()) or name in _TAKEN:
            raise UserError(f"extra_losses cannot call a loss {name!r}: take another single word")
    return {f"{name.removesuffix('_loss')}_loss": loss.mean() for name, loss in found.items()}
