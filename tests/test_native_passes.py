"""The native passes against torch's own layers."""

import copy
import gc
import types

import numpy as np
import pytest
import torch
from torch import nn

from pypolygames import _core
from pypolygames.models import torchscript
from pypolygames.models.flat_view import FlatView
from pypolygames.models.native_passes import NativePasses, NativeView, supports
from pypolygames.models.resnet import ResNet
from pypolygames.params.model import ModelSettings

pytestmark = pytest.mark.usefixtures("one_torch_thread")

# The largest error in a tensor, as a share of its largest number, against torch in float64. The
# longest tiles, of nine cells each way, set them.
OUTPUT_TOLERANCE = 3e-4
GRADIENT_TOLERANCE = 1e-3
# Rounding may take a unit that is this near its ReLU's kink, or a maximum this near the runner-up,
# to the other side. Its gradient is then different, and neither is wrong.
MARGIN = 1e-4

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
    (8, 9, 32, 32, 1, 3, 1),
    (17, 15, 2, 5, 1, 2, 2),
    # With no board.
    (1, 1, 30, 32, 2, 16, 1),
    (1, 1, 9000, 17, 3, 7, 3),
    (1, 1, 1, 5, 0, 3, 4),
]
FLAT = {"height": 1, "width": 1}
SIZES = {"batch": 2, "height": 3, "width": 4, "planes": 5, "channels": 6, "pooling": []} | {
    "policy_features": 7,
    "extra_logits": 0,
    "is_dense": False,
    "values": 3,
    "auxiliary": [],
}


def network(height=6, width=7, planes=3, channels=8, blocks=2, seed=0):
    """With batch norms that are not the identity, and differ in their settings."""
    torch.manual_seed(seed)
    game = types.SimpleNamespace(value_outputs=3)
    sizes = {"height": height, "width": width, "channels": planes, "bit_planes": planes}
    is_dense = channels == 17 or height * width == 1  # its policy
    moves = {"policy_planes": 2 * (not is_dense), "extra_logits": 3}
    encoder = types.SimpleNamespace(**sizes, **moves, field_planes=0, feature_planes=0)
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


def native_view(module, **options):
    return NativeView(NativePasses(module, **options))


def step(module, planes, view=None):
    """The outputs, and the module's gradients and buffers, after one pass."""
    outputs = (module if view is None else view)(planes)
    names, weights = zip(*module.named_parameters(), strict=True)
    gradients = torch.autograd.grad(loss_of(outputs), weights)
    return outputs, dict(zip(names, gradients, strict=True)), dict(module.named_buffers())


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
        elif "max_pool" in function.__name__ and arguments[0][0, 0].numel() > 1:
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


@pytest.mark.parametrize("case", CASES, ids=str)
def test_outputs_gradients_and_statistics_equal_torchs(case):
    height, width, inputs, channels, blocks, batch, threads = case
    module = network(height, width, inputs, channels, blocks)
    planes, expected = smooth_case(module, batch, height, width, inputs)
    for kernels in _core.supported_kernels():
        twin = copy.deepcopy(module)
        view = native_view(twin, threads=threads, kernels=kernels)
        assert_same_step(step(twin, planes, view), expected)


def test_kept_statistics_give_the_step_of_the_flat_view_and_do_not_change():
    module, planes = network(1, 1, channels=20), boards(9, 1, 1)
    before = copy.deepcopy(dict(module.named_buffers()))
    found = step(module, planes, native_view(module, keeps_statistics=True))
    assert_near(found[2], before, 0)
    assert_same_step(found, step(module, planes, FlatView(module)))


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_one_view_takes_any_batch_board_and_layout_of_planes(threads):
    module = network()
    view = NativeView(NativePasses(module, threads=threads))
    for sizes in (4, 6, 7), (4, 6, 7), (3, 6, 7), (3, 5, 2):
        planes, expected = smooth_case(module, *sizes)
        assert_same_step(step(module, planes.contiguous(), view), expected)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_step_is_repeatable_to_the_bit(threads):
    planes, modules = boards(40), [network(), network()]
    steps = (step(module, planes, native_view(module, threads=threads)) for module in modules)
    for found, expected in zip(*steps, strict=True):
        assert_near(found, expected, 0)


def test_a_scripted_view_shares_the_networks_weights_and_outlives_the_eager_one():
    module = network()
    scripted = torchscript.script(native_view(module))
    gc.collect()
    assert sorted(map(id, scripted.parameters())) == sorted(map(id, module.parameters()))
    for _ in range(3):  # TorchScript optimises a graph once it has run
        planes, expected = smooth_case(module)
        assert_same_step(step(module, planes, scripted), expected)


@pytest.mark.parametrize("poison", [float("nan"), float("inf")])
def test_a_number_that_is_not_finite_shows_and_leaves_no_trace(poison):
    module = network(channels=17)
    view, (planes, expected) = native_view(module), smooth_case(module)
    state, spoiled = copy.deepcopy(module.state_dict()), planes.clone()
    spoiled[1, 0, 2, 3] = poison
    outputs, gradients, _ = step(module, spoiled, view)
    assert not outputs["value"].isfinite().any()
    assert not gradients["stem.conv.weight"].isfinite().all()
    module.load_state_dict(state)
    assert_same_step(step(module, planes, view), expected)


def test_other_networks_are_left_to_torch():
    assert supports(network())
    channels_first = network().to(memory_format=torch.contiguous_format)
    moved = network().double(), network().to("meta"), channels_first
    for other in nn.Linear(2, 2), *moved:
        assert not supports(other)
        with pytest.raises(ValueError, match="only the default network"):
            native_view(other)


def test_what_it_cannot_do_is_refused():
    view = native_view(module := network())
    earlier = view(boards())
    view(boards())
    with pytest.raises(RuntimeError, match="latest batch"):
        loss_of(earlier).backward()
    with pytest.raises(RuntimeError, match="input planes"):
        view(boards().requires_grad_())
    with pytest.raises(RuntimeError, match="for training"):
        view.eval()(boards())
    module.stem.conv.weight.data = module.stem.conv.weight.clone()
    with pytest.raises(RuntimeError, match="have moved"):
        view.train()(boards())


@pytest.mark.parametrize(
    "change",
    [
        {"batch": 0},
        {"batch": 1, "height": 1, "width": 1},
        {"channels": -1},
        {"channels": 2**31 - 1},
        {"height": 2**30, "width": 2**30},
        {"policy_features": 0},
        {"auxiliary": [3, -1]},
        {"auxiliary": [8000, 8000]},
        {"extra_logits": -1},
        {"extra_logits": 0, "is_dense": True},
        {"values": 0},
        {"threads": 0},
        {"kernels": "abacus"},
        FLAT | {"planes": 0},
        FLAT | {"planes": 2**30},
        FLAT | {"auxiliary": [0]},
        FLAT | {"pooling": [True]},
    ],
    ids=str,
)
def test_bad_sizes_are_refused(change):
    for good in SIZES, SIZES | FLAT:
        _core.Passes(**good)
    with pytest.raises(ValueError):
        _core.Passes(**SIZES | change)


def test_bad_arrays_are_refused():
    def zeros(*shape):
        return np.zeros(shape, np.float32)

    def spoiled(array):
        unaligned = np.zeros(array.nbytes + 1, np.uint8)[1:].view(np.float32).reshape(array.shape)
        return [array[1:], array[None], array[..., ::-1], array.astype(float), unaligned, None]

    def wrongs(value):
        """The arguments of the wrong kind that are nearest to it."""
        if isinstance(value, np.ndarray):
            return spoiled(value)
        if not isinstance(value, list | tuple):
            return []
        changed = ([wrong, *value[1:]] for wrong in wrongs(value[0]))
        return [value[1:], value * 2, *changed]

    passes, muon = _core.Passes(**SIZES), _core.Muon(2, 5, (1, 2, 3), 1)
    parameters = [zeros(*shape) for shape in passes.parameter_shapes]
    shared = {"outputs": [zeros(2, 84), zeros(2, 3)], "parameters": parameters}
    forward = {"planes": zeros(2, 3, 4, 5), "norms": [(zeros(6), zeros(6), 0.1, 1e-5, False)]}
    matrices = {name: [zeros(2, 5)] for name in ("weights", "gradients", "momenta")}
    with pytest.raises(RuntimeError, match="needs a forward pass"):
        passes.backward(**shared)
    for call, good in [
        (passes.forward, shared | forward),
        (passes.backward, shared),
        (muon.step, matrices | {"momentum": 0.9, "shrink": 1, "size": 1}),
    ]:
        call(**good)
        for name, value in good.items():
            for wrong in wrongs(value):
                with pytest.raises((TypeError, ValueError)):
                    call(**good | {name: wrong})
    parameters[1].flags.writeable = False
    with pytest.raises(ValueError, match="writeable"):
        passes.backward(**shared)
    for orbits in [[0, 4]], [[-1, 0]], [0, 1], [[]]:
        with pytest.raises(ValueError):
            _core.average_orbits(zeros(4), np.array(orbits, np.int32))
    with pytest.raises(ValueError, match="out of range"):
        _core.cross_entropy(zeros(1, 3), zeros(1, 1), 1, terms=np.array([[[0, 3]]]))
    for wrong in zeros(2, 4), zeros(3, 3), zeros(0, 3):
        for loss in _core.cross_entropy, _core.squared_error:
            with pytest.raises(ValueError):
                loss(zeros(2, 3), wrong, 1)
    with pytest.raises(ValueError):
        _core.binary_cross_entropy(zeros(2, 4, 1, 3), zeros(2, 1, 4, 2), 1)
    with pytest.raises(ValueError):
        _core.AdamW([[zeros(3), zeros(3), zeros(3), zeros(2), zeros(1)]])
