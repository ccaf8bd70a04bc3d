"""The element-wise direct calls on torch tensors, and their gradients against torch's own."""

import pytest
import torch
from host_checks import CATALOG, MAPS, assert_same_bits, map_inputs, sample, served
from torch.nn import functional
from torch_checks import leaf, to_torch

import treefold
from treefold._derivatives import table
from treefold._libraries.torch import autograd

# Those with a second derivative. An op that has only a backward row has none.
TWICE = [
    *("add", "multiply", "divide", "addcmul", "addcdiv", "lerp", "norm_scale", "normalize"),
    *("sqrt", "rsqrt", "pow", "integer_power", "exp", "exp2", "expm1", "log", "log2", "log10"),
    *("log1p", "sin", "cos", "erf", "erfc", "tanh", "sigmoid", "log_sigmoid", "silu", "gelu"),
    *("gelu_tanh", "glu", "softplus", "mish", "elu", "hardsigmoid", "hardswish", "hardtanh"),
]
# Where torch or torch.nn.functional has no function of this name and these arguments.
STOCK = {
    "gelu_tanh": lambda x: functional.gelu(x, approximate="tanh"),
    "log_sigmoid": functional.logsigmoid,
    "hardsigmoid": lambda x: (x + 3).clamp(0, 6) / 6,  # torch's has no second derivative.
    "glu": lambda x, gate: x * gate.sigmoid(),
    "elu": lambda x, **attributes: torch.ops.aten.elu(x, **attributes),
    "hardtanh": lambda x, min=-1, max=1: x.clamp(min, max),
    "integer_power": lambda x, exponent=2: x**exponent,
    "norm_scale": lambda variance, weight, eps=1e-5: weight / (variance + eps).sqrt(),
    "normalize": lambda x, mean, scale, bias: (x - mean) * scale + bias,
}
ATTRIBUTES = [
    ("add", {"alpha": -2.5}),
    ("addcmul", {"value": 0.3}),
    ("addcdiv", {"value": -2}),
    ("norm_scale", {"eps": 0.5}),
    ("softplus", {"beta": 2, "threshold": 3}),
    ("elu", {"alpha": 1.5, "scale": 2, "input_scale": 0.5}),
    ("hardtanh", {"min": 0, "max": 4}),
    *(("integer_power", {"exponent": n}) for n in (-3, 1, 7)),
]


def two_orders(function, inputs):
    """The gradients, and then those of their weighted sum, also for the incoming gradient."""
    inputs = [x.detach().requires_grad_() for x in inputs]
    y = function(*inputs)

    def weights(like, seed):
        return to_torch(sample(like.shape, seed=seed), like.device).to(like.dtype)

    grad = weights(y, 7).requires_grad_()
    first = torch.autograd.grad(y, inputs, grad, create_graph=True)
    total = sum((each * weights(each, 8 + i)).sum() for i, each in enumerate(first))
    return y, *first, *torch.autograd.grad(total, [*inputs, grad], materialize_grads=True)


@pytest.mark.parametrize(("op", "attributes"), [(op, {}) for op in TWICE] + ATTRIBUTES, ids=str)
def test_gradients_to_second_order_are_those_of_float64(op, attributes, device):
    stock = STOCK.get(op) or getattr(torch, op, None) or getattr(functional, op)
    # Each input is broadcast in another way.
    parts = [(slice(None), slice(None)), (0,), (slice(None), slice(1)), (0, 0)]
    pairs = zip(map_inputs(op, (5, 7)), parts, strict=False)
    inputs = [to_torch(x, device)[part] for x, part in pairs]
    with served(op):
        ours = two_orders(lambda *xs: getattr(treefold, op)(*xs, **attributes), inputs)
    theirs = two_orders(lambda *xs: stock(*xs, **attributes), [x.double() for x in inputs])
    for actual, expected in zip(ours, theirs, strict=True):
        scale = expected.abs().max().item()
        torch.testing.assert_close(actual.double(), expected, rtol=1e-5, atol=2e-6 * scale)


@pytest.mark.parametrize("op", MAPS)
def test_every_map_s_gradient_is_its_slope(op, device):
    function, step = getattr(treefold, op), 2.0**-7
    count = CATALOG[op].num_inputs
    point = torch.tensor([0.625, 0.75, 0.875, 0.5][:count], device=device, requires_grad=True)
    with served(op):
        function(*point).backward()
    with torch.no_grad():
        steps = step * torch.eye(count, device=device)
        slopes = [(function(*point + h) - function(*point - h)) / (2 * step) for h in steps]
    # The difference is off by step^2 / 6 of the third derivative, and by a few ulp over the step.
    torch.testing.assert_close(point.grad, torch.stack(slopes), rtol=5e-4, atol=1e-4)


@pytest.mark.parametrize("op", [op for op in MAPS if f"{op}_backward" in CATALOG])
def test_the_backward_op_is_found_by_its_name(op, device):
    inputs = [to_torch(x, device).requires_grad_() for x in map_inputs(op, 5)]
    y = getattr(treefold, op)(*inputs)
    with served():
        y.backward(torch.ones_like(y))
    assert treefold.stats()["served"] == {f"{op}_backward": 1}


def test_a_backward_row_alone_gives_one_order_and_refuses_the_next(monkeypatch, device):
    monkeypatch.delitem(table._RULES, "gelu_backward")
    monkeypatch.setattr(autograd, "derivative_of", table.Derivative)  # Without its cache.
    x = leaf(device, (3,), "float32")
    (gradient,) = torch.autograd.grad(treefold.gelu(x).sum(), x, create_graph=True)
    with pytest.raises(NotImplementedError, match="no derivative of gelu_backward"):
        gradient.sum().backward()


def test_a_broadcast_is_summed_back_on_the_tree_and_rounded_once(device):
    x, bias = leaf(device, (3001, 4), "bfloat16"), leaf(device, (4,), "bfloat16")
    treefold.multiply(x, bias).sum().backward()
    assert torch.equal(bias.grad, treefold.sum(x.detach(), axis=0))


def test_numbers_numpy_arrays_and_promotion(device):
    x = leaf(device, (3,), "float16")
    with served("divide", "add"):
        assert treefold.divide(2, x).dtype == torch.float16
        y = treefold.add(sample(3), x, alpha=3)
    assert y.dtype == torch.float32
    y.sum().backward()
    assert torch.equal(x.grad, torch.full_like(x, 3))
    with pytest.raises(TypeError, match="pass dtype=float32"):
        treefold.exp(x.double())


def test_in_place(device):
    array = sample((3, 8))
    x = to_torch(array, device).clone()
    with served("gelu"):
        assert treefold.gelu(x, out=x) is x
    assert_same_bits(x.cpu(), treefold.gelu(array))
    with pytest.raises(RuntimeError, match="require grad"):
        treefold.gelu(x.requires_grad_(), out=x)


@pytest.mark.parametrize(
    ("x", "y", "expected"), [(0, 0, [0, 0]), (0, 2, [0, 0]), (0, 1, [1, 0]), (1, 0, [0, 0])]
)
def test_the_gradient_of_pow_at_zeros(x, y, expected, device):
    point = torch.tensor([x, y], dtype=torch.float32, device=device, requires_grad=True)
    treefold.pow(*point).backward()
    assert point.grad.tolist() == expected
