"""Inputs that other libraries get wrong, through NumPy, direct calls on tensors, and the plugin."""

import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from host_checks import assert_same_bits, sample
from torch_checks import (
    plugin_serves,
    through_direct_call,
    through_plugin,
    to_numpy,
    to_torch,
)


@pytest.fixture(params=["numpy", "direct", "plugin"])
def reduce(request, device):
    """Takes and returns NumPy arrays."""

    def call(op, array, axis=-1):
        if request.param == "numpy":
            return through_direct_call(op, array, axis)[0]
        interface = through_plugin if request.param == "plugin" else through_direct_call
        return to_numpy(interface(op, to_torch(array, device), axis))[0]

    return call


def test_mean_of_long_columns(reduce):
    assert reduce("mean", np.ones((2**25, 2), np.float32), 0).tolist() == [1, 1]


def test_long_sum(reduce):
    assert reduce("sum", np.full(2**24, 0.3, np.float32)) == 5033165


def test_softmax_with_a_long_tail_sums_to_one(reduce):
    x = np.full(2**18, -14, np.float32)
    x[0] = 0
    worst_ulps = math.log2(x.size) + 6
    assert abs(reduce("softmax", x).sum(dtype=np.float64) - 1) <= worst_ulps * 2**-23


def test_float16_log_softmax_past_the_range_of_float16(reduce):
    result = reduce("log_softmax", np.zeros(2**17, np.float16))
    assert (result == np.float16(-math.log(2**17))).all()


def test_mean_whose_sum_overflows(reduce):
    assert reduce("mean", np.full(4, 2e38, np.float32)) == np.float32(2e38)


@pytest.mark.parametrize("op", ["max", "min"])
def test_a_nan_anywhere_is_the_extreme(reduce, op):
    positions = [*range(0, 8192, 131), 8191]
    x = np.ones((len(positions), 8192), np.float32)
    x[range(len(positions)), positions] = np.nan
    assert np.isnan(reduce(op, x)).all()
    assert reduce(f"arg{op}", x).tolist() == positions


def test_logsumexp_of_nothing_but_minus_infinity(reduce):
    assert reduce("logsumexp", np.full((3, 5), -np.inf, np.float32), (0, 1)) == -np.inf


def test_signed_zeros_in_either_order(reduce):
    x = np.array([[-0.0, 0.0], [0.0, -0.0]], np.float32)
    assert_same_bits(reduce("max", x), np.float32([0.0, 0.0]))
    assert_same_bits(reduce("min", x), np.float32([-0.0, -0.0]))


def test_sum_of_empty_rows(reduce):
    assert_same_bits(reduce("sum", np.zeros((3, 0), np.float32)), np.zeros(3, np.float32))


def test_sum_of_a_row_alone_and_in_its_batch(reduce):
    x = sample((16, 50_257))
    assert_same_bits(np.stack([reduce("sum", row) for row in x]), reduce("sum", x))


def test_rows_and_the_columns_of_a_transposed_copy(reduce):
    x = sample((64, 4096))
    assert_same_bits(reduce("sum", x.T.copy(), 0), reduce("sum", x))


@pytest.mark.parametrize(("op", "padding"), [("sum", 0), ("max", -np.inf), ("logsumexp", -np.inf)])
def test_trailing_padding(reduce, op, padding):
    x = sample((64, 1000))
    padded = np.pad(x, [(0, 0), (0, 24)], constant_values=padding)
    assert_same_bits(reduce(op, padded), reduce(op, x))


def test_long_norm(reduce):
    assert reduce("vector_norm", np.full(2**26, 0.3, np.float32)) == np.float32(2457.6)


def test_norm_whose_squares_overflow(reduce):
    assert reduce("vector_norm", np.float32([3e25, 4e25])) == pytest.approx(5e25, rel=2**-23)


def test_product_that_would_overflow_before_its_zero(reduce):
    x = np.arange(256, dtype=np.float32)
    assert reduce("prod", np.stack([x, x[::-1]])).tolist() == [0, 0]


def test_sum_of_integers_past_their_range(reduce):
    assert reduce("sum", np.full(2, 2_000_000_000, np.int32)) == 4_000_000_000


NORM_LAYERS = {
    "layer_norm": lambda x: F.layer_norm(x, x.shape),
    "group_norm": lambda x: F.group_norm(x[None], 1)[0],
    "batch_norm": lambda x: F.batch_norm(x[:, None], None, None, training=True)[:, 0],
}


@pytest.mark.parametrize("op", NORM_LAYERS)
@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ([29997, 29999, 30001, 30003], [step / math.sqrt(5 + 1e-5) for step in (-3, -1, 1, 3)]),
        ([1e25, -1e25], [1, -1]),
    ],
    ids=["cancellation", "range"],
)
def test_norm_layer(op, row, expected, device):
    with plugin_serves(op):
        result = NORM_LAYERS[op](torch.tensor(row, dtype=torch.float32, device=device))
    assert result.tolist() == pytest.approx(expected, rel=1e-6)


def test_rms_norm_whose_squares_overflow(device):
    with plugin_serves("rms_norm"):
        result = F.rms_norm(torch.tensor([1e25, -1e25], device=device), [2])
    assert result.tolist() == pytest.approx([1, -1], rel=1e-6)


@pytest.mark.parametrize("shape", [(32_768, 16), (2, 16, 128, 128)])
@pytest.mark.parametrize("weighted", [False, True])
def test_float16_mean_cross_entropy(shape, weighted, device):
    logits = torch.zeros(shape, device=device, dtype=torch.float16)
    weight = logits.new_full([16], 30_000) if weighted else None
    with plugin_serves("cross_entropy", "sum"):
        loss = F.cross_entropy(logits, logits[:, 0].long(), weight)
    assert loss.item() == np.float16(math.log(16))


def test_float16_mean_squared_error(device):
    x = torch.full([1000], 200.0, device=device, dtype=torch.float16)
    with plugin_serves("mean_squared_error"):
        assert F.mse_loss(x, torch.zeros_like(x)).item() == 40_000


def test_terms_that_the_result_s_dtype_cannot_hold(device):
    x = torch.tensor([1e5, 0, 0, 0], device=device)
    cancelling = torch.stack([x, -x])[:, None]
    half = x.new_empty(0, dtype=torch.float16)
    with plugin_serves("mean", "sum"):
        assert x.mean(dtype=torch.float16).item() == 24992
        assert torch.mean(x, 0, out=half).item() == 24992
        assert cancelling.sum((0, 2), dtype=torch.float16).item() == 0


@pytest.mark.parametrize(("op", "expected"), [("var", 4), ("std", 2)])
def test_a_spread_that_the_out_s_dtype_cannot_resolve(op, expected, device):
    x = torch.tensor([-2, 0, 2], dtype=torch.float64, device=device) + 1e12
    with plugin_serves(op):
        assert getattr(torch, op)(x, 0, out=torch.empty((), device=device)).item() == expected


@pytest.mark.parametrize("reduction", ["mean", "sum"])
@pytest.mark.parametrize("shape", [(2,), (3, 2), (3, 2, 2, 2)])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_perfect_loss_is_plus_zero(reduction, shape, weighted, device):
    log_probabilities = torch.zeros(shape, device=device)
    labels = log_probabilities.select(min(1, len(shape) - 1), 0).long()
    weight = torch.ones(2, device=device) if weighted else None
    with plugin_serves("sum"):
        loss = F.nll_loss(log_probabilities, labels, weight, reduction=reduction)
    assert_same_bits(loss.cpu(), np.float32(0))


def test_the_gradient_of_a_bfloat16_mean_divides_by_the_exact_count(device):
    x = torch.zeros(259, 2, device=device, dtype=torch.bfloat16, requires_grad=True)
    with plugin_serves("sum"):
        F.nll_loss(x, x[:, 0].long()).backward()
    assert x.grad[0, 0] == x.new_tensor(-1 / 259) != x.new_tensor(-1 / 260)
