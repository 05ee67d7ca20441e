"""Every way to run a network must give TorchScript's answers."""

import logging

import numpy as np
import pytest
import torch

from pypolygames import _core
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.inference import backend, runners
from pypolygames.inference.backend import EvaluatorBackend
from pypolygames.models.arrays import weights_blob
from pypolygames.models.spec import ModelSpec
from pypolygames.training import speed
from tests.helpers import TINY, newest, random_states, raw_results

CPU = [torch.device("cpu")]
needs_integers = pytest.mark.skipif(
    _core.supported_kernels() == ["baseline"], reason="no integer kernels here"
)


def answers(model, states):
    results = raw_results(model, states)
    return np.concatenate(
        [[result.value, *(c.policy for c in result.candidates)] for result in results]
    )


def scripted_answers(checkpoint, states):
    with EvaluatorBackend(checkpoint.spec, CPU, evaluator="channel", cache_bytes=0) as channel:
        channel.model.update(weights_blob(checkpoint.weights))
        return answers(channel.model, states)


def assert_native_matches(checkpoint):
    states = random_states(checkpoint.spec.game, 40)
    expected = scripted_answers(checkpoint, states)
    for kernels in _core.supported_kernels():
        native = speed.native_model(checkpoint, _core.Precision.float32, kernels)
        np.testing.assert_allclose(answers(native, states), expected, atol=1e-4, rtol=0)


def test_native_matches_torchscript_on_trained_weights_at_several_sizes(cli):
    flags = [*TINY, "--blocks=3", "--channels=20", "--epoch_len=60", "--lr=0.02", "--num_epoch=1"]
    cli("train", "--game=Hex5pie", "--checkpoint_dir=run", *flags)
    for name in "Hex2pie", "Hex5pie", "Hex8pie", "Hex13pie":
        assert_native_matches(newest("run").for_game(_core.load_game(name), "run"))


@pytest.mark.parametrize(
    ("name", "blocks", "channels"),
    [
        ("Connect4", 0, 1),
        ("Othello6", 5, 48),
        ("Chess", 2, 17),
        ("Einstein", 1, 16),
        ("Minesweeper_4_4_4", 2, 32),
        ("Hex9", 2, 64),
    ],
)
def test_native_runs_any_shape_of_network(name, blocks, channels):
    game = _core.load_game(name)
    assert_native_matches(Checkpoint.untrained(ModelSpec.default(game, blocks, channels), 1))


def test_the_saved_torchscript_model_gives_the_values_of_the_checkpoint(trained):
    checkpoint = newest(trained)
    states = random_states(checkpoint.spec.game, 20)
    planes = torch.from_numpy(np.stack([state.planes() for state in states])).permute(0, 3, 1, 2)
    win, _, loss = torch.jit.load(trained / "model.pt")(planes)["value"].softmax(1).T
    results = raw_results(speed.native_model(checkpoint, _core.Precision.float32), states)
    np.testing.assert_allclose([result.value for result in results], win - loss, atol=1e-4)


def test_integers_stay_close_to_floats_and_agree_among_kernels(trained):
    checkpoint = newest(trained)
    states = random_states(checkpoint.spec.game, 300)
    exact = scripted_answers(checkpoint, states)
    for kernels in _core.supported_kernels():
        model = speed.native_model(checkpoint, _core.Precision.int8, kernels)
        if kernels != "baseline":
            assert model.precision == _core.Precision.int8
            assert 0 < np.abs(answers(model, states) - exact).mean() < 0.01


@needs_integers
def test_integers_that_drift_give_way_to_floats_with_a_warning(trained, monkeypatch, caplog):
    monkeypatch.setattr(backend, "DRIFT_TOLERANCE", 1e-7)
    monkeypatch.setattr(logging.getLogger("pypolygames"), "propagate", True)
    checkpoint = newest(trained)
    with EvaluatorBackend(checkpoint.spec, CPU) as native:
        native.model.update(weights_blob(checkpoint.weights))
        native.check_drift()
        assert "float32" in str(native) and "int8 has drifted" in caplog.text


def integer_model(checkpoint, tolerance):
    spec = checkpoint.spec
    model = _core.NativeModel(spec.game, spec.encoder, _core.Precision.int8, tolerance)
    model.update(weights_blob(checkpoint.weights))
    return model


@needs_integers
def test_integers_are_calibrated_on_positions_that_only_the_network_plays_into():
    """This network piles stones up, and values a full column. Random games end too soon for one."""
    game = _core.load_game("Connect4_12_9")
    checkpoint = Checkpoint.untrained(ModelSpec.default(game, 1, 16), 1)
    weights = checkpoint.weights
    for name, tensor in weights.items():
        tensor.fill_(1 if name.endswith(("norm.weight", "running_var")) else 0)
    stones, landing, (below, here, above) = [0, 1], 4, range(3)
    is_full, is_on_a_stone, copy = range(3)
    weights["stem.conv.weight"][is_full, stones, here, 1] = 1
    weights["stem.conv.weight"][is_full, [*stones, landing], above, 1] = -1
    weights["stem.conv.weight"][is_on_a_stone, stones, below, 1] = 1
    weights["blocks.0.first.conv.weight"][is_full, is_full, 1, 1] = 1
    weights["blocks.0.second.conv.weight"][copy, is_full, 1, 1] = 1
    weights["policy.weight"][0, is_on_a_stone] = 10
    weights["value_hidden.weight"][0, 16 + copy] = 1  # its maximum over the board
    weights["value.weight"][0, 0] = 3

    state = _core.State(game)
    for _ in range(9):
        state.play("1")
    exact = raw_results(speed.native_model(checkpoint, _core.Precision.float32), [state])[0].value
    assert exact > 0.8
    rough = raw_results(integer_model(checkpoint, tolerance=1), [state])[0].value
    assert rough == pytest.approx(exact, abs=0.01)


@needs_integers
def test_a_drift_that_only_a_few_positions_show_is_no_reason_to_use_floats():
    spec = ModelSpec.default(_core.load_game("Connect4"), 1, 16)
    false_alarms = 0
    for seed in range(16):
        checkpoint = Checkpoint.untrained(spec, seed)
        quick = max(integer_model(checkpoint, tolerance=1).drift)
        confirmed = max(integer_model(checkpoint, tolerance=0).drift)
        if confirmed < quick:
            false_alarms += 1
            assert not integer_model(checkpoint, tolerance=(confirmed + quick) / 2).fell_back
    assert false_alarms > 0


@pytest.mark.parametrize("evaluator", ["native", "channel"])
def test_both_seats_play_with_new_weights_after_a_sync(evaluator):
    game = _core.load_game("Hex5")
    checkpoint = Checkpoint.untrained(ModelSpec.default(game, 1, 16), 1)

    def blob_expecting(result):
        bias = 20 * torch.eye(3)[["win", "draw", "loss"].index(result)]
        return weights_blob(checkpoint.weights | {"value.bias": bias})

    params = _core.AssemblerParams()
    params.lockstep, params.simulations, params.warmup, params.slack = True, 1, 100, 0
    params.replay.capacity, params.replay.value_lambda = 100, 0  # targets are the search's values
    with EvaluatorBackend(checkpoint.spec, CPU, evaluator=evaluator, batch_size=1) as evaluation:
        assembler = _core.ChannelAssembler(evaluation.model, params)
        assembler.start()
        for result, draw_chance in ("draw", 1), ("win", 0), ("draw", 1):
            assembler.update_model(blob_expecting(result))
            for _ in range(3):  # until the buffer holds nothing older
                assert assembler.wait_for_batch(400, 60.0)
                batch = assembler.sample(400)
            stones = 25 - batch["legal"].sum(1)
            for seat in 0, 1:
                early = (stones % 2 == seat) & (stones < 7)  # before any win can be proven
                assert early.any()
                np.testing.assert_allclose(batch["value"][early, 1], draw_chance, atol=0.01)


def test_a_runner_with_two_slots_gives_each_query_its_own_answer(trained, monkeypatch):
    class Deferred(runners.BatchRunner):
        """Like a GPU, it reads a slot's input only later."""

        def launch(self, slot, count):
            pending[slot] = count
            most_pending.append(len(pending))

        def collect(self, slot):
            super().launch(slot, pending.pop(slot))
            return super().collect(slot)

    def make_runner(spec, device, **options):
        inputs = torch.zeros(2, 7, spec.encoder.packed_bytes, dtype=torch.uint8)
        return Deferred(runners.PackedInputNetwork(spec, device, torch.float32), inputs)

    pending, most_pending = {}, []
    checkpoint = newest(trained)
    states = random_states(checkpoint.spec.game, 100)
    expected = scripted_answers(checkpoint, states)
    monkeypatch.setattr("pypolygames.inference.runners.make_runner", make_runner)
    np.testing.assert_allclose(scripted_answers(checkpoint, states), expected, atol=1e-5)
    assert max(most_pending) == 2


def test_several_devices_share_the_queries(trained):
    checkpoint = newest(trained)
    states = random_states(checkpoint.spec.game, 200)
    with EvaluatorBackend(checkpoint.spec, CPU * 2, evaluator="channel", batch_size=5) as both:
        both.model.update(weights_blob(checkpoint.weights))
        found = answers(both.uncached, states)
    np.testing.assert_allclose(found, scripted_answers(checkpoint, states), atol=1e-5)


def test_a_failure_in_the_network_reaches_the_search(trained, monkeypatch):
    monkeypatch.setattr(runners.BatchRunner, "launch", lambda *arguments: 1 / 0)
    checkpoint = newest(trained)
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        scripted_answers(checkpoint, random_states(checkpoint.spec.game, 1))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda weights: weights.pop("value.bias"), "Missing key"),
        (lambda weights: weights.update(other=torch.ones(1)), "Unexpected key"),
    ],
)
def test_the_channel_refuses_the_weights_of_another_network(trained, change, cause):
    checkpoint = newest(trained)
    change(checkpoint.weights)
    with pytest.raises(RuntimeError, match=cause):
        scripted_answers(checkpoint, random_states(checkpoint.spec.game, 1))


def test_the_batch_size_grows_while_that_pays():
    def out_of_memory(size):
        if size > 256:
            raise torch.OutOfMemoryError
        return 1e-3

    assert runners.find_batch_size(lambda size: 1e-3) == runners.LARGEST_GPU_BATCH
    assert runners.find_batch_size(lambda size: 1e-5 * max(size, 256)) == 256
    assert runners.find_batch_size(lambda size: 0.015 + 3e-5 * size) == 128
    assert runners.find_batch_size(lambda size: 5e-3 if size == 64 else 1e-3) == 2048
    assert runners.find_batch_size(out_of_memory) == 128
    assert runners.graph_sizes(256) == [4, 16, 32, 64, 96, 128, 160, 192, 224, 256]


@needs_integers
@pytest.mark.parametrize(("fast", "precision"), [(True, "int8"), (False, "float32")])
def test_the_precision_is_named_before_there_is_anything_to_calibrate_on(fast, precision):
    with EvaluatorBackend(newest("pretrained:Go9").spec, CPU, fast=fast) as native:
        assert precision in str(native)
