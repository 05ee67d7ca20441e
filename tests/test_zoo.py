"""Polygames' models, extra input planes, auxiliary heads and networks of the user's own."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import torch

import pypolygames
from pypolygames import _core
from pypolygames.models import own_model, torchscript
from pypolygames.models.arrays import weights_blob
from pypolygames.models.spec import ModelSpec
from pypolygames.models.zoo import DESIGNS
from tests.helpers import (
    ROOT,
    TINY,
    analyses,
    largest_gap,
    newest,
    random_lines,
    random_states,
    read_lines,
    stirred,
)

TRAIN = ["train", *TINY, "--checkpoint_dir=run", "--num_epoch=1", "--eval_share=0"]
PLANES = {"history": 2, "random_features": 2, "geometric_features": True, "one_feature": True}
PLANES |= {"turn_features": True, "turn_features_mc": True, "out_features": True}
PLANE_FLAGS = [f"--{name}={value}" for name, value in PLANES.items()]
OWN = f"{ROOT}/examples/squeeze_net.py:Net"


def test_there_are_thirteen():
    assert len(DESIGNS) == 13


@pytest.mark.parametrize("name", DESIGNS)
def test_each_model_trains_with_every_flag(cli, name):
    flags = ["--bn", "--pooling", "--nb_nets=3", "--nb_layers_per_net=2", "--fcsize=16", "--nnks=3"]
    flags += ["--global_pooling=0.25", "--activation_function=gelu", "--init_method=kaiming_normal"]
    flags += ["--predict_end_state=true", "--predict_n_states=2", "--batchnorm_momentum=0.01"]
    cli(*TRAIN, "--game=Hex4pie", "--model_name", name, *flags, *PLANE_FLAGS)
    assert "native runs only the default network" in cli.err
    assert {"end_state_loss", "next_states_loss"} <= read_lines("run/metrics.jsonl")[0].keys()
    first, last = newest("run/checkpoint_0.pt.gz"), newest("run")
    trained = [key for key, _ in last.spec.build().named_parameters() if key.endswith("weight")]
    assert not [key for key in trained if first.weights[key].equal(last.weights[key])]


@pytest.mark.parametrize("game", ["WeakSchur_3_20", "openspiel:nim"])
@pytest.mark.parametrize("name", ["ResConvConvLogitPoolModelV2", "AmazonsModel"])
def test_they_fit_one_player_and_flat_inputs(cli, game, name):
    cli(*TRAIN, "--game", game, "--model_name", name, "--fcsize=8", "--history=1")
    assert newest("run").counters.step == 5


def test_one_of_them_learns_to_play(cli):
    flags = ["--deterministic", "--num_epoch=2", "--epoch_len=100", "--eval_share=0", "--bn"]
    model = ["--model_name=resconvconvlogitpoolmodelv2", "--nb_nets=1", "--channels=16"]
    cli("train", "--game=TicTacToe", "--devices=cpu", "--num_rollouts=16", *flags, *model)
    won, lost = analyses(cli, "runs/tictactoe", [["a1", "b1", "b2", "c1"], ["b2", "b1", "a1"]])
    assert won["move"] in ("c3", "a2", "a3") and won["value"] > 0.5 and lost["value"] < 0


def test_flags_choose_a_model_that_has_them_and_say_when_they_cannot_count(cli):
    def title(*flags):
        return cli("draw_model", "--game=Connect4", *flags).splitlines()[0]

    assert "2 blocks of 21 channels" in title("--nb_nets=2", "--nnsize=3", "--bn") and not cli.err
    assert "GenericModel" in title("--fcsize=8")
    assert "V2" in title("--nnks=5")
    assert "Nano" in title("--model_name=NanoFCLogitModel", "--fcsize=8")
    assert "--fcsize has no effect" in cli.err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--model_name=Alpha"], "no model 'Alpha'"),
        (["--model_name=UConvFCLogitModel", "--nb_nets=2"], "odd --blocks"),
        (["--nnks=4"], "--nnks must be odd"),
        (["--nnsize=2", "--channels=3"], "either --nnsize or --channels"),
        (["--nnsize=0.01"], "--channels must be from 1"),
        (["--blocks=100", "--channels=1024"], "parameters; the most is"),
        (["--model_name=absent.py:Net"], "cannot read"),
        (["--model_name", OWN + "s"], "no subclass of torch.nn.Module called 'Nets'"),
    ],
)
def test_a_network_that_cannot_be_made_is_refused(cli, flags, words):
    assert words in cli.refusal("train", "--game=Connect4", *flags)


def test_extra_planes_are_where_their_names_say():
    game = _core.load_game("Othello6")
    spec, state = ModelSpec.default(game, 1, 8, **PLANES), random_states(game, 4)[-1]
    planes = dict(
        zip(spec.plane_names(), state.planes(spec.encoder).transpose(2, 0, 1), strict=True)
    )
    earlier = random_states(game, 2)[-1]
    for index in range(game.encoders[0].channels):
        assert (planes[f"plane {index}"] == state.planes()[..., index]).all()
        assert (planes[f"plane {index}, 2 ago"] == earlier.planes()[..., index]).all()
    assert planes["row"][:, 0] == pytest.approx(np.linspace(0, 1, 6))
    assert planes["border"].sum() == 20 and planes["ones"].all()
    assert planes["seat to move"].all() and planes["seat 1 to move"].all()
    assert not planes["seat 0 to move"].any()


def test_only_symmetries_that_keep_the_extra_planes_are_kept():
    def count(name, **flags):
        return len(ModelSpec.default(_core.load_game(name), 1, 8, **flags).encoder.cell_symmetries)

    assert count("Go9", history=1, out_features=True, turn_features=True) == 8
    assert count("Go9", geometric_features=True) == 1
    assert (count("Havannah4"), count("Havannah4", out_features=True)) == (12, 4)


def test_the_default_network_runs_natively_with_extra_planes(cli):
    stirred("Einstein", "net.pt.gz", blocks=2, channels=8, **PLANES)
    lines = random_lines("Einstein", 20)
    native, channel = (
        analyses(cli, "net.pt.gz", lines, f"--evaluator={e}") for e in ("native", "channel")
    )
    assert largest_gap(native, channel) < 1e-5


def test_the_next_states_are_the_movers_own():
    checkpoint = stirred("TicTacToe", blocks=0, channels=8)
    model = _core.NativeModel(
        checkpoint.spec.game, checkpoint.spec.encoder, _core.Precision.float32, 0
    )
    model.update(weights_blob(checkpoint.weights))
    params = _core.AssemblerParams()
    params.lockstep, params.warmup, params.simulations = True, 100, 2
    params.targets = {"end_state": 1, "next_states": 5}
    assembler = _core.ChannelAssembler(model, params)
    assembler.start()
    assert assembler.wait_for_batch(200, 60.0)
    batch = assembler.sample(200)
    own, later = batch["planes"][..., 0], batch["next_states"][..., 0]
    assert (later[:, 0] >= own).all() and (later[:, 0].sum((1, 2)) == own.sum((1, 2)) + 1).all()
    assert (batch["next_states"][:, -1] == batch["end_state"][:, 0]).all()


def test_a_users_own_network_trains_and_its_code_runs_only_when_named(cli, monkeypatch):
    cli(*TRAIN, "--game=Hex4pie", "--model_name", OWN)
    assert "squeeze_net.py:Net" in cli.err
    monkeypatch.setattr(own_model, "_loaded", {})
    assert "give --model_name squeeze_net.py:Net" in cli.refusal("analyze", "--checkpoint=run")
    cli("train", "--config=run/config.toml")
    assert newest("run").counters.step == 10
    agent = pypolygames.load_agent("run", game="Hex5", model=OWN)
    assert len(agent.analyze(agent.game.new_state(), 8).policy) == 25


def test_each_of_two_networks_runs_its_own_code_and_any_other_gets_a_warning(cli, monkeypatch):
    source = (ROOT / "examples/squeeze_net.py").read_text()
    for name in "relu", "tanh":
        Path(f"{name}.py").write_text(source.replace("torch.relu", f"torch.{name}"))
        flags = [f"--model_name={name}.py:Net", f"--checkpoint_dir={name}", "--num_epoch=0"]
        cli(*TRAIN, "--game=Hex4", *flags)
    alone = analyses(cli, "relu", [[]], "--model_name=relu.py:Net")
    match = ["eval", "--checkpoint=relu@0", "--opponent=tanh@0", "--num_game_eval=2"]

    monkeypatch.setattr(own_model, "_loaded", {})
    cli(*match, "--model_name=tanh.py:Net", "--other_models=relu.py:Net")
    assert "warning" not in cli.err and analyses(cli, "relu", [[]]) == alone

    monkeypatch.setattr(own_model, "_loaded", {})
    cli(*match, "--model_name=tanh.py:Net")
    assert "tanh.py is not the code that relu.py:Net was trained with" in cli.err
    models = {"model_name": Path("tanh.py:Net"), "other_models": "relu.py:Net"}
    pypolygames.evaluate("relu@0", "tanh@0", num_game_eval=2, **models)
    assert analyses(cli, "relu", [[]]) == alone


def test_a_game_in_python_trains_a_network_of_the_users_own(cli):
    cli(*TRAIN, f"--game={ROOT}/examples/connect_four.py", "--model_name", OWN, "--num_threads=1")
    assert newest("run").counters.step == 5


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ("values: int,", "colours: int,", "Its constructor may take inputs"),
        ('"value": pooled', '"worth": pooled', "whose 'value' is [N, 3]"),
        (
            "self.values = values",
            "self.values, self.spare = values, nn.Linear(1, 1)",
            "spare.weight",
        ),
        ("torch.relu(self.stem(planes))", "(lambda x: x)(planes)", "does not run as TorchScript"),
    ],
)
def test_a_faulty_network_is_explained(cli, before, after, words):
    Path("net.py").write_text((ROOT / "examples/squeeze_net.py").read_text().replace(before, after))
    cli(*TRAIN, "--game=Hex4", "--model_name=net.py:Net", status=2)
    assert words in cli.err and not Path("run").exists()


@pytest.mark.parametrize("name", ["default", "UConvConvLogitModel", OWN])
def test_a_picture_has_every_layer_and_the_paths_that_skip(cli, name):
    flags = [
        "--game=Hex5",
        "--blocks=3",
        "--model_name",
        name,
        *["--predict_end_state"] * (name != OWN),
    ]
    (drawn,) = cli.json("draw_model", "--out=pictures/<net>", *flags)
    assert sum(layer["parameters"] for layer in drawn["layers"]) == drawn["parameters"]
    texts = list(ElementTree.parse("pictures/<net>.svg").getroot().itertext())
    assert {layer["name"] for layer in drawn["layers"]} | {"add", "9 x 5 x 5", "26"} <= set(texts)


def test_scripting_is_not_misled_by_a_list_at_the_address_of_a_freed_operator(monkeypatch):
    layer, planes = torch.nn.Conv2d(1, 1, 3, padding=1), torch.rand(1, 1, 3, 3)
    address = id(layer._reversed_padding_repeated_twice)
    monkeypatch.setitem(operators := torch.jit._builtins._get_builtin_table(), address, "aten::add")
    assert torch.equal(torchscript.script(layer)(planes), layer(planes))
    assert address in operators
