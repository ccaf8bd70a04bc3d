"""Inputs on which ONNX Runtime's own kernels, or other libraries', go wrong."""

import numpy as np
import pytest
from host_checks import assert_same_bits, sample, served
from ort_checks import OPS, apply


def floats(*numbers):
    return np.array(numbers, np.float32)


def ours(op, *arguments, **attributes):
    with served(OPS[op]):
        return apply(op, *arguments, **attributes)


def test_a_mean_of_long_columns():
    assert ours("ReduceMean", np.ones((2**25, 2), np.float32), [0]).tolist() == [[1, 1]]


def test_a_long_sum():
    assert ours("ReduceSum", np.full(2**24, 0.3, np.float32)) == 5033165


def test_a_long_norm():
    assert ours("ReduceL2", np.full(2**26, 0.3, np.float32)) == np.float32(2457.6)


def test_a_long_softmax_sums_to_one():
    x = np.full(2**18, -14, np.float32)
    x[0] = 0
    assert ours("Softmax", x).sum(dtype=float) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        (30000 + floats(-3, -1, 1, 3), np.array([-3, -1, 1, 3]) / np.sqrt(5 + 1e-5)),
        (floats(1e25, -1e25), [1, -1]),
    ],
)
def test_a_layer_norm_far_from_zero(x, expected):
    np.testing.assert_allclose(ours("LayerNormalization", x, np.ones_like(x)), expected, 1e-6)


def test_a_long_float16_log_softmax():
    assert (ours("LogSoftmax", np.zeros(2**17, np.float16)) == np.float16(-np.log(2**17))).all()


def test_a_float16_mean_cross_entropy():
    logits, labels = np.zeros((32768, 16), np.float16), np.zeros(32768, np.int64)
    assert ours("SoftmaxCrossEntropyLoss", logits, labels) == np.float16(np.log(16))


def test_a_mean_loss_whose_total_is_out_of_range():
    scores = np.full((4, 1), -2e38, np.float32)
    assert ours("NegativeLogLikelihoodLoss", scores, np.zeros(4, np.int64)) == np.float32(2e38)


@pytest.mark.parametrize(
    ("dtype", "scale"),
    [("f", 1e22), ("f", 2.8e37), ("f", 1e-30), ("f", 2.0**-149), ("d", 1.45e307), ("d", 5e-324)],
)
@pytest.mark.parametrize(("order", "length"), [(1, 17), (2, 13)])
def test_unit_rows_at_any_magnitude(dtype, scale, order, length):
    x = (np.array([5, -12]) * [[scale], [1], [0]]).astype(dtype)
    expected = np.array([[5, -12], [5, -12], [0, 0]]) / length
    error = 2 * np.finfo(dtype).eps
    np.testing.assert_allclose(ours("LpNormalization", x, p=order), expected, error)
    np.testing.assert_allclose(ours("LpNormalization", x.T, p=order, axis=0), expected.T, error)


@pytest.mark.parametrize(
    ("op", "attributes"),
    [("InstanceNormalization", {}), ("GroupNormalization", {"num_groups": 1})],
)
@pytest.mark.parametrize("x", [1e7 + floats(-1, 1), floats(-1e25, 1e25)])
def test_a_norm_of_channels_far_from_zero(op, attributes, x):
    actual = ours(op, x[None, None], floats(1), floats(0), epsilon=0.0, **attributes)
    np.testing.assert_allclose(actual, [[[-1, 1]]], 1e-6)


def test_a_mean_variance_norm_at_any_magnitude_and_of_a_constant_row():
    x = floats([-1e25, 1e25], [-1e-15, 1e-15], [7, 7])
    expected = [[-1, 1], [-1, 1], [0, 0]]
    np.testing.assert_allclose(ours("MeanVarianceNormalization", x, axes=[1]), expected, 1e-6)


def test_results_in_range_survive_steps_that_are_not():
    np.testing.assert_allclose(ours("ReduceL2", floats(3e25, 4e25)), 5e25, 2e-7)
    assert ours("ReduceMean", np.full(4, 2e38, np.float32)) == np.float32(2e38)
    assert ours("GlobalAveragePool", np.full((1, 1, 4), 2e38, np.float32)) == np.float32(2e38)
    assert ours("ReduceProd", np.arange(256, dtype=np.float32)) == 0
    assert ours("ReduceProd", np.arange(256, dtype=np.float32)[::-1]) == 0


def test_a_nan_anywhere_is_the_extreme():
    places = np.r_[0:70, 4090:4100, 8180:8192]
    x = np.ones((len(places), 8192), np.float32)
    x[range(len(places)), places] = np.nan
    assert np.isnan(ours("ReduceMax", x, [1])).all()
    assert np.isnan(ours("ReduceMin", x[40])).all()
    assert np.isnan(ours("GlobalMaxPool", x[None])).all()
    assert_same_bits(ours("ArgMax", x, axis=1, keepdims=0), places)


def test_logsumexp_of_nothing_but_minus_infinity():
    assert ours("ReduceLogSumExp", np.full((3, 5), -np.inf, np.float32)) == -np.inf


@pytest.mark.parametrize("x", [floats(-0.0, 0.0), floats(0.0, -0.0)])
def test_the_signs_of_zero_are_ordered(x):
    assert_same_bits((ours("ReduceMax", x), ours("ReduceMin", x)), (floats(0.0), floats(-0.0)))


def test_a_sum_over_an_empty_last_axis():
    assert ours("ReduceSum", np.empty((3, 0), np.float32), [-1], keepdims=0).tolist() == [0, 0, 0]


def test_a_mean_of_large_integers():
    with served("sum"):
        assert apply("ReduceMean", np.full(2, 2 * 10**9, np.int32)) == 2 * 10**9


def row_sums(x, axis=1, **settings):
    return ours("ReduceSum", x, [axis], keepdims=0, **settings)


def test_a_row_alone_and_in_its_batch():
    x = sample((16, 50257))
    assert_same_bits(np.concatenate([row_sums(row[None]) for row in x]), row_sums(x))


def test_rows_and_the_columns_of_the_transpose():
    x = sample((64, 4096))
    assert_same_bits(row_sums(x.T, axis=0), row_sums(x))


def test_trailing_zeros():
    x = sample((64, 1000))
    assert_same_bits(row_sums(np.pad(x, [(0, 0), (0, 24)])), row_sums(x))


@pytest.mark.parametrize("shape", [(1, 2**21), (700, 3000)])
def test_any_number_of_threads(shape):
    x = sample(shape)
    assert_same_bits(row_sums(x, threads=3), row_sums(x))
