"""Closed terminals, sleeping laptops, deleted folders, requeued jobs and absurd settings."""

import itertools
import json
import shutil
import signal
import time
from pathlib import Path

import pytest
import torch

import pypolygames
from pypolygames.checkpoint import saver
from pypolygames.checkpoint.folder import RunFolder
from pypolygames.cli import analyze
from pypolygames.models.equivariance import Equivariance
from pypolygames.params.train import RunSettings
from pypolygames.training import loop
from pypolygames.training.control import contention, state
from pypolygames.training.metrics import terminal
from pypolygames.training.saving.rating import CheckpointRater
from tests.helpers import TINY, latest, newest, process, read_lines, stirred, wait_until

TRAIN = ["train", "--game=Connect4", "--checkpoint_dir=run", *TINY, "--eval_share=0"]
SMALL = {"blocks": 1, "channels": 8, "batchsize": 16, "epoch_len": 5, "replay_warmup": 32}


def test_a_closed_terminal_loses_nothing():
    with process(*TRAIN, "--saving_period=100000") as run:
        wait_until(lambda: latest("epoch") > 2, run)
        run.send_signal(signal.SIGHUP)
        assert run.wait(60) == 0
    assert RunFolder("run").epochs() == [0, latest("epoch")]


def test_tied_weights_are_found_once_for_each_shape_and_only_if_wanted(cli, monkeypatch):
    spec = stirred("Go9", blocks=12, channels=32).spec
    assert len(Equivariance.find(spec.build(), spec.encoder)._groups) <= 5
    cli(*TRAIN, "--num_epoch=1")
    monkeypatch.setattr(Equivariance, "find", None)
    cli(*TRAIN, "--num_epoch=1", "--tied_steps=0")


def test_a_run_that_stops_in_its_warm_up_shows_it_and_keeps_its_games(cli, monkeypatch):
    monkeypatch.setattr(terminal, "_LINE_SECONDS", 0.2)
    command = [*TRAIN, "--game=Go19", "--curriculum=false"]
    cli(*command, "--num_rollouts=2000", "--max_time=4", "--replay_warmup=100000")
    assert "warm-up positions" in cli.err and latest("step") == 0
    kept = len(pypolygames.load_replay("run"))
    assert kept > 0
    cli(*command, "--num_rollouts=0", "--num_epoch=1", f"--replay_warmup={kept + 1}")
    assert f"with {kept:,} positions" in cli.err and len(pypolygames.load_replay("run")) > kept


@pytest.mark.parametrize("replaced", [False, True])
def test_a_run_whose_folder_is_deleted_saves_beside_it(connect4, replaced):
    def delete(metrics):
        if metrics["epoch"] == 2:
            Path("run").rename("gone")
            shutil.rmtree("gone", ignore_errors=True)
            if replaced:
                shutil.copytree(connect4, "run")

    with pytest.raises(ValueError, match=r"was deleted or moved .* saved in .*run\.rescued"):
        pypolygames.train("Hex4", checkpoint_dir="run", on_epoch=delete, eval_share=0, **SMALL)
    (rescued,) = Path().glob("run.rescued-*")
    assert newest(rescued).counters.epoch == 2 and len(pypolygames.load_replay(rescued))
    for path in connect4.iterdir() if replaced else ():
        assert path.is_dir() or Path("run", path.name).read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("owner", "name", "calls"),
    [
        (saver, "write_checkpoint", 2),
        (saver, "write_checkpoint", 4),
        (saver, "write_replay", 4),
        (CheckpointRater, "finish", 1),
    ],
    ids=["during a save", "during the last", "during its games", "after it"],
)
def test_a_folder_may_be_deleted_at_any_moment(monkeypatch, owner, name, calls):
    usual, count = getattr(owner, name), itertools.count(1)

    def deleting_first(*arguments, **options):
        if next(count) == calls:
            Path("run").rename("gone")
        return usual(*arguments, **options)

    monkeypatch.setattr(owner, name, deleting_first)
    flags = SMALL | {"num_epoch": 3, "saving_period": 1, "eval_share": 0}
    with pytest.raises(ValueError, match=r"was deleted or moved .* saved in .*run\.rescued"):
        pypolygames.train("Hex4", checkpoint_dir="run", **flags)
    (rescued,) = Path().glob("run.rescued-*")
    assert newest(rescued).counters.epoch > 0 and len(pypolygames.load_replay(rescued))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--num_game=256", "--per_thread_batchsize=16384"], "for 4,194,304 games at once"),
        (["--num_game=4096", "--per_thread_batchsize=16384"], "--num_game"),
        (["--num_threads=4000"], "--num_threads must be at most"),
        (["--checkpoint_dir", ""], "--checkpoint_dir must be a name"),
        (["--checkpoint_dir", "x" * 300], "File name too long"),
    ],
)
def test_absurd_settings_are_refused(cli, monkeypatch, flags, cause):
    monkeypatch.setattr("pypolygames.training.recipe.prepare.usable_memory", lambda: 16 << 30)
    assert cause in cli.refusal(*TRAIN, "--num_epoch=1", *flags)


def test_analyze_answers_before_it_has_read_everything(cli, monkeypatch, trained):
    monkeypatch.setattr(analyze, "_READ_AHEAD", 3)
    Path("positions.txt").write_text("b2\n" * 7 + "b9\n")
    out = cli("analyze", "--checkpoint", trained, "--positions=positions.txt", "--json", status=2)
    assert len(out.splitlines()) == 6 and "line 8" in cli.err


class Clocks:
    wall = cpu = 0.0

    def __init__(self, monkeypatch):
        monkeypatch.setattr(state, "time", self)

    def monotonic(self):
        return self.wall

    def process_time(self):
        return self.cpu

    def go(self, progress, seconds, busy):
        self.wall, self.cpu = self.wall + seconds, self.cpu + seconds * busy
        progress.poll()
        return progress.fraction


def test_a_suspended_run_goes_on_along_its_schedule(monkeypatch):
    clocks = Clocks(monkeypatch)
    progress = state.Progress(RunSettings(max_time=40), 0, 0, 0)
    assert clocks.go(progress, 10, True) == clocks.go(progress, 20, False) == 0.25
    assert (clocks.go(progress, 5, True), progress.seconds) == (0.625, 15)
    assert clocks.go(progress, 60, False) == 0.625 and progress.is_over


def test_the_schedule_spans_the_total_time(monkeypatch):
    clocks = Clocks(monkeypatch)
    progress = state.Progress(RunSettings(max_time=10, max_total_time=100), 0.6, 0, 0, 60)
    assert clocks.go(progress, 10, True) == pytest.approx(0.7) and progress.is_over


def test_a_run_that_has_had_its_total_time_trains_no_more(cli, connect4):
    shutil.copytree(connect4, "run")
    cli(*TRAIN, "--max_total_time=0.01")
    assert latest("epoch") == 2 and "warning" not in cli.err


@pytest.mark.parametrize(("own", "idle", "is_told"), [(5, 0, True), (19, 0, False), (5, 7, False)])
def test_busy_neighbours_are_named(monkeypatch, own, idle, is_told):
    times = [
        contention.CpuTimes(time.monotonic() - 10, 0, 0),
        contention.CpuTimes(time.monotonic(), own, idle),
    ]
    monkeypatch.setattr(contention, "cpu_times", iter(times).__next__)
    monkeypatch.setattr(contention.log, "info", lambda *words: told.append(words))
    told = []
    contention.ContentionWatch(2).poll()
    assert bool(told) == is_told


def test_the_api_leaves_torch_as_it_was():
    threads, generator = torch.get_num_threads(), torch.get_rng_state()
    torch.set_num_threads(3)
    try:
        run = pypolygames.train("Hex4", num_epoch=1, eval_share=0, **SMALL)
        pypolygames.evaluate(run, "random", num_game_eval=2, evaluator="channel")
        assert pypolygames.load_agent(run).model is not None
        assert torch.get_num_threads() == 3 and torch.equal(torch.get_rng_state(), generator)
    finally:
        torch.set_num_threads(threads)


def test_a_requeued_job_neither_rewinds_again_nor_starts_its_limits_again(
    cli, monkeypatch, connect4
):
    def interrupt(run):
        run.controller._stop_if = [lambda: run.state.epoch == 3]
        train(run)

    shutil.copytree(connect4, "run")
    command, train = [*TRAIN, "--init_epoch=1", "--num_epoch=4"], loop.train
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    with monkeypatch.context() as patch:
        patch.setattr(loop, "train", interrupt)
        cli(*command)
    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    cli(*command)
    assert "resuming from epoch 3" in cli.err and latest("epoch") == 5
    cli(*TRAIN, "--num_epoch=2")  # the job's next command has a limit of its own
    assert latest("epoch") == 7


def test_a_command_that_was_refused_is_refused_again_when_torchrun_restarts_it(
    cli, monkeypatch, connect4
):
    shutil.copytree(connect4, "run")
    monkeypatch.setenv("TORCHELASTIC_RESTART_COUNT", "1")
    assert "no checkpoint of epoch 99" in cli.refusal(*TRAIN, "--init_epoch=99")
    Path("run").rename("run.rescued-1")
    assert "its run is in run.rescued-1" in cli.refusal(*TRAIN)


def test_a_checkpoint_does_not_wait_for_earlier_replay_data(cli, monkeypatch):
    write = saver.write_replay

    def slowly(*arguments):
        wait_until(Path("run/checkpoint_1.pt.gz").exists)
        write(*arguments)

    monkeypatch.setattr(saver, "write_replay", slowly)
    cli(*TRAIN, "--num_epoch=1")


def test_newer_metrics_and_ratings_are_refused_by_name(cli, connect4):
    shutil.copytree(connect4, "run")
    lines = [json.dumps(own | {"format_version": 2}) for own in read_lines("run/metrics.jsonl")]
    Path("run/metrics.jsonl").write_text("\n".join(lines) + "\n")
    assert "metrics.jsonl has format 2, from a newer release" in cli.refusal(
        *TRAIN, "--num_epoch=1"
    )
    Path("ratings.json").write_text('{"format_version": 9}')
    command = ["tournament", "random", "mcts:5", "--game=Hex3", "--out=."]
    assert "ratings.json has format 9, from a newer release" in cli.refusal(*command)
