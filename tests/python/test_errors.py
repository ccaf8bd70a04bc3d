"""A bad call raises what NumPy would, names the cause, and writes nothing."""

import numpy as np
import pytest
from host_checks import ONE_AXIS_OPS, direct
from numpy.exceptions import AxisError

import treefold

X = np.ones((2, 3), np.float32)


@pytest.mark.parametrize(
    ("op", "x", "axis", "error", "cause"),
    [
        ("sum", X, 2, AxisError, r"axis 2 is outside \[-2, 2\)"),
        ("sum", X, (0, -3), AxisError, "axis -3"),
        ("sum", X, (1, -1), ValueError, "axis 1 is repeated"),
        ("sum", X, (0,) * 100, ValueError, "axis 0 is repeated"),
        ("sum", X, 1.0, TypeError, "integer"),
        ("sum", X, [1], TypeError, "integer"),
        ("sum", X, True, TypeError, "bool"),
        ("mean", X[0, 0], 0, AxisError, "axis 0"),
        ("max", X[:, :0], 1, ValueError, "no elements"),
        ("argmin", X[:, :0], None, ValueError, "no elements"),
    ],
)
def test_bad_axis(op, x, axis, error, cause):
    with pytest.raises(error):
        getattr(np, op)(x, axis=axis)
    out = np.full(2, 7, np.float32)
    for options in ({}, {"out": out}):
        with pytest.raises(error, match=cause) as caught:
            direct(op, x, axis=axis, **options)
        assert caught.type is error
    assert out.tolist() == [7, 7]


def test_an_axis_too_large_for_any_integer():
    with pytest.raises(AxisError):
        treefold.sum(X, axis=2**70)


@pytest.mark.parametrize("op", ONE_AXIS_OPS)
def test_index_ops_take_one_axis(op):
    with pytest.raises(TypeError, match="one axis or None"):
        direct(op, X, axis=(0, 1))


@pytest.mark.parametrize("dtype", ["g", "G", "O", "U3", "M8[s]", "f4,f4"])
def test_unsupported_dtype(dtype):
    with pytest.raises(TypeError, match=r"not support"):
        treefold.sum(np.zeros(3, dtype))


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: treefold.max(X * 1j), TypeError, "max does not support complex64"),
        (lambda: treefold.mean(X, dtype=int), TypeError, "mean does not support int64"),
        (lambda: treefold.nansum(X, dtype=int), TypeError, "nansum does not support int64"),
        (lambda: treefold.sum(X, dtype="g"), TypeError, "float128 is not supported"),
        (lambda: treefold.sum(X, dtype="apple"), TypeError, "apple"),
        (lambda: treefold.sum(None), TypeError, "object"),
        (lambda: treefold.var(X, correction="1"), TypeError, "real number"),
        (lambda: treefold.std(X, correction=np.nan), ValueError, "correction of std is NaN"),
        (lambda: treefold.vector_norm(X, ord=3), ValueError, "ord must be one of"),
        (lambda: treefold.vector_norm(X[:0], ord=-np.inf), ValueError, "no elements"),
        (lambda: treefold.vecdot(X, X[:, :1]), ValueError, "different lengths, 3 and 1"),
        (lambda: treefold.vecdot(X, np.ones((4, 3), "f4")), ValueError, "does not broadcast"),
        (lambda: treefold.vecdot(X, X[0], axis=0), ValueError, "different lengths, 2 and 3"),
        (lambda: treefold.vecdot(X, X[0], axis=1), AxisError, r"outside \[-1, 1\)"),
        (lambda: treefold.vecdot(X, X[0], axis=-2), AxisError, r"outside \[-1, 1\)"),
        (lambda: treefold.vecdot(X, X, axis=None), TypeError, "integer"),
        (lambda: treefold.vecdot(X, None), TypeError, "not None"),
        (lambda: treefold.cross_entropy(X, [0, 3]), IndexError, "3"),
        (lambda: treefold.cross_entropy(X, np.array([-1, 0])), IndexError, "-1"),
        (lambda: treefold.cross_entropy(X, [0.0, 1.0]), TypeError, "must be integers"),
        (lambda: treefold.cross_entropy(X, [0, 1, 2]), ValueError, r"\[3\].*broadcast to \[2\]"),
        (lambda: treefold.cross_entropy(X, None), ValueError, "labels of cross_entropy is missing"),
        (lambda: treefold.cross_entropy(X, [0, 1], reduction="max"), ValueError, "'max'"),
        (lambda: treefold.cross_entropy(X, [0, 1], ignore_index=0.5), TypeError, "integer"),
        (lambda: treefold.layer_norm(X, np.ones(2)), ValueError, "weight of layer_norm has shape"),
        (lambda: treefold.layer_norm(X, bias=[1j]), TypeError, "bias of layer_norm must be floats"),
    ],
)
def test_bad_arguments(call, error, cause):
    with pytest.raises(error, match=cause) as caught:
        call()
    assert caught.type is error


@pytest.mark.parametrize(
    ("out", "options", "error", "cause"),
    [
        (np.full(3, 7, "f4"), {}, ValueError, r"shape \[2\], not \[3\]"),
        (np.full(3, 7, ">f4"), {}, ValueError, "shape"),
        (np.full(2, 7, "f4"), {"keepdims": True}, ValueError, "shape"),
        (np.full(2, 7, "f8"), {}, TypeError, "float32, not float64"),
        (np.full(2, 7, "f4"), {"dtype": "f8"}, TypeError, "float64"),
        (np.full(2, 7, "i4"), {}, TypeError, "float32, not int32"),
        (np.full(2, 7, "O"), {}, TypeError, "object"),
        (np.broadcast_to(np.float32(7), 2), {}, ValueError, "read-only"),
        ([7, 7], {}, TypeError, "NumPy array, not list"),
    ],
)
def test_bad_out(out, options, error, cause):
    with pytest.raises(error, match=cause):
        treefold.sum(X, axis=1, out=out, **options)
    assert np.all(np.asarray(out) == 7)


def test_one_bad_out_leaves_the_other_untouched():
    values = np.full(2, 7, np.float32)
    with pytest.raises(TypeError, match="tuple of 2"):
        treefold.max_with_index(X, axis=1, out=values)
    with pytest.raises(TypeError, match="int64"):
        treefold.max_with_index(X, axis=1, out=(values, values.copy()))
    assert values.tolist() == [7, 7]


def test_an_output_too_large_for_memory():
    with pytest.raises(MemoryError):
        treefold.softmax(np.broadcast_to(np.float32(0), 2**50))
