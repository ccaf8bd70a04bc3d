"""The losses and the masked softmax, which hide reductions in kernels of their own."""

import functools
import itertools
import math

import pytest
import torch
import torch.nn.functional as F
from host_checks import assert_same_bits, sample
from torch_checks import (
    assert_agrees_with_stock,
    assert_raises_as_stock,
    leaf,
    plugin_serves,
    to_numpy,
    to_torch,
    with_gaps,
    with_gradients,
)

aten = torch.ops.aten
NONE, MEAN, SUM = range(3)


def labels_for(x):
    shape = x.shape[:1] + x.shape[2:] if x.ndim > 1 else ()
    return torch.arange(math.prod(shape), device=x.device).reshape(shape) * 3 % 5


def nll(x, *arguments):
    forward = aten.nll_loss2d_forward if x.ndim == 4 else aten.nll_loss_forward
    return with_gradients(forward, x, *arguments)


@pytest.mark.parametrize("reduction", [NONE, MEAN, SUM])
@pytest.mark.parametrize("shape", [(5,), (9, 5), (0, 5), (40_000, 5), (2, 5, 3, 4)], ids=str)
def test_nll_loss(reduction, shape, device):
    x = leaf(device, shape)
    weights = [None, leaf(device, (5, 2)).detach().abs()[:, 0]]
    strided = x.transpose(0, -1).contiguous().transpose(0, -1)
    calls = [
        functools.partial(nll, logits, labels, weight, reduction, ignored)
        for logits in (x, strided.detach() if x.ndim == 4 else strided)
        for labels in (labels_for(x), with_gaps(labels_for(x)))
        for weight, ignored in itertools.product(weights, (-100, 0))
    ]
    assert_agrees_with_stock(() if reduction == NONE else "sum", *calls)


def test_nll_loss_has_a_gradient_for_channels_last(device):
    """Stock has none on the CPU."""
    x = leaf(device, (2, 5, 3, 4))
    arguments = labels_for(x), None, MEAN, 0
    expected = nll(x, *arguments)
    with plugin_serves("sum"):
        actual = nll(x.contiguous(memory_format=torch.channels_last), *arguments)
    torch.testing.assert_close(actual, expected)


def test_nll_loss_reads_nothing_that_is_ignored(device):
    x = torch.tensor([[-1, -math.inf], [math.nan, math.nan]], device=device)
    weight = torch.tensor([2, math.nan], device=device)
    for target, ignored in [([0, -100], -100), ([0, 1], 1), ([0, 255], 255), ([1, 1], 1)]:
        labels = torch.tensor(target, device=device)
        kinds = [labels] if ignored < 0 else [labels, labels.byte()]
        calls = [functools.partial(nll, x, kind, weight, MEAN, ignored) for kind in kinds]
        assert_agrees_with_stock("vecdot", *calls)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_nll_loss_has_the_cpu_s_bits_in_any_layout(dtype, device):
    def losses(device, arrange):
        x, weight = leaf(device, (999, 5), dtype), leaf(device, (5,), dtype).detach().abs()
        x, labels = arrange(x), arrange(labels_for(x))
        cases = itertools.product((None, weight), (NONE, MEAN, SUM))
        with plugin_serves("sum", "vecdot"):
            return to_numpy(sum((nll(x, labels, *case, 3) for case in cases), ()))

    assert_same_bits(losses(device, with_gaps), losses("cpu", torch.clone))


@pytest.mark.parametrize("weight", [None, [0.5, 1, 300, 7, 20]], ids=["plain", "weighted"])
@pytest.mark.parametrize("shape", [(9, 5), (90_000, 5), (1, 5, 300, 300)], ids=str)
def test_a_float16_mean_has_a_gradient_past_the_range_of_its_total_weight(weight, shape, device):
    def gradient(dtype):
        x = torch.zeros(shape, dtype=dtype, device=device, requires_grad=True)
        factors = weight and x.new_tensor(weight)
        loss = F.nll_loss(x, labels_for(x), factors, ignore_index=1)
        return torch.autograd.grad(loss, x, x.new_tensor(3))[0]

    expected = gradient(torch.float64).half()
    with plugin_serves("sum"):
        actual = gradient(torch.float16)
    assert expected.any()
    assert torch.equal(actual, expected)


def test_invalid_losses_raise_as_stock(device, capfd):
    x = to_torch(sample((4, 5)), device)
    labels = labels_for(x)
    assert_raises_as_stock(
        lambda: F.nll_loss(x, labels.int()),
        lambda: F.nll_loss(x, labels[1:]),
        lambda: F.nll_loss(x, labels, x[0, 1:]),
        lambda: F.nll_loss(x, labels, x[0].double()),
        lambda: F.nll_loss(x.int(), labels),
        lambda: aten.mse_loss(x, x.T),
        lambda: aten.mse_loss(x, x.T, NONE),
        lambda: aten.mse_loss(x.int(), x.int()),
    )
    # On CUDA this is an assertion, as with stock, which ends the use of the device.
    x, labels = x.cpu(), labels.cpu()
    # One bad label each: of several, stock names whichever a thread meets first.
    above, below, far = (torch.tensor([0, 1, bad, 2]) for bad in (5, -1, 2**40))
    assert_raises_as_stock(
        lambda: F.nll_loss(x, above), lambda: F.nll_loss(x, below, reduction="none")
    )
    assert capfd.readouterr().err == ""

    x = x.half()
    assert_raises_as_stock(
        lambda: aten.nll_loss_backward(x[0, 0], x, far, x[0], MEAN, -100, x[0, 0]),
        lambda: aten.nll_loss_backward(x[0], x, labels, None, MEAN, -100, x[0, 0]),
    )


@pytest.mark.parametrize(
    ("reduction", "ops"), [(NONE, ()), (MEAN, "mean_squared_error"), (SUM, "sum_squared_error")]
)
def test_mse_loss(reduction, ops, device):
    x, y = (to_torch(sample((4, 5), seed=seed), device) for seed in (0, 1))
    pairs = [
        (x, y),
        (x.T, y.T),
        (x[:0], y[:0]),
        (x[:, :1], y[0]),
        (x, y.double()),
        (x, y.double()[0, 0]),
        (x.half(), y.bfloat16()),
        (x.long(), y),
    ]
    assert_agrees_with_stock(
        ops, *(functools.partial(aten.mse_loss, *pair, reduction) for pair in pairs)
    )


def test_masked_softmax(device):
    x = leaf(device, (2, 3, 4, 4))
    mask = leaf(device, x.shape, seed=1) > 1
    mask[0, 0, 1] = True
    calls = [
        functools.partial(with_gradients, torch._masked_softmax, x, mask, dim, 2)
        for dim in (None, 1, 3)
    ]
    assert_agrees_with_stock(("softmax", "softmax_backward"), *calls)
    assert_agrees_with_stock(
        "softmax",
        lambda: torch._masked_softmax(x, mask[0, 0], 3, 0),
        lambda: torch._masked_softmax(x, mask[:, 1, 0], 3, 1),
    )
    assert_raises_as_stock(
        lambda: torch._masked_softmax(x, mask[0, 0], 3, 1),
        lambda: torch._masked_softmax(x, mask[0], 3, 2),
        lambda: torch._masked_softmax(x, mask.float(), 3, 2),
    )


@pytest.mark.parametrize("op", ["softmax", "log_softmax"])
def test_softmax_backward(op, device):
    backward = getattr(aten, f"_{op}_backward_data")
    gradient = to_torch(sample((4, 5), seed=1), device)
    y = getattr(torch, op)(to_torch(sample((4, 5)), device), 0)
    out_name = "grad_input" if op == "softmax" else "out"
    assert_agrees_with_stock(
        f"{op}_backward",
        lambda: backward(gradient.T, y.T, 1, y.dtype),
        lambda: backward(gradient[0].expand(4, 5), y, 0, y.dtype),
        lambda: backward(gradient, y, 0, y.dtype, **{out_name: y.new_empty(0)}),
        lambda: backward(gradient, y, 2, y.dtype),
    )
    with plugin_serves(f"{op}_backward"):
        narrow = backward(gradient, y, 0, torch.float16)
        assert torch.equal(narrow, backward(gradient, y, 0, y.dtype).half())
