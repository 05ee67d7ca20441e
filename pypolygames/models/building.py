"""Makes the torch module of each kind of network."""

import inspect
from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.models import own_model, torchscript, zoo
from pypolygames.models.family import family_of
from pypolygames.models.own_losses import extra_losses
from pypolygames.models.resnet import ResNet
from pypolygames.models.tables import TableNet
from pypolygames.params.model import DEFAULT_MODEL, TABLE_MODEL, ModelSettings

_OURS: dict[str | None, Callable[..., nn.Module]] = {
    DEFAULT_MODEL: ResNet,
    TABLE_MODEL: TableNet,
    **dict.fromkeys(zoo.DESIGNS, zoo.ZooModel),
}


def build(
    game: _core.Game,
    encoder: _core.Encoder,
    settings: ModelSettings,
    weights: Mapping[str, Tensor] | None,
    layout: torch.memory_format | None,
) -> nn.Module:
    name = settings.model_name or DEFAULT_MODEL
    module = (_build_own if family_of(name).is_own else _OURS[name])(game, encoder, settings)
    if weights is not None:
        module.load_state_dict(weights)
    for weight in module.parameters():
        if weight.dim() == 4:
            weight.data = weight.data.contiguous(memory_format=layout or torch.channels_last)
    return module


def _build_own(game: _core.Game, encoder: _core.Encoder, settings: ModelSettings) -> nn.Module:
    """The constructor is given whichever of these keywords it names."""
    kind = own_model.class_of(str(settings.model_name))
    offered = {
        "inputs": encoder.channels,
        "height": encoder.height,
        "width": encoder.width,
        "policy_planes": encoder.policy_planes,
        "extra_logits": encoder.extra_logits,
        "logits": encoder.logits,
        "values": game.value_outputs,
        "blocks": settings.blocks,
        "channels": settings.channels,
    }
    named = inspect.signature(kind).parameters
    try:
        return kind(**{name: value for name, value in offered.items() if name in named})
    except Exception as error:
        raise UserError(
            f"cannot make {settings.model_name}: {type(error).__name__}: {error}. Its constructor "
            f"may take {', '.join(offered)}"
        ) from None


def check_own(module: nn.Module, game: _core.Game, encoder: _core.Encoder, name: str) -> None:
    """Raises UserError unless the module can be trained and played with."""
    planes = torch.rand(2, encoder.channels, encoder.height, encoder.width)
    try:
        outputs = torchscript.script(module)(planes.contiguous(memory_format=torch.channels_last))
    except Exception as error:
        raise UserError(f"{name} does not run as TorchScript: {str(error).strip()}") from None
    wanted = {
        "policy": [encoder.logits],
        "value": [game.value_outputs, *[1] * game.is_two_player_zero_sum],
    }
    for key, widths in wanted.items():
        shape = list(outputs[key].shape) if isinstance(outputs, dict) and key in outputs else None
        if shape not in [[2, width] for width in widths]:
            raise UserError(
                f"{name} must return a dict whose {key!r} is [N, {widths[0]}]; for N = 2 it "
                f"gives {shape or 'none'}"
            )
    if not any(weight.requires_grad for weight in module.parameters()):
        raise UserError(f"{name} has no weights to train")
    policy = torch.full((2, encoder.logits), 1 / encoder.logits)
    batch = {"planes": planes, "legal": policy > 0, "policy": policy}
    batch["value"] = torch.full((2, game.value_outputs), 1 / game.value_outputs)
    batch["end_state"] = planes.permute(0, 2, 3, 1)[:, None]
    own = extra_losses(module, outputs, batch).values()
    sum(own, outputs["policy"].sum() + outputs["value"].sum()).backward()
    for key, weight in module.named_parameters():
        if weight.requires_grad and weight.grad is None:
            raise UserError(
                f"{name} never uses its weight {key}, which cannot be trained; "
                "a head of your own needs a loss in extra_losses"
            )
