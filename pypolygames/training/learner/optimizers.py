"""The optimisers that the settings name, with gradient clipping and loss scaling."""

import ast
import contextlib
import importlib
import importlib.util
import inspect
import re
import site
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from pypolygames.errors import UserError
from pypolygames.models.equivariance import Equivariance
from pypolygames.models.layers import lr_scale_of
from pypolygames.params.common import split_options
from pypolygames.params.train import USUAL_LRS, LearnerSettings
from pypolygames.training.learner.flat import FlatCopy, copy_all
from pypolygames.training.learner.muon import Muon

_LR_SCALE = "rate_share"  # a parameter group's, by the key that checkpoints hold it under
_SYNCHRONOUS_DEVICES = ("cpu",)
CLIPPING_EPSILON = 1e-6  # as in clip_grad_norm_
_ADAMW = {"betas": (0.9, 0.99), "weight_decay": 0.02, "fused": True}
# Each with its usual options. `muon` is AdamW for all that is not a convolution of the blocks.
_BUILT_IN: dict[str, tuple[type[Optimizer], dict[str, Any]]] = {
    "muon": (torch.optim.AdamW, _ADAMW),
    "adamw": (torch.optim.AdamW, _ADAMW),
    "adam": (torch.optim.Adam, {"fused": True}),
    "sgd": (torch.optim.SGD, {"momentum": 0.9, "weight_decay": 1e-4}),
    "rmsprop": (torch.optim.RMSprop, {}),
}


class Optimizers:
    def __init__(
        self, module: nn.Module, settings: LearnerSettings, *, scales_loss: bool = False
    ) -> None:
        self._weights: list[Tensor] = list(module.parameters())
        self._by_name = _make_optimizers(module, settings)
        self._chosen = {*_chosen_options(settings), "params"}
        self._grad_clip = settings.grad_clip or float("inf")
        device = self._weights[0].device
        self.waits_for_norm = device.type in _SYNCHRONOUS_DEVICES
        self._scaler = torch.amp.GradScaler(device.type, enabled=scales_loss)
        self._gradients = FlatCopy(self._weights)
        self._orbits: Tensor | None = None
        # Others read their learning rate, or count their steps, on the host.
        self.fits_a_graph = standard_name(settings.optimizer) in _BUILT_IN and all(
            isinstance(optimizer, Muon) or optimizer.defaults.get("fused")
            for optimizer in self._by_name.values()
        )

    def backward(self, loss: Tensor) -> None:
        self._scaler.scale(loss).backward()

    def step(self, lr: float | Tensor, equivariance: Equivariance | None = None) -> Tensor | None:
        """The gradients' norm. If that is not finite it gives None, and changes no weight.

        On a GPU, to look would be to wait. There the step is taken with gradients of zero.
        """
        for optimizer in self._by_name.values():
            self._scaler.unscale_(optimizer)
        flat = self._gradients.array.zero_()
        found = self._gather_gradients()
        if equivariance:
            orbits = self._orbits_of(equivariance)
            flat[orbits] = flat[orbits].mean(1, keepdim=True)
        norm = flat.dot(flat).sqrt()
        flat *= (self._grad_clip / (norm + CLIPPING_EPSILON)).clamp(max=1)
        flat.masked_fill_(~norm.isfinite(), 0)
        copy_all([self._gradients.parts[weight] for weight in found], [*found.values()])
        finite = not self.waits_for_norm or bool(norm.isfinite())
        with self._learning_rate(lr):
            for optimizer in self._by_name.values():
                if finite:
                    optimizer.step()  # not through the scaler, which would wait for the device too
                optimizer.zero_grad()
        self._scaler.update()
        return norm if finite else None

    def state_dict(self) -> dict[str, Any]:
        states = {name: optimizer.state_dict() for name, optimizer in self._by_name.items()}
        return states | {"scaler": self._scaler.state_dict()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        for name in self._by_name.keys() & state.keys():
            # Some optimisers keep state among their options, so only the user's are replaced.
            own_groups = self._by_name[name].state_dict()["param_groups"]
            groups = [
                saved | {key: own[key] for key in own.keys() & self._chosen}
                for saved, own in zip(state[name]["param_groups"], own_groups, strict=True)
            ]
            self._by_name[name].load_state_dict(state[name] | {"param_groups": groups})
            _lay_out_as_weights(self._by_name[name])
        if state.get("scaler"):
            self._scaler.load_state_dict(state["scaler"])

    def _gather_gradients(self) -> dict[Tensor, Tensor]:
        """Copies them to one array, and gives them by the weights that have one."""
        found = {weight: own for weight in self._weights if (own := weight.grad) is not None}
        copy_all([*found.values()], [self._gradients.parts[weight] for weight in found])
        return found

    @contextlib.contextmanager
    def _learning_rate(self, lr: float | Tensor) -> Iterator[None]:
        """A tensor is for a CUDA graph. It leaves no trace, as checkpoints hold these options."""
        groups = [group for own in self._by_name.values() for group in own.param_groups]
        before = [group.copy() for group in groups] if isinstance(lr, Tensor) else []
        for group in groups:
            group["lr"] = lr * group.get(_LR_SCALE, 1)
            if before:
                group["capturable"] = True
        try:
            yield
        finally:
            for group, options in zip(groups, before, strict=False):
                group.clear()
                group.update(options)

    def _orbits_of(self, equivariance: Equivariance) -> Tensor:
        if self._orbits is None:
            self._orbits = equivariance.orbits(self._gradients.places()).contiguous()
        return self._orbits


def _lay_out_as_weights(optimizer: Optimizer) -> None:
    """Fused kernels pair numbers by their place in memory, and devices differ in their layouts."""
    for weight, state in optimizer.state.items():
        for key, own in state.items() if isinstance(weight, Tensor) else ():
            if isinstance(own, Tensor) and own.dim() == 4 and own.shape == weight.shape:
                state[key] = torch.empty_like(weight, dtype=own.dtype).copy_(own)


def _make_optimizers(module: nn.Module, settings: LearnerSettings) -> dict[str, Optimizer]:
    """By the names under which their states are saved."""
    name = standard_name(settings.optimizer)
    kind, usual = _find(name)
    options: dict[str, Any] = usual | _chosen_options(settings) | {"lr": settings.lr}
    convolutions: dict[torch.Size, list[Tensor]] = {}
    others: dict[tuple[bool, float], list[Tensor]] = {}
    for key, weight in module.named_parameters():
        if not weight.requires_grad:
            continue
        if name == "muon" and "blocks." in key and weight.dim() == 4:
            convolutions.setdefault(weight.shape, []).append(weight)
        else:
            # Outside optimisers may find their own learning rate, and insist on one for all.
            layer = module.get_submodule(key.rpartition(".")[0])
            scale = lr_scale_of(layer) if name in _BUILT_IN else 1
            others.setdefault((weight.dim() > 1, scale), []).append(weight)
    groups = [
        {"params": weights, _LR_SCALE: scale} | ({} if decays else {"weight_decay": 0.0})
        for (decays, scale), weights in others.items()
    ]
    try:
        optimizers = {name: kind(groups, **options)}
    except Exception as error:  # libraries have exceptions of their own for bad options
        raise UserError(f"--optimizer {name} refuses its options: {error}") from None
    if convolutions:
        alike = [{"params": weights} for weights in convolutions.values()]
        optimizers["convolutions"] = _without_dynamo(Muon)(
            alike, settings.lr, options["weight_decay"]
        )
    return optimizers


def _chosen_options(settings: LearnerSettings) -> dict[str, Any]:
    """Those that the user gave. A value is a Python literal if it can be, and otherwise text."""
    flags = {"weight_decay": settings.weight_decay, "eps": settings.eps}
    options: dict[str, Any] = {name: value for name, value in flags.items() if value is not None}
    for key, text in split_options("optimizer_options", settings.optimizer_options).items():
        if key == "lr":
            raise UserError("give the learning rate as --lr, not among --optimizer_options")
        options[key] = {"true": True, "false": False}.get(text, text)
        with contextlib.suppress(ValueError, SyntaxError, RecursionError):
            options[key] = ast.literal_eval(text)
    return options


def usual_learning_rate(name: str) -> float:
    own = inspect.signature(_find(name := standard_name(name))[0]).parameters.get("lr")
    lr = USUAL_LRS.get(name) or getattr(own, "default", None)
    return float(lr) if isinstance(lr, float | int) else 0.001


def standard_name(name: str) -> str:
    return name if ":" in name else name.lower()


def is_installed(name: str) -> bool:
    """Whether it is safe to import on a checkpoint's word: it is no loose file, nor a script."""
    module, colon, _ = name.partition(":")
    if not colon:
        return True
    if not re.fullmatch(r"(?a)[a-zA-Z]\w*(\.[a-zA-Z]\w*)*", module):
        return False
    found = importlib.util.find_spec(module.partition(".")[0])
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    return bool(found and found.origin and any(map(Path(found.origin).is_relative_to, folders)))


def _find(name: str) -> tuple[type[Optimizer], dict[str, Any]]:
    if name in _BUILT_IN:
        built_in, usual = _BUILT_IN[name]
        return _without_dynamo(built_in), usual
    if not re.fullmatch(r"\w+(\.\w+)*:\w+", name):
        raise UserError(
            f"--optimizer must be one of {', '.join(_BUILT_IN)}, or package.module:Class, "
            f"not {name[:60]!r}"
        )
    module, _, title = name.partition(":")
    try:
        kind = getattr(importlib.import_module(module), title, None)
    except ImportError as error:
        raise UserError(f"cannot import --optimizer {name}: {error}") from None
    if not (isinstance(kind, type) and issubclass(kind, Optimizer)):
        raise UserError(f"{module} has no subclass of torch.optim.Optimizer called {title!r}")
    return kind, {}


def _without_dynamo(kind: type[Optimizer]) -> Any:
    """The same optimiser, less the decorators that hide its methods from `torch.compile`.

    They import `torch._dynamo`, which takes longer than all the rest of a run's start.
    """
    names = "add_param_group", "load_state_dict", "state_dict", "zero_grad"
    methods = {name: inspect.unwrap(getattr(kind, name)) for name in names}
    step = torch.no_grad()(inspect.unwrap(kind.step))
    return type(kind.__name__, (kind,), methods | {"step": step})


def plain_copy(state: Any, device: str | None = "cpu") -> Any:
    """Only of what `torch.load` takes with `weights_only`. With no `device`, tensors stay put."""
    if isinstance(state, Mapping):
        return {key: plain_copy(value, device) for key, value in state.items()}
    if isinstance(state, list | tuple):
        return (list if isinstance(state, list) else tuple)(plain_copy(s, device) for s in state)
    if isinstance(state, Tensor):
        return state.detach().to(device or state.device, copy=True)
    if isinstance(state, np.generic):
        return state.item()
    if not isinstance(state, int | float | str | torch.dtype | torch.device | None):
        raise UserError(f"the optimiser keeps a {type(state).__name__}, which cannot be saved")
    return state
