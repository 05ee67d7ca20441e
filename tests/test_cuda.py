"""These need a GPU: benchmarks/gpu_check.sh runs them, and those of test_graphs.py."""

import pytest
import torch

from pypolygames.training.learner import learner
from tests.helpers import newest, read_lines
from tests.test_learning import error_rate

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def test_a_run_learns_on_the_gpu_and_resumes_on_the_cpu(cli):
    cli("train", "--game=TicTacToe", "--checkpoint_dir=run", "--num_epoch=3", "--num_rollouts=32")
    assert "cuda:0" in cli.err and "channel" in cli.err
    assert error_rate("run", 0) < 0.05
    assert all(tensor.is_cpu for tensor in newest("run").weights.values())
    cli("train", "--checkpoint_dir=run", "--devices=cpu", "--num_epoch=1", "--epoch_len=5")
    assert read_lines("run/metrics.jsonl")[-1]["epoch"] == 4


def assert_that_it_learns(cli, *flags):
    limits = ["--num_epoch=3", "--epoch_len=40", "--saving_period=1"]
    cli("train", "--game=Connect4", "--checkpoint_dir=run", *limits, *flags)
    first, *_, last = read_lines("run/metrics.jsonl")
    assert last["loss"] < first["loss"]


@pytest.mark.parametrize(
    "flag",
    [
        "--tournament_mode",
        "--compile",
        "--amp=false",
        "--optimizer=sgd",
        "--deterministic",
        "--model_name=ResConvConvLogitPoolModelV2",
    ],
)
def test_options_of_training_work_on_the_gpu(cli, flag):
    assert_that_it_learns(cli, flag)


def test_a_card_from_before_bfloat16_learns_with_a_scaled_loss(cli, monkeypatch):
    monkeypatch.setattr(learner, "amp_dtype", lambda device: torch.float16)
    assert_that_it_learns(cli)
