"""Learners and workers as real processes, which come and go."""

import contextlib
import gzip
import random
import secrets
import select
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.helpers import TINY, free_port, latest, newest, process, torchrun, wait_until

LEARNER = ["train", "--game=Connect4", "--checkpoint_dir=run", *TINY, "--epoch_len=40"]
LEARNER += ["--saving_period=5", "--sample_ratio=0", "--num_threads=1", "--eval_share=0"]


def worker(address, *flags, **options):
    return process(
        "train", f"--connect=tcp://{address}", "--devices=cpu", "--num_threads=1", *flags, **options
    )


def goes_on(name, *children):
    before = latest(name)
    wait_until(lambda: latest(name) > before, *children)


@contextlib.contextmanager
def relay(port):
    """Passes one link's bytes on until the worker sends many, and then only half of those."""

    def serve():
        links = {}
        while not stalled.is_set() and not ended.is_set():
            for source in select.select([server, *links], [], [], 0.1)[0]:
                if source is server:
                    near, far = server.accept()[0], socket.create_connection(("127.0.0.1", port))
                    links |= {near: far, far: near}
                    sockets.extend([near, far])
                elif not (data := source.recv(1 << 16)):
                    links.pop(source)
                elif source in sockets[::2] and len(data) > 2000:
                    links[source].sendall(data[: len(data) // 2])
                    stalled.set()
                else:
                    links[source].sendall(data)

    stalled, ended, sockets = threading.Event(), threading.Event(), []
    with socket.create_server(("127.0.0.1", 0)) as server:
        (thread := threading.Thread(target=serve)).start()
        try:
            yield server.getsockname()[1], stalled
        finally:
            ended.set()
            thread.join()
            for link in sockets:
                link.close()


def test_training_goes_on_through_junk_a_killed_worker_a_late_one_and_a_restart():
    port = free_port()
    command = [*LEARNER, f"--listen=tcp://127.0.0.1:{port}"]
    with contextlib.ExitStack() as stack:
        learner = stack.enter_context(process(*command))
        goes_on("step", learner)

        for junk in b"GET / HTTP/1.1\r\n\r\n", b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", b"":
            with socket.create_connection(("127.0.0.1", port)) as link:
                link.sendall(junk + random.Random(1).randbytes(5000))
        goes_on("step", learner)

        with relay(port) as (detour, stalled), worker(f"127.0.0.1:{detour}") as doomed:
            wait_until(stalled.is_set, learner, doomed)
            doomed.kill()
        goes_on("step", learner)

        late = stack.enter_context(worker(f"127.0.0.1:{port}"))
        goes_on("worker_positions", learner, late)
        wait_until(lambda: f"-{late.pid}-" in Path("run/train.log").read_text(), learner, late)

        learner.kill()
        wait_until(lambda: "will keep trying" in late.output(), late)
        learner = stack.enter_context(process(*command))
        wait_until(lambda: late.output().count("plays Connect4") == 2, learner, late)
        goes_on("worker_positions", learner, late)
        for child in late, learner:
            child.terminate()
            assert child.wait(60) == 0
        # Its precision is known only once it has weights.
        assert late.output().index("evaluator") > late.output().index("plays Connect4")
    assert latest("refusals") == 0


@pytest.mark.deep
def test_a_worker_follows_a_network_that_grows():
    port = free_port()
    flags = [f"--listen=tcp://127.0.0.1:{port}", "--grow_after=1", "--tournament_mode"]
    with (
        process(*LEARNER, *flags) as learner,
        worker(f"127.0.0.1:{port}", "--evaluator=channel") as other,
    ):
        goes_on("worker_positions", learner, other)
        goes_on("parameters", learner, other)
        for _ in range(3):
            goes_on("worker_positions", learner, other)
        other.terminate()
        assert other.wait(60) == 0


@pytest.mark.deep
def test_workers_are_spread_over_the_ranks_with_tls(cli):
    cli("credentials", "keys")
    shutil.copytree("keys", "copy", ignore=shutil.ignore_patterns("*.key"))
    port = free_port()
    flags = [f"--listen=tcp://127.0.0.1:{port}", "--credentials=keys"]
    with (
        process(*LEARNER, *flags, launcher=torchrun(2)) as agent,
        worker(f"127.0.0.1:{port}", "--credentials=copy") as first,
        worker(f"127.0.0.1:{port}", "--credentials=copy") as second,
    ):
        wait_until(lambda: latest("workers") == 2, agent, first, second)
        goes_on("worker_positions", agent, first, second)
        output = first.output() + second.output()
        assert all(f"for tcp://127.0.0.1:{port + rank} with TLS" in output for rank in (0, 1))
        output += agent.output() + Path("run/train.log").read_text()
    token = Path("keys/token").read_bytes().strip()
    assert token not in output.encode() + gzip.decompress(
        Path("run/checkpoint_0.pt.gz").read_bytes()
    )
    assert newest("run").settings["credentials"] == "keys"


@pytest.fixture
def hosts():
    """Two network namespaces, at 10.0.0.1 and 10.0.0.2, joined by a link named `wire`."""
    names = [f"polygames-{secrets.token_hex(4)}-{side}" for side in "ab"]
    with contextlib.ExitStack() as stack:
        try:
            for name in names:
                ip("netns", "add", name)
                stack.callback(ip, "netns", "delete", name)
            ip(
                "-n",
                names[0],
                "link",
                "add",
                "wire",
                "type",
                "veth",
                "peer",
                "name",
                "wire",
                "netns",
                names[1],
            )
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("network namespaces need iproute2, and the privilege")
        for number, name in enumerate(names, 1):
            ip("-n", name, "address", "add", f"10.0.0.{number}/24", "dev", "wire")
            ip("-n", name, "link", "set", "wire", "up")
        yield names


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True, capture_output=True)


@pytest.mark.deep
def test_training_goes_on_while_the_link_is_cut_and_the_worker_returns(cli, hosts):
    cli("credentials", "keys")
    here, there = (["ip", "netns", "exec", name, sys.executable] for name in hosts)
    with (
        process(
            *LEARNER, "--listen=tcp://10.0.0.1:5555", "--credentials=keys", launcher=here
        ) as learner,
        worker("10.0.0.1:5555", "--credentials=keys", launcher=there) as remote,
    ):
        goes_on("worker_positions", learner, remote)
        warnings = remote.output().count("will keep trying")
        ip("-n", hosts[0], "link", "set", "wire", "down")
        wait_until(lambda: latest("workers") == 0, learner, remote)
        wait_until(lambda: remote.output().count("will keep trying") > warnings, learner, remote)
        goes_on("step", learner, remote)
        ip("-n", hosts[0], "link", "set", "wire", "up")
        goes_on("worker_positions", learner, remote)
