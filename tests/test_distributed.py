"""Real ranks, under torchrun, on loopback."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import torch

from pypolygames.checkpoint.folder import RunFolder
from pypolygames.errors import UserError
from pypolygames.training.control.ranks import Ranks
from tests.helpers import (
    LOOPBACK,
    ROOT,
    TINY,
    latest,
    newest,
    process,
    read_lines,
    torchrun,
    wait_until,
)
from tests.test_devices import pretend_gpus

TRAIN = ["train", "--game=Connect4", "--checkpoint_dir=run", *TINY]


def finish(*arguments, status=0, **options):
    with process(*arguments, **options) as child:
        assert child.wait(200) == status, child.output()
        return child.output()


def test_two_ranks_keep_equal_weights_and_step_as_one_process_would():
    finish(launcher=torchrun(2), module="tests.rank")
    first, second = (torch.load(f"rank{rank}.pt") for rank in (0, 1))

    step = second["step"]
    for name in step["before"].keys() - {"policy.bias"}:  # its gradient is nothing but rounding
        torch.testing.assert_close(step["shared"][name], step["joined"][name], atol=1e-4, rtol=0)
    moved = (
        step["shared"]["blocks.0.first.conv.weight"] - step["before"]["blocks.0.first.conv.weight"]
    )
    assert moved.abs().max() > 1e-3

    native = first["gradients"]["native"]
    assert native["blocks.0.first.conv.weight"].abs().max() > 1e-3
    torch.testing.assert_close(native, second["gradients"]["native"], atol=0, rtol=0)
    torch.testing.assert_close(native, second["gradients"]["torch"], atol=1e-5, rtol=1e-3)

    saved = newest("run")
    for found in first, second:
        torch.testing.assert_close(found["run"]["weights"], saved.weights, atol=0, rtol=0)
    assert saved.counters.num_add == first["run"]["added"] + second["run"]["added"]
    assert (saved.counters.step, saved.counters.num_sample) == (66, 2 * 66 * 16)
    assert len(read_lines("run/metrics.jsonl")) == 2


@pytest.mark.deep
def test_a_run_resumes_with_its_replay_under_any_number_of_ranks(cli):
    cli(*TRAIN, "--num_epoch=2")
    for ranks in 2, 3, 1:
        positions, epoch = latest("buffer_size"), latest("epoch")
        launcher = torchrun(ranks) if ranks > 1 else [sys.executable]
        output = finish(*TRAIN, "--num_epoch=1", launcher=launcher)
        assert output.count(f"resuming from epoch {epoch}, with {positions:,} positions") == 1
        files = RunFolder("run").replays()
        assert list(files) == [ranks] and len({path.read_bytes() for path in files[ranks]}) == ranks


@pytest.mark.deep
def test_ranks_move_through_the_curriculum():
    finish(*TRAIN, "--game=Hex7", "--num_epoch=4", launcher=torchrun(2))
    assert [epoch["board_width"] for epoch in read_lines("run/metrics.jsonl")] == [5, 5, 7, 7]
    assert newest("run").counters.num_sample == 2 * 20 * 16


@pytest.mark.deep
def test_ranks_grow_their_network_together():
    finish(*TRAIN, "--grow_after=0.002", "--num_epoch=4", launcher=torchrun(2))
    grown = newest("run")
    assert grown.spec.model.channels > 8 and grown.counters.num_sample == 2 * 20 * 16


@pytest.mark.deep
def test_a_killed_rank_is_restarted_and_a_signal_to_one_rank_stops_all():
    def ranks():
        children = psutil.Process(agent.pid).children()
        return {int(child.environ()["RANK"]): child for child in children}

    with process(*TRAIN, "--epoch_len=30", launcher=torchrun(2, "--max-restarts=1")) as agent:
        wait_until(lambda: latest("epoch") >= 3, agent)
        saved = RunFolder("run").epochs()[-1]
        ranks()[1].kill()
        wait_until(lambda: "resuming from epoch" in agent.output(), agent)
        resumed = int(agent.output().split("resuming from epoch ")[1].split(",")[0])
        assert resumed >= saved
        wait_until(lambda: latest("epoch") >= resumed + 2, agent)
        ranks()[1].send_signal(signal.SIGTERM)
        assert agent.wait(100) == 0
    epochs = [line["epoch"] for line in read_lines("run/metrics.jsonl")]
    assert epochs == list(range(1, newest("run").counters.epoch + 1))


def test_the_recipe_for_one_machine_keeps_to_its_time():
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"RANKS": "2", "PATH": path, "GLOO_SOCKET_IFNAME": LOOPBACK}
    script = [ROOT / "launch/one_machine.sh", *TRAIN[1:], "--max_time=1"]
    subprocess.run(script, env=environment, check=True, timeout=200)
    assert list(RunFolder("run").replays()) == [2]


SLOW_TO_SAVE = """
import os, pathlib, signal, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
pathlib.Path("ready" + os.environ["RANK"]).touch()
signal.sigwait([signal.SIGTERM])
time.sleep(2)
pathlib.Path("saved" + os.environ["RANK"]).touch()
"""


def test_ranks_that_are_told_to_stop_get_more_time_than_torchrun_gives(monkeypatch):
    Path("slow.py").write_text(SLOW_TO_SAVE)
    monkeypatch.setenv("TORCH_ELASTIC_SHUTDOWN_TIMEOUT", "1")  # in place of its 30 s
    launcher = [sys.executable, "-m", "pypolygames.torchrun", *torchrun(2)[3:]]
    with process(launcher=launcher, module="slow") as agent:
        wait_until(lambda: len(list(Path().glob("ready*"))) == 2, agent)
        agent.terminate()
        assert agent.wait(100) == 0, agent.output()
    assert len(list(Path().glob("saved*"))) == 2


def test_a_hosts_cores_and_gpus_are_dealt_out(monkeypatch):
    monkeypatch.setattr("pypolygames.training.control.ranks.usable_cores", lambda: 7)
    pretend_gpus(monkeypatch, 4)
    first, second = (Ranks(4 + rank, 8, rank, 2) for rank in (0, 1))
    assert (first.own_cores(), second.own_cores()) == (4, 3)
    assert second.own_devices([]) == second.own_devices(["cuda"]) == [torch.device("cuda:1")]
    assert [device.index for device in second.own_devices(["cuda:0,cuda:1,cuda:2,cuda:3"])] == [
        2,
        3,
    ]
    with pytest.raises(UserError, match="cannot share 3 devices"):
        second.own_devices(["cuda:0", "cuda:1", "cuda:2"])
