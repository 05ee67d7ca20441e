"""Kills a run again and again, every other time in the middle of a save.

    python -m benchmarks.soak --kills 100

After each SIGKILL every file must be whole, and the next start must resume from the newest
checkpoint, with its replay data and no warning.
"""

import argparse
import contextlib
import itertools
import json
import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch

from pypolygames import cli
from pypolygames.checkpoint import replay
from pypolygames.checkpoint.folder import RunFolder
from pypolygames.checkpoint.format import read_checkpoint

FLAGS = """
    train --game=Connect4 --devices=cpu --blocks=1 --channels=16 --batchsize=16 --num_rollouts=4
    --epoch_len=2 --saving_period=1 --keep_checkpoints=6 --replay_warmup=32
"""
PATIENCE_SECONDS = 120


def train(folder: Path, output: Path) -> None:
    with output.open("w") as file:
        os.dup2(file.fileno(), sys.stderr.fileno())
        sys.exit(cli.main([*FLAGS.split(), f"--checkpoint_dir={folder}"]))


def newest_epoch(folder: RunFolder) -> int:
    return max(folder.epochs(), default=-1)


def is_saving(folder: RunFolder) -> bool:
    return any(folder.path.glob(".*.partial"))


def run_and_kill(folder: RunFolder, rng: random.Random, *, in_a_save: bool) -> str:
    """Returns what the run printed."""
    # Each run is forked from a process that has imported torch, which saves most of the time.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pypolygames.training.loop", "torch._dynamo"])
    output, before = folder.path.with_name("output"), newest_epoch(folder)
    output.write_text("")
    child = context.Process(target=train, args=(folder.path, output))
    child.start()
    deadline = time.monotonic() + PATIENCE_SECONDS

    def wait_until(condition: Callable[[], bool]) -> None:
        while not condition():
            if not child.is_alive() or time.monotonic() > deadline:
                sys.exit(f"the run did not go on:\n{output.read_text()}")
            time.sleep(0.0002)

    try:
        wait_until(lambda: "folder" in output.read_text())
        if in_a_save:
            wait_until(lambda: newest_epoch(folder) > before)
        time.sleep(rng.uniform(0, 0.6))
        wait_until(lambda: not in_a_save or is_saving(folder))
    finally:
        child.kill()
        child.join()
    return output.read_text()


def check_files(folder: RunFolder) -> None:
    """Raises unless each is whole."""
    for path in [*folder.path.glob("checkpoint_*"), *folder.path.glob(folder.best.name)]:
        spec = read_checkpoint(path).spec
    for path in itertools.chain(*folder.replays().values()):
        replay.count_positions(path, spec)
        list(replay.read_chunks(path))
    if folder.model.exists():
        torch.jit.load(folder.model)
    with contextlib.suppress(FileNotFoundError):
        epochs = [json.loads(line)["epoch"] for line in folder.metrics.read_text().split("\n")[:-1]]
        if epochs != list(range(1, len(epochs) + 1)):
            sys.exit(f"the metrics skip or repeat an epoch: {epochs}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng, cut_saves = random.Random(options.seed), 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(Path(scratch, "run"))
        for start in range(options.kills + 1):  # the last one shows that the last kill did no harm
            cut_saves += is_saving(folder)
            before = newest_epoch(folder)
            output = run_and_kill(folder, rng, in_a_save=start % 2 == 0)
            expected = f"resuming from epoch {before}," if before >= 0 else "a new run"
            if expected not in output or "cannot" in output or "damaged" in output:
                sys.exit(f"start {start} should have said {expected!r}:\n{output}")
            check_files(folder)
        print(
            f"{options.kills} of {options.kills} kills were survived, {cut_saves} of them with a "
            f"file half written; the run reached epoch {newest_epoch(folder)}"
        )


if __name__ == "__main__":
    main()
