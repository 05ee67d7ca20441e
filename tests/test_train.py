import gzip
import io
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from pypolygames import _core, machine
from pypolygames.checkpoint.folder import RunFolder
from pypolygames.training import loop
from pypolygames.training.learner import learner
from pypolygames.training.parts import open_run
from pypolygames.training.selfplay import sampler, search_budget
from tests.helpers import (
    TINY,
    latest,
    learning_rate_share,
    newest,
    prepare,
    process,
    read_lines,
    wait_until,
)

TRAIN = ["train", "--game=Connect4", "--checkpoint_dir=run", *TINY]


def same_weights(a, b):
    first, second = newest(a).weights, newest(b).weights
    return all(torch.equal(first[name], second[name]) for name in first)


def test_a_run_says_what_it_does_and_leaves_the_promised_files(cli):
    assert cli("train", "--game-name", "connect4", *TINY, "--num-epoch", "2") == ""
    for fact in "cpu", "native", "1 blocks of 8 channels", "runs/connect4", "pypolygames eval":
        assert fact in cli.err
    assert "epoch 2  step 10" in cli.err
    folder = Path("runs/connect4")
    names = {"model.pt", "train.log", "stat.tb", "metrics.jsonl", "replay.bin", "best.pt.gz"}
    names |= {"config.toml", "matches.jsonl", "report.html"}
    assert {p.name for p in folder.iterdir()} == names | {f"checkpoint_{n}.pt.gz" for n in range(3)}

    first, last = read_lines(folder / "metrics.jsonl")
    assert (last["epoch"], last["step"], last["num_sample"]) == (2, 10, 160)
    wanted = "loss num_add simulations seconds grad_norm memory_mb cpu_percent"
    wanted += " time_waiting time_sampling time_forward time_backward time_sync"
    assert set(wanted.split()) <= first.keys() and first["format_version"] == 1
    events = EventAccumulator(str(folder / "stat.tb")).Reload()
    assert [event.step for event in events.Scalars("learner/loss")] == [5, 10]

    packed = gzip.decompress((folder / "checkpoint_2.pt.gz").read_bytes())
    content = torch.load(io.BytesIO(packed), weights_only=True)
    assert content["format_version"] == 1 and content["game"]["name"] == "Connect4"
    assert content["optimizer"]["muon"]["state"] and content["settings"]["batchsize"] == 16


def test_the_throttle_holds_the_ratio_and_fresh_positions_are_measured(cli):
    # Until every actor has ended a game there is no throttle, and a second may be kept waiting.
    cli(*TRAIN, "--num_epoch=1", "--epoch_len=300", "--sample_ratio=3", "--num_game=1")
    (epoch,) = read_lines("run/metrics.jsonl")
    assert epoch["num_sample"] / epoch["num_add"] == pytest.approx(3, rel=0.25)
    # A short epoch may have all its positions from the warm-up, and so lack these.
    assert {"cache_hit_rate", "game_length", "return_seat_1"} <= epoch.keys()
    parts = [epoch[f"fresh_{target}_loss"] for target in ("policy", "value", "end_state")]
    assert min(parts) > 0 and epoch["fresh_loss"] == pytest.approx(np.dot(parts, [1, 2, 4]))


def test_a_default_run_imports_no_compiler():
    check = (
        "from pypolygames.cli import main; main(sys.argv[1:]); assert 'sympy' not in sys.modules"
    )
    command = [sys.executable, "-c", f"import sys; {check}", *TRAIN, "--num_epoch=1"]
    subprocess.run(command, check=True)


def test_the_same_command_resumes_with_its_counts_settings_and_replay(cli):
    cli(*TRAIN, "--num_epoch=2", "--lr=0.001")
    positions = read_lines("run/metrics.jsonl")[-1]["buffer_size"]
    cli("train", "--checkpoint_dir=run", "--num_epoch=1")
    assert f"resuming from epoch 2, with {positions:,} positions" in cli.err
    *_, before, after = read_lines("run/metrics.jsonl")
    assert (after["epoch"], after["step"], after["num_sample"]) == (3, 15, 240)
    assert all(after[name] >= before[name] for name in ("num_add", "simulations", "seconds"))
    checkpoint = newest("run")
    assert checkpoint.settings["lr"] == 0.001 and len(checkpoint.command_history) == 2


def test_a_seed_gives_the_same_weights_twice(cli):
    for folder, seed in ("a", 1), ("b", 1), ("c", 2):
        flags = ["--deterministic", "--num_epoch=4", "--tournament_mode", f"--seed={seed}"]
        cli(*TRAIN, *flags, f"--checkpoint_dir={folder}")
    assert same_weights("a", "b") and not same_weights("a", "c")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_epoch_that_it_cuts_short(number):
    with process(*TRAIN, "--saving_period=1000", "--epoch_len=50") as child:
        wait_until(lambda: latest("step"), child)
        child.send_signal(number)
        assert child.wait(60) == 0 and f"Stopped by {number.name}" in child.output()
    assert newest("run").counters.step == latest("step") >= 50


def test_a_run_whose_time_ends_in_its_warm_up_says_so(cli):
    cli(*TRAIN, "--max_time=1", "--replay_warmup=1000000")
    assert "warning: --max_time ran out before the first step" in cli.err
    for flag in "--num_epoch=0", "--num_epoch=1":
        cli(*TRAIN, flag, "--max_time=600", "--replay_warmup=50")
        assert "warning" not in cli.err


def test_init_epoch_goes_back_and_loses_nothing(cli, connect4):
    shutil.copytree(connect4, "run")
    cli(*TRAIN, "--init_epoch=1", "--num_epoch=1")
    assert [line["epoch"] for line in read_lines("run/metrics.jsonl")] == [1, 2]
    assert same_weights("run/superseded/1/checkpoint_2.pt.gz", connect4)
    assert not same_weights("run", connect4)


def test_init_checkpoint_starts_a_new_run_from_old_weights(cli, connect4):
    cli("train", "--init_checkpoint", connect4, "--num_epoch=0")
    assert RunFolder("runs/connect4").epochs() == [0]
    assert same_weights("runs/connect4", connect4)


def test_an_exception_in_an_actor_stops_the_run_with_its_message():
    values = {"game": "Connect4", "devices": ["cpu"], "blocks": 1, "precision": "float32"}
    config, resources, state = prepare(values)
    for name in "policy.weight", "stem.norm.bias":
        state.start.weights[name].fill_(1e30)  # the logits overflow
    with (
        pytest.raises(RuntimeError, match="is not finite"),
        open_run(config, resources, state) as run,
    ):
        loop.train(run)


@pytest.mark.deep
@pytest.mark.parametrize("flag", ["--amp --learner=torch", "--predict_end_state", "--compile"])
def test_options_of_the_learner_train(cli, flag):
    cli(*TRAIN, "--num_epoch=2", "--epoch_len=40", "--deterministic", *flag.split())
    first, last = read_lines("run/metrics.jsonl")
    assert last["loss"] < first["loss"]


def test_half_precision_scales_its_loss_and_keeps_the_scale(cli, monkeypatch):
    monkeypatch.setattr(learner, "amp_dtype", lambda device: torch.float16)
    cli(*TRAIN, "--num_epoch=2", "--amp", "--learner=torch")
    assert newest("run").optimizer["scaler"]["scale"] > 1
    assert not same_weights("run", "run/checkpoint_0.pt.gz")


def test_prefetching_changes_no_count(cli, monkeypatch):
    monkeypatch.setattr(sampler, "is_cuda", lambda _: True)
    monkeypatch.setattr("torch.Tensor.pin_memory", lambda tensor: tensor)
    cli(*TRAIN, "--num_epoch=4")
    last = read_lines("run/metrics.jsonl")[-1]
    assert last["step"] == 20 and last["num_sample"] in (20 * 16, 21 * 16)


@pytest.mark.parametrize("family", _core.families(), ids=lambda family: family.name)
def test_every_family_trains(cli, family):
    cli(*TRAIN, "--game", family.examples[0], "--num_epoch=1", "--num_rollouts=1", "--eval_share=0")
    assert 0 < read_lines("run/metrics.jsonl")[0]["loss"] < 20


def test_the_learning_rate_decays_to_the_limit_and_an_interrupted_run_goes_on():
    settings = prepare({"game": "Hex3", "num_epoch": 10, "epoch_len": 100})[0].settings

    def share(progress, steps):
        return learning_rate_share(settings, progress, round(1000 * progress), steps)

    assert [share(0, steps) for steps in (0, 400, 750, 1000)] == pytest.approx([0.05, 1, 0.5, 0.02])
    assert [share(0.75, steps) for steps in (0, 500)] == pytest.approx([0.5, 0.25])
    assert [share(1, steps) for steps in (0, 400)] == pytest.approx([0.05, 1])


def test_alpha_betas_learning_rate_also_falls_as_the_root_of_the_steps():
    flags = {"game": "Hex3", "method": "alphabeta", "num_epoch": 10, "epoch_len": 1000}
    settings = prepare(flags)[0].settings
    shares = [learning_rate_share(settings, 0, 0, steps) for steps in (500, 2000, 8000)]
    assert shares == pytest.approx([1, 0.5, 0.25 * 0.4])


@pytest.mark.parametrize(
    ("scheduler", "shares"), [("trapezoid", [1, 0.5, 0.1, 0.02]), ("constant", [1, 1, 1, 1])]
)
def test_with_no_limit_the_learning_rate_falls_as_the_root_of_all_steps(scheduler, shares):
    settings = prepare({"game": "Hex3", "scheduler": scheduler})[0].settings
    resumed = [learning_rate_share(settings, 0, steps) for steps in (500, 2000, 50_000, 10**9)]
    assert resumed == pytest.approx(shares)


def test_the_search_takes_the_time_that_actors_would_wait(monkeypatch):
    ticks = iter(range(100))
    monkeypatch.setattr(search_budget.time, "monotonic", lambda: next(ticks))
    budget, levels = search_budget.AdaptiveSimulations(32, 30, fixed=False), []
    for actors_waited, learner_waited in (5, 0), (6, 0), (6, 0), (6, 1), (6, 2):
        budget.update(actors_waited, learner_waited)
        levels.append(budget.simulations)
    assert levels == [32, 40, 40, 30, 30]


@pytest.mark.parametrize(
    ("game", "expected"),
    [
        ("Connect4", (128, 1.5, True, 0.5, 0.9, 1, 32)),
        ("Hex13", (64, 1.5, True, 0.5, 0.9, 1, 32)),
        ("Einstein", (128, 1.5, True, 0.5, 0.9, 0, 32)),
        ("WeakSchur_3_23", (128, 2, False, 0, 0.8, 0, 32)),
    ],
)
def test_defaults_follow_the_shape_of_the_game(cli, game, expected):
    cli("train", "--game", game, "--num_epoch=0", "--devices=cpu", "--checkpoint_dir=run")
    saved = newest("run")
    names = "batchsize", "sample_ratio", "predict_end_state", "fast_moves", "value_lambda", "rewind"
    chosen = [saved.settings[name] for name in names]
    assert (*chosen, saved.num_rollouts) == expected


@pytest.mark.parametrize(
    ("cgroup", "files", "cores"),
    [
        ("0::/job/step", {"job/cpu.max": "250000 100000", "job/step/cpu.max": "max 100000"}, 3),
        ("0::/", {"cpu.max": "max 100000"}, 8),
        (
            "3:cpu,cpuacct:/",
            {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"},
            1,
        ),
    ],
)
def test_container_quotas_limit_the_cores(monkeypatch, cgroup, files, cores):
    for name, text in (files | {"own": cgroup}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    monkeypatch.setattr(machine, "CGROUP_ROOT", Path())
    monkeypatch.setattr(machine, "OWN_CGROUPS", Path("own"))
    monkeypatch.setattr(machine.os, "sched_getaffinity", lambda pid: set(range(8)), raising=False)
    assert machine.usable_cores() == cores


@pytest.mark.parametrize(
    ("flags", "share"), [({}, 0.05), ({"value_lambda": 1.0}, 0), ({"num_rollouts": 0}, 0)]
)
def test_a_run_that_learns_from_results_alone_plays_every_game_out(flags, share):
    config, *_ = prepare({"game": "Connect4", "devices": ["cpu"]} | flags)
    assert config.settings.false_resignations == share


def test_tensorboard_shows_each_step_once_after_going_back(cli):
    flags = ["--game=TicTacToe", *TINY, "--checkpoint_dir=run", "--eval_share=0", "--num_epoch=3"]
    match = ["--checkpoint_dir=run", "--plot_enabled", "--opponent=random", "--num_game_eval=2"]
    for more in [], ["--init_epoch=1"]:
        cli("train", *flags, *more)
        cli("eval", *match, "--num_rollouts_eval=0")
    for folder, tag, first in ("", "learner/loss", 5), ("eval", "eval/score", 0):
        events = EventAccumulator(f"run/stat.tb/{folder}").Reload().Scalars(tag)
        assert [event.step for event in events] == list(range(first, 21, 5))
