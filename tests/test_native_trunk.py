"""The native trunk against torch's own layers."""

import copy
import gc
import subprocess
import sys
import types

import numpy as np
import pytest
import torch
from torch import distributed, nn

from pypolygames import _core
from pypolygames.models import torchscript
from pypolygames.models.native_trunk import native_view, supports
from pypolygames.models.resnet import ResNet
from pypolygames.params.model import ModelSettings
from tests.helpers import LOOPBACK

# The largest error in a tensor, as a share of its largest number, against torch in float64.
OUTPUT_TOLERANCE = 1e-4
GRADIENT_TOLERANCE = 5e-4
# Rounding may take a unit that is this near its ReLU's kink, or a maximum this near the runner-up,
# to the other side. Its gradient is then different, and neither is wrong.
MARGIN = 2e-5

# height, width, planes, channels, blocks, batch, threads. Between them they have every length of
# tile, whole and cut short, in both directions.
CASES = [
    (6, 7, 3, 32, 4, 2, 1),
    (6, 7, 2, 8, 2, 37, 1),
    (9, 9, 9, 64, 2, 2, 2),
    (19, 19, 17, 8, 1, 2, 1),
    (1, 2, 1, 1, 2, 19, 3),
    (1, 13, 4, 17, 2, 5, 2),
    (11, 1, 40, 16, 1, 3, 4),
    (2, 3, 5, 48, 5, 7, 3),
    (3, 4, 3, 80, 1, 4, 1),
    (4, 5, 1, 33, 0, 9, 2),
    (5, 6, 16, 1, 3, 6, 1),
    (7, 7, 3, 17, 2, 3, 1),
    (8, 10, 3, 8, 2, 11, 2),
    (13, 8, 2, 4, 3, 3, 1),
]


def network(height=6, width=7, planes=3, channels=8, blocks=2, seed=0):
    """With batch norms that are not the identity, and differ in their settings."""
    torch.manual_seed(seed)
    game = types.SimpleNamespace(value_outputs=3)
    sizes = {"height": height, "width": width, "channels": planes, "bit_planes": planes}
    moves = {"policy_planes": 2 * (channels != 17), "extra_logits": 3}  # with 17, a dense policy
    encoder = types.SimpleNamespace(**sizes, **moves, field_planes=0)
    heads = {"predict_end_state": blocks > 0, "predict_n_states": blocks // 2}
    settings = ModelSettings(blocks=blocks, channels=channels, **heads)
    module = ResNet(game, encoder, settings).to(memory_format=torch.channels_last)
    for i, norm in enumerate(m for m in module.modules() if isinstance(m, nn.BatchNorm2d)):
        nn.init.uniform_(norm.weight, 0.5, 1.5)
        nn.init.uniform_(norm.bias, -0.3, 0.5)
        nn.init.uniform_(norm.running_mean, -1, 1)
        norm.num_batches_tracked += i
        norm.momentum, norm.eps = [(0.1, 1e-5), (0.7, 1e-2), (None, 1e-3)][i % 3]
    return module


def boards(batch=4, height=6, width=7, planes=3):
    return torch.randn(batch, height, width, planes).permute(0, 3, 1, 2)


def loss_of(outputs):
    generator = torch.Generator().manual_seed(0)
    return sum(
        (output * torch.randn(output.shape, generator=generator)).sum()
        for _, output in sorted(outputs.items())
    )


def step(view, planes):
    """The outputs, the gradients and the buffers after one pass."""
    outputs = view(planes)
    names, weights = zip(*view.named_parameters(), strict=True)
    gradients = torch.autograd.grad(loss_of(outputs), weights)
    return outputs, dict(zip(names, gradients, strict=True)), dict(view.named_buffers())


def assert_near(found, expected, tolerance):
    assert found.keys() == expected.keys()
    sizes = {name: float(tensor.detach().abs().max()) for name, tensor in expected.items()}
    least = max(sizes.values()) / 1000  # the terms of a gradient may all but cancel
    for name, tensor in expected.items():
        assert (found[name] - tensor).abs().max() <= tolerance * max(sizes[name], least), name


def assert_same_step(found, expected):
    tolerances = OUTPUT_TOLERANCE, GRADIENT_TOLERANCE, OUTPUT_TOLERANCE
    for arguments in zip(found, expected, tolerances, strict=True):
        assert_near(*arguments)


class Margin(torch.overrides.TorchFunctionMode):
    """Finds how near a pass comes to a point where it has no gradient."""

    least = float("inf")

    def __torch_function__(self, function, kinds, arguments=(), keywords=None):
        if function in (torch.relu, torch.relu_):
            self.least = min(self.least, arguments[0].detach().abs().min())
        elif "max_pool" in function.__name__:
            first, second = arguments[0].detach().flatten(2).topk(2).values.unbind(2)
            self.least = min(self.least, (first - second).where(first > 0, 1).min())
        return function(*arguments, **keywords or {})


def smooth_case(module, *sizes):
    """Planes at which the network has a gradient, and torch's step on them in float64."""
    while True:
        planes = boards(*sizes)
        with Margin() as margin:
            expected = step(copy.deepcopy(module).double(), planes.double())
        if margin.least > MARGIN:
            return planes, expected


@pytest.fixture(autouse=True)
def one_torch_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_outputs_gradients_and_statistics_equal_torchs(case):
    height, width, inputs, channels, blocks, batch, threads = case
    module = network(height, width, inputs, channels, blocks)
    planes, expected = smooth_case(module, batch, height, width, inputs)
    for kernels in _core.supported_kernels():
        view = native_view(copy.deepcopy(module), threads=threads, kernels=kernels)
        assert_same_step(step(view, planes), expected)


def test_one_view_takes_any_batch_board_and_memory_layout():
    module = network().to(memory_format=torch.contiguous_format)
    view = native_view(module)
    for sizes in (4, 6, 7), (4, 6, 7), (3, 6, 7), (3, 5, 2):
        planes, expected = smooth_case(module, *sizes)
        assert_same_step(step(view, planes.contiguous()), expected)


@pytest.mark.parametrize("layout", [torch.channels_last, torch.contiguous_format])
@pytest.mark.parametrize("inputs", [1, 3])
def test_gradients_have_their_parameters_strides(layout, inputs):
    module = network(planes=inputs).to(memory_format=layout)
    _, gradients, _ = step(native_view(module), boards(planes=inputs))
    for name, weight in module.named_parameters():
        assert weight.dim() < 4 or gradients[name].stride() == weight.stride()


@pytest.mark.parametrize("threads", [1, 3])
def test_a_step_is_repeatable_to_the_bit(threads):
    planes = boards(40)
    for found, expected in zip(
        *(step(native_view(network(), threads=threads), planes) for _ in range(2)), strict=True
    ):
        assert_near(found, expected, 0)


def test_a_scripted_view_shares_the_networks_state_and_outlives_the_eager_one():
    module = network()
    scripted = torchscript.script(native_view(module))
    gc.collect()
    own, shared = (m.state_dict(keep_vars=True) for m in (module, scripted))
    assert list(own) == list(shared)
    assert all(own[name] is shared[name] for name in own)
    for _ in range(3):  # TorchScript optimises a graph once it has run
        planes, expected = smooth_case(module)
        assert_same_step(step(scripted, planes), expected)


def test_in_evaluation_mode_it_is_the_network_itself():
    module, planes = network(), boards()
    view = native_view(module)
    scripted = torchscript.script(view)
    expected = copy.deepcopy(module).eval()(planes)
    assert_near(scripted.eval()(planes), expected, OUTPUT_TOLERANCE)
    assert_near(view.eval()(planes), expected, OUTPUT_TOLERANCE)


def test_the_trunk_stays_in_float32_under_autocast():
    plain, mixed, planes = network(), network(), boards()
    native_view(plain)(planes)
    with torch.autocast("cpu", torch.bfloat16):
        _, gradients, buffers = step(torchscript.script(native_view(mixed)), planes)
    assert_near(buffers, dict(plain.named_buffers()), 0)
    assert all(g.dtype == torch.float32 and g.isfinite().all() for g in gradients.values())


def test_distributed_data_parallel_wraps_it(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", LOOPBACK)
    distributed.init_process_group("gloo", f"file://{tmp_path}/store", rank=0, world_size=1)
    try:
        module = network()
        view = torchscript.script(native_view(module))
        wrapped = nn.parallel.DistributedDataParallel(view, gradient_as_bucket_view=True)
        for _ in range(2):
            planes, (_, expected, _) = smooth_case(module)
            module.zero_grad()
            loss_of(wrapped(planes)).backward()
            found = {name: weight.grad for name, weight in module.named_parameters()}
            assert_near(found, expected, GRADIENT_TOLERANCE)
    finally:
        distributed.destroy_process_group()


def test_both_learn_fixed_data_to_the_same_loss():
    def train(view):
        optimizer = torch.optim.SGD(view.parameters(), 0.05, momentum=0.9)
        losses = []
        for i in range(60):
            outputs = view(planes[i % 4])
            loss = nn.functional.cross_entropy(outputs["policy"][:, :42], targets[i % 4])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        return losses

    module = network(channels=16)
    planes = boards(4 * 32).chunk(4)
    targets = [(3 * part[:, 0].roll(1, 1)).flatten(1).softmax(1) for part in planes]
    native, expected = train(native_view(copy.deepcopy(module))), train(module)
    assert expected[-1] < expected[0] / 2
    assert native == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("poison", [float("nan"), float("inf")])
def test_a_number_that_is_not_finite_shows_and_leaves_no_trace(poison):
    module = network(channels=17)
    view, (planes, expected) = native_view(module), smooth_case(module)
    state, spoiled = copy.deepcopy(module.state_dict()), planes.clone()
    spoiled[1, 0, 2, 3] = poison
    outputs, gradients, _ = step(view, spoiled)
    assert not outputs["value"].isfinite().any()
    assert not gradients["stem.conv.weight"].isfinite().all()
    module.load_state_dict(state)
    assert_same_step(step(view, planes), expected)


def test_other_networks_are_left_to_torch():
    assert supports(network())
    for other in network(1, 1), network().double(), network().to("meta"), nn.Linear(2, 2):
        assert not supports(other)
        with pytest.raises(ValueError, match="only the default network"):
            native_view(other)


def test_gradients_that_it_cannot_give_are_refused():
    view = native_view(network())
    earlier = view(boards())
    view(boards())
    with pytest.raises(RuntimeError, match="latest batch"):
        loss_of(earlier).backward()
    with pytest.raises(RuntimeError, match="input planes"):
        view(boards().requires_grad_())


@pytest.mark.parametrize(
    "change",
    [
        {"batch": 0},
        {"batch": 1, "height": 1, "width": 1},
        {"channels": -1},
        {"channels": 2**31 - 1},
        {"height": 2**30, "width": 2**30},
        {"threads": 0},
        {"kernels": "abacus"},
    ],
    ids=str,
)
def test_bad_sizes_are_refused(change):
    sizes = {"batch": 2, "height": 3, "width": 4, "planes": 5, "channels": 6, "outputs": 7}
    with pytest.raises(ValueError):
        _core.Trunk(**sizes | change, pooling=[])


def test_bad_arrays_are_refused():
    def zeros(*shape):
        return np.zeros(shape, np.float32)

    def spoiled(array):
        unaligned = np.zeros(array.nbytes + 1, np.uint8)[1:].view(np.float32).reshape(array.shape)
        return [array[1:], array[None], array[..., ::-1], array.astype(float), unaligned, None]

    trunk = _core.Trunk(2, 3, 4, 5, 6, 7, [])
    parameters = [zeros(6, 3, 3, 5), zeros(6), zeros(6), zeros(7, 6), zeros(7)]
    shared = {"cells": zeros(2, 3, 4, 7), "pooled": zeros(2, 12), "parameters": parameters}
    forward = {"planes": zeros(2, 3, 4, 5), "epsilons": [1e-5], "statistics": zeros(1, 2, 6)}
    with pytest.raises(RuntimeError, match="needs a forward pass"):
        trunk.backward(**shared)
    for call, good in (trunk.forward, shared | forward), (trunk.backward, shared):
        call(**good)
        bad = [{"parameters": [wrong, *parameters[1:]]} for wrong in spoiled(parameters[0])]
        for name, value in good.items():
            wrongs = [value[1:], value * 2] if isinstance(value, list) else spoiled(value)
            bad += [{name: wrong} for wrong in wrongs]
        for change in bad:
            with pytest.raises((TypeError, ValueError)):
                call(**good | change)
    parameters[1].flags.writeable = False
    with pytest.raises(ValueError, match="writeable"):
        trunk.backward(**shared)


def test_a_step_does_not_import_torchs_compiler():
    code = """
import sys, torch
from pypolygames import _core
from pypolygames.models import native_trunk, spec, torchscript
model = spec.ModelSpec.default(_core.load_game("Connect4"), 2, 8)
view = torchscript.script(native_trunk.native_view(model.build()))
view(torch.rand(2, model.encoder.channels, 6, 7))["value"].sum().backward()
assert "torch._dynamo" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
