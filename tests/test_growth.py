"""A network that grows during a run."""

import tomllib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch

from pypolygames.checkpoint.conversion import enlarged
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.errors import UserError
from pypolygames.inference.backend import EvaluatorBackend
from pypolygames.models import torchscript
from pypolygames.models.arrays import weights_blob
from pypolygames.models.equivariance import Equivariance
from pypolygames.training.parts import open_run
from pypolygames.training.recipe.stages import next_size
from pypolygames.training.run import go_through_stages
from tests.helpers import TINY, newest, prepare, random_states, read_lines, stirred
from tests.test_inference import answers, scripted_answers

# The next sizes, 3x8 and 3x24, have about 5,900 and 40,000 parameters.
TRAIN = ["train", "--game=Connect4", "--checkpoint_dir=run", *TINY, "--eval_share=0"]
ONCE = "--grow_after=0.02"


def size_of(path="run"):
    model = newest(path).spec.model
    return model.blocks, model.channels


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Go5", "4x32 6x32 6x48 8x48 8x64 10x64"),
        ("Go9", "4x32 6x32 8x32 10x32 10x48 10x64"),
        ("Go19", "4x32 6x32 8x32 10x32 10x48 12x48"),
    ],
)
def test_a_network_gets_deeper_and_wider_and_on_a_large_board_deeper_first(name, expected):
    spec = stirred(name, blocks=4, channels=32).spec
    for size in expected.split():
        assert f"{spec.model.blocks}x{spec.model.channels}" == size
        spec = next_size(spec)


@pytest.mark.parametrize("name", ["Connect4", "Go9", "Minishogi", "Mastermind", "Einstein"])
def test_a_larger_network_gives_the_same_answers(name):
    small = stirred(name)
    large = enlarged(small, small.spec.resized(8, 64), 1)
    encoder = small.spec.encoder
    planes = torch.rand(4, encoder.channels, encoder.height, encoder.width)
    for training in False, True:
        before, after = (c.spec.build(c.weights).train(training)(planes) for c in (small, large))
        torch.testing.assert_close(after, before, atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", ["Connect4", "Hex7", "Go9"])
def test_it_stays_equivariant(name):
    checkpoint = Checkpoint.untrained(stirred(name).spec, 0)
    for seed in range(1, 5):
        checkpoint = enlarged(checkpoint, next_size(checkpoint.spec), seed)
        spec = checkpoint.spec
        assert Equivariance.find(spec.build(checkpoint.weights), spec.encoder).holds()


@pytest.mark.parametrize("evaluator", ["native", "channel"])
def test_an_evaluator_takes_its_size_from_the_weights(evaluator):
    small, large = (stirred("Connect4", blocks=n, channels=8 * n) for n in (1, 3))
    states, cpu = random_states(small.spec.game, 20), [torch.device("cpu")]
    with EvaluatorBackend(small.spec, cpu, evaluator=evaluator, fast=False) as backend:
        for checkpoint in small, large, small:
            backend.model.update(weights_blob(checkpoint.weights))
            expected = scripted_answers(checkpoint, states)
            np.testing.assert_allclose(answers(backend.uncached, states), expected, atol=1e-4)


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--learner=torch", "--evaluator=channel", "--per_thread_batchsize=1", "--tournament_mode"],
        ["--tournament_mode", "--weight_averaging"],
    ],
)
def test_a_run_grows_learns_with_its_new_parts_and_resumes(cli, flags):
    cli(*TRAIN, *flags, "--grow_after=0.002", "--num_epoch=6")
    assert all(f"Next stage: Connect4, 3 blocks of {n} " in cli.err for n in (8, 24))
    assert size_of("run/checkpoint_0.pt.gz") == (1, 8)
    last, epochs = newest("run"), read_lines("run/metrics.jsonl")
    assert epochs[0]["parameters"] < epochs[-1]["parameters"] == last.spec.parameter_count
    assert last.weights["blocks.2.second.norm.weight"].abs().min() > 0
    assert last.weights["policy.weight"][:, 8:24].abs().max() > 0
    model = torchscript.from_bytes(Path("run/model.pt").read_bytes())
    torch.testing.assert_close(dict(model.state_dict()), dict(last.weights))

    for again in TRAIN, ["train", "--config=run/config.toml"]:
        cli(*again, "--checkpoint_dir=run", "--num_epoch=1")
        assert "resuming" in cli.err and "warning" not in cli.err
        assert size_of() >= (3, 24)
    assert "has --blocks" in cli.refusal(*TRAIN, "--blocks=2")
    cli("train", "--config=run/config.toml", "--checkpoint_dir=again", "--num_epoch=0")
    assert size_of("again") == (1, 8)


def test_a_run_with_no_limit_grows_when_its_data_is_enough_and_warms_up_again():
    def stop_once_grown(metrics):
        epochs.append(metrics)
        if metrics["parameters"] > epochs[0]["parameters"]:
            raise InterruptedError

    epochs = []
    values = dict(flag[2:].split("=") for flag in [*TRAIN[1:], "--grow_after=0.1"])
    parts = prepare(values | {"deterministic": True})
    with pytest.raises(InterruptedError), open_run(*parts, stop_once_grown) as run:
        go_through_stages(run)
    *_, before, due, grown = epochs
    assert before["num_add"] < 0.1 * grown["parameters"] <= due["num_add"]
    assert grown["lr"] == pytest.approx(due["lr"] * 5 / 20)


def test_a_run_that_is_about_to_end_leaves_growing_to_the_next(cli):
    flags = [*TRAIN, "--grow_after=0.078", "--deterministic"]
    cli(*flags, "--num_epoch=13")
    larger = next_size(newest("run").spec)
    assert read_lines("run/metrics.jsonl")[-2]["num_add"] > 0.078 * larger.parameter_count
    assert size_of() == (1, 8)
    cli(*flags, "--num_epoch=16")
    assert size_of() == (3, 8)


def test_a_run_with_the_data_for_several_sizes_takes_them_one_at_a_time(cli):
    flags = [*TRAIN, "--deterministic", "--sample_ratio=2"]
    cli(*flags, "--num_epoch=30")
    cli(*flags, "--num_epoch=2", "--grow_after=0.1")
    assert size_of() == (1, 8)
    cli(*flags, "--num_epoch=24", ONCE)
    epochs_by_size = Counter(epoch["parameters"] for epoch in read_lines("run/metrics.jsonl"))
    _, second, _ = epochs_by_size.values()
    assert second >= 3


def test_a_lowered_learning_rate_outlasts_a_growth():
    with open_run(*prepare(dict(flag[2:].split("=") for flag in [*TRAIN[1:], ONCE]))) as run:
        run.learner._recovery.check(sound=False)
        run.move_on()
        assert run.state.spec.model.blocks == 3 and run.learner._recovery.lr_scale == 0.5


def test_a_width_given_as_nnsize_may_be_given_again(cli):
    flags = [flag for flag in TRAIN if "channels" not in flag]
    for epochs in 6, 1:
        cli(*flags, "--nnsize=1", "--grow_after=0.002", f"--num_epoch={epochs}")
    assert "resuming" in cli.err and size_of()[1] > size_of("run/checkpoint_0.pt.gz")[1]


def test_a_run_from_before_networks_grew_keeps_its_size(cli):
    cli("train", "--game=Connect4", "--devices=cpu", "--num_epoch=0", "--save_uncompressed")
    stored = torch.load(path := "runs/connect4/checkpoint_0.pt")
    del stored["settings"]["grow_after"]
    torch.save(stored, path)
    assert prepare({"game": "Connect4", "devices": ["cpu"]})[0].settings.grow_after == 0


def test_a_seed_gives_the_same_grown_weights_twice(cli):
    for folder in "run", "again":
        cli(*TRAIN, ONCE, "--deterministic", "--num_epoch=6", f"--checkpoint_dir={folder}")
    assert size_of() == (3, 8)
    first, second = (newest(folder).weights for folder in ("run", "again"))
    torch.testing.assert_close(first, second, atol=0, rtol=0)


@pytest.mark.parametrize(
    ("flags", "grows"),
    [
        ({}, True),
        ({"blocks": 4}, False),
        ({"channels": 32}, False),
        ({"nnsize": 4}, False),
        ({"init_checkpoint": "other.pt"}, False),
        ({"model_name": "NanoFCLogitModel"}, False),
    ],
)
def test_only_a_size_that_the_user_left_open_grows_by_default(cli, flags, grows):
    stirred("Connect4", "other.pt")
    first = [f"--{name}={value}" for name, value in flags.items()]
    for given in first, []:
        cli("train", "--game=Connect4", "--devices=cpu", "--num_epoch=0", *given)
        written = tomllib.loads(Path("runs/connect4/config.toml").read_text())
        assert (written["grow_after"] > 0) == grows


def test_another_kind_of_network_is_refused(cli):
    flags = ["--game=Connect4", "--model_name=NanoFCLogitModel", ONCE]
    assert "NanoFCLogitModel cannot grow" in cli.refusal("train", *flags)


def test_a_network_that_would_not_fit_stays_as_it_is(cli, monkeypatch):
    monkeypatch.setattr("pypolygames.training.parts.usable_memory", lambda: 10**6)
    cli(*TRAIN, ONCE, "--num_epoch=6")
    assert cli.err.count("stays at 1 blocks of 8 channels") == 1 and size_of() == (1, 8)


def test_no_network_grows_past_what_a_checkpoint_may_hold():
    small = stirred("TicTacToe")
    with pytest.raises(UserError, match="--blocks must be"):
        enlarged(small, small.spec.resized(10_000, 16), 0)
