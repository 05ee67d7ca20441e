"""What goes wrong on real machines, with real processes and files."""

import os
import shutil
import signal
import subprocess
import sys
import time
import zlib
from pathlib import Path

import pytest
import torch

from benchmarks import interrupts
from pypolygames import machine
from pypolygames.checkpoint import files
from pypolygames.checkpoint.folder import RunFolder
from pypolygames.checkpoint.format import read_checkpoint
from pypolygames.models.targets import Value
from pypolygames.training.control.signals import ForcedStop, StopSignals
from pypolygames.training.learner import learner, recovery
from tests.helpers import TINY, latest, newest, process, read_lines, torchrun, wait_until

TRAIN = ["train", "--game=Connect4", "--checkpoint_dir=run", *TINY]

# It is SGD, but from its `first` step on it ruins the weights at more than a `safe` rate.
TREACHEROUS = """
import torch

class Treacherous(torch.optim.SGD):
    def __init__(self, weights, lr, first, ruin, safe):
        super().__init__(weights, lr)
        self.first, self.ruin, self.safe, self.steps = first, float(ruin), safe, 0

    def step(self):
        super().step()
        self.steps += 1
        if self.steps >= self.first and self.param_groups[0]["lr"] > self.safe:
            for weight in self.param_groups[0]["params"]:
                weight.data.mul_(self.ruin)
"""


def test_a_run_survives_sigkill():
    with process("--kills=4", module="benchmarks.soak") as soak:
        assert soak.wait(300) == 0 and "4 of 4 kills were survived" in soak.output(), soak.output()


def test_a_folder_in_use_is_refused_until_its_run_dies(cli):
    with process(*TRAIN) as first:
        wait_until(lambda: latest("epoch") > 1, first)
        cli(*TRAIN, "--num_epoch=1", status=2)
        assert "another run is using run" in cli.err and first.poll() is None
        first.kill()
        first.wait()
    Path("run/.checkpoint_9999.pt.gz.partial").touch()
    cli(*TRAIN, "--num_epoch=1")
    assert "resuming from epoch" in cli.err and not list(Path("run").glob(".*"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-20],
        lambda data: data[:999] + bytes(255 - byte for byte in data[999:1008]) + data[1008:],
        lambda data: b"",
    ],
    ids=["cut", "corrupt", "empty"],
)
def test_damaged_files_cost_only_themselves(cli, connect4, damage):
    shutil.copytree(connect4, "run")
    for path in Path("run/replay.bin"), Path("run/checkpoint_2.pt.gz"):
        path.write_bytes(damaged := damage(path.read_bytes()))
    cli(*TRAIN, "--num_epoch=1")
    assert "using epoch 1" in cli.err and "not all the replay data" in cli.err
    assert Path("run/superseded/1/checkpoint_2.pt.gz").read_bytes() == damaged
    assert newest("run").counters.step == 10


def on_own_disk(connect4, preparation, *arguments):
    """Runs a command on a small disk with a copy of a run, and copies out what is left there."""
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*own_mounts, "true"]).returncode:
        pytest.skip("a mount namespace cannot be made here")
    Path("run").mkdir()
    script = f'mount -t tmpfs -o size=1m none run && cp -r "$0"/. run && {{ {preparation}; "$@"; }}'
    script += "; status=$?; cp -r run after; exit $status"
    launcher = [*own_mounts, "sh", "-c", script, connect4, sys.executable]
    with process(*arguments, launcher=launcher) as child:
        assert child.wait(300) == 2 and "Traceback" not in child.output(), child.output()
        return child.output()


@pytest.mark.parametrize(
    ("preparation", "message"),
    [
        ("true", "cannot save in run: No space left on device. Earlier checkpoints are untouched"),
        ("cat /dev/zero >run/filler", "cannot save in run: No space left on device"),
        ("mount -o remount,ro,bind run", "cannot write in the folder run"),
    ],
    ids=["filling", "full", "read-only"],
)
def test_a_disk_that_takes_no_more_is_named_and_costs_no_checkpoint(connect4, preparation, message):
    assert message in on_own_disk(connect4, preparation, *TRAIN, "--keep_checkpoints=all")
    for earlier in connect4.glob("checkpoint_*"):
        assert Path("after", earlier.name).read_bytes() == earlier.read_bytes()
    for path in Path("after").glob("checkpoint_*"):
        read_checkpoint(path)


def test_a_full_disk_is_named_in_a_tournament_too(connect4):
    arguments = ["tournament", "random", "mcts:2", "--game=Hex3", "--out=run/games"]
    assert "No space left" in on_own_disk(connect4, "cat /dev/zero >run/filler", *arguments)


@pytest.mark.parametrize("kind", ["native", "torch"])
@pytest.mark.parametrize("spoil", [lambda x: x * torch.nan, lambda x: x + torch.inf])
def test_a_step_that_is_not_finite_is_skipped(cli, monkeypatch, spoil, kind):
    calls, plain, plain_native = iter(range(1000)), learner.with_total, Value.native_loss

    def with_total(parts, settings):
        measures = plain(parts, settings)
        if measures["loss"].requires_grad and next(calls) in range(5, 10):
            measures["loss"] = spoil(measures["loss"])
        return measures

    def native_loss(*arguments):
        loss = plain_native(*arguments)
        return spoil(loss) if next(calls) in range(5, 10) else loss

    monkeypatch.setattr(learner, "with_total", with_total)
    monkeypatch.setattr(Value, "native_loss", native_loss)
    cli(*TRAIN, "--num_epoch=3", f"--learner={kind}")
    assert cli.err.count("a step is skipped") == 1 and "last good" not in cli.err
    assert [epoch["skipped_steps"] for epoch in read_lines("run/metrics.jsonl")] == [0, 5, 0]
    before, after = (newest(f"run/checkpoint_{n}.pt.gz").weights for n in (1, 2))
    assert all(before[name].equal(after[name]) for name in before)


def treacherous(ruin, safe, *flags):
    Path("treacherous.py").write_text(TREACHEROUS)
    options = ["--optimizer_options", "first=13", f"ruin={ruin!r}", f"safe={safe}"]
    chosen = ["--optimizer=treacherous:Treacherous", "--lr=0.04", "--scheduler=constant"]
    return [*TRAIN, *chosen, "--warmup_steps=0", "--keep_checkpoints=all", *options, *flags]


def assert_every_checkpoint_is_sound():
    for epoch in RunFolder("run").epochs():
        weights = newest(f"run/checkpoint_{epoch}.pt.gz").weights
        assert max(tensor.abs().max() for tensor in weights.values()) < 1000


@pytest.mark.parametrize(
    ("ruin", "flags", "cause"),
    [
        ("nan", [], "weights or answers are not finite"),
        (1e9, ["--weight_averaging"], "weights or answers are not finite"),
        ("inf", ["--epoch_len=50", "--sync_period=50"], "16 steps in a row were not finite"),
    ],
)
def test_a_run_that_diverges_goes_back_at_a_lower_learning_rate(
    cli, monkeypatch, ruin, flags, cause
):
    monkeypatch.syspath_prepend(".")
    cli(*treacherous(ruin, 0.015, "--num_epoch=6", *flags))
    returned = "the run returns to its last good weights, at 0.25 of the learning rate"
    assert f"{cause}: {returned}" in cli.err
    last = read_lines("run/metrics.jsonl")[-1]
    assert 0.01 < last["lr"] < 0.0105  # it has begun to recover
    losses = [last[f"{target}_loss"] for target in ("policy", "value", "end_state")]
    assert last["skipped_steps"] == 0 and sum(losses) < 5
    assert_every_checkpoint_is_sound()


def test_a_run_that_no_learning_rate_saves_stops_with_its_last_good_weights(cli, monkeypatch):
    monkeypatch.syspath_prepend(".")
    monkeypatch.setattr(recovery, "MOST_RETURNS", 2)
    cli(*treacherous("nan", 0), status=2)
    assert "even at 0.25 of the learning rate, so the run stops" in cli.err
    assert_every_checkpoint_is_sound()


def test_ranks_go_back_together():
    with process(*treacherous("nan", 0.03, "--num_epoch=6"), launcher=torchrun(2)) as ranks:
        assert ranks.wait(300) == 0, ranks.output()
        assert ranks.output().count("last good weights, at 0.5 of the learning rate") == 2
    assert_every_checkpoint_is_sound()


@pytest.mark.parametrize(
    "name", ["train, long searches", "train, Python rules", "eval", "gtp", "perft", "check_game"]
)
def test_ctrl_c_ends_a_command_cleanly(name):
    """benchmarks/interrupts.py has every command, and times them."""
    outcome = interrupts.interrupt(interrupts.CASES[name], Path())
    # Python ends by the signal itself, which a shell gives as 130 too, if it came during an `exec`.
    status = 130 if outcome.status == -signal.SIGINT else outcome.status
    assert status == (0 if name.startswith("train") else 130), outcome.output
    assert "Traceback" not in outcome.output and not outcome.survivors


@pytest.mark.filterwarnings("error")
def test_a_signal_breaks_in_though_it_arrives_where_python_ignores_exceptions():
    class Finalised:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    with StopSignals() as signals, pytest.raises(ForcedStop), signals.breaking_in():
        Finalised()
        for _ in range(1000):
            time.sleep(0.01)
    assert signals.received == signal.SIGINT


def test_a_second_ctrl_c_does_not_wait():
    Path("stuck.py").write_text(
        "import pathlib, time, torch\n"
        "class Stuck(torch.optim.SGD):\n"
        "    def step(self):\n"
        "        pathlib.Path('stuck').touch(), time.sleep(3600)\n"
    )
    with process(*TRAIN, "--optimizer=stuck:Stuck") as child:
        wait_until(Path("stuck").exists, child)
        wait_until(lambda: child.send_signal(signal.SIGINT) or child.poll() is not None)
    assert child.returncode == -signal.SIGINT


@pytest.fixture(params=["0::/job memory.max", "4:memory:/job memory/job/memory.limit_in_bytes"])
def container(request, monkeypatch, tmp_path_factory):
    """Allows 400 MB more than is in use."""
    root, (cgroup, file) = tmp_path_factory.mktemp("cgroup"), request.param.split()
    (root / file).parent.mkdir(parents=True, exist_ok=True)
    (root / file).write_text(str(machine.used_memory() + 400_000_000))
    (root / "own").write_text(cgroup)
    monkeypatch.setattr(machine, "CGROUP_ROOT", root)
    monkeypatch.setattr(machine, "OWN_CGROUPS", root / "own")


@pytest.mark.parametrize(
    ("flags", "figure"),
    [
        ("--replay_capacity=1e8", "GB for --replay_capacity 100,000,000"),
        ("--batchsize=65536 --channels=32", "GB for --batchsize 65,536"),
        ("--blocks=12 --channels=256", "MB for the network (12 blocks of 256 channels)"),
        ("--blocks=20 --channels=512", "MB of memory to build"),
    ],
)
def test_what_cannot_fit_in_a_container_is_refused_with_the_figures(cli, container, flags, figure):
    assert figure in cli.refusal(*TRAIN, *flags.split())


def test_a_buffer_larger_than_the_machine_is_refused(cli):
    assert "this machine allows it" in cli.refusal(*TRAIN, "--game=Go19", "--replay_capacity=1e10")


def test_the_default_buffer_shrinks_to_fit_a_container(cli, container):
    cli(*TRAIN, "--game=Hex19", "--num_epoch=0")
    assert 10_000 < newest("run").settings["replay_capacity"] < 400_000_000 / 1000


def test_a_file_is_whole_though_its_cache_is_released_as_it_is_written_and_read():
    path, blocks = Path("large"), [os.urandom(7 << 20) for _ in range(6)]
    with files.atomic_write(path) as file:
        for block in blocks:
            file.write(block)
            files.release_cache(file)
    with path.open("rb") as file:
        for block in blocks:
            assert zlib.crc32(file.read(len(block))) == zlib.crc32(block)
            files.release_cache(file)
