"""A user's own module, named as FILE.py:Class.

As with games, only the user can make a file's code run: a checkpoint names the class, which is then
found among those that the user has loaded in this process.
"""

import functools
import inspect
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.games.source import digest_of, read_source, run_source
from pypolygames.models import torchscript
from pypolygames.params.model import ModelSettings
from pypolygames.user_input import harmless, user_path


class _LoadedClass(NamedTuple):
    kind: type[nn.Module]
    path: Path
    digest: str


_loaded: dict[str, _LoadedClass] = {}  # by stored name, and by the class's alone for a renamed file


def is_own(name: str | None) -> bool:
    return ".py:" in (name or "").lower()


def load(name: str) -> None:
    file, _, title = name.rpartition(":")
    path = user_path(file).absolute()
    source = read_source(path)
    found = getattr(_run(path, source), title, None)
    if not (isinstance(found, type) and issubclass(found, nn.Module)):
        raise UserError(f"{file} defines no subclass of torch.nn.Module called {title!r}")
    _loaded[stored_name(name)] = _loaded[title] = _LoadedClass(found, path, digest_of(source))


def stored_name(name: str) -> str:
    return Path(name).name


def name_elsewhere(name: str) -> str:
    """What `load` finds it by in another process of this machine."""
    return f"{_find(name).path}:{name.rpartition(':')[2]}"


def digest_for(name: str | None) -> str | None:
    """Of the file that runs as `name`, if that is a user's own."""
    return _find(name).digest if name and is_own(name) else None


def change_since(digest: object, name: str | None) -> str | None:
    """What to say if the code that runs as `name` has not the digest that was stored."""
    if not name or not is_own(name) or digest == _find(name).digest:
        return None
    return f"{_find(name).path} is not the code that {harmless(name, 100)} was trained with"


def build(game: _core.Game, encoder: _core.Encoder, settings: ModelSettings) -> nn.Module:
    """The constructor is given whichever of these keywords it names."""
    kind = _find(str(settings.model_name)).kind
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


def check(module: nn.Module, game: _core.Game, encoder: _core.Encoder, name: str) -> None:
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
    (outputs["policy"].sum() + outputs["value"].sum()).backward()
    for key, weight in module.named_parameters():
        if weight.requires_grad and weight.grad is None:
            raise UserError(f"{name} never uses its weight {key}, which cannot be trained")


def _find(name: str) -> _LoadedClass:
    if code := _loaded.get(name) or _loaded.get(name.rpartition(":")[2]):
        return code
    raise UserError(f"its network has code of its own: give --model_name {harmless(name, 100)}")


_run = functools.cache(run_source)
