"""Self-play's use of a device, as a share of what the bare network can do there.

python -m benchmarks.channel --device cuda
"""

import argparse
import time

import torch

from benchmarks.common import print_header, print_row
from pypolygames import _core
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.inference.devices import describe_device, find_devices
from pypolygames.inference.runners import make_runner
from pypolygames.machine import usable_cores
from pypolygames.models.arrays import weights_blob
from pypolygames.models.choice import default_size
from pypolygames.models.spec import ModelSpec
from pypolygames.params.train import ActorSettings
from pypolygames.training import speed
from pypolygames.training.recipe.resources import Resources, share_machine
from pypolygames.training.selfplay.assembler import make_backend

SETTINGS = ActorSettings(evaluator="channel")


def bare_rate(spec: ModelSpec, device: torch.device, seconds: float) -> tuple[int, float]:
    """The batch size, and evaluations per second with full batches always waiting."""
    runner = make_runner(spec, device, fast=True)
    slots, size, _ = runner.inputs.shape
    for slot in range(slots):
        runner.launch(slot, size)
    batches, start = 0, time.monotonic()
    while time.monotonic() - start < seconds:
        runner.collect(batches % slots)
        runner.launch(batches % slots, size)
        batches += 1
    rate = batches * size / (time.monotonic() - start)
    for slot in range(slots):
        runner.collect(slot)
    runner.close()
    return size, rate


def self_play_rates(spec: ModelSpec, resources: Resources, seconds: float) -> tuple[float, float]:
    """Per second, as `train` sets it up: the evaluations that reach the device, and simulations."""
    with make_backend(spec, SETTINGS, resources, tuned=True) as backend:
        params = speed.self_play_params(spec.game)
        params.actors = resources.actors
        params.self_play.leaves_per_actor = backend.leaves_per_thread(params.actors)
        assembler = _core.ChannelAssembler(backend.model, params)
        assembler.update_model(weights_blob(Checkpoint.untrained(spec, seed=0).weights))
        assembler.start()
        time.sleep(seconds / 2)
        before, start = assembler.stats(), time.monotonic()
        time.sleep(seconds)
        after, elapsed = assembler.stats(), time.monotonic() - start
        assembler.wait_for_batch(1, 0.0)  # raises what an actor raised
        assembler.close()
    evaluations = after.queries - after.cache_hits - before.queries + before.cache_hits
    return evaluations / elapsed, (after.simulations - before.simulations) / elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games", nargs="*", default=["Connect4", "Hex11", "Go9"])
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--seconds", type=float, default=8)
    options = parser.parse_args()
    (device,) = find_devices([options.device])

    print(f"{describe_device(device)}, {usable_cores()} cores\n")
    print_header(["game", "network", "batch", "bare", "in self-play", "share", "simulations"])
    for game in map(_core.load_game, options.games):
        spec = ModelSpec.default(game, **default_size(game, device.type))
        resources = share_machine([device], spec, SETTINGS)
        torch.set_num_threads(resources.inference_threads)
        size, bare = bare_rate(spec, device, options.seconds / 2)
        served, simulations = self_play_rates(spec, resources, options.seconds)
        rates = [f"{bare:,.0f}", f"{served:,.0f}", f"{served / bare:.0%}", f"{simulations:,.0f}"]
        print_row([game.name, f"{spec.model.blocks}x{spec.model.channels}", size, *rates])


if __name__ == "__main__":
    main()
