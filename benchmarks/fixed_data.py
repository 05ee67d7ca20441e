"""Judges network shapes and the learner's flags on a run's replay file, with no self-play.

    python -m benchmarks.fixed_data runs/othello8 --vary channels=16,32,48 --steps 500

Each arm trains a new network on nine games in ten. Its losses are those on the tenth, as means over
the seeds with their ranges. Only an arm that wins here needs whole runs, in `pypolygames compare`.
"""

import argparse
import statistics
import time
from pathlib import Path
from typing import Any

import torch

from benchmarks.common import print_header, print_row
from pypolygames import _core
from pypolygames.checkpoint import replay
from pypolygames.checkpoint.folder import RunFolder, load_checkpoint
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.machine import keep_freed_memory
from pypolygames.models.choice import choose_spec
from pypolygames.models.spec import ModelSpec
from pypolygames.params.compare import ComparisonSettings
from pypolygames.params.train import TrainSettings
from pypolygames.setting import check_values
from pypolygames.training import speed
from pypolygames.training.compare import arms_of
from pypolygames.training.control.state import Progress
from pypolygames.training.control.stopwatch import Stopwatch
from pypolygames.training.learner.learner import Learner
from pypolygames.training.learner.schedule import learning_rate
from pypolygames.training.metrics.counters import RunningMeans
from pypolygames.training.selfplay.sampler import Sampler

PARTS = 10
HELD_OUT_POSITIONS = 16_384
CPU = torch.device("cpu")


def sampler_of(file: Path, spec: ModelSpec, settings: TrainSettings, parts: range) -> Sampler:
    params = _core.AssemblerParams()
    params.actors, params.warmup, params.sample_ratio = 0, 1, 0
    params.replay.capacity = params.replay.least_window = replay.count_positions(file, spec)
    params.replay.value_lambda = settings.value_lambda
    params.targets = {target.name: target.count() for target in spec.targets}
    assembler = _core.ChannelAssembler(_core.RolloutModel(spec.game, spec.encoder), params)
    for chunk in replay.read_chunks(file):
        for part in parts:
            assembler.restore(chunk, part, PARTS)
    assembler.start()
    return Sampler(assembler, settings, CPU, Stopwatch())


def trial(run: Path, flags: dict[str, Any], steps: int, seed: int) -> dict[str, float]:
    source, file = load_checkpoint(run).spec, RunFolder(run).replay(0, 1)
    spec = choose_spec(source.game, source.base_encoder, flags)
    settings = speed.training_settings(spec, **{"num_epoch": 1, "epoch_len": steps} | flags)
    learner = Learner(Checkpoint.untrained(spec, seed), settings, CPU, Stopwatch())
    sampler = sampler_of(file, spec, settings, range(1, PARTS))
    progress, start = Progress(settings, 0, 0, time.monotonic()), time.process_time()
    while not progress.is_over:
        learner.step(sampler.sample(), learning_rate(settings, progress))
        progress.steps_done += 1
    seconds, losses = time.process_time() - start, RunningMeans()
    # Every arm is held to the same labels.
    held_out = sampler_of(file, spec, speed.training_settings(spec, batchsize=256), range(1))
    while losses.weight < HELD_OUT_POSITIONS:
        losses.add(*learner.measure(held_out.sample()))
    return losses.read() | {"seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run", type=Path)
    parser.add_argument("--vary", nargs="+", required=True, metavar="KEY=A,B")
    parser.add_argument("--steps", type=int, default=500, help="unless `epoch_len` is varied")
    parser.add_argument("--seeds", type=int, default=2)
    options = parser.parse_args()
    keep_freed_memory()
    print_header(["arm", "policy loss", "value loss", "CPU seconds"])
    for name, values in arms_of(ComparisonSettings(vary=options.vary, seeds=options.seeds)):
        flags = check_values(TrainSettings, values)
        trials = [trial(options.run, flags, options.steps, seed) for seed in range(options.seeds)]
        policy, value, seconds = (
            [own[key] for own in trials] for key in ("policy_loss", "value_loss", "seconds")
        )
        cells = (
            f"{statistics.fmean(x):.3f} ({min(x):.3f} to {max(x):.3f})" for x in (policy, value)
        )
        print_row([name, *cells, f"{statistics.fmean(seconds):.1f}"])


if __name__ == "__main__":
    main()
