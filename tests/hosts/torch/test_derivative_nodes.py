"""The nodes that the plugin adds to autograd's graph behave as stock's do."""

import math

import pytest
import torch
import torch.nn.functional as F
from test_composites import FUNCTIONS, every_function, leaves
from torch_checks import leaf, plugin_serves


class Blocked(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return x.clone()

    @staticmethod
    def backward(context, grad):
        return None


@every_function
def test_no_gradient_does_not_become_zeros(op, device):
    """An optimizer skips a parameter that has none, and decays one that has zeros."""
    x, w = leaves(device)
    with plugin_serves(op):
        Blocked.apply(FUNCTIONS[op](x, w)).sum().backward()
    assert (x.grad, w.grad) == (None, None)


@pytest.mark.filterwarnings("ignore:.*degrees of freedom")
@pytest.mark.parametrize("op", ["var_mean", "std_mean"])
@pytest.mark.parametrize("row", [[3.0], [1, math.inf]], ids=str)
def test_an_unused_spread_that_is_nan_stays_out_of_the_mean_s_gradient(op, row, device):
    x = torch.tensor(row, device=device, requires_grad=True)
    with plugin_serves(op):
        getattr(torch, op)(x)[1].backward()
    assert x.grad.tolist() == [1 / len(row)] * len(row)


@pytest.mark.parametrize(
    ("op", "function"),
    [
        ("rms_norm", lambda x, w: F.rms_norm(x, [8], w)),
        ("std", lambda x, w: x.std(1)),
        ("prod", lambda x, w: x.prod(1)),
        ("nanmean", lambda x, w: x.nanmean(1)),
        ("vecdot", torch.linalg.vecdot),
    ],
)
def test_the_backward_pass_calls_no_torch_function(op, function, device):
    calls = []

    class Watched(torch.Tensor):
        @classmethod
        def __torch_function__(cls, function, types, args=(), kwargs=None):
            calls.append(function)
            with torch._C.DisableTorchFunctionSubclass():
                return function(*args, **kwargs or {})

    x, w = leaves(device)
    with plugin_serves(op):
        y = function(x.as_subclass(Watched), w)
        assert calls
        calls.clear()
        y.sum().backward()
    assert calls == []


def test_nodes_are_named_for_their_operator(device):
    """Anomaly mode and the profiler report these names."""
    with plugin_serves():
        results = [FUNCTIONS[op](*leaves(device)) for op in ("std", "cross_entropy")]
    assert [y.grad_fn.name() for y in results] == ["StdBackward", "CrossEntropyBackward"]


@pytest.mark.parametrize("op", ["rms_norm", "soft_cross_entropy"])
def test_a_weight_or_target_that_alone_needs_a_gradient_may_change(op):
    def gradient(change):
        x, w = leaves("cpu")
        second = (w if op == "rms_norm" else w.expand(3, 8)) * 2
        y = F.rms_norm(x.data, [8], second) if op == "rms_norm" else F.cross_entropy(x.data, second)
        second += change
        return torch.autograd.grad(y.sum(), w)[0]

    expected = gradient(5)
    with plugin_serves(op):
        torch.testing.assert_close(gradient(5), expected)


def test_shifted_labels_may_change_before_the_backward_pass():
    def gradient():
        x, tokens = leaf("cpu", (2, 5, 3)), torch.arange(8).reshape(2, 4) % 5
        loss = F.cross_entropy(x, tokens[:, 1:])
        tokens.zero_()
        return torch.autograd.grad(loss, x)[0]

    expected = gradient()
    with plugin_serves("cross_entropy_backward"):
        torch.testing.assert_close(gradient(), expected)
