"""Gradients and torch's modes, under the plugin."""

import functools

import pytest
import torch
import torch.nn.functional as F
from host_checks import as_tuple
from torch.autograd import gradcheck, gradgradcheck
from torch.utils.checkpoint import checkpoint
from torch_checks import (
    TORCH_OPS,
    assert_agrees_with_stock,
    assert_raises_as_stock,
    leaf,
    outcome_of,
    plugin_serves,
    with_gradients,
)

import treefold


def labels(x):
    return torch.arange(len(x), device=x.device) % 3


# Functions of a [2, 4, 3] tensor and two of [4], by the op that serves them under autograd.
FUNCTIONS = {
    "layer_norm": lambda x, w, b: F.layer_norm(x.mT, [4], w, b),
    "rms_norm": lambda x, w, b: F.rms_norm(x.mT, [4], w) + b,
    "group_norm": lambda x, w, b: F.group_norm(x, 2, w, b),
    "batch_norm": lambda x, w, b: F.batch_norm(x, None, None, w, b, training=True),
    "batch_norm.instance": lambda x, w, b: F.instance_norm(x, None, None, w, b),
    "cross_entropy": lambda x, w, b: F.cross_entropy(x[..., 0] * w + b, labels(x)),
    "sum.nll_loss": lambda x, w, b: F.nll_loss(x[..., 0] * w + b, labels(x), x.new_ones(4)),
    "vecdot.linalg": lambda x, w, b: torch.linalg.vecdot(x.mT, w + b),
    "nanmean": lambda x, w, b: (x.mT * w + b).nanmean(1),
    "vecdot": lambda x, w, b: torch.dot(x[0, :, 0], w) + torch.vdot(b, b.detach().new_ones(4)),
    "mean_squared_error": lambda x, w, b: F.mse_loss(x[0, :, 0] * w, b),
    "var_mean": lambda x, w, b: sum(torch.var_mean(x.mT * w + b, 1)),
    "std_mean": lambda x, w, b: sum(torch.std_mean(x.mT * w + b, 1)),
    "vector_norm": lambda x, w, b: torch.linalg.vector_norm(x.mT * w + b, dim=1),
    "softmax": lambda x, w, b: (x.mT * w + b).softmax(1),
    "logsumexp": lambda x, w, b: (x.mT * w + b).logsumexp(1),
}
every_function = pytest.mark.parametrize("name", FUNCTIONS)


def op_of(name):
    return name.partition(".")[0]


def leaves(device, dtype="float64"):
    return [leaf(device, shape, dtype, seed) for seed, shape in enumerate([(2, 4, 3), 4, 4])]


def assert_differentiable_twice(function, inputs):
    assert gradcheck(function, inputs, fast_mode=True, check_forward_ad=True)
    assert gradgradcheck(function, inputs, fast_mode=True)


@pytest.mark.parametrize("op", sorted(set(TORCH_OPS) - {"argmax", "argmin", "any", "all"}))
def test_gradcheck_of_reductions(op, device):
    def values(x):
        return tuple(r for r in as_tuple(TORCH_OPS[op](x, 1)) if r.is_floating_point())

    step = functools.partial(with_gradients, values, leaf(device))
    if op == "minmax" and isinstance(outcome_of(step), Exception):
        assert_raises_as_stock(step)  # An older torch has no derivative of aminmax.
        return
    with plugin_serves(op):
        assert_differentiable_twice(values, leaf(device))


@every_function
def test_gradcheck(name, device):
    with plugin_serves(op_of(name)):
        assert_differentiable_twice(FUNCTIONS[name], leaves(device))


def test_gradcheck_of_batch_norm_in_evaluation(device):
    statistics = [x.detach().abs() for x in leaves(device)[1:]]
    with plugin_serves("norm_weight_backward"):
        assert_differentiable_twice(lambda x, *p: F.batch_norm(x, *statistics, *p), leaves(device))


def test_gradcheck_of_masked_softmax(device):
    mask = torch.eye(3, dtype=torch.bool, device=device)
    with plugin_serves("softmax", "softmax_backward"):
        assert gradcheck(lambda x: torch._masked_softmax(x, mask, 1, 2), leaf(device, (3, 3)))


@every_function
def test_torch_func(name, device):
    x, w, b = (tensor.detach() for tensor in leaves(device))

    def loss(x):
        return FUNCTIONS[name](x, w, b).sin().sum()

    batch = torch.stack([x, x.sin(), x.cos()])
    assert_agrees_with_stock(
        "sum",
        lambda: torch.vmap(loss)(batch),
        lambda: torch.vmap(torch.func.grad(loss))(batch),
        lambda: torch.func.jvp(loss, (x,), (x.sin(),)),
    )


@every_function
def test_checkpointing(name, device):
    def function(*inputs):
        return checkpoint(FUNCTIONS[name], *inputs, use_reentrant=False)

    assert_agrees_with_stock(op_of(name), lambda: with_gradients(function, *leaves(device)))


@every_function
@pytest.mark.filterwarnings("ignore:Mismatch dtype")
def test_autocast(name, device):
    x, w, b = leaves(device, "float32")
    if name == "vecdot":  # It takes one dtype, with or without autocast.
        w = w.bfloat16()

    def dtypes():
        with torch.autocast(device, dtype=torch.bfloat16):
            return [result.dtype for result in with_gradients(FUNCTIONS[name], x.bfloat16(), w, b)]

    expected = dtypes()
    with plugin_serves(op_of(name)):
        assert dtypes() == expected


@every_function
def test_inference_mode(name, device):
    inputs = leaves(device)
    with torch.inference_mode():
        assert_agrees_with_stock(op_of(name), lambda: FUNCTIONS[name](*inputs))


def test_inference_mode_with_out_and_stock(device):
    with torch.inference_mode(), treefold.torch.enabled():
        x = torch.ones(1, 1, device=device)
        treefold.reset_stats()
        results = x.sum(), torch.sum(x, (0, 1), out=x.new_empty(0)), treefold.sum(x), x.norm(3)
    assert [(result.item(), result.is_inference()) for result in results] == [(1, True)] * 4
    assert treefold.stats()["served"] == {"sum": 3}


def test_bias_gradient_is_served(device):
    bias = leaf(device, (4,))
    total = torch.ones(5, 4, device=device, dtype=bias.dtype) + bias
    with plugin_serves("sum"):
        total.backward(torch.ones_like(total))
    assert bias.grad.tolist() == [5] * 4


def test_stock_s_error_crosses_the_backward_pass(device):
    """Autograd holds no GIL, and on CUDA has a thread of its own."""
    rows = leaf(device, (2,)).to(torch.float8_e5m2).expand(3, 2)
    assert_raises_as_stock(lambda: rows.backward(rows.detach(), retain_graph=True))
