"""The gradients that stock takes from a rounded result, or from a rounded mean."""

import math

import pytest
import torch
from host_checks import assert_same_bits, run_python
from torch_checks import leaf, plugin_serves, to_numpy, with_gradients

either_order = pytest.mark.parametrize("create_graph", [False, True])


def gradient(function, x, create_graph=False):
    x = x.detach().requires_grad_()
    return torch.autograd.grad(function(x).sum(), x, create_graph=create_graph)[0]


def assert_as_in_float64(op, function, x, create_graph):
    exact = gradient(function, x.double())
    with plugin_serves(op):
        actual = gradient(function, x, create_graph)
    assert actual.dtype == x.dtype
    assert (actual - exact).norm() <= 2 * torch.finfo(x.dtype).eps * exact.norm()


@either_order
@pytest.mark.parametrize(
    ("dtype", "value"),
    [(torch.bfloat16, 600), (torch.float16, 6e4), (torch.float32, 1e9), (torch.float64, -1e300)],
)
def test_logsumexp_shares_its_gradient_among_equals(dtype, value, create_graph, device):
    x = torch.full((4,), value, dtype=dtype, device=device)
    with plugin_serves("logsumexp"):
        assert gradient(lambda x: x.logsumexp(0), x, create_graph).tolist() == [0.25] * 4


@either_order
@pytest.mark.parametrize("dims", [0, -1, (2, 0), (0, 1, 2)], ids=str)
@pytest.mark.parametrize("keepdim", [False, True])
def test_logsumexp_along_any_axes(dims, keepdim, create_graph, device):
    x = leaf(device, (3, 4, 5), "bfloat16") + 100
    assert_as_in_float64("logsumexp", lambda x: x.logsumexp(dims, keepdim), x, create_graph)


@pytest.mark.parametrize("mask", [-math.inf, -1e9, -1e4])
def test_left_padding_changes_no_bit_of_logsumexp_s_gradient(mask, device):
    x = leaf(device, (50, 37), "float32")

    def padded(x):
        return torch.nn.functional.pad(x, (3, 0), value=mask).logsumexp(1)

    with plugin_serves("logsumexp", "logsumexp_backward"):
        expected = with_gradients(lambda x: x.logsumexp(1), x)
        assert_same_bits(to_numpy(with_gradients(padded, x)), to_numpy(expected))


@either_order
@pytest.mark.parametrize("op", ["var", "std", "var_mean", "std_mean"])
@pytest.mark.parametrize(
    ("dtype", "mean"), [("bfloat16", 200), ("float16", 2000), ("float32", 1e7)]
)
def test_spread_around_a_mean_that_the_type_cannot_hold(op, dtype, mean, create_graph, device):
    def function(x):
        results = getattr(torch, op)(x, 1, correction=0.5)
        return sum(results) if "mean" in op else results

    assert_as_in_float64(op, function, leaf(device, (4, 50), dtype) / 3 + mean, create_graph)


@either_order
@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        (torch.float16, [1e-4, 1e-4, 2]),
        (torch.float16, [200, 200, 200]),
        (torch.float32, [1e-30, 1e-20, 5]),
        (torch.bfloat16, [3, 0, 5]),
    ],
)
def test_prod_outside_the_range_of_its_result(dtype, values, create_graph, device):
    x = torch.tensor([values], dtype=dtype, device=device)
    for function in (torch.prod, lambda x: x.prod(1)):
        assert_as_in_float64("prod", function, x, create_graph)


@either_order
def test_a_float16_norm_that_overflows(create_graph, device):
    x = leaf(device, (3, 1000), "float16") * 1000
    assert x.norm(dim=1).isinf().all()
    assert_as_in_float64("vector_norm", lambda x: x.norm(dim=1), x, create_graph)


@either_order
def test_a_scaled_float16_mean_of_small_squared_errors(create_graph, device):
    """Stock divides by the count before it multiplies by the scale."""

    def loss(x):
        return 60_000 * torch.nn.functional.mse_loss(x[0], x[1])

    x = leaf(device, (2, 50_000), "float16") / 1000
    assert_as_in_float64("mean_squared_error", loss, x, create_graph)


def test_float16_composites_do_not_overflow_where_a_gradient_is_needed(device):
    x = torch.full((1000,), 300, dtype=torch.float16, device=device, requires_grad=True)
    with plugin_serves("nanmean", "vecdot"):
        assert x.nanmean().item() == 300
        assert torch.linalg.vecdot(x[None, :2], x.new_tensor([300, -299])).item() == 300


@pytest.mark.parametrize(
    ("shapes", "dim"),
    [([(3, 4), (4,)], -1), ([(3, 1), (2, 1, 4)], -1), ([(4,), (3, 1)], 0), ([(3, 4), (1, 4)], 0)],
    ids=str,
)
def test_vecdot_broadcasts(shapes, dim, device):
    def step():
        x, y = (leaf(device, shape, seed=seed) for seed, shape in enumerate(shapes))
        return with_gradients(lambda x, y: torch.linalg.vecdot(x, y, dim=dim), x, y)

    expected = step()
    with plugin_serves("vecdot"):
        torch.testing.assert_close(step(), expected)


def test_a_16_bit_second_derivative_of_rms_norm_is_rounded_once(device):
    def second(x):
        x = x.detach().requires_grad_()
        (first,) = torch.autograd.grad(torch.rms_norm(x, [2], eps=1e-6)[0], x, create_graph=True)
        return torch.autograd.grad(first[1], x)[0]

    x = torch.tensor([20.25, 396], dtype=torch.bfloat16, device=device)
    with plugin_serves("rms_norm"):
        assert torch.equal(second(x), second(x.float()).to(x))


@pytest.mark.parametrize("op", ["var", "std"])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_a_spread_s_gradient_has_the_same_bits_with_a_graph(op, dtype, device):
    x = leaf(device, (37, 6), dtype).detach().T
    x[0] = 3

    def function(x):
        return getattr(torch, op)(x, 1) * x.detach()[:, 0]

    with plugin_serves(op):
        plain, graphed = (gradient(function, x, create_graph) for create_graph in (False, True))
    assert_same_bits(to_numpy(plain), to_numpy(graphed))


MEMORY = """
    import torch, treefold.torch

    def peak():
        return 1024 * int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])

    x = torch.ones(1024, 16384, dtype=torch.bfloat16, requires_grad=True)
    treefold.torch.enable(strict=True, compile=False)
    torch.ones(2, requires_grad=True).std().backward()
    before = peak()
    for function in (torch.var, torch.std):
        torch.autograd.grad(function(x, 1).sum(), x)
    print(round((peak() - before) / x.nbytes))
"""


def test_a_16_bit_spread_s_gradient_needs_one_float32_temporary():
    result = run_python(MEMORY)
    assert result.stdout == "3\n", result.stderr
