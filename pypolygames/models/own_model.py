"""A user's own module, named as FILE.py:Class, or handed over as a class.

As with games, only the user can make a file's code run: a checkpoint names the class, which is then
found among those that the user has loaded in this process.
"""

import contextlib
import functools
import inspect
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.models import torchscript
from pypolygames.models.family import CLASS_PREFIX, family_of
from pypolygames.models.own_losses import extra_losses
from pypolygames.params.model import ModelSettings
from pypolygames.rules.dependencies import class_digest
from pypolygames.rules.source import digest_of, read_source, run_source
from pypolygames.user_input import harmless, user_path


class _LoadedClass(NamedTuple):
    kind: type[nn.Module]
    path: Path | None
    digest: str


_loaded: dict[str, _LoadedClass] = {}  # by stored name, and by the class's alone for a renamed file


def register(kind: type) -> str:
    """Returns the name that stands for it."""
    if not issubclass(kind, nn.Module):
        raise UserError(f"a model is a subclass of torch.nn.Module, and {kind.__name__} is not")
    source = ""
    for method in filter(inspect.isfunction, vars(kind).values()):
        with contextlib.suppress(OSError):  # a notebook has the source of methods, not of classes
            source += inspect.getsource(method)
    loaded = _LoadedClass(kind, None, digest_of(source.encode(errors="replace")))
    _loaded[CLASS_PREFIX + kind.__name__] = _loaded[kind.__name__] = loaded
    return CLASS_PREFIX + kind.__name__


def are_one(name: str, other: str) -> bool:
    """Whether both are the user's own, and run as the same class: it may have moved to a file."""
    return (
        family_of(name).is_own and family_of(other).is_own and _find(name).kind is _find(other).kind
    )


def is_in_a_file(name: str | None) -> bool:
    """Or needs none. Otherwise no other process can find it."""
    return not (name or "").startswith(CLASS_PREFIX) or _find(str(name)).path is not None


def load(name: str) -> None:
    if name.startswith(CLASS_PREFIX):
        _find(name)
        return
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
    path = _find(name).path
    return f"{path}:{name.rpartition(':')[2]}" if path else name


def digest_for(name: str | None) -> str | None:
    """Of the file that runs as `name`, if that is a user's own."""
    return _find(name).digest if name and family_of(name).is_own else None


def code_digest(name: str | None) -> str:
    """As `digest_for`, with all that the code imports."""
    kind: type | None = _find(name).kind if name and family_of(name).is_own else None
    return class_digest(kind) if kind else ""


def change_since(digest: object, name: str | None) -> str | None:
    """What to say if the code that runs as `name` has not the digest that was stored."""
    if not name or not family_of(name).is_own or digest == _find(name).digest:
        return None
    code = _find(name).path or "the class"
    return f"{code} is not the code that {harmless(name, 100)} was trained with"


def takes_inputs(name: str) -> bool:
    return "inputs" in inspect.signature(_find(name).kind).parameters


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


def _find(name: str) -> _LoadedClass:
    if code := _loaded.get(name) or _loaded.get(name.rpartition(":")[2]):
        return code
    flag = f"--model_name {harmless(name, 100).replace(CLASS_PREFIX, 'FILE.py:', 1)}"
    hint = ", or in Python its class as model=" * name.startswith(CLASS_PREFIX)
    raise UserError(f"its network has code of its own: give {flag}{hint}")


_run = functools.cache(run_source)
