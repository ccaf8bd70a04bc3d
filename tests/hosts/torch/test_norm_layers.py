"""Layer, RMS, group, batch and instance norm, forward and backward."""

import copy
import functools
import itertools

import pytest
import torch
import torch.nn.functional as F
from host_checks import assert_same_bits, sample, served
from torch import nn
from torch_checks import (
    assert_agrees_with_stock,
    assert_raises_as_stock,
    leaf,
    plugin_serves,
    to_numpy,
    to_torch,
    with_gradients,
)

import treefold.torch
from treefold import _torch_plugin

SHAPE = (3, 6, 4, 5)
LAYERS = {
    "layer": ("layer_norm", lambda affine: nn.LayerNorm(SHAPE[2:], elementwise_affine=affine)),
    "rms": ("rms_norm", lambda affine: nn.RMSNorm(SHAPE[2:], elementwise_affine=affine)),
    "group": ("group_norm", lambda affine: nn.GroupNorm(2, 6, affine=affine)),
    "batch": ("batch_norm", lambda affine: nn.BatchNorm2d(6, momentum=0.3, affine=affine)),
    "instance": (
        "batch_norm",
        lambda affine: nn.InstanceNorm2d(6, affine=affine, track_running_stats=True),
    ),
}
every_layer = pytest.mark.parametrize("name", LAYERS)


def make_layer(name, device, dtype=torch.float64, affine=True):
    layer = LAYERS[name][1](affine).to(device, dtype)
    for seed, tensor in enumerate(layer.state_dict().values()):
        tensor.copy_(torch.from_numpy(sample(tensor.shape, seed=seed)).abs())
    return layer


def step(layer, x):
    """The output, every gradient, and the statistics that a copy of the layer is left with."""
    layer = copy.deepcopy(layer)
    return (*with_gradients(lambda x, *_: layer(x), x, *layer.parameters()), *layer.buffers())


def layouts(x):
    yield x
    yield x.contiguous(memory_format=torch.channels_last)
    yield torch.stack([x, x], -1)[..., 0]


@every_layer
@pytest.mark.parametrize("affine", [True, False])
@pytest.mark.parametrize("needs_input_gradient", [True, False])
def test_a_step_agrees_with_stock(name, affine, needs_input_gradient, device):
    layer = make_layer(name, device, affine=affine)
    inputs = list(layouts(leaf(device, SHAPE).requires_grad_(needs_input_gradient)))
    if name == "group" and not needs_input_gradient and torch.__version__ < "2.16":
        del inputs[1]  # Channels-last, on which the stock kernel of torch 2.10 crashes.
    ops = [LAYERS[name][0]]
    if needs_input_gradient or affine:
        ops.append("norm_backward" if needs_input_gradient else "norm_weight_backward")
    assert_agrees_with_stock(tuple(ops), *(functools.partial(step, layer, x) for x in inputs))


@every_layer
def test_any_layout_and_device_gives_the_same_bits(name, device):
    def bits(x):
        layer = make_layer(name, x.device, x.dtype)
        return to_numpy(with_gradients(lambda x, *_: layer(x), x, *layer.parameters()))

    with plugin_serves(LAYERS[name][0]):
        expected = bits(leaf("cpu", SHAPE, "float32"))
        for x in layouts(leaf(device, SHAPE, "float32")):
            assert_same_bits(bits(x), expected)


@every_layer
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.filterwarnings("ignore:Mismatch dtype")
def test_16_bit_inputs(name, dtype, mixed, device):
    x = leaf(device, SHAPE, dtype)
    layer = make_layer(name, device, torch.float32 if mixed else x.dtype)
    if mixed and device == "cuda" and name in ("layer", "group"):
        assert_raises_as_stock(lambda: layer(x))
        return
    stock, exact = step(layer, x), step(copy.deepcopy(layer).double(), x.double())
    with plugin_serves(LAYERS[name][0], "norm_backward"):
        actual = step(layer, x)
    assert [tensor.dtype for tensor in actual] == [tensor.dtype for tensor in stock]
    for ours, right in zip(actual, exact, strict=True):
        # The upstream gradient and the result are each rounded.
        bound = 2 * torch.finfo(x.dtype).eps * right.abs().max()
        assert (ours - right).abs().max() <= bound


def shifted_step(layer, x):
    """The gradients, and then the buffers, after an upstream gradient whose mean is 1."""
    upstream = to_torch(sample(x.shape, seed=1) / 3 + 1, x.device).bfloat16().to(x.dtype)
    leaves = [x] * x.requires_grad + list(layer.parameters())
    return *torch.autograd.grad(layer(x), leaves, upstream), *layer.buffers()


SHIFTED_LAYERS = {
    "layer": lambda eps: nn.LayerNorm([16, 16], eps),
    "group": lambda eps: nn.GroupNorm(2, 4, eps),
    "batch": lambda eps: nn.BatchNorm2d(4, eps),
    "instance": lambda eps: nn.InstanceNorm2d(4, eps, affine=True, track_running_stats=True),
}


@pytest.mark.parametrize("name", SHIFTED_LAYERS)
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
@pytest.mark.parametrize("eps", [1e-5, 1e-12, 0.5])
@pytest.mark.parametrize("needs_input_gradient", [True, False])
def test_gradients_at_a_mean_that_16_bits_round(name, dtype, eps, needs_input_gradient, device):
    x = to_torch(sample((32, 4, 16, 16)) / 3 + 3, device).to(dtype)
    x.requires_grad_(needs_input_gradient)
    layer = SHIFTED_LAYERS[name](eps).to(device, dtype)
    exact = shifted_step(copy.deepcopy(layer).double(), x.double())
    with plugin_serves(LAYERS[name][0]):
        actual = shifted_step(layer, x)
    for ours, right in zip(actual, exact, strict=True):
        assert (ours - right).abs().max() <= torch.finfo(dtype).eps * right.abs().max()


@pytest.mark.parametrize("name", ["layer", "group", "batch"])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
def test_16_bit_parameters_give_the_bits_of_float32_ones(name, dtype, device):
    x = to_torch(sample((8, 4, 16, 16)) + 30, "cpu").to(dtype).requires_grad_()
    layer = SHIFTED_LAYERS[name](1e-5)
    with plugin_serves(LAYERS[name][0]):
        actual = shifted_step(copy.deepcopy(layer).to(device, dtype), x.to(device))
        expected = shifted_step(layer, x)
    for ours, wide in zip(actual, expected, strict=True):
        assert torch.equal(ours.cpu(), wide.to(ours.dtype))


def test_a_backward_kernel_uses_statistics_that_are_not_the_input_s(device):
    x = leaf(device, (3, 8), "bfloat16").detach()
    mean, inverse_deviation, ones = x[:, :1], x[:, 1:2].abs(), torch.ones_like(x[0])
    backward = torch.ops.aten.native_layer_norm_backward
    with plugin_serves("norm_weight_backward"):
        actual = backward(x, x, [8], mean, inverse_deviation, ones, ones, [False, True, True])[1]
    expected = (x.float() * (x.float() - mean) * inverse_deviation).sum(0)
    torch.testing.assert_close(actual, expected.bfloat16())


@pytest.mark.parametrize("momentum", [0.1, None])
@pytest.mark.parametrize("shape", [(7, 3), (4, 3, 5), (2, 3, 2, 3, 4)])
def test_running_statistics_over_several_steps(momentum, shape, device):
    def train():
        kind = nn.BatchNorm3d if len(shape) == 5 else nn.BatchNorm1d
        layer = kind(3, momentum=momentum, device=device)
        # The gradient needs the statistics of the first step to be as it saved them.
        total = sum(layer(to_torch(sample(shape, seed=seed), device) * 1e-5) for seed in range(3))
        total.backward(total.detach())
        return tuple(layer.buffers())

    assert_agrees_with_stock("batch_norm", train, rtol=1e-5, atol=0)


@pytest.mark.parametrize("affine", [True, False])
def test_batch_norm_in_evaluation_is_not_declined(affine, device):
    layer = make_layer("batch", device, affine=affine).eval()
    calls = [functools.partial(step, layer, x) for x in layouts(leaf(device, SHAPE))]
    assert_agrees_with_stock(("norm_weight_backward",) if affine else (), *calls)


@pytest.mark.parametrize("name", ["batch", "group"])
@pytest.mark.parametrize("training", [True, False])
def test_an_image_whose_strides_hide_that_it_is_channels_last(name, training, device):
    layer = make_layer(name, device).train(training)
    image = leaf(device, (4, 5, 6)).permute(2, 0, 1)[None]
    assert_agrees_with_stock(
        (), lambda: step(layer, image)[0], lambda: tuple(r.contiguous() for r in step(layer, image))
    )


@pytest.mark.parametrize(
    "dtypes",
    [("float32", torch.float32), ("bfloat16", torch.float32), ("bfloat16", torch.bfloat16)],
    ids=str,
)
def test_evaluation_takes_a_gradient_in_any_layout(dtypes, device):
    dtype, parameter_dtype = dtypes
    layer, x = make_layer("batch", device, parameter_dtype).eval(), leaf(device, SHAPE, dtype)

    def backward(x, upstream):
        return torch.autograd.grad(layer(x), x, upstream)[0].contiguous()

    upstreams = [*layouts(x.detach().sin()), x.new_ones(()).expand(SHAPE)]
    pairs = itertools.product(layouts(x), upstreams)
    assert_agrees_with_stock((), *(functools.partial(backward, *pair) for pair in pairs))


def test_batch_norm_in_evaluation_has_stock_s_bits(device):
    layer, x = make_layer("batch", device, torch.float32).eval(), leaf(device, SHAPE, "float32")
    expected = layer(x)
    with plugin_serves():
        assert torch.equal(layer(x), expected)
    assert treefold.stats()["served"] == {}


def test_batch_norm_without_eps_is_left_to_stock(device):
    x, bias = torch.ones(4, 2, device=device), torch.ones(2, device=device)
    call = functools.partial(torch.native_batch_norm, x, None, bias, None, None, True, 0.1, 0)
    expected = call()
    with treefold.torch.enabled():
        treefold.reset_stats()
        torch.testing.assert_close(call(), expected, equal_nan=True)
    assert treefold.stats()["declined"] == {"batch_norm": {"eps is 0": 1}}


def test_the_kernels_for_cudnn_are_those_of_batch_norm(device):
    x, weight, bias = leaf(device, SHAPE), leaf(device, [6], seed=1), leaf(device, [6], seed=2)

    def train(function):
        running = torch.ones(2, 6, device=device, dtype=x.dtype).unbind()
        results = with_gradients(
            lambda *leaves: function(*leaves, *running, True, 0.3, 1e-3)[:3], x, weight, bias
        )
        return *results, *running

    on_cpu = _torch_plugin.Library("aten", "CPU")  # Which has no such kernels of its own.
    for overload in ("cudnn_batch_norm", "cudnn_batch_norm_backward"):
        on_cpu.implement(overload, overload)
    try:
        with plugin_serves("batch_norm", "norm_backward"):
            actual = train(torch.cudnn_batch_norm)
    finally:
        on_cpu.close()
    torch.testing.assert_close(actual, train(torch.native_batch_norm))


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
def test_rms_norm_is_one_call(mode, device):
    inputs = layouts(leaf(device, SHAPE, "bfloat16"))
    weights = [None, *(leaf(device, [5], dtype) for dtype in ("bfloat16", "float32", "float64"))]
    with mode(), treefold.torch.enabled(strict=True):
        for x, weight in itertools.product(inputs, weights):
            treefold.reset_stats()
            assert F.rms_norm(x, [5], weight).dtype == x.dtype
            assert treefold.stats()["served"] == {"rms_norm": 1}


@every_layer
def test_a_graph_outlives_the_plugin(name, device):
    layer, x = make_layer(name, device), leaf(device, SHAPE)
    (expected,) = torch.autograd.grad(layer(x), x, x.sin())
    with plugin_serves(LAYERS[name][0]):
        y = layer(x)
    with served():
        torch.testing.assert_close(torch.autograd.grad(y, x, x.sin())[0], expected)


def test_invalid_layers_raise_as_stock_and_write_nothing(device, capfd):
    x = torch.ones(SHAPE, device=device)
    mean, variance, short = x.new_zeros(6), x.new_ones(6), x.new_ones(5)
    assert_raises_as_stock(
        lambda: F.layer_norm(x, [4]),
        lambda: F.layer_norm(x, [5], short.double()),
        lambda: F.layer_norm(x.int(), [5]),
        lambda: F.rms_norm(x, [5], mean),
        lambda: F.rms_norm(x.int(), [5]),
        lambda: F.group_norm(x, 4),
        lambda: F.group_norm(x, 2, short),
        lambda: F.batch_norm(x, mean, variance, mean.half(), training=True),
        lambda: F.batch_norm(x, mean, variance, short, training=True),
        lambda: F.batch_norm(x, mean, None, training=True),
        lambda: F.batch_norm(x, mean, variance, mean.double()),
        lambda: F.batch_norm(x.int(), mean, variance),
    )
    assert (mean.tolist(), variance.tolist()) == ([0] * 6, [1] * 6)
    assert capfd.readouterr().err == ""
