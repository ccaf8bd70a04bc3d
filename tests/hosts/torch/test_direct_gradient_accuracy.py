"""The gradients of direct calls on torch tensors are as accurate as their results."""

import math

import pytest
import torch
from host_checks import as_tuple, served
from torch_checks import leaf

import treefold

either_way = pytest.mark.parametrize("create_graph", [False, True])


def gradient(function, x, create_graph):
    x = x.detach().requires_grad_()
    return torch.autograd.grad(function(x).sum(), x, create_graph=create_graph)[0].detach()


@either_way
@pytest.mark.parametrize(
    ("op", "loss"),
    [
        ("cross_entropy_backward", lambda x: treefold.cross_entropy(x, 0)),
        ("log_softmax_backward", lambda x: -treefold.log_softmax(x)[0]),
        ("log_softmax_backward", lambda x: treefold.sum_exp(x)[1]),
    ],
    ids=["cross_entropy", "log_softmax", "sum_exp"],
)
def test_a_confident_label_keeps_its_small_gradient(op, loss, create_graph, device):
    others = [math.exp(-20), math.exp(-21)]
    with served(op):
        result = gradient(loss, torch.tensor([21.0, 1, 0], device=device), create_graph)
    assert result.tolist() == pytest.approx([-sum(others), *others], rel=1e-5, abs=0)


@either_way
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize(
    "op", ["std", "var_mean", "vector_norm", "logsumexp", "sum_exp", "entropy"]
)
def test_a_16_bit_gradient_is_that_of_float32_rounded_once(op, dtype, create_graph, device):
    def function(x):
        return sum(as_tuple(getattr(treefold, op)(x, axis=1)))

    x = leaf(device, (20, 37), dtype) + 100
    with served(op):
        narrow, wide = (gradient(function, each, create_graph) for each in (x, x.float()))
    assert torch.equal(narrow, wide.to(x.dtype))


@either_way
def test_the_gradient_of_std_survives_a_result_that_overflows(create_graph, device):
    x = torch.tensor([-6e4, 6e4], dtype=torch.float16, device=device)
    with served("std"):
        result = gradient(lambda x: treefold.std(x, correction=1), x, create_graph)
    assert result.tolist() == pytest.approx([-(0.5**0.5), 0.5**0.5], rel=2**-11)


@either_way
def test_a_large_mean_costs_a_gradient_no_accuracy(create_graph, device):
    def loss(x):
        return treefold.layer_norm(x)[0] + treefold.var(x)

    x = torch.tensor([-3, -1, 1, 2, 5], device=device) / 4
    with served("norm_backward"):
        near, far = (gradient(loss, each, create_graph) for each in (x, x + 2**20))
    torch.testing.assert_close(far, near, rtol=0, atol=1e-6)


@either_way
@pytest.mark.parametrize("mask", [-math.inf, -1e4])
@pytest.mark.parametrize(
    "op", ["softmax", "log_softmax", "logsumexp", "sum_exp", "entropy", "cross_entropy"]
)
def test_left_padding_changes_no_bit_of_a_gradient(op, mask, create_graph, device):
    x, weights = (leaf(device, (20, 37), "float32", seed=seed).detach() for seed in (0, 1))

    def padded(count):
        def loss(x):
            x = torch.nn.functional.pad(x, (count, 0), value=mask)
            labels = [torch.arange(20, device=device) + count] * (op == "cross_entropy")
            y = as_tuple(getattr(treefold, op)(x, *labels, axis=1))[-1]
            return y[:, count:] * weights if y.ndim == 2 else y

        return gradient(loss, x, create_graph)

    with served(op):
        assert torch.equal(padded(3), padded(0))
