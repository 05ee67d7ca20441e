"""Measures the figures of docs/scaling.md, all on loopback.

python -m benchmarks.scaling
"""

import argparse
import contextlib
import dataclasses
import itertools
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.common import print_header, print_row, read_metrics
from pypolygames import _core
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.models.arrays import weights_blob
from pypolygames.models.choice import default_size
from pypolygames.models.spec import ModelSpec
from pypolygames.training import speed
from pypolygames.training.workers import protocol
from pypolygames.training.workers.credentials import Credentials, make_credentials
from pypolygames.training.workers.endpoint import ServerAddress
from pypolygames.training.workers.remote import GrpcClient

WORKERS = 100
TRAIN = ["-m", "pypolygames", "train", "--game=Connect4", "--devices=cpu", "--num_rollouts=32"]


def positions_per_second(ranks: int, seconds: float, folder: Path) -> float:
    """After the first epoch, which holds the start-up."""
    torchrun = ["-m", "pypolygames.torchrun", f"--nproc-per-node={ranks}"]
    flags = [f"--max_time={seconds}", "--epoch_len=60", f"--checkpoint_dir={folder}"]
    command = [sys.executable, *torchrun * (ranks > 1), *TRAIN, *flags]
    subprocess.run(command, check=True, capture_output=True)
    first, *_, last = read_metrics(folder)
    return (last["num_add"] - first["num_add"]) / (last["seconds"] - first["seconds"])


def play(game: _core.Game, positions: int) -> tuple[bytes, int, int]:
    """Games as a worker sends them, their number and their positions."""
    checkpoint = Checkpoint.untrained(ModelSpec.default(game, 0, 16), seed=0)
    params = speed.self_play_params(game)
    params.lockstep, params.outbox, params.warmup, params.simulations = True, True, positions, 8
    model = speed.native_model(checkpoint, _core.Precision.float32)
    assembler = _core.ChannelAssembler(model, params)
    assembler.start()
    assembler.wait_for_batch(1, 600.0)
    return *assembler.take_games(1 << 30), assembler.buffer_num_add()


@contextlib.contextmanager
def listening_learner(folder: Path) -> Iterator[ServerAddress]:
    """With TLS and no throttle. It trains and plays all the while, on the same cores."""
    make_credentials(folder / "keys")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    endpoint = ServerAddress("127.0.0.1", port, Credentials.read(folder / "keys", with_key=False))
    flags = [f"--listen={endpoint.target}", f"--credentials={folder / 'keys'}", "--sample_ratio=0"]
    command = [sys.executable, *TRAIN, *flags, f"--checkpoint_dir={folder / 'run'}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as learner:
        try:
            while learner.poll() is None:
                with contextlib.suppress(protocol.DisconnectedError):
                    GrpcClient(endpoint).fetch()
                    break
                time.sleep(0.5)
            yield endpoint
        finally:
            learner.terminate()


def calls_per_second(callers: list[Callable[[], object]], seconds: float) -> float:
    def repeat(call: Callable[[], object]) -> int:
        count = 0
        while time.monotonic() - start < seconds:
            call()
            count += 1
        return count

    start = time.monotonic()
    with ThreadPoolExecutor(len(callers)) as pool:
        return sum(pool.map(repeat, callers)) / (time.monotonic() - start)


def measure_listener(folder: Path, seconds: float) -> None:
    games, count, positions = play(_core.load_game("Connect4"), 1000)
    numbers = itertools.count()
    with listening_learner(folder) as endpoint:
        clients = [GrpcClient(endpoint) for _ in range(WORKERS)]
        sessions = [
            client.join(protocol.JoinRequest("bench", "")).route["session"] for client in clients
        ]
        header = protocol.GamesDelivery("", sessions[0], 0, 0, count, 0, 0, 0, 0)

        def sender(index: int, body: bytes) -> Callable[[], object]:
            own = dataclasses.replace(header, worker=f"worker-{index}")
            return lambda: clients[index].deliver(
                dataclasses.replace(own, number=next(numbers)), body
            )

        rate = calls_per_second([sender(i, games) for i in range(WORKERS)], seconds)
        delivered = next(numbers) * positions
        print_row([f"one listener, {WORKERS} workers", f"{rate * positions:,.0f} positions/s"])
        print_row(["the same, in bytes", f"{rate * len(games) / 1e6:,.0f} MB/s"])
        rate = calls_per_second([sender(i, b"") for i in range(WORKERS)], seconds / 2)
        print_row(["empty deliveries", f"{rate:,.0f} calls/s"])
        rate = calls_per_second([client.fetch for client in clients], seconds / 2)
        print_row(["weights fetched", f"{rate * len(clients[0].fetch()[0]) / 1e6:,.0f} MB/s"])
    if (counted := read_metrics(folder / "run")[-1]["worker_positions"]) != delivered:
        sys.exit(f"the learner counted {counted:,} of the {delivered:,} positions")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=40)
    seconds = parser.parse_args().seconds
    print_header(["measure", "figure"])
    with tempfile.TemporaryDirectory() as scratch:
        one, two = (positions_per_second(n, seconds, Path(scratch) / str(n)) for n in (1, 2))
        print_row(["one process", f"{one:,.0f} positions/s"])
        print_row(["two ranks, on the same cores", f"{two:,.0f} positions/s ({two / one:.0%})"])
        measure_listener(Path(scratch), seconds / 4)
    for game in map(_core.load_game, ["Connect4", "Go9", "Go19"]):
        games, _, positions = play(game, 1000)
        spec = ModelSpec.default(game, **default_size(game, "cuda"))
        weights = len(weights_blob(spec.build().state_dict())) / 1e6
        sizes = f"{len(games) / positions:,.0f} bytes a position; {weights:.1f} MB of weights"
        print_row([f"{game.name}, {spec.model.blocks}x{spec.model.channels}", sizes])


if __name__ == "__main__":
    main()
