"""Stock carries float32 between float16 nodes. treefold takes a node only where none is lost."""

import numpy as np
import onnx
import pytest
from host_checks import assert_same_bits, sample, served
from onnx import TensorProto
from onnxruntime.transformers.float16 import convert_float_to_float16
from ort_checks import Graph, run, session

import treefold

LEFT = "left for the host to run in float32 with its neighbours"
WIDTH = 768
ONES = np.ones(WIDTH, np.float16)
TENS = (10 + sample((2, WIDTH)) / 10).astype(np.float16)  # Their squares add up to 77,000.


def test_a_sum_beyond_float16_on_the_way_to_a_unit_vector():
    graph = Graph()
    x = graph.input(TENS)
    treefold.reset_stats()
    unit = graph.run(graph.Div(x, graph.Sqrt(graph.reduce("ReduceSum", graph.Mul(x, x), [1]))))
    assert treefold.stats() == {"served": {}, "declined": {"sum": {LEFT: 1}}}
    np.testing.assert_allclose(np.linalg.norm(unit.astype(float), axis=1), 1, 1e-3)


@pytest.mark.parametrize("keep_io_types", [False, True])
def test_a_deviation_in_a_model_that_is_converted_to_float16(keep_io_types):
    graph = Graph(opset=17)
    array = np.zeros((1, WIDTH), np.float32)
    array[0, 0] = 300
    x = graph.input(array, "static")
    deviations = graph.Sub(x, graph.ReduceMean(x, axes=[-1]))
    variance = graph.ReduceMean(graph.Mul(deviations, deviations), axes=[-1])
    model = onnx.load_from_string(graph.model(graph.Sqrt(variance)))
    model = convert_float_to_float16(
        onnx.shape_inference.infer_shapes(model), keep_io_types=keep_io_types
    )
    feeds = {x: array if keep_io_types else array.astype(np.float16)}
    (actual,) = run(session(model.SerializeToString()), feeds)
    np.testing.assert_allclose(actual, array.std(), 1e-3)


def scaled_up(graph, x):
    return graph.Mul(x, np.float16(10000))


def rms_norm_in_float32(graph, x):
    """As language models are exported."""
    wide = graph.Cast(x, to=TensorProto.FLOAT)
    mean = graph.reduce("ReduceMean", graph.Pow(wide, np.float32(2)), [-1])
    normalized = graph.Div(wide, graph.Sqrt(graph.Add(mean, np.float32(1e-5))))
    return graph.Mul(ONES, graph.Cast(normalized, to=TensorProto.FLOAT16))


def by_way_of_float32(graph, x):
    narrow = graph.Cast(scaled_up(graph, x), to=TensorProto.FLOAT)
    return graph.Softmax(graph.Cast(graph.Mul(narrow, np.float32(2)), to=TensorProto.FLOAT16))


# In each, stock passes a value that float16 does not have into a reduction, or out of one.
WIDE_EDGES = {
    "into a softmax": lambda g, x: g.Softmax(scaled_up(g, x)),
    "into an argmax": lambda g, x: g.ArgMax(scaled_up(g, x), axis=1),
    "through a transpose": lambda g, x: g.Softmax(g.Transpose(scaled_up(g, x))),
    "through a cast": by_way_of_float32,
    "into a cast": lambda g, x: g.Cast(g.ReduceSumSquare(x), to=TensorProto.FLOAT),
    "between reductions": lambda g, x: g.ReduceLogSum(g.reduce("ReduceSumSquare", x, [1])),
    "out through a reshape": lambda g, x: g.Sqrt(g.Reshape(g.ReduceSumSquare(x), [1])),
    "around a norm": lambda g, x: g.Neg(g.LayerNormalization(scaled_up(g, x), ONES)),
    "into a skip connection": lambda g, x: g.Neg(
        g.LayerNormalization(g.Add(scaled_up(g, x), x), ONES)
    ),
    "into a loss": lambda g, x: g.SoftmaxCrossEntropyLoss(scaled_up(g, x), [0, 1]),
}


@pytest.mark.parametrize("form", WIDE_EDGES)
def test_a_node_whose_edge_stock_widens_is_left_to_it(form):
    graph = Graph()
    result = WIDE_EDGES[form](graph, graph.input(TENS))
    treefold.reset_stats()
    actual = graph.run(result)
    assert {LEFT} == {reason for op in treefold.stats()["declined"].values() for reason in op}
    assert np.isfinite(actual).all()
    np.testing.assert_allclose(actual, graph.run(result, stock=True), 1e-6, strict=True)


def test_a_norm_in_float32_is_served_between_the_hosts_casts():
    graph = Graph()
    result = graph.Add(rms_norm_in_float32(graph, scaled_up(graph, graph.input(TENS))), -ONES)
    with served("rms_norm"):
        actual = graph.run(result)
    x = TENS.astype(float)
    np.testing.assert_allclose(actual, x / np.sqrt((x * x).mean(1, keepdims=True)) - 1, 1e-3, 1e-6)


def test_a_node_is_served_where_only_exact_operators_adjoin_it():
    graph = Graph()
    table, rows = sample((50, 8), "float16"), np.array([[3, 1, 4], [1, 5, 9]])
    means = graph.reduce("ReduceMean", graph.Abs(graph.Gather(table, graph.input(rows))), [1])
    with served("mean"):
        actual = graph.run(graph.Neg(graph.Reshape(means, [2, 8])))
    assert_same_bits(actual, -treefold.mean(np.abs(table[rows]), axis=1))


@pytest.mark.parametrize("fused", [False, True])
def test_the_sum_of_a_skip_connection_is_not_rounded(fused):
    graph = Graph()
    x, skip = graph.input(np.float16([[[6e4, 4e4]]])), graph.input(np.float16([[[6e4, 4e4]]]))
    if fused:
        result = graph.SkipLayerNormalization(x, skip, ONES[:2], domain="com.microsoft")
    else:
        result = graph.LayerNormalization(graph.Add(x, skip), ONES[:2])
    with served("layer_norm"):
        assert graph.run(result).tolist() == [[[1, -1]]]
