"""Whole steps of `--learner native` against those of `--learner torch`."""

import copy
import dataclasses
import subprocess
import sys

import numpy as np
import pytest
import torch

import pypolygames
from pypolygames import _core
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.errors import UserError
from pypolygames.models.arrays import weights_blob
from pypolygames.models.equivariance import Equivariance
from pypolygames.models.native_passes import NativePasses
from pypolygames.models.spec import ModelSpec
from pypolygames.training import speed
from pypolygames.training.control.stopwatch import Stopwatch
from pypolygames.training.learner import muon
from pypolygames.training.learner.learner import Learner
from pypolygames.training.learner.native_optimizers import NativeOptimizers
from pypolygames.training.learner.optimizers import Optimizers
from pypolygames.training.learner.views import learns_natively
from tests.helpers import ROOT, TINY, newest, stirred

pytestmark = pytest.mark.usefixtures("one_torch_thread")

TRAIN = ["train", *TINY, "--game=Hex3", "--checkpoint_dir=run", "--num_epoch=1", "--eval_share=0"]


def learner_for(start, kind, threads=1):
    settings = speed.training_settings(start.spec, learner=kind, amp=False)
    return Learner(start, settings, torch.device("cpu"), Stopwatch(), threads=threads)


@pytest.fixture(scope="module")
def fixed_data():
    start = stirred("Connect4", blocks=2, channels=16)
    return start, speed.training_batches(
        start, speed.training_settings(start.spec, batchsize=32), count=130, positions=300
    )


def test_both_learn_fixed_data_to_the_same_loss(fixed_data):
    start, batches = fixed_data
    native, expected = (
        torch.stack([learner.step(batch, 0.004)["loss"] for batch in batches])
        for learner in (learner_for(start, "native"), learner_for(start, "torch"))
    )
    assert expected[-10:].mean() < 0.8 * expected[0]
    assert not native.equal(expected)
    torch.testing.assert_close(native[:3], expected[:3], rtol=1e-3, atol=0)
    torch.testing.assert_close(native[-10:].mean(), expected[-10:].mean(), rtol=0.01, atol=0)


@pytest.mark.parametrize(
    ("name", "channels"), [("pig.py", 40), ("pig.py", 64), ("liars_dice.py", 40)]
)
def test_both_take_the_same_steps_with_no_board(name, channels):
    game = pypolygames.load_game(ROOT / "examples" / name)._core
    start = Checkpoint.untrained(ModelSpec.default(game, 2, channels), 0)
    batches = speed.training_batches(
        start, speed.training_settings(start.spec, batchsize=64), count=4, positions=300
    )
    learners = learner_for(start, "native", threads=2), learner_for(start, "torch")
    native, expected = ([own.step(batch, 0.002) for batch in batches] for own in learners)
    assert native != expected
    torch.testing.assert_close(native, expected, rtol=0.01, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "heads"),
    [
        ("Connect4", {"predict_n_states": 2}),
        ("Go5", {}),
        ("Minishogi", {}),
        ("Mastermind", {}),
        (ROOT / "examples" / "pig.py", {"predict_end_state": True}),
        (ROOT / "examples" / "draughts.py", {}),
    ],
    ids=lambda own: getattr(own, "stem", str(own)),
)
def test_each_native_loss_and_its_gradient_equal_torchs(name, heads):
    spec = ModelSpec.default(pypolygames.load_game(name)._core, 1, 8)
    spec = dataclasses.replace(spec, model=dataclasses.replace(spec.model, **heads))
    start = Checkpoint.untrained(spec, 0)
    (batch,) = speed.training_batches(start, speed.training_settings(spec, batchsize=16), count=1)
    module, rng = spec.build(start.weights), np.random.default_rng(0)
    for target, output in zip(
        spec.targets, NativePasses(module).forward(batch["planes"]), strict=True
    ):
        output[...] = rng.normal(0, 3, output.shape)
        given = torch.tensor(output, requires_grad=True)
        head = dict(module.foresight.heads).get(target.name)
        expected = target.loss(head.arrange(given) if head else given, batch)
        (0.7 * expected).backward()
        assert target.native_loss(output, batch, 0.7) == pytest.approx(expected.item(), rel=1e-5)
        torch.testing.assert_close(torch.from_numpy(output), given.grad, rtol=1e-4, atol=1e-7)


def test_the_weights_depend_only_on_the_number_of_threads(fixed_data):
    def weights_with(threads):
        learner = learner_for(start, "native", threads)
        for batch in batches[:4]:
            learner.step(batch, 0.004)
        return weights_blob(learner.snapshot()[0])

    start, batches = fixed_data
    assert weights_with(3) == weights_with(3) != weights_with(1)


@pytest.mark.parametrize(
    ("game", "channels", "flags"),
    [
        ("Connect4", 12, {}),
        ("Go5", 32, {"grad_clip": 0}),
        ("Hex3", 8, {"optimizer": "adamw", "eps": 1e-3, "weight_decay": 0.5}),
        ("Hex3", 8, {"optimizer_options": ("maximize=true", "amsgrad=true")}),
        ("Hex3", 17, {"optimizer": "sgd", "grad_clip": 0.5}),
    ],
)
def test_the_optimisers_tie_clip_and_step_as_torchs_do(game, channels, flags):
    spec = stirred(game, blocks=2, channels=channels).spec
    settings = speed.training_settings(spec, **flags)
    first = spec.build()
    results = []
    for is_native in True, False:
        module, generator = copy.deepcopy(first), torch.Generator().manual_seed(0)
        optimizers = (
            NativeOptimizers(module, settings, None) if is_native else Optimizers(module, settings)
        )
        equivariance = Equivariance.find(module, spec.encoder)
        assert equivariance
        norms = []
        for size, tied in (1, equivariance), (1e-3, equivariance), (1, None):
            for weight in module.parameters():
                weight.grad = torch.empty_like(weight).normal_(0, size, generator=generator)
            norms.append(optimizers.step(0.01, tied))
        states = {name: own.get("state") for name, own in optimizers.state_dict().items()}
        results.append([norms, module.state_dict(), states])
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("kernels", _core.supported_kernels())
@pytest.mark.parametrize(
    ("rows", "rank"), [(1, 1), (17, 17), (32, 32), (32, 1), (64, 5), (8, 0), (100, 100), (96, 3)]
)
def test_muon_orthogonalises_as_torch_does_in_float64(kernels, rows, rank):
    torch.manual_seed(0)
    spectrum = torch.logspace(0, -4, rank)
    gradients = torch.randn(3, rows, rank) * spectrum @ torch.randn(3, rank, 9 * rows)
    found, momenta = torch.zeros(2, *gradients.shape)
    native = _core.Muon(rows, 9 * rows, muon.NEWTON_SCHULZ, muon.ROUNDS, 2, kernels)
    native.step(*(list(t.numpy()) for t in (found, gradients, momenta)), 0, shrink=1, size=-1)
    expected = muon.orthogonalize(gradients.double())
    assert (found - expected).norm() <= 5e-3 * expected.norm()


def test_a_run_may_change_its_learner_and_keeps_its_optimiser(cli):
    for kind in "torch", "native", "torch":
        cli(*TRAIN, f"--learner={kind}")
    saved = newest("run")
    assert saved.optimizer["muon"]["state"][0]["step"] == saved.counters.step == 15


@pytest.mark.parametrize(
    ("flag", "words"),
    [("--compile", "--compile"), ("--model_name=NanoConvLogitModel", "only the default network")],
)
def test_what_cannot_learn_natively_is_refused(cli, flag, words):
    assert words in cli.refusal("train", "--game=Hex3", "--devices=cpu", flag, "--learner=native")


def test_a_gpu_learns_through_torch():
    spec, gpu = stirred("Hex3").spec, torch.device("cuda:0")
    assert not learns_natively(spec.build(), speed.training_settings(spec), gpu)
    with pytest.raises(UserError, match="learns on cuda:0"):
        learns_natively(spec.build(), speed.training_settings(spec, learner="native"), gpu)


def test_a_run_does_not_import_torchs_compiler():
    code = f"""
import sys
from pypolygames.cli import main
for _ in "new", "resumed":
    assert not main({TRAIN})
assert "torch._dynamo" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
