"""Measures speed on one thread, per second of CPU time."""

import dataclasses
import itertools
import operator
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import nn

from pypolygames import _core
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.inference.backend import CACHE_BYTES, DRIFT_TOLERANCE, SELF_PLAY_CACHE_AGE
from pypolygames.machine import keep_freed_memory, usable_memory
from pypolygames.models import torchscript
from pypolygames.models.arrays import weights_blob
from pypolygames.models.spec import ModelSpec
from pypolygames.params.train import TrainSettings
from pypolygames.training.control.stopwatch import Stopwatch
from pypolygames.training.learner.critic import CRITIC_LABELS
from pypolygames.training.learner.learner import Learner
from pypolygames.training.learner.views import takes_packed_batches
from pypolygames.training.recipe.defaults import automatic_settings
from pypolygames.training.recipe.traits import random_plies
from pypolygames.training.selfplay.sampler import Batch, Sampler

SIMULATIONS = 32
BATCH_SIZES = (1, 8, 16, 32, 64, 128, 256)
# Cached answers age with new weights, which training sends about this often.
SIMULATIONS_PER_PUSH = 50_000
TRAINING_BATCHES = 8
TRAINING_LR = 1e-4  # too low to learn those by heart, which could make gradients subnormal
_CPU = torch.device("cpu")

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
) -> _core.NativeModel | _core.TableModel:
    spec = checkpoint.spec
    model = (
        _core.TableModel(spec.game, spec.encoder, kernels)
        if spec.family.has_tables
        else _core.NativeModel(spec.game, spec.encoder, precision, DRIFT_TOLERANCE, kernels)
    )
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
    hides = checkpoint.spec.game.hides_information  # then it has no cache, and counts its moves
    is_bare = hides or checkpoint.spec.family.has_tables
    cached = model if is_bare else _core.CachedModel(model, CACHE_BYTES, SELF_PLAY_CACHE_AGE)
    count = operator.attrgetter("queries" if hides else "simulations")
    assembler = _core.ChannelAssembler(cached, params)
    assembler.start()
    blob = weights_blob(checkpoint.weights)

    def work() -> int:
        before = count(assembler.stats())
        assembler.wait_for_batch(1, 0.05)
        after = count(assembler.stats())
        if pushes and after // SIMULATIONS_PER_PUSH > before // SIMULATIONS_PER_PUSH:
            assembler.update_model(blob)
        return int(after - before)

    return work


def training_settings(spec: ModelSpec, **given: Any) -> TrainSettings:
    """As `train` would choose them on a CPU."""
    chosen: dict[str, Any] = dataclasses.asdict(spec.model) | {"game": spec.game.name} | given
    return TrainSettings(**automatic_settings(spec, _CPU, usable_memory(), chosen) | chosen)


def training_batches(
    checkpoint: Checkpoint, settings: TrainSettings, count: int, positions: int = 1
) -> list[Batch]:
    """From quick games, with at least so many positions."""
    params = self_play_params(checkpoint.spec.game)
    params.lockstep, params.simulations, params.warmup = True, 2, positions
    params.self_play.leaves_per_actor = 1
    params.targets, params.self_play.inner_nodes = checkpoint.spec.labels(), settings.inner_nodes
    if checkpoint.spec.game.hides_information:
        params.targets, params.replay.is_on_policy = params.targets | CRITIC_LABELS, True
    assembler = _core.ChannelAssembler(native_model(checkpoint, _core.Precision.float32), params)
    assembler.start()
    is_packed = takes_packed_batches(checkpoint.spec, settings, _CPU)
    sampler = Sampler(assembler, settings, _CPU, Stopwatch(), is_packed=is_packed)
    batches = filter(None, (sampler.sample() for _ in itertools.count()))
    return list(itertools.islice(batches, count))


def training(checkpoint: Checkpoint, learner: str) -> Work:
    """Counts samples, in whole steps of that `--learner` at the default batch size."""
    keep_freed_memory()
    settings = training_settings(checkpoint.spec, learner=learner, reset_optimizer_state=True)
    made = Learner(checkpoint, settings, _CPU, Stopwatch())
    batches = itertools.cycle(training_batches(checkpoint, settings, TRAINING_BATCHES))

    def work() -> int:
        made.step(next(batches), TRAINING_LR)
        return settings.batchsize

    return work
