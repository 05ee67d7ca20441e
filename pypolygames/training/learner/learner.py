"""The learner: one step of gradient descent at a time."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from pypolygames.checkpoint.format import Checkpoint
from pypolygames.inference.devices import is_cuda, training_layout, wait_for
from pypolygames.inference.graphs import between_captures
from pypolygames.models import flat_view, torchscript
from pypolygames.models.equivariance import Equivariance
from pypolygames.models.native_passes import NativePasses
from pypolygames.models.own_losses import extra_losses
from pypolygames.models.resnet import ResNet
from pypolygames.models.tables import NativeTables, TableNet
from pypolygames.models.targets import AuxiliaryHeads
from pypolygames.params.train import LearnerSettings
from pypolygames.training.control.ranks import SINGLE_PROCESS, Ranks
from pypolygames.training.control.stopwatch import Stopwatch
from pypolygames.training.learner.averaging import WeightAverage
from pypolygames.training.learner.flat import UndoableBuffers
from pypolygames.training.learner.graphed_step import GraphedStep
from pypolygames.training.learner.loss import losses, native_gradients, with_total
from pypolygames.training.learner.mirror_descent import MirrorDescent
from pypolygames.training.learner.native_optimizers import NativeOptimizers
from pypolygames.training.learner.optimizers import Optimizers, plain_copy
from pypolygames.training.learner.recovery import DivergenceRecovery, is_sound
from pypolygames.training.learner.views import learns_natively, native_view, torch_view

PROBE_POSITIONS = 8  # of the latest batch, on which weights are tried before they leave

Snapshot = tuple[dict[str, Tensor], dict[str, Any]]  # the weights, and the optimisers' state
View = Callable[[Any], Mapping[str, Tensor]]
Context = Callable[[], contextlib.AbstractContextManager[None]]


class Learner:
    """The eager `module` owns the weights. What is trained is a view that shares them."""

    def __init__(
        self,
        start: Checkpoint,
        settings: LearnerSettings,
        device: torch.device,
        stopwatch: Stopwatch,
        ranks: Ranks = SINGLE_PROCESS,
        while_compiling: Context = contextlib.nullcontext,
        threads: int = 1,
    ) -> None:
        """Sums are split among the `threads`, so their rounding depends on that number."""
        self._settings, self._device, self._ranks = settings, device, ranks
        self._stopwatch, self._while_compiling = stopwatch, while_compiling
        self._threads, self._lr, self._annealing = threads, 0.0, 1.0
        self._graphed: GraphedStep | None = None
        self._load(start)

    def load(self, start: Checkpoint) -> None:
        """Goes on from this network, of any size. All ranks call it together."""
        lr_scale = self._recovery.lr_scale
        self._load(start)
        self._recovery.lr_scale = lr_scale

    def _load(self, start: Checkpoint) -> None:
        settings, device = self._settings, self._device
        self.close()
        module = start.spec.build(start.weights, training_layout(device))
        self.module = module.to(device).train()
        self._centre_logits()
        for layer in module.modules() if settings.batchnorm_momentum is not None else ():
            if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                layer.momentum = settings.batchnorm_momentum
        self._spec, self._targets = start.spec, start.spec.targets
        native = learns_natively(module, settings, device)
        is_flat = start.spec.game.hides_information and flat_view.supports(module)
        # Beside the native passes' threads, torch's would have little to do, and would spin.
        torch.set_num_threads(1 if native else self._threads)
        self._make_view(native=native, is_flat=is_flat)
        decay = settings.weight_averaging
        self._average = (
            WeightAverage(module, decay, self._native, keeps_statistics=is_flat) if decay else None
        )
        self._make_optimizers(native=native, is_flat=is_flat)
        self._load_optimizer_state({} if settings.reset_optimizer_state else start.optimizer)

        tied_steps = math.inf if settings.tied_steps is None else settings.tied_steps
        self._equivariant_steps_left = left = tied_steps - start.counters.step
        found = Equivariance.find(module, start.spec.encoder) if left > 0 else None
        self._equivariance = found if found and found.holds() else None
        # DDP, a compiler, a critic and a user's network may each need the host within a step.
        needs_host = (
            self._ranks.size > 1 or settings.compile or self._mirror or start.spec.family.is_own
        )
        if is_cuda(device) and self._optimizers.fits_a_graph and not needs_host:
            self._graphed = GraphedStep(self._descend, device)

    def _make_view(self, *, native: bool, is_flat: bool) -> None:
        module, settings, device = self.module, self._settings, self._device
        self._is_packed = native and isinstance(module, TableNet)  # each batch
        self._native: NativePasses | None = None
        view: Any
        if native and isinstance(module, TableNet):
            view = NativeTables(module, self._spec.encoder)
        elif native:
            view, self._native = native_view(module, self._threads, is_flat=is_flat)
        else:
            view = torch_view(flat_view.FlatView(module) if is_flat else module, settings, device)
        self._view: View = self._ranks.share_gradients(view, device)
        self._compiled_for = torch.Size()  # the shape of the planes
        self._buffers = UndoableBuffers(list(module.buffers()))
        self._probe: Tensor | None = None

    def _make_optimizers(self, *, native: bool, is_flat: bool) -> None:
        module, settings, device, ranks = self.module, self._settings, self._device, self._ranks
        dtype = amp_dtype(device)
        self._autocast = torch.autocast(device.type, dtype, enabled=settings.amp and not native)
        scales_loss = settings.amp and dtype == torch.float16
        self._optimizers = (
            NativeOptimizers(module, settings, self._native, ranks)
            if native or (is_flat and device.type == "cpu")
            else Optimizers(module, settings, scales_loss=scales_loss)
        )
        self._mirror = (
            MirrorDescent(module, self._spec, settings, device, ranks, self._threads)
            if self._spec.game.hides_information
            else None
        )
        self._unread_norms: list[Tensor] = []  # on a GPU, since the last weight push
        self._recovery: DivergenceRecovery[Snapshot] = DivergenceRecovery(
            lambda: self.snapshot(None), self._restore, expects_skips=scales_loss
        )

    def close(self) -> None:
        """Gives back the memory of its graph. Its weights can still be read."""
        if self._graphed:
            self._graphed.close()
        self._graphed = None

    def step(
        self, batch: Mapping[str, Tensor], lr: float, annealing: float = 1.0
    ) -> dict[str, Tensor] | None:
        """The losses and gradient norm. If one is not finite it learns nothing from them.

        It then gives None, if it can tell without waiting for a device.
        """
        self._lr = lr * self._recovery.lr_scale
        self._annealing = annealing
        planes = batch.get("planes")
        self._probe = None if planes is None else planes[:PROBE_POSITIONS]
        if self._equivariance and self._equivariant_steps_left <= 0:
            self._forget_graph()
            self._equivariance = None
        self._equivariant_steps_left -= 1
        with between_captures(self._device):
            measures = (self._graphed or self._descend)(batch, self._lr)
        if measures and self._average:
            self._average.update(planes)
        if measures and not self._optimizers.waits_for_norm:
            self._unread_norms.append(measures["grad_norm"])
        else:
            self._recovery.note_step(taken=measures is not None)
        return measures

    def _descend(self, batch: Mapping[str, Tensor], lr: float | Tensor) -> dict[str, Tensor] | None:
        self._buffers.remember()
        compiles = self._settings.compile and batch["planes"].shape != self._compiled_for
        with self._while_compiling() if compiles else contextlib.nullcontext():
            measures = self._find_gradients(batch)
        if compiles:
            self._compiled_for = batch["planes"].shape
        with self._stopwatch("optimizer"), _flushing_subnormals(self._is_packed):
            norm = self._optimizers.step(lr, self._equivariance)
        if norm is None:
            self._buffers.undo()
            return None
        if not self._optimizers.waits_for_norm:
            self._buffers.undo_unless(norm.isfinite())
        return measures | {"grad_norm": norm}

    def _find_gradients(self, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
        if self._native and self._native.gradients and not self._mirror:
            settings, stopwatch = self._settings, self._stopwatch
            return native_gradients(self._native, batch, self._targets, settings, stopwatch)
        with self._stopwatch("forward"), torchscript.as_written():
            parts, gauges = self._losses(batch)
            measures = with_total(parts, self._settings) | gauges
        with self._stopwatch("backward"):
            # An infinite loss may have finite gradients. This spoils them, and so tells all ranks.
            self._optimizers.backward(measures["loss"] * (1 + 0 * measures["loss"].detach()))
        return {name: value.detach() for name, value in measures.items()}

    def _losses(
        self, batch: Mapping[str, Tensor]
    ) -> tuple[Mapping[str, Tensor], dict[str, Tensor]]:
        """And any gauges."""
        if self._is_packed:
            return self._view(batch), {}
        with self._autocast:
            outputs = self._view(batch["planes"])
        if self._mirror and self._mirror.applies_to(batch):
            parts, gauges = self._mirror.losses(outputs, batch, self._lr, self._annealing)
        else:
            parts, gauges = losses(outputs, batch, self._targets), {}
        return parts | extra_losses(self.module, outputs, batch), gauges

    def synchronize(self, *, alone: bool = False) -> Mapping[str, Tensor]:
        """The weights for the actors, now sound and, unless `alone`, the same on every rank."""
        ranks = SINGLE_PROCESS if alone else self._ranks
        with self._stopwatch("agreeing"):
            if self._device.type == "cuda":
                ranks.gather(None)  # raises if a rank has died, where the device would wait for it
            # Batch norm's statistics are the one part that gradients do not keep equal.
            ranks.average([b for b in self._playing.buffers() if b.is_floating_point()])
        with self._stopwatch("sync"):
            wait_for(self._device)
            norms, self._unread_norms = self._unread_norms, []
            for finite in torch.stack(norms).isfinite().tolist() if norms else ():
                if self._recovery.note_step(taken=finite):
                    break  # the steps after it have been undone too
            self._centre_logits()
            outputs = {} if self._probe is None else self._outputs(self._probe)
            sound = is_sound(self._playing, [*self.module.parameters(), *outputs.values()])
            self._recovery.check(sound=all(ranks.gather(sound)))
        return self._playing.state_dict()

    def measure(self, batch: Mapping[str, Tensor] | None) -> tuple[dict[str, Tensor], int]:
        """The losses of the network as the actors would run it, and the number of positions."""
        if batch is None or self._mirror:  # on policy, every batch is fresh
            return {}, 0
        parts = losses(self._outputs(batch["planes"]), batch, self._targets)
        return with_total(parts, self._settings), len(batch["planes"])

    def gauges(self) -> dict[str, float]:
        return {"lr": self._lr, "parameters": self._spec.parameter_count}

    def leave_failed_ranks(self) -> None:
        """A GPU may be waiting for gradients that will never come, and then gets any numbers."""
        if self._ranks.size > 1 and self._device.type == "cuda":
            self._ranks.abort_gradients()
            self._unread_norms.clear()
            self._recovery.return_to_last_push()

    def snapshot(self, device: str | None = "cpu") -> Snapshot:
        """Copies of the actors' weights and all else that the next step depends on."""
        state = self._optimizers.state_dict()
        if self._mirror:
            state |= self._mirror.state_dict()
        if self._average:
            state["average"] = {"steps": self._average.steps, "of": self.module.state_dict()}
        return plain_copy(self._playing.state_dict(), device), plain_copy(state, device)

    @property
    def _playing(self) -> nn.Module:
        """The network that the actors get."""
        with between_captures(self._device):
            return self._average.matched() if self._average else self.module

    @torch.no_grad()
    def _outputs(self, planes: Tensor) -> dict[str, Tensor]:
        network = self._playing.eval()
        for layer in network.modules():
            if isinstance(layer, AuxiliaryHeads):
                layer.training = True
        with between_captures(self._device):
            outputs: dict[str, Tensor] = network(planes)
        network.train()
        return outputs

    def _restore(self, snapshot: Snapshot) -> None:
        weights, optimizer_state = snapshot
        self._forget_graph()
        self._playing.load_state_dict(weights)
        # Optimisers keep what they load.
        self._load_optimizer_state(plain_copy(optimizer_state, None))

    def _centre_logits(self) -> None:
        if isinstance(self.module, ResNet):
            self.module.centre_logits()

    def _forget_graph(self) -> None:
        if self._graphed:
            self._graphed.reset()

    def _load_optimizer_state(self, state: Mapping[str, Any]) -> None:
        self._optimizers.load_state_dict(state)
        if self._mirror:
            self._mirror.load_state_dict(state)
        if self._average and "average" in state:
            self._average.steps = state["average"]["steps"]
            self.module.load_state_dict(state["average"]["of"])


@contextlib.contextmanager
def _flushing_subnormals(is_wanted: bool) -> Iterator[None]:
    """The momentum of a row that is seldom read decays into them, and they are slow."""
    if is_wanted:
        torch.set_flush_denormal(True)
    try:
        yield
    finally:
        if is_wanted:
            torch.set_flush_denormal(False)


def amp_dtype(device: torch.device) -> torch.dtype:
    """bfloat16, except on GPUs from before it, where float16 takes its place with loss scaling."""
    if device.type == "cuda" and torch.cuda.get_device_capability(device) < (8, 0):
        return torch.float16
    return torch.bfloat16
