"""CUDA graphs, on a GPU where there is one, and otherwise against a stand-in."""

import gc
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.inference import runners
from pypolygames.inference.backend import EvaluatorBackend
from pypolygames.inference.graphs import POOLED_STREAMS, GraphSet
from pypolygames.models.arrays import weights_blob
from pypolygames.training import speed
from pypolygames.training.control.stopwatch import Stopwatch
from pypolygames.training.learner.learner import Learner
from pypolygames.training.selfplay import assembler
from tests.helpers import TINY, newest, prepare, random_states, read_lines, stirred
from tests.pretend_cuda import PretendCuda
from tests.test_hidden_information import KUHN
from tests.test_inference import answers

CPU = torch.device("cpu")


@pytest.fixture
def pretend(monkeypatch):
    cuda = PretendCuda(monkeypatch)
    yield cuda
    assert cuda.faults == []


@pytest.fixture
def device(request, monkeypatch):
    if torch.cuda.is_available():
        monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
        return torch.device("cuda", 0)
    request.getfixturevalue("pretend")
    return CPU


def exact_answers(checkpoint, states):
    return answers(speed.native_model(checkpoint, _core.Precision.float32), states)


@pytest.mark.parametrize("name", ["Connect4", "Go9", "Chess"])
@pytest.mark.parametrize("fast", [False, True])
def test_graphs_of_every_size_follow_the_weights_and_their_shape(device, name, fast):
    sizes = [(2, 8), (2, 8), (3, 13), (2, 8)]
    networks = [stirred(name, blocks=blocks, channels=channels) for blocks, channels in sizes]
    networks[1].weights["value.bias"] += torch.arange(3)
    spec = networks[0].spec
    with EvaluatorBackend(spec, [device], evaluator="channel", fast=fast, batch_size=8) as gpu:
        for checkpoint, count in zip(networks, [1, 3, 8, 30], strict=True):
            states = random_states(spec.game, count, count)
            gpu.model.update(weights_blob(checkpoint.weights))
            found = answers(gpu.uncached, states)
            np.testing.assert_allclose(found, exact_answers(checkpoint, states), atol=5e-3)


@pytest.mark.parametrize("layer", ["stem", "blocks.0.first", "blocks.1.second"])
def test_an_overflow_in_float16_is_answered_in_float32(device, layer):
    checkpoint = stirred("Connect4", blocks=2, channels=8)
    checkpoint.weights[f"{layer}.norm.weight"] *= 1e7
    for name in "policy", "value_hidden", "foresight":
        for key in (key for key in checkpoint.weights if key.startswith(name)):
            checkpoint.weights[key] *= 1e-6
    states = random_states(checkpoint.spec.game, 20)
    with EvaluatorBackend(checkpoint.spec, [device], evaluator="channel", batch_size=4) as half:
        half.model.update(weights_blob(checkpoint.weights))
        found = answers(half.uncached, states)
    np.testing.assert_allclose(found, exact_answers(checkpoint, states), atol=1e-3)


def test_a_network_outlives_any_number_of_others(device):
    checkpoint = stirred("TicTacToe", blocks=1, channels=8)
    spec, states = checkpoint.spec, random_states(checkpoint.spec.game, 5)
    with EvaluatorBackend(spec, [device], evaluator="channel", fast=False, batch_size=1) as first:
        first.model.update(weights_blob(checkpoint.weights))
        for _ in range(POOLED_STREAMS + 1):
            other = GraphSet(device, priority=-1)
            other.capture(torch.ones(1, device=device).neg)
            other.close()
        found = answers(first.uncached, states)
    np.testing.assert_allclose(found, exact_answers(checkpoint, states), atol=1e-4)


def test_more_networks_than_streams_are_refused(pretend):
    held = [GraphSet(CPU, priority=-1) for _ in range(POOLED_STREAMS)]
    with pytest.raises(UserError, match="32 networks at once"):
        GraphSet(CPU, priority=-1)
    stream = held.pop(7).stream
    assert GraphSet(CPU, priority=-1).stream is stream


def test_a_network_that_is_collected_during_a_capture_spoils_nothing(pretend):
    spec = stirred("TicTacToe", blocks=1, channels=8).spec
    forgotten = [EvaluatorBackend(spec, [CPU], evaluator="channel", batch_size=1)]
    pretend.during_capture = lambda: (forgotten.clear(), gc.collect())
    runners.make_runner(spec, CPU, fast=False, batch_size=1).close()
    assert pretend.captures == 2 and not pretend.workspaces


def learner_and_batches(device, game="Connect4", **flags):
    usual = {"blocks": 2, "channels": 32, "batchsize": 16, "learner": "torch", "amp": False}
    config, _, state = prepare({"game": game, "devices": ["cpu"]} | usual | flags)
    batches = speed.training_batches(state.start, config.settings, 12, 200)
    moved = [{name: tensor.to(device) for name, tensor in own.items()} for own in batches]
    return Learner(state.start, config.settings, device, Stopwatch()), moved


def test_the_learner_does_not_step_during_a_capture(pretend):
    learner, batches = learner_and_batches(CPU, optimizer="sgd")
    learner._view = lambda planes: torch.cuda.synchronize() or learner.module(planes)
    stepping = threading.Thread(target=learner.step, args=(batches[0], 0.01))
    pretend.during_capture = lambda: (stepping.start(), stepping.join(0.5))
    GraphSet(CPU).capture(torch.ones(1).neg)
    stepping.join()
    assert learner.gauges()["lr"] == 0.01 and len(learner._unread_norms) == 1


@pytest.mark.parametrize("optimizer", ["muon", "adam"])
def test_a_replayed_step_learns_what_a_plain_one_does(device, optimizer):
    """Through a change of learning rate, a bad batch, a return, and the end of equivariance."""

    def train(learner, batches):
        measures = []
        for step, batch in enumerate(batches):
            spoilt = {"planes": batch["planes"] * torch.nan} if step == 3 else {}
            measures.append(learner.step(batch | spoilt, 1e-4 * (1 + step % 3)))
            if step == 4:
                learner._restore(learner.snapshot(None))
        losses = torch.stack([own["loss"] for own in measures])
        return losses, learner.snapshot()

    flags = {"optimizer": optimizer, "tied_steps": 8, "eps": 1e-3}
    graphed, batches = learner_and_batches(device, **flags)
    plain = learner_and_batches(device, **flags)[0]
    plain.close()
    before = plain.snapshot()[0]
    losses, (weights, state) = train(graphed, batches)
    expected_losses, (expected, expected_state) = train(plain, batches)
    assert graphed._graphed._replay and losses[3].isnan()
    torch.testing.assert_close(losses, expected_losses, atol=1e-3, rtol=0, equal_nan=True)
    for name, weight in weights.items():
        moved = (expected[name] - before[name]).float().norm()
        assert (weight - expected[name]).float().norm() <= 0.05 * moved + 1e-6, name
    for group in state[optimizer]["param_groups"]:
        assert isinstance(group["lr"], float) and not group["capturable"]
    assert state.keys() == expected_state.keys()


class Counting(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.names.append(operation.overloadpacket.__name__)
        return operation(*args, **kwargs or {})


def test_a_step_is_one_graph_and_a_few_copies(pretend, monkeypatch):
    learner, batches = learner_and_batches(CPU)
    for batch in batches[:3]:
        learner.step(batch, 0.01)
    monkeypatch.setattr(type(torch.cuda.CUDAGraph()), "replay", lambda graph: None)
    with Counting() as counted:
        learner.step(batches[3], 0.01)
    assert pretend.captures == 1 and len(counted.names) <= 12


def test_with_no_graph_the_guards_are_as_few_in_any_network(pretend):
    def guards(blocks):
        learner, batches = learner_and_batches(CPU, optimizer="sgd", blocks=blocks)
        with Counting() as counted:
            learner.step(batches[0], 0.01)
        return sum(name in ("where", "masked_fill_") for name in counted.names)

    assert guards(2) == guards(8) < 5


@pytest.fixture
def train(cli, device, monkeypatch):
    """A short run, all of which goes the way of a GPU. It gives the metrics of each epoch."""
    monkeypatch.setattr(runners, "LARGEST_GPU_BATCH", 32)
    monkeypatch.setattr(assembler, "FIXED_BATCH_SIZE", 4)
    usual = [*TINY, f"--devices={device}", "--evaluator=channel", "--learner=torch"]

    def run(*flags):
        cli("train", "--checkpoint_dir=run", *usual, "--num_epoch=6", "--eval_share=0", *flags)
        epochs = read_lines("run/metrics.jsonl")
        assert all(epoch["skipped_steps"] == 0 for epoch in epochs)
        assert all(tensor.is_cpu for tensor in newest("run").weights.values())
        return epochs

    return run


@pytest.mark.parametrize("flag", ["--grow_after=0.002", "--weight_averaging"])
def test_a_run_changes_its_board(cli, train, flag):
    widths = [epoch["board_width"] for epoch in train("--game=Hex7", flag)]
    assert (widths[0], widths[-1]) == (5, 7)
    assert (cli.err.count("Next stage") > 1) == ("grow" in flag)


def test_a_league_has_members_of_several_sizes(cli, train):
    epochs = train("--game=Connect4", "--tournament_mode", "--grow_after=0.002")
    assert "Next stage" in cli.err and epochs[-1]["league_size"] > 3


def test_a_game_with_hidden_information_is_learnt_and_played(cli, train, device):
    Path("poker.py").write_text(KUHN.format(True))
    assert train("--game=poker.py")[-1]["step"] == 30
    match = ["--opponent=random", "--num_game_eval=8", "--num_rollouts_eval=4", "--game=poker.py"]
    (result,) = cli.json("eval", "--checkpoint=run", f"--devices={device}", *match)
    assert result["games"] == 8


BRANCHING = """
import torch

class Net(torch.nn.Module):
    def __init__(self, inputs, logits, values):
        super().__init__()
        self.drop, self.out = torch.nn.Dropout(0.1), torch.nn.Linear(inputs, logits + values)
        self.logits = logits

    def forward(self, planes):
        out = self.out(self.drop(planes.mean((2, 3))))
        if bool(out.abs().max() > 10):
            out = out / 2
        return {"policy": out[:, : self.logits], "value": out[:, self.logits :]}
"""


def test_a_network_of_ones_own_may_branch_on_its_numbers(train):
    Path("net.py").write_text(BRANCHING)
    assert train("--game=Connect4", "--model_name=net.py:Net")[-1]["step"] == 30
