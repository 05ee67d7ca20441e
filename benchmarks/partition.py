"""Two ranks and a worker, each in a network namespace, through a partition and a killed worker.

It needs root and iproute2. A fourth namespace holds the bridge that joins them.
"""

import contextlib
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import read_metrics, run
from pypolygames.checkpoint.folder import RunFolder
from pypolygames.checkpoint.format import read_checkpoint
from tests.helpers import TINY, latest, process, wait_until

PARTITION_SECONDS = 20
HOSTS = 3
TRAIN = ["train", "--game=Connect4", "--checkpoint_dir=run", *TINY, "--epoch_len=40"]
TRAIN += ["--keep_checkpoints=all", "--sample_ratio=0", "--num_threads=1", "--eval_share=0"]
TRAIN += ["--listen=tcp://0.0.0.0:5555", "--credentials=keys"]


def ip(words: str) -> None:
    subprocess.run(["ip", *words.split()], check=True)


@contextlib.contextmanager
def network() -> Iterator[list[str]]:
    """The hosts' namespaces, at 10.0.0.1 and up, each with a link named `wire`."""
    switch, *hosts = (f"polygames-{secrets.token_hex(4)}" for _ in range(HOSTS + 1))
    with contextlib.ExitStack() as stack:
        for name in switch, *hosts:
            ip(f"netns add {name}")
            stack.callback(ip, f"netns delete {name}")
        ip(f"-n {switch} link add bridge0 up type bridge")
        for number, name in enumerate(hosts, 1):
            ip(f"-n {name} link add wire up type veth peer name port{number} netns {switch}")
            ip(f"-n {switch} link set port{number} master bridge0 up")
            ip(f"-n {name} address add 10.0.0.{number}/24 dev wire")
            ip(f"-n {name} link set lo up")
        yield hosts


def on_host(hosts: list[str], index: int, *variables: str) -> list[str]:
    """A launcher. Each host's name is its address."""
    named = ["unshare", "--uts", "sh", "-c", f'hostname 10.0.0.{index + 1} && exec "$@"', "sh"]
    return ["ip", "netns", "exec", hosts[index], *named, "env", *variables, sys.executable]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.chdir(scratch))
        run("credentials", "keys")
        hosts = stack.enter_context(network())
        world = ["WORLD_SIZE=2", "MASTER_ADDR=10.0.0.1", "MASTER_PORT=29500"]
        world += ["GLOO_SOCKET_IFNAME=wire"]
        ranks = [
            stack.enter_context(process(*TRAIN, launcher=on_host(hosts, i, f"RANK={i}", *world)))
            for i in range(2)
        ]

        def start_worker() -> subprocess.Popen[bytes]:
            flags = ["--connect=tcp://10.0.0.1:5555", "--credentials=keys", "--num_threads=1"]
            return stack.enter_context(process("train", *flags, launcher=on_host(hosts, 2)))

        def goes_on(event: str, *names: str) -> None:
            before = {name: latest(name) for name in names}
            wait_until(lambda: all(latest(name) > before[name] for name in names), *ranks)
            print(f"{event}: training goes on, at epoch {latest('epoch')}", flush=True)

        worker = start_worker()
        goes_on("started", "step", "worker_positions")
        for host in hosts:
            ip(f"-n {host} link set wire down")
        time.sleep(PARTITION_SECONDS)
        for host in hosts:
            ip(f"-n {host} link set wire up")
        goes_on(f"all were cut off for {PARTITION_SECONDS} s", "step", "worker_positions")
        worker.kill()
        goes_on("the worker was killed", "step")
        start_worker()
        wait_until(lambda: latest("workers") == 2 or latest("workers") == 0, *ranks)
        goes_on("another worker has started", "step", "worker_positions")
        ranks[0].terminate()
        statuses = [rank.wait(60) for rank in ranks]

        folder = RunFolder("run")
        saved = [read_checkpoint(folder.checkpoint(e)).counters.epoch for e in folder.epochs()]
        if any(statuses) or saved != [0, *(own["epoch"] for own in read_metrics(Path("run")))]:
            sys.exit(f"the ranks ended with {statuses}, and saved epochs {saved}")
        print(f"Each of the {len(saved)} epochs has its checkpoint, and all of them load.")


if __name__ == "__main__":
    main()
