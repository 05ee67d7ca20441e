"""These need a GPU: benchmarks/gpu_check.sh runs them."""

import numpy as np
import pytest
import torch

from pypolygames import _core
from pypolygames.checkpoint.folder import load_checkpoint
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.inference.backend import EvaluatorBackend
from pypolygames.models.spec import ModelSpec
from pypolygames.models.weights import weights_blob
from pypolygames.training import speed
from tests.helpers import random_states, read_lines
from tests.test_inference import answers
from tests.test_learning import error_rate

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


@pytest.mark.parametrize("name", ["Connect4", "Go9", "Chess"])
@pytest.mark.parametrize("fast", [False, True])
def test_graphs_of_every_size_follow_the_weights(name, fast):
    game = _core.load_game(name)
    spec = ModelSpec.default(game, 3, 32)
    sizes = [spec, spec, spec.resized(5, 48), spec]
    with EvaluatorBackend(spec, [torch.device("cuda", 0)], fast=fast, batch_size=64) as gpu:
        for seed, count in enumerate([1, 7, 64, 300]):
            checkpoint = Checkpoint.untrained(sizes[seed], seed)
            states = random_states(game, count, seed)
            gpu.model.update(weights_blob(checkpoint.weights))
            exact = answers(speed.native_model(checkpoint, _core.Precision.float32), states)
            np.testing.assert_allclose(answers(gpu.uncached, states), exact, atol=5e-3)


def test_a_run_learns_on_the_gpu_and_resumes_on_the_cpu(cli):
    cli("train", "--game=TicTacToe", "--checkpoint_dir=run", "--num_epoch=3", "--num_rollouts=32")
    assert "cuda:0" in cli.err and "channel" in cli.err
    assert error_rate("run", 0) < 0.05
    assert all(tensor.is_cpu for tensor in load_checkpoint("run").weights.values())
    cli("train", "--checkpoint_dir=run", "--devices=cpu", "--num_epoch=1", "--epoch_len=5")
    assert read_lines("run/metrics.jsonl")[-1]["epoch"] == 4


@pytest.mark.parametrize("flag", ["--tournament_mode", "--compile", "--amp=false"])
def test_options_of_training_work_on_the_gpu(cli, flag):
    limits = ["--num_epoch=3", "--epoch_len=20", "--saving_period=1"]
    cli("train", "--game=Connect4", "--checkpoint_dir=run", *limits, flag)
    first, *_, last = read_lines("run/metrics.jsonl")
    assert last["loss"] < first["loss"]
