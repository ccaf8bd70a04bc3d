"""What ONNX's own cases leave out: older opsets, other types, and the bits."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest
from host_checks import DTYPES, assert_same_bits, sample, served
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from ort_checks import OPS, REDUCE_OPS, Graph, apply, run, session

import treefold

DIRECT = {
    "ReduceSum": treefold.sum,
    "ReduceProd": treefold.prod,
    "ReduceMean": treefold.mean,
    "ReduceMax": treefold.max,
    "ReduceMin": treefold.min,
    "ReduceL1": lambda x, **where: treefold.vector_norm(x, ord=1, **where),
    "ReduceL2": treefold.vector_norm,
    "ReduceLogSumExp": treefold.logsumexp,
}
TEXTBOOK = {
    "ReduceSum": np.sum,
    "ReduceProd": np.prod,
    "ReduceMean": lambda x, **where: np.nan_to_num(np.mean(x, **where)),
    "ReduceMax": lambda x, **where: np.max(x, initial=-np.inf, **where),
    "ReduceMin": lambda x, **where: np.min(x, initial=np.inf, **where),
    "ReduceL1": lambda x, **where: np.sum(np.abs(x), **where),
    "ReduceL2": lambda x, **where: np.sqrt(np.sum(x * x, **where)),
    "ReduceSumSquare": lambda x, **where: np.sum(x * x, **where),
    "ReduceLogSum": lambda x, **where: np.log(np.sum(x, **where)),
    "ReduceLogSumExp": lambda x, **where: np.log(np.sum(np.exp(x), **where)),
}
INTEGERS = ["int32", "int64", "uint32", "uint64"]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("op", DIRECT)
def test_a_reduction_has_the_bits_of_a_direct_call(op, dtype):
    x = sample((5, 37, 11), dtype)
    with served(OPS[op]):
        actual = apply(op, x, [-1, 0], keepdims=0)
    assert_same_bits(actual, DIRECT[op](x, axis=(0, 2)))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("op", ["ReduceSumSquare", "ReduceLogSum"])
def test_a_reduction_of_two_steps_rounds_once(op, dtype):
    x = np.abs(sample((3, 300), dtype))
    with served(OPS[op]):
        actual = apply(op, x, [1], keepdims=0)
    assert actual.dtype == x.dtype
    error = max(ml_dtypes.finfo(x.dtype).eps / 2, 9 * np.finfo(np.result_type(x, "f")).eps)
    np.testing.assert_allclose(actual.astype(float), TEXTBOOK[op](x.astype(float), axis=1), error)


def test_the_logarithm_of_a_sum_beyond_float16():
    assert apply("ReduceLogSum", np.full(4, 6e4, np.float16)) == np.float16(np.log(24e4))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@settings(max_examples=300)
@given(st.data(), st.sampled_from(list(REDUCE_OPS)), st.integers(11, 24), st.booleans())
def test_any_axes_at_any_opset(data, op, opset, keepdims):
    shape = data.draw(arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4))
    axes = data.draw(arrays.valid_tuple_axes(len(shape)))
    x = np.asarray(np.abs(sample(shape, "float64")))
    with served("sum" if op == "ReduceMean" and x.size == 0 else OPS[op]):
        actual = apply(op, x, list(axes) or None, opset=opset, keepdims=keepdims)
    expected = TEXTBOOK[op](x, axis=axes or None, keepdims=keepdims)
    np.testing.assert_allclose(actual, expected, 1e-13, strict=True)


@pytest.mark.parametrize("axes", [None, []])
@pytest.mark.parametrize("op", REDUCE_OPS)
def test_no_axes_mean_all_or_none(op, axes):
    x = np.abs(sample((3, 4), "float64"))
    with served(OPS[op]):
        whole = apply(op, x, axes, keepdims=0)
        each = apply(op, x, axes, noop_with_empty_axes=1)
    np.testing.assert_allclose(whole, TEXTBOOK[op](x), 1e-13, strict=True)
    np.testing.assert_allclose(each, TEXTBOOK[op](x, axis=()), 1e-13, strict=True)


def test_one_session_takes_any_shape_and_axes():
    graph = Graph()
    x, axes = graph.input(sample(1), shape=None), graph.input(np.array([0]))
    ours = session(graph.model(graph.ReduceSum(x, axes, keepdims=0)))
    for shape, listed in [((7,), [0]), ((2, 3, 4), [-1, 0]), ((5, 6), [1, -1]), ((1,) * 40, [39])]:
        array = sample(shape)
        with served("sum"):
            (actual,) = run(ours, {x: array, axes: np.array(listed)})
        distinct = tuple({axis % len(shape) for axis in listed})
        assert_same_bits(actual, treefold.sum(array, axis=distinct))


@pytest.mark.parametrize("dtype", [*INTEGERS, "int8", "uint8", "bool", *DTYPES])
def test_the_extremes_of_nothing_are_the_limits_of_the_type(dtype):
    x = np.empty((2, 0), DTYPES.get(dtype, dtype))
    if dtype in DTYPES:
        least, greatest = -np.inf, np.inf
    else:
        least, greatest = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    with served("max", "min"):
        assert_same_bits(apply("ReduceMax", x, [1]), np.full((2, 1), least, x.dtype))
        assert_same_bits(apply("ReduceMin", x, [1]), np.full((2, 1), greatest, x.dtype))


def any_integers(shape, dtype):
    limits = np.iinfo(dtype)
    return np.random.default_rng(0).integers(limits.min, limits.max, shape, dtype, endpoint=True)


TOTALS = ["ReduceSum", "ReduceProd", "ReduceL1", "ReduceSumSquare"]


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("op", TOTALS)
def test_signed_totals_are_exact_or_saturate(op, dtype):
    least, greatest = np.iinfo(dtype).min, np.iinfo(dtype).max
    root = math.isqrt(greatest)
    edges = [least, least + 1, -root - 1, -root, -1, 0, 1, root, root + 1, greatest - 1, greatest]
    x = np.array(list(itertools.product(edges, repeat=3)), dtype)
    with served(OPS[op]):
        actual = apply(op, x, [1], keepdims=0)
    exact = TEXTBOOK[op](x.astype(object), axis=1)
    assert_same_bits(actual, np.clip(exact, least, greatest).astype(dtype))


@pytest.mark.parametrize("dtype", ["uint32", "uint64"])
@pytest.mark.parametrize("op", TOTALS)
def test_unsigned_totals_wrap(op, dtype):
    x = any_integers((3, 70), dtype) | 1
    with served({"ReduceProd": "prod", "ReduceSumSquare": "vecdot"}.get(op, "sum")):
        actual = apply(op, x, [1], keepdims=0)
    assert_same_bits(actual, TEXTBOOK[op](x, axis=1, dtype=dtype))


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("axis", [0, 1])
def test_a_mean_of_integers_is_exact(dtype, axis):
    x = any_integers((9, 70), dtype)
    with served("sum"):
        actual = apply("ReduceMean", x, [axis], keepdims=0)
    totals = x.astype(object).sum(axis)
    assert actual.dtype == x.dtype
    assert actual.tolist() == [np.sign(total) * (abs(total) // x.shape[axis]) for total in totals]


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize(
    ("op", "numbers", "expected"),
    [
        ("ReduceL2", [3 * 10**8, 4 * 10**8], 5 * 10**8),
        ("ReduceL2", [1, 1, 1], 1),
        ("ReduceLogSum", [2 * 10**9] * 3, 22),
        ("ReduceLogSumExp", [1000] * 3, 1001),
        ("ReduceMean", [], 0),
    ],
)
def test_other_integer_results_round_toward_zero(op, numbers, expected, dtype):
    with served("sum" if op == "ReduceMean" else OPS[op]):
        assert_same_bits(apply(op, np.array(numbers, dtype)), np.array([expected], dtype))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_a_norm_beyond_the_type_saturates(dtype):
    x = np.full(2, np.iinfo(dtype).max, dtype)
    assert_same_bits(apply("ReduceL2", x), x[:1])


@pytest.mark.parametrize("dtype", [*INTEGERS, "int8", "uint8", "int16", "uint16", *DTYPES])
@pytest.mark.parametrize("op", ["ArgMax", "ArgMin"])
def test_the_first_or_last_of_equal_extremes(op, dtype):
    x = np.random.default_rng(0).integers(0, 3, (4, 70, 5)).astype(DTYPES.get(dtype, dtype))
    find = getattr(np, OPS[op])
    for axis in [0, -2, 2]:
        with served(OPS[op]):
            first = apply(op, x, axis=axis, keepdims=0)
            last = apply(op, x, axis=axis, keepdims=0, select_last_index=1)
        assert_same_bits(first, find(x, axis))
        assert_same_bits(last, x.shape[axis] - 1 - find(np.flip(x, axis), axis))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax"])
def test_softmax_over_one_axis(op, dtype):
    x = sample((3, 40, 5), dtype)
    with served(OPS[op]):
        actual = apply(op, x, axis=1), apply(op, x)
    direct = getattr(treefold, OPS[op])
    assert_same_bits(actual, (direct(x, axis=1), direct(x, axis=-1)))


@pytest.mark.parametrize("axis", [{}, {"axis": 0}, {"axis": -1}, {"axis": -2}])
@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax"])
def test_the_older_softmax_flattens(op, axis):
    graph = Graph(opset=11)
    y = graph.node(op, graph.input(sample((2, 3, 4, 5))), **axis)
    with served(OPS[op]):
        actual = graph.run(y)
    np.testing.assert_allclose(actual, graph.run(y, stock=True), 1e-5, 1e-6, strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("op", ["GlobalAveragePool", "GlobalMaxPool"])
def test_global_pools(op, dtype):
    x = sample((2, 3, 4, 5, 6), dtype)
    with served(OPS[op]):
        actual = apply(op, x, opset=22 if dtype == "bfloat16" else 11)
    assert_same_bits(actual, getattr(treefold, OPS[op])(x, axis=(2, 3, 4), keepdims=True))


@pytest.mark.parametrize("dtype", DTYPES)
def test_norms_have_the_bits_of_a_direct_call(dtype):
    x, weight, bias = sample((3, 4, 50), dtype), sample(50, dtype, 1), sample(50, dtype, 2)
    with served("layer_norm", "rms_norm"):
        layer = apply("LayerNormalization", x, weight, bias, epsilon=0.25)
        rms = apply("RMSNormalization", x, weight, epsilon=0.25)
    assert_same_bits(layer, treefold.layer_norm(x, weight=weight, bias=bias, eps=0.25))
    assert_same_bits(rms, treefold.rms_norm(x, weight=weight, eps=0.25))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("outputs", [(1, 1, 1), (1, 0, 1), (1, 1)])
def test_a_layer_norms_statistics(dtype, outputs):
    x = sample((3, 4, 50), dtype)
    graph = Graph()
    names = graph.LayerNormalization(graph.input(x), np.ones(50, x.dtype), axis=1, outputs=outputs)
    with served("layer_norm"):
        _, *actual = graph.run(*names)
    rows = x.astype(float).reshape(3, 1, 1, -1)
    statistics = [rows.mean(-1), 1 / np.sqrt(rows.var(-1) + 1e-5)]
    expected = [one for one, wanted in zip(statistics, outputs[1:], strict=False) if wanted]
    np.testing.assert_allclose(actual, np.float32(expected), 1e-6, 1e-6, strict=True)


@pytest.mark.parametrize("skip_shape", [(2, 5, 32), (1, 5, 32), (5, 32)])
@pytest.mark.parametrize("optional", [0, 1, 2])
@pytest.mark.parametrize("op", ["SkipLayerNormalization", "SkipSimplifiedLayerNormalization"])
def test_the_hosts_own_fused_norms(op, optional, skip_shape):
    centered = op == "SkipLayerNormalization"
    graph = Graph()
    x, skip = graph.input(sample((2, 5, 32))), graph.input(sample(skip_shape, seed=1))
    constants = [sample(32, seed=2 + i) for i in range(1 + min(optional, 1 + centered))]
    names = graph.node(op, x, skip, *constants, outputs=(1, 0, 0, 1), domain="com.microsoft")
    with served("layer_norm" if centered else "rms_norm"):
        actual = graph.run(*names)
    np.testing.assert_allclose(actual, graph.run(*names, stock=True), 1e-5, 1e-5, strict=True)


@pytest.mark.parametrize("shape", [(0, 4), (3, 0)])
def test_empty_inputs_of_elementwise_results(shape):
    x = np.empty(shape, np.float32)
    with served("softmax", "layer_norm"):
        assert apply("Softmax", x).shape == shape
        assert apply("LayerNormalization", x, np.ones(shape[1], x.dtype)).shape == shape
