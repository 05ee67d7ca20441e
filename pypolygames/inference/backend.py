"""Chooses and owns whatever evaluates one network for the search."""

import functools
import logging
import weakref
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Self

from pypolygames import _core
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.machine import usable_cores
from pypolygames.models.arrays import LazyTensors, weights_blob
from pypolygames.models.spec import ModelSpec
from pypolygames.params.common import InferenceSettings

if TYPE_CHECKING:  # only the channel needs torch
    import torch
    from torch import Tensor

    from pypolygames.inference.server import InferenceServer

log = logging.getLogger(__name__)

CACHE_BYTES = 8 << 20
# The weight pushes that a cached answer outlives in self-play, where each changes the net little.
SELF_PLAY_CACHE_AGE = 4
DRIFT_TOLERANCE = _core.DRIFT_TOLERANCE
# The games fill each of a runner's slots, and so many more batches, which actors work on meanwhile.
SPARE_BATCHES = 2


class EvaluatorBackend:
    """Gives the search a `model`. It has no weights until that model is updated."""

    model: _core.Model  # cached, unless the cache was given no memory
    uncached: _core.Model  # a view of the same weights; update `model` only
    parallel_leaves: int  # how many it takes to keep it busy; 0 if one a thread is enough
    batch_size = 1  # the largest that the first device takes

    def __init__(
        self,
        spec: ModelSpec,
        devices: "Sequence[torch.device]",
        *,
        evaluator: str | None = None,
        fast: bool = True,
        threads: int = 1,
        batch_size: int | None = None,
        cache_bytes: int = CACHE_BYTES,
        cache_age: int = 0,
    ) -> None:
        """`threads` and `batch_size` are the channel's. `fast` allows int8 or half precision.

        A cached answer outlives `cache_age` updates.
        """
        servers = []
        self._shared: list[Mapping[str, Tensor]] = [{}]
        if spec.game.hides_information:  # a mixed strategy is to be followed as it was learnt
            fast, cache_bytes = False, 0
        self.spec, self._fast, self._warned_of_drift = spec, fast, False
        self.parallel_leaves = 0
        if spec.family.has_tables:  # it is quicker than any cache
            self.uncached, cache_bytes = _core.TableModel(spec.game, spec.encoder), 0
        elif choose_evaluator(evaluator, devices, spec) == "native":
            precision = _core.Precision.int8 if fast else _core.Precision.float32
            self.uncached = _core.NativeModel(spec.game, spec.encoder, precision, DRIFT_TOLERANCE)
            for name in _core.rejected_kernels():
                log.warning("the %s kernels give wrong results here, and are not used", name)
        else:
            from pypolygames.inference.runners import make_runner
            from pypolygames.inference.server import InferenceServer

            self.uncached = channel = _core.Channel(spec.game, spec.encoder)
            runners = [make_runner(spec, d, fast=fast, batch_size=batch_size) for d in devices]
            shapes = [runner.inputs.shape for runner in runners]
            self.parallel_leaves = sum((slots + SPARE_BATCHES) * rows for slots, rows, _ in shapes)
            self.batch_size = shapes[0][1]
            weights = functools.partial(_latest_weights, channel, self._shared)
            servers = [
                InferenceServer(channel, runner, index, threads, weights)
                for index, runner in enumerate(runners)
            ]
            for server in servers:
                server.start()
        self.model = self.uncached
        if cache_bytes:
            self.model = _core.CachedModel(self.uncached, cache_bytes, cache_age)
        # Also at exit: a thread that is inside C++ when Python shuts down aborts the process.
        self.close = weakref.finalize(self, _stop, self.uncached, servers)

    def share_weights(self, weights: "Mapping[str, Tensor]") -> None:
        """An update for the channel that stays on the device. The tensors must not change."""
        self._shared[0] = weights
        self.model.update(_core.pack_weights({}))

    def leaves_per_thread(self, threads: int) -> int:
        return max(1, -(-self.parallel_leaves // threads))

    def check_drift(self) -> dict[str, float]:
        """How far int8 is from float32 with the latest weights. Warns once if it is too far."""
        native = self.uncached
        if not isinstance(native, _core.NativeModel):
            return {}
        policy, value = native.drift
        if native.fell_back and not self._warned_of_drift:
            self._warned_of_drift = True
            log.warning(
                "int8 has drifted from float32 (by %.3f in policy and %.3f in value): "
                "float32 is used for as long as it does",
                policy,
                value,
            )
        return {"int8_policy_drift": policy, "int8_value_drift": value} if policy or value else {}

    def __str__(self) -> str:
        if isinstance(self.uncached, _core.TableModel):
            return f"native, int16, {self.uncached.kernels} kernels"
        if isinstance(native := self.uncached, _core.NativeModel):
            # What it will use: a large network has no int8 until there are positions to calibrate.
            integers = self._fast and native.kernels != "baseline" and not native.fell_back
            return f"native, {'int8' if integers else 'float32'}, {native.kernels} kernels"
        reason = ", as native runs only the default network" * (not self.spec.family.runs_natively)
        return f"channel, TorchScript in batches of up to {self.batch_size}{reason}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def load_backend(checkpoint: Checkpoint, settings: InferenceSettings) -> EvaluatorBackend:
    backend = EvaluatorBackend(
        checkpoint.spec,
        _devices_to_play_on(checkpoint.spec, settings),
        evaluator=settings.evaluator,
        fast=settings.precision != "float32",
        threads=settings.num_threads or usable_cores(),
    )
    backend.model.update(weights_blob(checkpoint.weights))
    backend.check_drift()
    return backend


def _devices_to_play_on(spec: ModelSpec, settings: InferenceSettings) -> "Sequence[torch.device]":
    """None, for the CPU with no torch. Even to look for a GPU takes seconds."""
    if {*settings.devices} <= {"cpu"} and choose_evaluator(
        settings.evaluator, (), spec
    ) == "native":
        return ()
    from pypolygames.inference.devices import find_devices

    return find_devices(settings.devices)


def choose_evaluator(wanted: str | None, devices: "Sequence[torch.device]", spec: ModelSpec) -> str:
    if spec.family.has_tables:
        return "native"
    if not spec.family.runs_natively:
        return "channel"
    return wanted or ("native" if all(device.type == "cpu" for device in devices) else "channel")


def _latest_weights(
    channel: _core.Channel, shared: "Sequence[Mapping[str, Tensor]]"
) -> "Mapping[str, Tensor]":
    return LazyTensors(channel.weights()) or shared[0]


def _stop(model: _core.Model, servers: "list[InferenceServer]") -> None:
    if isinstance(model, _core.Channel):
        model.close("the evaluator was closed")
    for server in servers:
        server.join()
