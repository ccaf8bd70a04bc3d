"""Each op means what its textbook formula does, with NumPy's shapes and types."""

import numpy as np
import pytest
from host_checks import (
    DTYPES,
    ELEMENT_OPS,
    ONE_AXIS_OPS,
    OPS,
    as_tuple,
    assert_same_bits,
    direct,
    sample,
    served,
)

import treefold


def sum_exp(x, axis, keepdims=False):
    peak = x.max(axis, keepdims=True)
    return x.max(axis, keepdims=keepdims), np.exp(x - peak).sum(axis, keepdims=keepdims)


def logsumexp(x, axis, keepdims=False):
    return np.log(np.exp(x).sum(axis, keepdims=keepdims))


def entropy(x, axis, keepdims=False):
    logs = x - logsumexp(x, axis, keepdims=True)
    return -(np.exp(logs) * logs).sum(axis, keepdims=keepdims)


def paired(first, second):
    return lambda x, **options: (first(x, **options), second(x, **options))


NUMPY_OPS = [op for op in OPS if hasattr(np, op)]
FORMULAS = {
    **{op: getattr(np, op) for op in NUMPY_OPS},
    "minmax": paired(np.min, np.max),
    "var_mean": paired(np.var, np.mean),
    "vector_norm": lambda x, **options: np.sqrt(np.sum(x * x, **options)),
    "entropy": entropy,
    "max_with_index": paired(np.max, np.argmax),
    "min_with_index": paired(np.min, np.argmin),
    "sum_exp": sum_exp,
    "logsumexp": logsumexp,
    "softmax": lambda x, axis: np.exp(x - logsumexp(x, axis, keepdims=True)),
    "log_softmax": lambda x, axis: x - logsumexp(x, axis, keepdims=True),
}

# Wider than the kernels' bounds, which the conformance suite holds them to.
TOLERANCES = {"float16": 2**-10, "bfloat16": 2**-7, "float32": 2**-16, "float64": 2**-44}
INTEGERS = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]


def assert_close(actual, expected, dtype):
    assert (actual.dtype, actual.shape) == (DTYPES[dtype], expected.shape)
    np.testing.assert_allclose(actual.astype("f8"), expected, TOLERANCES[dtype], TOLERANCES[dtype])


def integers(shape, dtype):
    """Over the whole range of `dtype`, with some zeros."""
    generator = np.random.default_rng(0)
    values = generator.integers(-(2**63), 2**63, shape) * (generator.random(shape) < 0.8)
    return values.astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("op", OPS)
def test_formula(op, dtype):
    x = sample((3, 4, 5), dtype) / DTYPES[dtype](2)  # So that the product is in float16's range.
    tolerance = TOLERANCES[dtype]
    floats = np.promote_types(x.dtype, np.float32) if op == "entropy" else x.dtype
    for axis in [None, 0, -1] + ([] if op in ONE_AXIS_OPS else [(2, 0), ()]):
        for options in [{}] if op in ELEMENT_OPS else [{}, {"keepdims": True}]:
            with served(op):
                results = direct(op, x, axis=axis, **options)
            formula = as_tuple(FORMULAS[op](x.astype(np.float64), axis=axis, **options))
            for actual, expected in zip(results, formula, strict=True):
                assert actual.dtype == (floats if expected.dtype.kind == "f" else expected.dtype)
                assert actual.shape == expected.shape
                assert isinstance(actual, np.ndarray) == isinstance(expected, np.ndarray)
                np.testing.assert_allclose(actual.astype("f8"), expected, tolerance, tolerance)


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("op", OPS)
def test_integers_give_numpy_s_result_or_that_of_float64(op, dtype):
    x = integers((6, 7), dtype)
    is_exact = op.removeprefix("nan") in {row[0] for row in treefold.kernels() if "int8" in row}
    for axis in (None, 0, 1):
        if is_exact:
            expected = FORMULAS[op](x, axis=axis)
        else:
            expected = direct(op, x.astype(np.float64), axis=axis)
        for given in (x, memoryview(x)):  # Served by the extension alone, and by Python.
            with served(op.removeprefix("nan") if is_exact else op):
                assert_same_bits(direct(op, given, axis=axis), expected)


@pytest.mark.parametrize("dtype", ["c8", "c16"])
@pytest.mark.parametrize("op", ["sum", "mean"])
def test_complex_numbers_are_reduced_part_by_part(op, dtype):
    x = (sample((5, 70)) + 1j * sample((5, 70), seed=1)).astype(dtype)
    for axis in (None, 0, 1):
        with served(op):
            (result,) = direct(op, x, axis=axis)
        assert result.dtype == dtype
        for part in (np.real, np.imag):
            assert_same_bits(part(result), direct(op, part(x), axis=axis))


@pytest.mark.parametrize("op", [op for op in OPS if op.startswith("nan")])
def test_nan_is_skipped(op):
    x = sample((3, 9), "float64")
    x[:, ::2] = np.nan
    with served(op):
        (result,) = direct(op, x, axis=1)
    np.testing.assert_allclose(result, FORMULAS[op](x, axis=1), rtol=2**-44)
    if "arg" not in op:
        np.testing.assert_equal(direct(op, x[:, ::2]), [0 if op == "nansum" else np.nan])


@pytest.mark.parametrize("op", ["nanargmax", "nanargmin"])
def test_nothing_but_nan_has_no_index(op):
    x, out = np.array([[1, np.nan], [np.nan, np.nan]]), np.full(2, 7, "u1")
    for array, options in [(x[1], {}), (x, {"axis": 1}), (x, {"axis": 0, "out": out})]:
        with served(op), pytest.raises(ValueError, match="All-NaN slice"):
            direct(op, array, **options)
    assert out.tolist() == [7, 7]


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "axis"),
    [((5, 3), (5,), 0), ((5,), (5, 5), 0), ((5, 2, 3), (5, 3), 0), ((2, 5, 4, 3), (3, 5), 1)],
)
def test_the_axis_of_vecdot_counts_in_each_array(first, second, axis, keepdims):
    x1, x2 = sample(first).round(), sample(second, seed=1).round()
    with served("vecdot"):
        result = treefold.vecdot(x1, x2, axis=axis, keepdims=keepdims)
    np.testing.assert_array_equal(
        result, np.vecdot(x1, x2, axis=axis, keepdims=keepdims), strict=True
    )


@pytest.mark.parametrize("correction", [1, 0.5])
@pytest.mark.parametrize("op", ["var", "std", "var_mean"])
def test_correction(op, correction):
    x = sample((3, 9), "float64")
    with served(op):
        result = direct(op, x, axis=1, correction=correction)[0]
    assert_close(result, getattr(np, op[:3])(x, axis=1, correction=correction), "float64")


@pytest.mark.parametrize("order", [0, 1, 2, np.inf, -np.inf])
def test_norm_orders(order):
    x = sample((3, 4, 5)).round()
    with served("vector_norm"):
        result = treefold.vector_norm(x, axis=(0, 2), ord=order)
    assert_close(result, np.linalg.vector_norm(x, axis=(0, 2), ord=order), "float32")


@pytest.mark.parametrize(
    ("first", "second", "axis"),
    [((9,), (9,), -1), ((9, 3), (9, 3), 0), ((9,), (3, 9), -1), ((9, 1), (2, 9, 3), -2)],
)
@pytest.mark.parametrize("dtypes", [("f4", "f4"), ("f2", "f4"), ("f8", "i2"), ("i1", "i1"), "?B"])
def test_vecdot_broadcasts_and_promotes(first, second, axis, dtypes):
    x1 = (3 * sample(first)).round().astype("i1").astype(dtypes[0])
    x2 = abs(3 * sample(second, seed=1)).round().astype(dtypes[1])
    with served("vecdot"):
        assert_same_bits(treefold.vecdot(x1, x2, axis=axis), np.vecdot(x1, x2, axis=axis))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("labels", "ignored"), [("i8", -100), ("i1", -1), ("u1", 2), ("u1", -255)])
def test_cross_entropy(dtype, labels, ignored):
    logits = sample((2, 5, 3), dtype)
    labels = np.array([[0, 4, 2], [1, ignored if ignored > -128 else 1, 3]], labels)
    kept = labels.astype(int) != ignored
    logs = FORMULAS["log_softmax"](logits.astype("f8"), axis=1)
    losses = -np.take_along_axis(logs, (labels * kept)[:, None], axis=1)[:, 0] * kept
    expected = {"none": losses, "sum": losses.sum(), "mean": losses.sum() / kept.sum()}
    for reduction, loss in expected.items():
        with served("cross_entropy"):
            result = treefold.cross_entropy(
                logits, labels, axis=1, ignore_index=ignored, reduction=reduction
            )
        assert isinstance(result, np.ndarray) == (reduction == "none")
        assert_close(result, loss, "float64" if dtype == "float64" else "float32")


def test_the_mean_loss_counts_each_row_that_is_not_ignored():
    logits = np.zeros((3, 2, 4))
    with served("cross_entropy"):
        assert treefold.cross_entropy(logits, [1, -100]) == pytest.approx(np.log(4))
        assert treefold.cross_entropy(logits[0, 0], 1) == pytest.approx(np.log(4))
        assert np.isnan(treefold.cross_entropy(logits, -100))
        assert np.isnan(treefold.cross_entropy(logits, np.full((3, 2), -100)))
        assert np.isnan(treefold.cross_entropy(logits[:0], 0))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("axis", "shape"), [(-1, (5,)), ((1, 2), (4, 5)), ((0, 2), (4, 1))])
def test_norm_layers(dtype, axis, shape):
    x, weight, bias = sample((3, 4, 5), dtype), sample(shape, dtype, 1), sample(shape, seed=2)
    wide = x.astype("f8")
    centered = wide - wide.mean(axis, keepdims=True)

    def scaled(x):
        return x / np.sqrt((x * x).mean(axis, keepdims=True) + 0.5)

    with served("layer_norm", "rms_norm"):
        for result, expected in [
            (treefold.layer_norm(x, axis=axis, eps=0.5), scaled(centered)),
            (treefold.layer_norm(x, bias=bias, axis=axis, eps=0.5), scaled(centered) + bias),
            (
                treefold.layer_norm(x, weight, bias, axis=axis, eps=0.5),
                scaled(centered) * weight.astype("f8") + bias,
            ),
            (treefold.rms_norm(x, axis=axis, eps=0.5), scaled(wide)),
            (treefold.rms_norm(x, weight, axis=axis, eps=0.5), scaled(wide) * weight.astype("f8")),
        ]:
            assert_close(result, expected, dtype)
