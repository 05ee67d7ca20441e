"""Turns batches into better weights."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pypolygames.errors import UserError
from pypolygames.models import torchscript
from pypolygames.models.equivariance import Equivariance
from pypolygames.models.targets import Target
from pypolygames.params.train import LearnerSettings
from pypolygames.training.averaging import Average
from pypolygames.training.distributed import ALONE, Team
from pypolygames.training.loss import losses
from pypolygames.training.optimizers import chosen_options, make_optimizers
from pypolygames.training.stopwatch import Stopwatch

PROBE_POSITIONS = 8  # of the latest batch, on which weights are tried before they leave
# Far past any in a working network, and short of what overflows in an evaluator, even in float16.
LARGEST_NUMBER = 1e4
LARGEST_STATISTIC = 1e12

Snapshot = tuple[dict[str, Tensor], dict[str, Any]]


class Learner:
    """The eager `module` owns the weights. What is trained is a view that shares them."""

    def __init__(
        self,
        module: nn.Module,
        settings: LearnerSettings,
        device: torch.device,
        stopwatch: Stopwatch,
        *,
        targets: list[Target],
        team: Team = ALONE,
    ) -> None:
        self.module = module.to(device).train()
        for layer in module.modules() if settings.batchnorm_momentum is not None else ():
            if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                layer.momentum = settings.batchnorm_momentum
        decay = settings.weight_averaging
        self._average = Average(module, decay) if decay else None
        view = _compiled(module, device) if settings.compile else torchscript.script(module)
        self._view: Callable[[Tensor], Mapping[str, Tensor]] = team.share_gradients(view, device)
        self._team = team
        self.ties: Equivariance | None = None  # which the steps keep
        self._weights = list(module.parameters())
        self._statistics = list(module.buffers())
        self._statistics_before = [buffer.clone() for buffer in self._statistics]
        self._probe: Tensor | None = None
        self._optimizers = make_optimizers(module, settings)
        self._chosen = chosen_options(settings).keys()
        self._grad_clip = settings.grad_clip or float("inf")
        self._targets = targets
        self._stopwatch = stopwatch
        dtype = amp_dtype(device)
        self._autocast = torch.autocast(device.type, dtype, enabled=settings.amp)
        self._scaler = torch.amp.GradScaler(
            device.type, enabled=settings.amp and dtype == torch.float16
        )

    def step(self, batch: Mapping[str, Tensor], lr: float) -> dict[str, Tensor] | None:
        """The losses and gradient norm. If one is not finite it gives None, and learns nothing."""
        self._probe = batch["planes"][:PROBE_POSITIONS]
        _copy(self._statistics, self._statistics_before)
        with self._stopwatch("forward"), torchscript.as_written():
            with self._autocast:
                outputs = self._view(batch["planes"])
            measures = losses(outputs, batch, self._targets)
        with self._stopwatch("backward"):
            # An infinite loss may have finite gradients. This spoils them, and so tells all ranks.
            loss = measures["loss"] * (1 + 0 * measures["loss"].detach())
            self._scaler.scale(loss).backward()
        with self._stopwatch("optimizer"):
            norm = self._descend(lr)
        if norm is None:
            _copy(self._statistics_before, self._statistics)
            return None
        if self._average:
            self._average.update(batch["planes"])
        return {name: value.detach() for name, value in measures.items()} | {"grad_norm": norm}

    def _descend(self, lr: float) -> Tensor | None:
        for optimizer in self._optimizers.values():
            self._scaler.unscale_(optimizer)
        if self.ties:
            self.ties.average_gradients()
        norm = nn.utils.clip_grad_norm_(self._weights, self._grad_clip, foreach=True)
        finite = bool(norm.isfinite())
        for optimizer in self._optimizers.values():
            for group in optimizer.param_groups:
                group["lr"] = lr * group.get("rate_share", 1)
            if finite:
                self._scaler.step(optimizer)
            optimizer.zero_grad()
        self._scaler.update()
        return norm if finite else None

    @property
    def scales_loss(self) -> bool:
        return self._scaler.is_enabled()

    @property
    def player(self) -> nn.Module:
        """The network that the actors get."""
        return self._average.matched() if self._average else self.module

    @torch.no_grad()
    def measure(self, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """The losses of the network as the actors would run it."""
        return losses(self._answers(batch["planes"]), batch, self._targets)

    @torch.no_grad()
    def is_sound(self) -> bool:
        """Whether the player's weights are finite, and its answers too."""
        answers = {} if self._probe is None else self._answers(self._probe)
        numbers = [*self.player.parameters(), *self.module.parameters(), *answers.values()]
        statistics = list(self.player.buffers())
        return _are_below(numbers, LARGEST_NUMBER) and _are_below(statistics, LARGEST_STATISTIC)

    def _answers(self, planes: Tensor) -> dict[str, Tensor]:
        outputs: dict[str, Tensor] = self.player.eval()(planes)
        self.player.train()
        return outputs

    def snapshot(self) -> Snapshot:
        return self.weights(), self.optimizer_state()

    def restore(self, snapshot: Snapshot) -> None:
        weights, optimizer_state = snapshot
        self.player.load_state_dict(weights)
        self.load_optimizer_state(_plain_copy(optimizer_state))  # optimisers keep what they load

    def share_statistics(self) -> None:
        """Batch norm's are the one part of the network that gradients do not keep equal."""
        self._team.average([b for b in self.player.buffers() if b.is_floating_point()])

    def weights(self) -> dict[str, Tensor]:
        """A copy of the player's, on the CPU."""
        copied: dict[str, Tensor] = _plain_copy(self.player.state_dict())
        return copied

    def optimizer_state(self) -> dict[str, Any]:
        """A copy of all else that the next step depends on, on the CPU."""
        state = {name: optimizer.state_dict() for name, optimizer in self._optimizers.items()}
        state["scaler"] = self._scaler.state_dict()
        if self._average:
            state["average"] = {"steps": self._average.steps, "of": self.module.state_dict()}
        copied: dict[str, Any] = _plain_copy(state)
        return copied

    def load_optimizer_state(self, state: Mapping[str, Any]) -> None:
        for name, optimizer in self._optimizers.items():
            if name in state:
                # Some optimisers keep state among their options, so only the user's are replaced.
                groups = [
                    saved | {key: own[key] for key in own.keys() & {*self._chosen, "params"}}
                    for saved, own in zip(
                        state[name]["param_groups"],
                        optimizer.state_dict()["param_groups"],
                        strict=True,
                    )
                ]
                optimizer.load_state_dict(state[name] | {"param_groups": groups})
        if state.get("scaler"):
            self._scaler.load_state_dict(state["scaler"])
        if self._average and "average" in state:
            self._average.steps = state["average"]["steps"]
            self.module.load_state_dict(state["average"]["of"])


def amp_dtype(device: torch.device) -> torch.dtype:
    """bfloat16, except on GPUs from before it, where float16 takes its place with loss scaling."""
    if device.type == "cuda" and torch.cuda.get_device_capability(device) < (8, 0):
        return torch.float16
    return torch.bfloat16


def _compiled(module: nn.Module, device: torch.device) -> Any:
    # With more threads, the process would work through a queue of C++ files before it exits.
    options: Any = {"compile_threads": 1} if device.type == "cpu" else None
    return torch.compile(module, dynamic=False, options=options)


def _copy(sources: list[Tensor], targets: list[Tensor]) -> None:
    if sources:
        torch._foreach_copy_(targets, sources)


def _are_below(tensors: list[Tensor], limit: float) -> bool:
    flat = [tensor.flatten().float() for tensor in tensors]
    return not flat or bool((torch.cat(flat).abs() < limit).all())


def _plain_copy(state: Any) -> Any:
    """Only of what `torch.load` takes with `weights_only`."""
    if isinstance(state, Mapping):
        return {key: _plain_copy(value) for key, value in state.items()}
    if isinstance(state, list | tuple):
        return (list if isinstance(state, list) else tuple)(map(_plain_copy, state))
    if isinstance(state, Tensor):
        return state.detach().to("cpu", copy=True)
    if isinstance(state, np.generic):
        return state.item()
    if not isinstance(state, int | float | str | torch.dtype | torch.device | None):
        raise UserError(f"the optimiser keeps a {type(state).__name__}, which cannot be saved")
    return state
