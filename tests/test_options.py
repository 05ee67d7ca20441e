"""Optimisers, schedules, averaging, ways of self-play, config files and Weights & Biases."""

import codecs
import dataclasses
import tomllib
from pathlib import Path

import pytest
import torch
from torch.optim.swa_utils import update_bn

import pypolygames
from pypolygames import _core
from pypolygames.models.arrays import weights_blob
from pypolygames.training.control.stopwatch import Stopwatch
from pypolygames.training.learner.learner import Learner
from tests.helpers import TINY, learning_rate_share, newest, prepare, process, read_lines, stirred

TRAIN = ["train", *TINY, "--game=Hex3", "--checkpoint_dir=run", "--num_epoch=1", "--eval_share=0"]
LAMB, PRODIGY = "pytorch_optimizer:Lamb", "pytorch_optimizer:Prodigy"


def prepared(**values):
    """The settings, and the checkpoint to start from."""
    small = {"game": "Hex3", "blocks": 1, "channels": 8, "predict_end_state": False}
    config, _, state = prepare(small | {"devices": "cpu", "amp": False} | values)
    return config.settings, state.start


def learner_for(settings, start):
    return Learner(start, settings, torch.device("cpu"), Stopwatch())


def batch(seed):
    generator = torch.Generator().manual_seed(seed)
    planes = torch.rand(16, 9, 3, 3, generator=generator).contiguous(
        memory_format=torch.channels_last
    )
    policy, value = (9 * planes.flatten(1)[:, :width] for width in (10, 3))
    legal = torch.ones(16, 10, dtype=torch.bool)
    return {
        "planes": planes,
        "legal": legal,
        "policy": policy.softmax(1),
        "value": value.softmax(1),
    }


@pytest.mark.parametrize("averaging", [0, 0.9])
@pytest.mark.parametrize("optimizer", ["muon", "adamw", "Adam", "sgd", "rmsprop", LAMB, PRODIGY])
def test_each_optimiser_learns_and_resumes_exactly(optimizer, averaging):
    settings, start = prepared(optimizer=optimizer, weight_averaging=averaging)
    whole, first = (learner_for(settings, start) for _ in range(2))
    losses = [whole.step(batch(i % 4), settings.lr)["loss"] for i in range(40)]
    assert sum(losses[-4:]) < sum(losses[:4])
    for i in range(20):
        first.step(batch(i % 4), settings.lr)
    torch.save(first.snapshot(), "saved.pt")
    weights, state = torch.load("saved.pt", weights_only=True)
    second = learner_for(settings, dataclasses.replace(start, weights=weights, optimizer=state))
    for i in range(20, 40):
        second.step(batch(i % 4), settings.lr)
    assert weights_blob(second.synchronize()) == weights_blob(whole.synchronize())


def test_layers_that_read_pooled_features_take_smaller_steps():
    settings, start = prepared(weight_decay=0)
    learner = learner_for(settings, start)
    learner.step(batch(0), 0.01)
    moved = {n: (w - start.weights[n]).abs().max() for n, w in learner.synchronize().items()}
    assert moved["value.weight"] == pytest.approx(0.01, rel=0.01)
    assert moved["value_hidden.weight"] == pytest.approx(0.001, rel=0.01)


def test_logits_that_drift_together_are_brought_back_within_half_precision():
    settings, start = prepared()
    planes, biases = batch(0)["planes"], ["policy.bias", "extra_logits.bias"]
    expected = start.spec.build(start.weights).eval()(planes)["policy"].softmax(1)

    def check(module):
        logits = module.eval()(planes)["policy"]
        assert torch.allclose(logits.half().float().softmax(1), expected, rtol=0.02)

    for name in biases:
        start.weights[name] += 300
    check((learner := learner_for(settings, start)).module)
    for name in biases:
        learner.module.state_dict()[name] += 300
    check(start.spec.build(learner.synchronize()))


def test_the_average_lags_the_weights_and_has_statistics_of_its_own():
    settings, start = prepared(weight_averaging=0.5, lr=0.05)
    learner, mean = learner_for(settings, start), start.weights["stem.conv.weight"]
    for step in range(1, 21):
        learner.step(batch(step), 0.05)
        mean = mean.lerp(learner.module.stem.conv.weight.detach(), 1 - min(0.5, step / (step + 10)))
    averaged = learner.synchronize()
    assert torch.allclose(averaged["stem.conv.weight"], mean, atol=1e-6)
    measured = start.spec.build(averaged)
    update_bn([batch(step)["planes"] for step in range(17, 21)], measured)
    for module, matches in (measured, True), (learner.module, False):
        assert module.stem.norm.running_mean.allclose(averaged["stem.norm.running_mean"]) == matches


def test_a_run_keeps_its_optimiser_until_another_is_named(cli):
    def saved():
        return newest("run").optimizer

    options = ["--optimizer_options", "d_coef=2", "betas=(0.8, 0.9)", "safeguard_warmup=true"]
    cli(*TRAIN, "--optimizer", PRODIGY, *options, "--weight_averaging", "--scheduler=cosine")
    cli(*TRAIN)
    group = saved()[PRODIGY]["param_groups"][0]
    assert (group["d_coef"], group["betas"], group["safeguard_warmup"]) == (2, (0.8, 0.9), True)
    assert saved()["average"]["steps"] == 10 and newest("run").settings["lr"] == 1
    cli(*TRAIN, "--reset_optimizer_state")
    assert saved()["average"]["steps"] == 5
    cli(*TRAIN, "--optimizer=sgd", "--weight_averaging=false")
    assert saved().keys() == {"sgd", "scaler"}


def test_a_checkpoint_cannot_make_a_loose_file_run(cli, monkeypatch):
    Path("loose.py").write_text("from torch.optim import SGD")
    monkeypatch.syspath_prepend(Path.cwd())
    cli(*TRAIN, "--optimizer=loose:SGD")
    assert "give --optimizer 'loose:SGD'" in cli.refusal(*TRAIN)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--optimizer=lamb"], "or package.module:Class"),
        (["--optimizer=absent.module:Lamb"], "cannot import"),
        (["--optimizer=os:system"], "no subclass of torch.optim.Optimizer"),
        (["--optimizer_options", "beta=1"], "unexpected keyword argument 'beta'"),
        (["--optimizer_options", "betas"], "takes KEY=VALUE"),
        (["--optimizer_options", "lr=1"], "as --lr"),
    ],
)
def test_a_bad_optimiser_is_refused(cli, flags, words):
    assert words in cli.refusal(*TRAIN, *flags)


@pytest.mark.parametrize(
    ("name", "shares"),
    [
        ("constant", [1, 1]),
        ("linear", [0.75, 0.5]),
        ("cosine", [0.8536, 0.5]),
        ("exponential", [0.3761, 0.1414]),
    ],
)
def test_each_schedule_has_its_shape_and_goes_on_where_it_stopped(name, shares):
    def schedule(steps_before, steps):
        settings, _ = prepared(
            scheduler=name, warmup_steps=100, num_epoch=1, epoch_len=1000 - steps_before
        )
        return learning_rate_share(settings, steps_before / 1000, steps_before, steps)

    assert [schedule(0, 0), schedule(0, 250), schedule(0, 500)] == pytest.approx(
        [0.01, *shares], abs=1e-4
    )
    assert [schedule(30, 20), schedule(300, 400)] == pytest.approx(
        [schedule(0, 50), schedule(0, 700)]
    )


def self_play(simulations=8, **options):
    checkpoint = stirred("Hex4", blocks=0, channels=8)
    model = _core.NativeModel(
        checkpoint.spec.game, checkpoint.spec.encoder, _core.Precision.float32, 0
    )
    model.update(weights_blob(checkpoint.weights))
    params = _core.AssemblerParams()
    params.lockstep, params.warmup, params.simulations = True, 2000, simulations
    for name, value in options.items():
        setattr(params.self_play, name, value)
    assembler = _core.ChannelAssembler(model, params)
    assembler.start()
    assert assembler.wait_for_batch(1, 60.0)
    return assembler.buffer_num_add(), assembler.stats()


def test_a_rewound_game_records_only_what_it_plays_again():
    (added, plain), (added_again, rewound) = self_play(), self_play(rewinds=3)
    assert added == plain.plies and added_again < 0.7 * rewound.plies


def test_fast_moves_are_searched_lightly_and_not_recorded():
    added, stats = self_play(simulations=40, fast_moves=0.75)
    assert added == pytest.approx(stats.plies / 4, rel=0.1)
    assert stats.simulations <= stats.plies * (40 / 4 + 8 * 3 / 4) * 1.1
    added, stats = self_play(simulations=6, fast_moves=0.75)  # as they would save too little
    assert added == stats.plies


def test_a_varied_budget_plays_other_games_at_the_same_cost():
    (_, plain), (_, varied) = self_play(), self_play(varies_budget=True)
    assert varied.simulations != plain.simulations
    assert varied.simulations == pytest.approx(plain.simulations, rel=0.1)


def test_the_policy_alone_learns_from_results(cli):
    flags = [
        "--deterministic",
        "--num_epoch=3",
        "--epoch_len=100",
        "--eval_share=0",
        "--devices=cpu",
    ]
    cli("train", "--game=Hex3", "--player=forward", *flags)
    assert read_lines("runs/hex3/metrics.jsonl")[-1]["simulations"] == 0
    (match,) = cli.json("eval", "--checkpoint=runs/hex3", "--opponent=random", "--player=forward")
    assert match["score"] > 0.8


CONFIG = """# café
game_name = "Go5"
game_options = { komi = 2.5 }
max-time = 30

[network]
blocks = 1
channels = 4
"""


@pytest.mark.parametrize(
    "data",
    [
        CONFIG.encode(),
        codecs.BOM_UTF8 + CONFIG.replace("\n", "\r\n").encode(),
        CONFIG.encode("utf-16"),
        CONFIG.encode("cp1252"),
    ],
)
def test_flags_override_a_config_and_a_run_writes_one_that_repeats_it(cli, data):
    Path("my.toml").write_bytes(data)
    cli("train", "--config=my.toml", "--channels=8", "--num_epoch=0", "--save_dir", 'a "é" run')
    assert Path("my.toml").read_bytes() == data
    first = newest('a "é" run')
    assert (first.spec.game.options["komi"], str(first.spec)) == ("2.5", "1 blocks of 8 channels")
    assert tomllib.loads(Path('a "é" run/config.toml').read_text())["sync_period"] == 20
    pypolygames.train(config='a "é" run/config.toml', checkpoint_dir="again")
    assert "no effect" not in cli.err
    changed = {n for n, value in newest("again").settings.items() if first.settings[n] != value}
    assert changed <= {"checkpoint_dir", "game_options"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("chanels = 3", "did you mean channels?"),
        ("game = Hex3", "line 1"),
        ("blocks = -1", "--blocks must be from 0"),
        ("blocks = [1]", "--blocks must be a whole number"),
        ("blocks = 1\nnb_nets = 2", "sets blocks twice"),
        ("format_version = 2", "newer release"),
        ("#" * 2_000_000, "larger than"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_config_is_refused(cli, text, words):
    Path("my.toml").write_text(text)
    assert words in cli.refusal("train", "--config=my.toml")


def test_the_metrics_are_mirrored_to_wandb_offline(monkeypatch):
    for name in "CONFIG_DIR", "CACHE_DIR", "DATA_DIR":
        monkeypatch.setenv(f"WANDB_{name}", str(Path.cwd()))
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    with process(*TRAIN, "--wandb") as child:
        assert child.wait(120) == 0, child.output()
    (log,) = Path("run/wandb").glob("offline-run-*/*.wandb")
    loss = read_lines("run/metrics.jsonl")[0]["policy_loss"]
    assert b"policy_loss" in log.read_bytes() and str(loss).encode() in log.read_bytes()
