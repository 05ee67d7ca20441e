"""The logic of the GPU path, against stand-ins that do what PyTorch documents."""

import contextlib
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from pypolygames import _core
from pypolygames.errors import UserError
from pypolygames.inference import devices, runners, server
from pypolygames.models import weights as weights_module
from pypolygames.params.train import ActorSettings
from pypolygames.training import speed
from pypolygames.training.control.ranks import Ranks
from pypolygames.training.control.stopwatch import Stopwatch
from pypolygames.training.learner import learner, optimizers
from pypolygames.training.recipe.resources import share_machine
from pypolygames.training.selfplay import sampler
from tests.helpers import ROOT, TINY, converse, latest, newest, prepare, stirred

CPU = torch.device("cpu")
MATCH = ["eval", "--checkpoint=pretrained:Connect4@1", "--opponent=random", "--num_game_eval=2"]
MATCH += ["--evaluator=channel"]  # which looks for a GPU
TRAIN = ["train", "--game=Connect4", "--checkpoint_dir=run", *TINY, "--eval_share=0"]


def pretend_gpus(monkeypatch, count, capability=(9, 0), built="sm_75 sm_80 sm_90 compute_90"):
    facts = {"is_available": True, "device_count": count, "get_arch_list": built.split()}
    facts |= {"get_device_capability": capability, "get_device_name": "the card", "init": None}
    for name, fact in facts.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, fact=fact: fact)


@pytest.mark.parametrize("capability", [(7, 5), (8, 6), (9, 0), (12, 0)])
def test_a_card_that_has_kernels_is_chosen(monkeypatch, capability):
    pretend_gpus(monkeypatch, 1, capability)
    assert devices.find_devices([]) == [torch.device("cuda:0")]


@pytest.mark.parametrize("capability", [(6, 1), (7, 0)])
def test_an_older_card_is_passed_over_unless_it_is_named(monkeypatch, cli, capability):
    pretend_gpus(monkeypatch, 1, capability)
    cli(*MATCH)
    assert "no kernels for the card (sm_{}{}), so the CPU is used".format(*capability) in cli.err
    with pytest.raises(UserError, match="no kernels"):
        devices.find_devices(["cuda"])


def test_a_driver_that_is_too_old_is_named(monkeypatch, cli):
    def start(*_):
        raise RuntimeError(
            "The NVIDIA driver on your system is too old (found version 12020). Please update it."
        )

    pretend_gpus(monkeypatch, 1)  # the driver's own library still counts the cards
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    for name in "init", "get_device_capability", "get_device_name":
        monkeypatch.setattr(torch.cuda, name, start)
    cli(*MATCH)
    assert "too old (found version 12020)), so the CPU is used" in cli.err
    assert "too old" in cli.refusal(*MATCH, "--devices=cuda")
    assert "too old" in cli.refusal(*TRAIN, "--devices=cuda")


def test_a_build_without_cuda_is_named(monkeypatch):
    pretend_gpus(monkeypatch, 0)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    with pytest.raises(UserError, match="this build of PyTorch has no CUDA"):
        devices.find_devices(["cuda"])


class BatchNormLayouts(TorchDispatchMode):
    """Notes whether each input of batch norm's backward pass is contiguous."""

    def __init__(self):
        super().__init__()
        self.contiguous = set()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation is torch.ops.aten.native_batch_norm_backward.default:
            self.contiguous.add(args[1].is_contiguous())
        return operation(*args, **kwargs or {})


@pytest.mark.parametrize("flags", [[], ["--model_name=ResConvConvLogitPoolModelV2", "--bn"]])
def test_apples_gpu_learns_the_same_with_nothing_channels_last(monkeypatch, cli, flags):
    train = [*TRAIN, *flags, "--num_epoch=1", "--deterministic", "--learner=torch", "--amp=false"]
    cli(*train)
    shutil.copytree("run", "usual")
    cli(*train, "--checkpoint_dir=usual")
    before = newest("run").weights
    monkeypatch.setattr(devices, "_WITHOUT_CHANNELS_LAST", ("cpu",))
    with BatchNormLayouts() as layouts:
        cli(*train)  # with the optimiser's state from the other layout
    assert layouts.contiguous == {True}
    found, usual = newest("run").weights, newest("usual").weights
    for name in (name for name, weight in found.items() if weight.dim() == 4):
        assert (found[name] - usual[name]).norm() < 0.02 * (usual[name] - before[name]).norm()


@pytest.mark.parametrize(
    ("target", "call"),
    [("aarch64-macos", b"_pthread_set_qos_class_self_np"), ("x86_64-linux-gnu", b"setpriority")],
)
def test_actors_lower_their_priority_on_each_system(target, call):
    pytest.importorskip("ziglang")
    command = [sys.executable, "-m", "ziglang", "c++", "-target", target, "-I", ROOT, "-O2", "-g0"]
    subprocess.run([*command, "-c", ROOT / "cpp/selfplay/priority.cc", "-o", "own.o"], check=True)
    assert call in Path("own.o").read_bytes()


def test_apples_gpu_may_be_named_where_there_is_one(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(UserError, match="no Apple GPU"):
        devices.find_devices(["mps"])
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert devices.find_devices(["MPS"]) == [torch.device("mps")]
    shared = share_machine([torch.device("mps")], stirred("Hex5").spec, ActorSettings())
    assert (shared.learner_device.type, shared.inference_devices) == ("mps", [CPU])


def test_each_thread_that_uses_a_device_chooses_it_first(monkeypatch, cli):
    threads = []
    for module in server, sampler:
        monkeypatch.setattr(
            module, "use_device", lambda _: threads.append(threading.current_thread().name)
        )
    monkeypatch.setattr(sampler, "is_cuda", lambda _: True)
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda tensor: tensor)
    cli(*TRAIN, "--num_epoch=1", "--evaluator=channel")
    assert {name[:7] for name in threads} == {"channel", "prefetc"}


def test_a_step_on_a_device_reads_nothing_back_and_a_bad_one_spoils_nothing(monkeypatch):
    monkeypatch.setattr(optimizers, "_SYNCHRONOUS_DEVICES", ())
    config, _, state = prepare(
        {"game": "Connect4", "blocks": 1, "channels": 32, "learner": "torch", "amp": False}
    )
    own = learner.Learner(state.start, config.settings, CPU, Stopwatch())
    batch = speed.training_batches(state.start, config.settings, 1)[0]

    def read(*_):
        raise AssertionError("it waits for the device")

    with monkeypatch.context() as patch:
        for name in "__bool__", "item", "__float__", "tolist", "cpu":
            patch.setattr(torch.Tensor, name, read)
        own.step(batch, 0.001)
        spoilt = own.step(batch | {"planes": batch["planes"] * torch.nan}, 0.001)
    assert spoilt["loss"].isnan() and all(
        w.isfinite().all() for w in own.module.state_dict().values()
    )
    own._probe = batch["planes"]
    own.synchronize()
    assert own._recovery._skips_in_a_row == 1 and own._recovery.lr_scale == 1
    for _ in range(40):
        own.step(batch | {"planes": batch["planes"] * torch.nan}, 0.001)
    own._probe = batch["planes"]
    own.synchronize()
    assert own._recovery.lr_scale == 0.5


def test_the_channels_weights_do_not_pass_through_bytes(monkeypatch, cli):
    monkeypatch.setattr(weights_module, "weights_blob", None)
    cli(*TRAIN, "--num_epoch=3", "--evaluator=channel")
    assert latest("step") == 15


def test_after_a_rank_has_failed_the_save_is_of_the_last_push(monkeypatch):
    config, _, state = prepare({"game": "Connect4", "blocks": 1, "channels": 8})
    own, aborted = learner.Learner(state.start, config.settings, CPU, Stopwatch()), []
    own.step(speed.training_batches(state.start, config.settings, 1)[0], 0.001)
    pushed = {name: tensor.clone() for name, tensor in own.synchronize().items()}
    own.step(speed.training_batches(state.start, config.settings, 1)[0], 0.001)
    monkeypatch.setattr(Ranks, "abort_gradients", lambda _: aborted.append(True))
    own._ranks, own._device = Ranks(0, 2), torch.device("cuda")
    own.leave_failed_ranks()
    monkeypatch.setattr(learner, "wait_for", lambda device: None)
    own.synchronize(alone=True)  # any collective call would fail, as there is no group
    assert aborted and all(torch.equal(t, pushed[name]) for name, t in own.snapshot()[0].items())


@contextlib.contextmanager
def unserved(game, count):
    channels = [_core.Channel(game, game.encoders[0]) for _ in range(count)]
    try:
        for channel in channels:
            channel.update(_core.pack_weights({}))
        yield channels
    finally:
        for channel in channels:
            channel.close("the test is over")


def waiting(channel, game):
    """How many queries one batch has, once there are any."""
    room, deadline = (
        np.zeros((10_000, game.encoders[0].packed_bytes), np.uint8),
        time.monotonic() + 20,
    )
    while not (count := channel.gather(0, room, wait=False)) and time.monotonic() < deadline:
        time.sleep(0.01)
    return count


def test_the_league_is_asked_all_at_once_and_a_run_begins_with_few_games():
    game, params = _core.load_game("Connect4"), _core.AssemblerParams()
    params.league_share, params.self_play.leaves_per_actor, params.self_play.first_games = (
        1,
        2000,
        60,
    )
    with unserved(game, 3) as channels:
        assembler = _core.ChannelAssembler(channels[0], params)
        for name, member in zip("ab", channels[1:], strict=True):
            assembler.add_tournament_model(name, member, 0)
        assembler.start()
        counts = [waiting(channel, game) for channel in channels]
    assembler.close()
    assert min(counts) > 0 and sum(counts) == 60


def test_the_warm_up_does_not_wait_for_the_longest_games():
    params = _core.AssemblerParams()
    params.lockstep, params.simulations, params.warmup = True, 2, 1
    params.self_play.leaves_per_actor = 64
    model = speed.native_model(stirred("Go5", blocks=1, channels=8), _core.Precision.float32)
    assembler = _core.ChannelAssembler(model, params)
    assembler.start()
    assert assembler.wait_for_batch(1, 100.0)
    # The short ones have ended, and a few that began after them.
    assert 48 <= assembler.stats().games < 64


def test_no_games_are_added_until_the_first_have_ended():
    params = _core.AssemblerParams()
    params.lockstep, params.simulations, params.warmup = True, 2, 1
    params.self_play.leaves_per_actor, params.self_play.first_games = 4000, 32
    model = speed.native_model(stirred("Go5", blocks=1, channels=8), _core.Precision.float32)
    assembler = _core.ChannelAssembler(model, params)
    assembler.start()
    assert assembler.wait_for_batch(1, 100.0)
    in_play = assembler.stats().positions - assembler.buffer_size()
    assert in_play < 0.5 * assembler.buffer_size()


@pytest.mark.parametrize(
    ("flags", "device"),
    [
        ({"game": "Chess", "method": "alphabeta"}, "cpu"),
        ({"game": str(ROOT / "examples/by_hand/kalah.py")}, "cpu"),
        ({"game": "Chess"}, "meta"),
        ({"game": "Chess", "method": "alphabeta", "devices": ["cuda"]}, "meta"),
    ],
)
def test_a_gpu_is_passed_over_where_it_would_be_slower(monkeypatch, flags, device):
    monkeypatch.setattr(Ranks, "own_devices", lambda ranks, names: [torch.device("meta")])
    assert prepare(flags)[1].learner_device.type == device


@pytest.mark.deep
def test_learning_starts_before_most_of_many_games_have_begun(cli):
    flags = ["--num_game=1", "--per_thread_batchsize=6144", "--num_epoch=1", "--evaluator=channel"]
    cli(*TRAIN, *flags)
    assert newest("run").counters.num_add < 6144 * 7  # the shortest game has seven plies


def test_a_long_search_sends_large_batches(monkeypatch, cli):
    sizes, launch = [], runners.BatchRunner.launch
    monkeypatch.setattr(runners, "CPU_BATCH_SIZE", 256)
    monkeypatch.setattr(
        runners.BatchRunner,
        "launch",
        lambda own, slot, count: sizes.append(count) or launch(own, slot, count),
    )
    stirred("Hex7", "net.pt.gz", blocks=1, channels=8)
    flags = [
        "--checkpoint=net.pt.gz",
        "--evaluator=channel",
        "--num_rollouts=6000",
        "--num_actor=1",
    ]
    converse(cli, monkeypatch, "genmove b\n", "gtp", *flags)
    assert max(sizes[:10]) <= 4 and max(sizes) > 100
