"""Gradients and torch's modes, under the plugin and through direct calls."""

import pytest
import torch
from host_checks import as_tuple, sample
from torch.autograd import gradcheck, gradgradcheck
from torch_checks import TORCH_OPS, assert_raises_as_stock, plugin_serves, to_torch

import treefold


def leaf(device, shape=(2, 3, 2), dtype="float64"):
    return to_torch(sample(shape, dtype), device).requires_grad_()


def assert_differentiable_twice(function, x):
    assert gradcheck(function, x, fast_mode=True)
    assert gradgradcheck(function, x, fast_mode=True)


def values(results):
    return tuple(result for result in as_tuple(results) if result.is_floating_point())


@pytest.mark.parametrize("op", sorted(set(TORCH_OPS) - {"argmax", "argmin"}))
def test_gradcheck_under_the_plugin(op, device):
    with plugin_serves(op):
        assert_differentiable_twice(lambda x: values(TORCH_OPS[op](x, 1)), leaf(device))


def test_bias_gradient_is_served(device):
    bias = leaf(device, (4,))
    total = torch.ones(5, 4, device=device, dtype=bias.dtype) + bias
    with plugin_serves("sum"):
        total.backward(torch.ones_like(total))
    assert bias.grad.tolist() == [5] * 4


def test_strict_mode_shares_a_gradient_among_equal_maxima(device):
    x = torch.tensor([1.0, 5.0, 5.0], device=device, requires_grad=True)
    with plugin_serves("max", "sum"):
        (x.amax() + x.max()).backward()
    assert x.grad.tolist() == [0, 1, 1]


def test_stock_s_error_crosses_the_backward_pass(device):
    """Autograd holds no GIL, and on CUDA has a thread of its own."""
    rows = leaf(device, (2,)).to(torch.float8_e5m2).expand(3, 2)
    assert_raises_as_stock(lambda: rows.backward(rows.detach(), retain_graph=True))


def test_inference_mode(device):
    with torch.inference_mode(), treefold.torch.enabled():
        x = torch.ones(2, 3, device=device)
        treefold.reset_stats()
        results = x.sum(), torch.sum(x, (0, 1), out=x.new_empty(0)), treefold.sum(x), x.int().sum()
    assert [(result.item(), result.is_inference()) for result in results] == [(6, True)] * 4
    assert treefold.stats()["served"] == {"sum": 3}


@pytest.mark.parametrize("op", ["sum", "logsumexp", "softmax", "log_softmax"])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_autocast(op, dtype, device):
    x = leaf(device, (4, 9), dtype)
    with torch.autocast(device, dtype=x.dtype):
        expected_dtype = TORCH_OPS[op](x, 1).dtype
        with plugin_serves(op):
            actual = TORCH_OPS[op](x, 1)
    torch.testing.assert_close(actual, TORCH_OPS[op](x.double(), 1).to(expected_dtype))
    actual.backward(torch.ones_like(actual))
    assert x.grad.dtype == x.dtype


def test_vmap(device):
    x = to_torch(sample((3, 4, 5)), device)
    with plugin_serves("logsumexp"):
        assert torch.equal(torch.vmap(lambda row: row.logsumexp(1))(x), x.logsumexp(2))
