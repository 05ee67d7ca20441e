from pathlib import Path

import pytest
import torch

from tests.helpers import analyses, largest_gap, newest, random_lines, stirred

CONVERT = ["convert", "--init_checkpoint=old.pt.gz", "--out=new.pt.gz"]
PLANES = ["--history=2", "--geometric_features", "--turn_features", "--out_features"]


@pytest.mark.parametrize("game", ["Hex5pie", "Breakthrough_5_5", "WeakSchur_3_20"])
@pytest.mark.parametrize(
    "growth",
    [
        ["--blocks=5"],
        ["--channels=19"],
        PLANES,
        ["--blocks=3", "--channels=12", "--predict_n_states=1", *PLANES],
    ],
)
def test_growing_keeps_the_function(cli, game, growth):
    old = stirred(game, "old.pt.gz", blocks=2, channels=8, one_feature=True)
    (report,) = cli.json(*CONVERT, *growth)
    assert report["kept"] == sum(weight.numel() for weight in old.spec.build().parameters())
    assert report["added"] > 0 and report["dropped"] == 0
    lines = random_lines(game)
    assert largest_gap(analyses(cli, "old.pt.gz", lines), analyses(cli, "new.pt.gz", lines)) < 1e-5


@pytest.mark.parametrize(
    ("model", "growth"),
    [
        (
            {"model_name": "ResConvConvLogitPoolModelV2", "global_pooling": 0.5},
            ["--nb_nets=7", "--nnsize=3", "--nnks=5"],
        ),
        ({"model_name": "ResConvFCLogitModel", "bn": True}, ["--nb_nets=6", "--channels=30"]),
        ({"model_name": "AmazonsModel", "fcsize": 8}, ["--fcsize=12", "--channels=40"]),
        ({"model_name": "Connect4BenchModel"}, []),
    ],
)
def test_polygames_models_grow_too(cli, model, growth):
    stirred("Hex4pie", "old.pt.gz", **model)
    cli(*CONVERT, "--history=1", *growth)
    lines = random_lines("Hex4pie")
    assert largest_gap(analyses(cli, "old.pt.gz", lines), analyses(cli, "new.pt.gz", lines)) < 1e-5


def test_every_new_weight_learns(cli):
    stirred("Hex4pie", "old.pt.gz", blocks=1, channels=8)
    cli(*CONVERT, "--blocks=3", "--channels=16", "--history=1")
    start = newest("new.pt.gz")
    module = start.spec.build(start.weights)
    optimizer = torch.optim.SGD(module.parameters(), 0.1)
    torch.manual_seed(0)
    for _ in range(3):
        optimizer.zero_grad()
        outputs = module(torch.randn(64, start.spec.encoder.channels, 4, 4))
        sum((out - torch.randn_like(out)).square().mean() for out in outputs.values()).backward()
        optimizer.step()
    for name, weight in module.named_parameters():
        if "conv" in name or name == "policy.weight":
            assert (weight.grad != 0).float().mean() > 0.9, name


def test_another_game_takes_the_channels_that_are_named(cli):
    old = stirred("Hex5", "old.pt.gz", blocks=1, channels=8).weights
    maps = ["--state_source_channels", 0, 3, -1, -1, 6, -1, "--move_source_channels", 0]
    assert "dropped" in cli(*CONVERT, "--game=Othello6", *maps, "--skip", "value")
    new = newest("new.pt.gz").weights
    assert new["stem.conv.weight"][:, [0, 1, 4]].equal(old["stem.conv.weight"][:, [0, 3, 6]])
    assert not new["stem.conv.weight"][:, [2, 3, 5]].any()
    assert new["policy.weight"].equal(old["policy.weight"])
    assert not new["value.bias"].equal(old["value.bias"])

    for flag, rest_is_zero in ("--zero_shot=no", False), ("--zero_shot", True):
        cli(*CONVERT, "--game=Breakthrough", "--move_source_channels", 0, -1, 0, flag)
        policy = newest("new.pt.gz").weights["policy.weight"]
        assert policy[[0, 2]].equal(old["policy.weight"][[0, 0]])
        assert bool(policy[1].any()) != rest_is_zero


def test_a_dense_head_keeps_the_cells_that_remain(cli):
    old = stirred("Hex4", "old.pt.gz", model_name="NanoConvLogitModel", channels=2).weights
    assert "`pypolygames convert`" in cli.refusal(
        "analyze", "--checkpoint=old.pt.gz", "--game=Hex5"
    )
    cli(*CONVERT, "--game=Hex5", "--nnsize=9", "--auto_tune_nnsize")
    value = newest("new.pt.gz").weights["value.out.weight"].view(2, 5, 5)
    assert value[:, :4, :4].equal(old["value.out.weight"].view(2, 4, 4)) and not value[:, 4].any()


def test_a_size_free_network_trains_on_a_larger_board(cli):
    old = stirred("Hex4", "old.pt.gz", blocks=1, channels=8)
    cli(
        "train",
        "--init_checkpoint=old.pt.gz",
        "--game=Hex6",
        "--num_epoch=1",
        "--epoch_len=2",
        "--devices=cpu",
    )
    start = newest("runs/hex6/checkpoint_0.pt.gz")
    assert all(start.weights[name].equal(tensor) for name, tensor in old.weights.items())


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--skip", "valu"], "no tensor 'valu'"),
        (["--state_source_channels", 0], "takes 9 numbers"),
        (["--move_source_channels", 1], "from 0 to 0"),
        (["--out=old.pt.gz"], "the checkpoint itself"),
        (["--out=."], "is a folder"),
        (["--out=old.pt.gz/new"], "cannot write"),
    ],
)
def test_mistakes_are_refused(cli, flags, words):
    stirred("Hex4", "old.pt.gz", blocks=1, channels=8)
    assert words in cli.refusal(*CONVERT, *flags)
    assert not Path("new.pt.gz").exists()
