"""Measures speed on one thread, per second of CPU time."""

import time
from collections.abc import Callable, Iterator, Sequence

import torch
from torch import nn

from pypolygames import _core
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.inference.backend import CACHE_BYTES, DRIFT_TOLERANCE
from pypolygames.models import torchscript
from pypolygames.models.weights import weights_blob
from pypolygames.training.config.defaults import random_plies

SIMULATIONS = 32
BATCH_SIZES = (1, 8, 16, 32, 64, 128, 256)
# The cache is emptied by new weights, which training sends about this often.
SIMULATIONS_PER_PUSH = 50_000

Work = Callable[[], float]  # does a little, and returns how much


def rate(work: Work, seconds: float) -> float:
    work()
    done, start = 0.0, time.process_time()
    while (elapsed := time.process_time() - start) < seconds:
        done += work()
    return done / elapsed


def fastest(candidates: Sequence[Work], seconds: float) -> int:
    """The index of the fastest, after sharing `seconds` among them."""
    rates = [rate(work, seconds / len(candidates)) for work in candidates]
    return rates.index(max(rates))


def native_model(
    checkpoint: Checkpoint, precision: _core.Precision, kernels: str = ""
) -> _core.NativeModel:
    spec = checkpoint.spec
    model = _core.NativeModel(spec.game, spec.encoder, precision, DRIFT_TOLERANCE, kernels)
    model.update(weights_blob(checkpoint.weights))
    return model


def evaluations(model: _core.Model) -> Work:
    """Uncached, from packed planes to the logits of the legal moves."""
    return _core.EvaluationLoop(model).run_once


def random_planes(checkpoint: Checkpoint, count: int) -> torch.Tensor:
    encoder = checkpoint.spec.encoder
    return (torch.rand(count, encoder.channels, encoder.height, encoder.width) < 0.3).float()


def torchscript_evaluations(checkpoint: Checkpoint) -> Iterator[tuple[str, Work]]:
    """The frozen network at each batch size and in each layout, with a description of each."""
    torch.set_num_threads(1)

    def work_for(module: nn.Module, planes: torch.Tensor) -> Work:
        def work() -> int:
            with torch.inference_mode(), torchscript.as_written():
                module(planes)
            return len(planes)

        return work

    for layout in "channels-last", "oneDNN blocks":
        packed = layout != "channels-last"
        memory_format = torch.contiguous_format if packed else torch.channels_last
        module = checkpoint.spec.build(checkpoint.weights).eval()
        frozen = torchscript.freeze(module.to(memory_format=memory_format), prepack=packed)  # type: ignore[call-overload]
        for size in BATCH_SIZES:
            planes = random_planes(checkpoint, size).contiguous(memory_format=memory_format)
            yield f"batch {size}, {layout}", work_for(frozen, planes)


def self_play_params(game: _core.Game) -> _core.AssemblerParams:
    """As in training, with no learner to wait for."""
    params = _core.AssemblerParams()
    params.simulations = SIMULATIONS
    params.self_play.random_plies = random_plies(game)
    params.warmup = 2**62
    params.replay.capacity = 10_000
    return params


def self_play(checkpoint: Checkpoint, model: _core.Model, *, pushes: bool = True) -> Work:
    """Counts simulations. With `pushes`, weights are sent again and again, as in training."""
    params = self_play_params(checkpoint.spec.game)
    params.lockstep = True
    assembler = _core.ChannelAssembler(_core.CachedModel(model, CACHE_BYTES), params)
    assembler.start()
    blob = weights_blob(checkpoint.weights)

    def work() -> int:
        before = assembler.stats().simulations
        assembler.wait_for_batch(1, 0.05)
        after = assembler.stats().simulations
        if pushes and after // SIMULATIONS_PER_PUSH > before // SIMULATIONS_PER_PUSH:
            assembler.update_model(blob)
        return after - before

    return work
