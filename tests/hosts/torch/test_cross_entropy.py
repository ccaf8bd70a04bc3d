"""cross_entropy, served whole."""

import functools
import itertools
import math

import pytest
import torch
import torch.nn.functional as F
from host_checks import assert_same_bits, run_python
from torch.autograd import gradcheck, gradgradcheck
from torch_checks import (
    assert_agrees_with_stock,
    assert_raises_as_stock,
    leaf,
    plugin_serves,
    to_numpy,
    with_gaps,
    with_gradients,
)

import treefold

CLASSES = 5
either_target = pytest.mark.parametrize("kind", ["labels", "probabilities"])


def target_for(x, kind="labels"):
    if kind == "probabilities":
        return leaf(x.device, x.shape, seed=1).softmax(min(x.ndim - 1, 1)).detach().to(x.dtype)
    shape = x.shape[:1] + x.shape[2:] if x.ndim > 1 else ()
    return (torch.arange(math.prod(shape), device=x.device).reshape(shape) * 3 + 1) % CLASSES


def weight_for(x):
    return leaf(x.device, (CLASSES, 2), seed=2).detach().abs().to(x.dtype)[:, 0]


def variants(x, kind, arrange=torch.clone):
    """The loss in each of its forms, as a function of the logits, with the op that serves it."""
    ignored = (-100, 1) if kind == "labels" else (-100,)
    options = (None, weight_for(x)), ignored, ("none", "mean", "sum"), (0, 0.1, 1)
    for weight, ignore_index, reduction, smoothing in itertools.product(*options):
        yield (
            "soft_cross_entropy" if smoothing or kind == "probabilities" else "cross_entropy",
            functools.partial(
                F.cross_entropy,
                target=arrange(target_for(x, kind)),
                weight=weight,
                ignore_index=ignore_index,
                reduction=reduction,
                label_smoothing=smoothing,
            ),
        )


@either_target
@pytest.mark.parametrize("shape", [(5,), (9, 5), (0, 5), (2, 5, 3), (2, 5, 3, 1, 4)], ids=str)
def test_every_form_agrees_with_stock(kind, shape, device):
    x = leaf(device, shape)
    for op, loss in variants(x, kind):
        expected = with_gradients(loss, x)
        with plugin_serves(op, f"{op}_backward"):
            actual = with_gradients(loss, x)
        assert "log_softmax" not in treefold.stats()["served"]
        if x.ndim == 1 and expected[0].isnan():  # The one label is ignored.
            expected = expected[0], torch.zeros_like(x)
        torch.testing.assert_close(actual, expected, equal_nan=True)


@either_target
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_16_bit_results_are_float32_s_rounded_once(kind, dtype, device):
    x = leaf(device, (300, 5), dtype)
    for op, loss in variants(x, kind):
        wide = {
            name: value.float()
            for name, value in loss.keywords.items()
            if torch.is_tensor(value) and value.is_floating_point()
        }
        with plugin_serves(op):
            rounded = with_gradients(lambda x, f=loss, wide=wide: f(x.float(), **wide).to(x), x)
            assert_same_bits(to_numpy(with_gradients(loss, x)), to_numpy(rounded))


@either_target
def test_the_bits_are_the_cpu_s_in_any_layout(kind, device):
    def results(x, *arrange):
        with plugin_serves():
            return to_numpy(
                sum((with_gradients(loss, x) for _, loss in variants(x, kind, *arrange)), ())
            )

    expected = results(leaf("cpu", (7, 5, 3, 4), "float32"))
    x = leaf(device, (7, 5, 3, 4), "float32").contiguous(memory_format=torch.channels_last)
    assert_same_bits(results(x, with_gaps), expected)


def test_a_perfect_loss_is_a_positive_zero(device):
    x = torch.tensor([[0, -math.inf], [-200, 200]], device=device)
    labels = torch.arange(2, device=device)
    for target, reduction in itertools.product((labels, x.softmax(1)), ("none", "mean", "sum")):
        with plugin_serves():
            loss = F.cross_entropy(x, target, reduction=reduction)
        assert (loss.any().item(), loss.signbit().any().item()) == (False, False)


@pytest.mark.parametrize("target", [0, [1.0, 0.0, 0.0]])
@pytest.mark.parametrize("create_graph", [False, True])
def test_a_confident_row_keeps_its_loss_and_its_label_s_gradient(target, create_graph, device):
    x = torch.tensor([21.0, 1, 0], device=device, requires_grad=True)
    with plugin_serves():
        loss = F.cross_entropy(x, torch.tensor(target, device=device))
        (gradient,) = torch.autograd.grad(loss, x, create_graph=create_graph)
    others = math.exp(-20), math.exp(-21)
    assert loss.item() == pytest.approx(2.8194e-9, rel=1e-5, abs=0)
    assert gradient.tolist() == pytest.approx([-sum(others), *others], rel=1e-5, abs=0)


def test_float16_smoothing_does_not_overflow(device):
    x = torch.zeros(16, 1000, dtype=torch.float16, device=device)
    with plugin_serves("soft_cross_entropy"):
        loss = F.cross_entropy(x, target_for(x), label_smoothing=0.1)
    assert loss == x.new_tensor(math.log(1000))


def test_a_masked_class_of_probability_zero_adds_nothing(device):
    x = torch.tensor([1, -math.inf, 1], device=device, requires_grad=True)
    weight = torch.ones(3, device=device, requires_grad=True)
    with plugin_serves("soft_cross_entropy"):
        loss = F.cross_entropy(x, x.new_tensor([0.5, 0, 0.5]), weight)
        loss.backward()
    assert loss.item() == pytest.approx(math.log(2))
    assert x.grad.tolist() == [0, 0, 0]
    assert weight.grad.tolist() == pytest.approx([math.log(2) / 2, 0, math.log(2) / 2])


def test_a_float16_mean_has_a_gradient_past_65504_targets(device):
    x = torch.zeros(70_000, 2, dtype=torch.float16, device=device, requires_grad=True)
    with plugin_serves("cross_entropy_backward"):
        loss = F.cross_entropy(x, x.new_zeros(len(x), dtype=torch.int64))
        loss.backward(x.new_tensor(1024))
    assert loss == x.new_tensor(math.log(2))
    assert torch.equal(x.grad, x.new_tensor([-512 / len(x), 512 / len(x)]).expand_as(x))


@pytest.mark.parametrize("smoothing", [0, 0.2])
@pytest.mark.parametrize("reduction", ["none", "mean", "sum"])
def test_gradients_of_any_order_for_every_input(smoothing, reduction, device):
    x = leaf(device, (3, 5, 2))
    loss = functools.partial(F.cross_entropy, reduction=reduction, label_smoothing=smoothing)
    soft = x, target_for(x, "probabilities").requires_grad_(), weight_for(x).requires_grad_()
    hard = x, target_for(x), weight_for(x)
    with plugin_serves("soft_cross_entropy_backward"):
        for function, inputs in [(loss, soft), (functools.partial(loss, ignore_index=1), hard)]:
            assert gradcheck(function, inputs, fast_mode=True, check_batched_grad=True)
            assert gradgradcheck(function, inputs, fast_mode=True)
            first, graphed = (
                torch.autograd.grad(function(*inputs).sum(), x, create_graph=create_graph)
                for create_graph in (False, True)
            )
            torch.testing.assert_close(graphed, first)


def test_mixed_dtypes_and_byte_labels(device):
    x = leaf(device, (4, 5), "float32")
    probabilities, weight = target_for(x, "probabilities"), weight_for(x)
    calls = [
        lambda: F.cross_entropy(x, target_for(x).byte(), weight, ignore_index=4),
        lambda: F.cross_entropy(x, probabilities.double()).float(),
        lambda: F.cross_entropy(x, probabilities.half(), weight.bfloat16()),
    ]
    assert_agrees_with_stock("sum", *calls)
    mixes = itertools.product((torch.float16, torch.bfloat16, torch.float64), repeat=3)
    for first, second, third in mixes:
        arguments = x.to(first), probabilities.to(second), weight.to(third)
        expected = F.cross_entropy(*arguments).dtype
        with plugin_serves("soft_cross_entropy"):
            assert F.cross_entropy(*arguments).dtype == expected


@either_target
def test_under_autocast(kind, device):
    x = leaf(device, (4, 5), "bfloat16")
    for op, loss in variants(x.float(), kind):
        expected = with_gradients(lambda x, loss=loss: loss(x.float()), x)
        with torch.autocast(device, dtype=torch.bfloat16), plugin_serves(op):
            torch.testing.assert_close(with_gradients(loss, x), expected)


def test_invalid_calls_raise_as_stock(capfd):
    """On the CPU: on CUDA a bad label is an assertion, which ends the use of the device."""
    x = leaf("cpu", (4, 5), "float32")
    labels, probabilities = target_for(x), target_for(x, "probabilities")
    invalid = [
        (x, labels.int()),
        (x, labels.float()),
        (x, labels[1:]),
        (x, labels[None]),
        (x, torch.tensor([0, 1, 5, 2])),
        (x, torch.tensor([0, 1, -1, 2])),
        (x, labels, torch.ones(4)),
        (x, labels, torch.ones(1, 5)),
        (x, labels, torch.ones(5).double()),
        (x, labels, torch.ones(5, requires_grad=True)),
        (x, probabilities.long()),
        (x, probabilities[:, 1:]),
        (x, probabilities, torch.ones(4)),
        (x[0, 0], labels[0]),
        (x[:, :0], labels),
        (x.long(), labels),
    ]
    assert_raises_as_stock(
        *(
            functools.partial(F.cross_entropy, *arguments, label_smoothing=smoothing)
            for arguments in invalid
            for smoothing in (0, 0.1)
        ),
        lambda: F.cross_entropy(x, labels, label_smoothing=1.5),
        lambda: F.cross_entropy(x, probabilities, ignore_index=1),
    )
    assert capfd.readouterr().err == ""


MEMORY = """
    import sys, torch, torch.nn.functional as F, treefold.torch

    def peak():
        return 1024 * int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])

    x = torch.ones(1024, 16384, dtype=torch.bfloat16, requires_grad=True)
    labels, probabilities = torch.arange(1024), torch.ones_like(x)
    treefold.torch.enable(strict=True, compile=False)
    F.cross_entropy(torch.ones(1, 2, requires_grad=True), labels[:1]).backward()
    before = peak()
    for is_training in (False, True):
        for target, smoothing in [(labels, 0), (labels, 0.1), (probabilities, 0)]:
            with torch.set_grad_enabled(is_training):
                loss = F.cross_entropy(x, target, label_smoothing=smoothing)
            if is_training:
                torch.autograd.grad(loss, x)
        print(round((peak() - before) / x.nbytes))
"""


def test_scoring_needs_no_copy_of_the_logits_and_training_two_where_stock_needs_three():
    result = run_python(MEMORY)
    assert result.stdout.split() == ["0", "2"], result.stderr
