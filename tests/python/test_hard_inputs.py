"""Inputs that other libraries get wrong. They are float32 unless a test says otherwise."""

import numpy as np
import pytest
from host_checks import assert_same_bits, direct, sample, served

import treefold


def copies(value, *shape, dtype="float32"):
    return np.broadcast_to(np.array(value, dtype), shape)


def floats(*values):
    return np.array(values, np.float32)


@pytest.mark.parametrize(
    ("op", "x", "options", "expected"),
    [
        # Long sums
        ("mean", copies(1, 2**25, 2), {"axis": 0}, [1, 1]),
        ("nanmean", copies(1, 2**25, 2), {"axis": 0}, [1, 1]),
        ("sum", copies(0.3, 2**24), {}, 5033165),
        ("vector_norm", copies(0.3, 2**26), {}, 2457.6),
        # Cancellation
        ("layer_norm", 30000 + floats(-3, -1, 1, 3), {}, floats(-3, -1, 1, 3) / (5 + 1e-5) ** 0.5),
        ("var", 3e6 + floats(-3, -1, 1, 3), {}, 5),
        ("std", copies(0.3, 1001), {}, 0),
        # Range
        ("vector_norm", floats(3e25, 4e25), {}, 5e25),
        ("vector_norm", floats(3e-25, 4e-25), {}, 5e-25),
        ("mean", copies(2e38, 4), {}, 2e38),
        ("nanmean", floats(2e38, np.nan, 2e38), {}, 2e38),
        ("std", floats(3e38, -3e38), {}, 3e38),
        ("layer_norm", floats(1e25, -1e25), {}, [1, -1]),
        ("rms_norm", floats(1e25, -1e25), {}, [1, -1]),
        ("prod", np.arange(256, dtype=np.float32), {}, 0),
        ("prod", floats(1e30, 1e30, 1e-30, 1e-30), {}, 1),
        # Special values
        ("logsumexp", copies(-np.inf, 3, 4), {}, -np.inf),
        # Shapes and integers
        ("sum", copies(1, 3, 0), {"axis": -1}, [0, 0, 0]),
        ("mean", copies(2e9, 2, dtype="int32"), {}, 2e9),
    ],
)
def test_known_answer(op, x, options, expected):
    with served(op):
        (result,) = direct(op, x, **options)
    assert result.shape == np.shape(expected)
    np.testing.assert_allclose(result, expected, rtol=2**-22)


def test_a_long_softmax_sums_to_one():
    x = np.full(262_144, -14, np.float32)
    x[0] = 0
    with served("softmax"):
        assert treefold.softmax(x).sum(dtype=np.float64) == pytest.approx(1, abs=2**-21)


def test_16_bit_totals_do_not_overflow():
    with served("log_softmax", "cross_entropy", "entropy"):
        logs = treefold.log_softmax(np.zeros(131_072, np.float16))
        loss = treefold.cross_entropy(np.zeros((32_768, 16), np.float16), np.zeros(32_768, int))
        entropy = treefold.entropy(np.zeros(131_072, np.float16))
    assert set(logs) == {np.float16(-np.log(131_072))}
    assert (loss, entropy) == pytest.approx((np.log(16), np.log(131_072)), rel=2**-22)


@pytest.mark.parametrize("op", ["max", "min", "minmax"])
def test_a_nan_is_found_anywhere(op):
    x = np.ones(8192, np.float32)
    with served(op):
        for position in range(len(x)):
            x[position] = np.nan
            assert np.isnan(direct(op, x)).all()
            x[position] = 1


@pytest.mark.parametrize("zeros", [floats(-0.0, 0.0), floats(0.0, -0.0)])
def test_the_zeros_are_ordered(zeros):
    with served("max", "minmax", "nanmax"):
        results = (treefold.max(zeros), treefold.nanmax(zeros), *treefold.minmax(zeros))
    assert np.signbit(results).tolist() == [False, False, True, False]


@pytest.mark.parametrize("op", ["sum", "var", "vector_norm", "entropy", "layer_norm"])
def test_neither_the_batch_nor_the_layout_changes_a_bit(op):
    batch, matrix = sample((16, 50_257)), sample((64, 4096))
    with served(op):
        alone = np.stack([direct(op, row, axis=0)[0] for row in batch])
        (by_columns,) = direct(op, matrix.T.copy(), axis=0)
    assert_same_bits(alone, direct(op, batch, axis=1))
    assert_same_bits(by_columns.T, direct(op, matrix, axis=1))


@pytest.mark.parametrize("op", ["sum", "nansum", "vector_norm"])
def test_trailing_zeros_change_no_bit(op):
    x = sample((64, 1000))
    with served(op):
        assert_same_bits(direct(op, np.pad(x, [(0, 0), (0, 24)]), axis=1), direct(op, x, axis=1))
