"""How the replay buffer scales, and whether a run's memory stays flat once it is full.

python -m benchmarks.memory                # the default capacity, and ten times that
python -m benchmarks.memory --run FOLDER   # reads the metrics of a run that has ended
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.common import ROUNDS, print_header, print_row, read_metrics
from pypolygames import _core
from pypolygames.checkpoint import replay
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.models.spec import ModelSpec
from pypolygames.training import speed
from pypolygames.training.recipe.defaults import MOST_REPLAY_POSITIONS

BATCH = 128
BATCHES = 1000


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def measure_buffers() -> None:
    spec = ModelSpec.default(_core.load_game("Connect4"), 0, 16)
    model = speed.native_model(Checkpoint.untrained(spec, 0), _core.Precision.float32)

    def new_buffer(capacity: int) -> _core.ChannelAssembler:
        params = _core.AssemblerParams()
        params.lockstep, params.warmup, params.self_play.random_plies = True, 20_000, 12
        params.replay.capacity = params.replay.least_window = capacity
        params.targets |= {"end_state": 1}
        return _core.ChannelAssembler(model, params)

    (source := new_buffer(20_000)).start()
    source.wait_for_batch(1, 600.0)
    games = source.snapshot().serialize(0, 20_000)

    def filled(capacity: int) -> _core.ChannelAssembler:
        buffer = new_buffer(capacity)
        while buffer.buffer_num_add() < capacity:
            buffer.restore(games)
        return buffer

    def turn(capacity: int, full: _core.ChannelAssembler) -> tuple[float, float, float]:
        """The seconds to sample, to save and to load."""
        loaded = new_buffer(capacity)
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "replay.bin")
            return (
                timed(lambda: all(full.sample(BATCH) for _ in range(BATCHES))),
                timed(lambda: replay.write_replay(path, spec, full.snapshot())),
                timed(lambda: list(map(loaded.restore, replay.read_chunks(path)))),
            )

    buffers = {size: filled(size) for size in (MOST_REPLAY_POSITIONS, 10 * MOST_REPLAY_POSITIONS)}
    # One turn would mostly time how fast a virtual machine is given memory that it never touched.
    rounds = [[turn(*item) for item in buffers.items()] for _ in range(ROUNDS)]
    print_header(["positions", "MB", "samples a second", "seconds to save", "seconds to load"])
    for buffer, turns in zip(buffers.values(), zip(*rounds, strict=True), strict=True):
        sampling, *seconds = map(statistics.median, zip(*turns, strict=True))
        counts = buffer.buffer_size(), buffer.buffer_bytes() / 1e6, BATCH * BATCHES / sampling
        print_row([*(f"{count:,.0f}" for count in counts), *(f"{s:.2f}" for s in seconds)])


def report_run(folder: Path) -> None:
    epochs = read_metrics(folder)
    largest = max(epoch["buffer_size"] for epoch in epochs)
    full = [epoch for epoch in epochs if epoch["buffer_size"] >= 0.98 * largest]
    print_header(["minutes", "positions", "median MB", "highest MB"])
    for sixth in range(6):
        part = full[len(full) * sixth // 6 : len(full) * (sixth + 1) // 6]
        memory = [epoch["memory_mb"] for epoch in part]
        minutes = f"{part[0]['seconds'] / 60:.0f} to {part[-1]['seconds'] / 60:.0f}"
        figures = part[-1]["buffer_size"], statistics.median(memory), max(memory)
        print_row([minutes, *(f"{figure:,.0f}" for figure in figures)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--run", type=Path)
    if folder := parser.parse_args().run:
        report_run(folder)
    else:
        measure_buffers()


if __name__ == "__main__":
    main()
