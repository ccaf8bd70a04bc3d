"""Where ONNX leaves the answer open, or forbids what stock accepts, the answer is stock's."""

import numpy as np
import pytest
from host_checks import assert_same_bits, sample, served
from ort_checks import REDUCE_OPS, Graph, apply, run, session

import treefold

LOSSES = ["SoftmaxCrossEntropyLoss", "NegativeLogLikelihoodLoss"]


def assert_like_stock(graph, *outputs):
    expected = run(session(graph.model(*outputs), stock=True), graph.feeds)
    with served():
        actual = run(session(graph.model(*outputs)), graph.feeds)
    assert treefold.stats()["served"]
    for one, other in zip(actual, expected, strict=True):
        np.testing.assert_allclose(one, other, 1e-5, 1e-5, strict=True)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("axes", [[1], None])
def test_the_mean_of_an_empty_row_is_zero(dtype, axes):
    x = np.empty((2, 0), dtype)
    with served("sum"):
        actual = apply("ReduceMean", x, axes)
    assert_same_bits(actual, np.zeros((2 if axes else 1, 1), dtype))
    assert_same_bits(actual, apply("ReduceMean", x, axes, stock=True))


@pytest.mark.parametrize("axis", [0, -1, 3])
@pytest.mark.parametrize("op", [*REDUCE_OPS, "ArgMax", "ArgMin"])
def test_a_scalar_is_its_own_row_on_any_axis(op, axis):
    graph = Graph()
    x = graph.input(np.array(3, np.float32), shape=None)
    if op in REDUCE_OPS:
        assert_like_stock(graph, graph.reduce(op, x, [axis]))
    else:
        assert_like_stock(graph, graph.node(op, x, axis=axis, select_last_index=axis % 2))


@pytest.mark.parametrize("keepdims", [0, 1])
@pytest.mark.parametrize("shape", [(0, 0), (2, 0, 0)])
@pytest.mark.parametrize("op", ["ArgMax", "ArgMin"])
def test_no_rows_need_no_extreme_even_if_they_would_be_empty(op, shape, keepdims):
    x = np.empty(shape, np.float32)
    with served():
        actual = apply(op, x, axis=1, keepdims=keepdims)
    assert_same_bits(actual, apply(op, x, axis=1, keepdims=keepdims, stock=True))


def test_the_axis_of_an_empty_softmax_is_not_checked():
    graph = Graph()
    assert_like_stock(graph, graph.Softmax(graph.input(sample((2, 0)), shape=None), axis=4))


@pytest.mark.parametrize(("batch", "skip_batch"), [(4, 2), (4, 3), (2, 4), (1, 2), (0, 2)])
@pytest.mark.parametrize("form", ["alone", "with its sum", "biased input", "biased skip"])
@pytest.mark.parametrize("op", ["SkipLayerNormalization", "SkipSimplifiedLayerNormalization"])
def test_a_skip_repeats_to_fit_the_batch(op, form, batch, skip_batch):
    graph = Graph()
    x, skip = graph.input(sample((batch, 3, 8))), graph.input(sample((skip_batch, 3, 8), seed=1))
    if form == "biased input":
        x = graph.Add(sample(8, seed=2), x)
    if form == "biased skip":
        skip = graph.Add(sample(8, seed=2), skip)
    outputs = (1, 0, 0, form == "with its sum")
    names = graph.node(op, x, skip, sample(8), outputs=outputs, domain="com.microsoft")
    assert_like_stock(graph, *names)


@pytest.mark.parametrize("shape", [(5, 3), (5, 3, 4), (5, 3, 4, 2, 2)])
def test_a_mean_variance_norm_skips_the_axes_that_its_input_lacks(shape):
    graph = Graph()
    assert_like_stock(graph, graph.MeanVarianceNormalization(graph.input(sample(shape))))


@pytest.mark.parametrize(("opset", "shape"), [(18, [2]), (21, [1]), (21, [6, 1]), (21, [1, 6, 1])])
def test_the_shapes_of_a_group_norms_weights(opset, shape):
    graph = Graph(opset)
    x, weight, bias = graph.input(sample((2, 6, 5))), sample(shape), sample(shape, seed=1)
    assert_like_stock(graph, graph.GroupNormalization(x, weight, bias, num_groups=2))


@pytest.mark.parametrize("shape", [(7,), (7, 1), (0, 1), (1, 1, 3)])
def test_the_shapes_of_a_batch_norm(shape):
    graph = Graph()
    inputs = graph.input(sample(shape), shape=None), *(sample(1, seed=i) for i in range(4))
    assert_like_stock(graph, *graph.BatchNormalization(*inputs, training_mode=1, outputs=(1, 1, 1)))


def test_running_statistics_that_stay_in_the_graph_last_from_run_to_run():
    graph = Graph()
    inputs = graph.input(sample((9, 2))), *(sample(2, seed=i) for i in range(4))
    y, *running = graph.BatchNormalization(*inputs, training_mode=1, outputs=(1, 1, 1))
    model = graph.model(y, *map(graph.Neg, running))
    stock, ours = session(model, stock=True), session(model)
    with served("batch_norm"):
        actual = [run(ours, graph.feeds)[1:] for _ in range(3)]
    np.testing.assert_allclose(actual, [run(stock, graph.feeds)[1:] for _ in range(3)], 1e-5)
    assert not np.allclose(actual[0], actual[2])


@pytest.mark.parametrize(
    ("labels", "attributes"),
    [
        ([[-1, 0, -4], [3, -2, 1]], {}),
        ([[-1, 0, -4], [3, -2, 1]], {"ignore_index": -1}),
        ([[1, 1, 1], [1, 1, 1]], {"ignore_index": 1}),
        ([[1, 2]], {}),
        ([[1], [2]], {"reduction": "none"}),
    ],
    ids=["negative", "negative and ignored", "all ignored", "too few", "too few, unreduced"],
)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("op", LOSSES)
def test_odd_labels(op, weighted, labels, attributes):
    graph = Graph()
    inputs = graph.input(sample((2, 4, 3))), graph.input(np.array(labels))
    weights = [np.abs(sample(4))] * weighted
    loss = graph.node(op, *inputs, *weights, **attributes)
    # Unreduced, the negated scores are only picked out.
    assert_like_stock(graph, loss, graph.ReduceSum(loss))


@pytest.mark.parametrize("attributes", [{}, {"ignore_index": 0}, {"reduction": "sum"}])
def test_the_loss_of_no_rows(attributes):
    graph = Graph()
    inputs = graph.input(sample((0, 4))), graph.input(np.zeros(0, np.int64))
    assert_like_stock(graph, graph.NegativeLogLikelihoodLoss(*inputs, **attributes))


def test_a_batch_norm_with_given_statistics_is_no_reduction():
    treefold.reset_stats()
    apply("BatchNormalization", sample((3, 2)), *[np.ones(2, np.float32)] * 4)
    assert treefold.stats() == {"served": {}, "declined": {}}
