"""The bits and types of the norms of channels, of unit rows and of the losses."""

import numpy as np
import pytest
from host_checks import DTYPES, assert_same_bits, sample, served
from ort_checks import Graph, apply

import treefold

each_dtype = pytest.mark.parametrize("dtype", DTYPES)


def widened(x):
    return x.astype(np.result_type(x, np.float32))


def per_channel(x, weight, bias, axes):
    return treefold.layer_norm(x, axis=axes, weight=weight[:, None], bias=bias[:, None], eps=0.25)


@each_dtype
def test_norms_of_channels_have_the_bits_of_a_direct_call(dtype):
    x, weight, bias = sample((3, 6, 50), dtype), sample(6, dtype, 1), sample(6, dtype, 2)
    with served("group_norm", "batch_norm"):
        instance = apply("InstanceNormalization", x, weight, bias, epsilon=0.25)
        group = apply("GroupNormalization", x, weight, bias, epsilon=0.25, num_groups=1)
        training = {"training_mode": 1, "outputs": (1, 1, 1)}
        batch, *_ = apply(
            "BatchNormalization", x, weight, bias, bias, bias, epsilon=0.25, **training
        )
    assert_same_bits(instance, per_channel(x, weight, bias, 2))
    assert_same_bits(group, per_channel(x, weight, bias, (1, 2)))
    assert_same_bits(batch, per_channel(x, weight, bias, (0, 2)))


@each_dtype
@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("order", [1, 2])
def test_unit_rows_are_quotients_by_a_direct_norm(dtype, axis, order):
    x = sample((30, 70, 41), dtype)
    with served("vector_norm"):
        actual = apply("LpNormalization", x, axis=axis, p=order, threads=2)
    norms = treefold.vector_norm(widened(x), axis=axis, ord=order, keepdims=True)
    assert_same_bits(actual, (widened(x) / norms).astype(x.dtype))


@pytest.mark.parametrize("norm", ["L1", "L2"])
@pytest.mark.parametrize("x", [sample(9), sample((4, 9)) * np.float32([[1], [0], [1], [1]])])
def test_the_normalizer_of_classical_models(norm, x):
    with served("vector_norm"):
        actual = apply("Normalizer", x, norm=norm, domain="ai.onnx.ml")
    expected = apply("Normalizer", x, norm=norm, domain="ai.onnx.ml", stock=True)
    np.testing.assert_allclose(actual, expected, 1e-6, strict=True)


@pytest.mark.parametrize(
    ("op", "attributes", "reason"),
    [
        ("GlobalLpPool", {"p": 3}, "the order is neither 1 nor 2"),
        ("Normalizer", {"norm": "MAX", "domain": "ai.onnx.ml"}, "the norm is neither L1 nor L2"),
    ],
)
def test_other_orders_are_left_to_stock(op, attributes, reason):
    x = sample((2, 3, 4) if op == "GlobalLpPool" else (2, 3))
    treefold.reset_stats()
    actual = apply(op, x, opset=21, **attributes)
    assert treefold.stats() == {"served": {}, "declined": {"vector_norm": {reason: 1}}}
    assert_same_bits(actual, apply(op, x, opset=21, stock=True, **attributes))


@pytest.mark.parametrize("weight", [None, (8,), (24,), (3, 8)])
@pytest.mark.parametrize(("shape", "branches"), [((2, 5, 3, 8), 0), ((5, 24), 3), ((0, 24), 3)])
def test_a_norm_of_each_branch(shape, branches, weight):
    inputs = [sample(shape), *([sample(weight, seed=1)] if weight else [])]
    attributes = {"num_branches": branches, "domain": "com.microsoft"}
    with served("rms_norm"):
        actual = apply("BranchwiseRMSNorm", *inputs, **attributes)
    expected = apply("BranchwiseRMSNorm", *inputs, stock=True, **attributes)
    np.testing.assert_allclose(actual, expected, 1e-6, strict=True)


@each_dtype
@pytest.mark.parametrize("label_type", [np.int32, np.int64])
def test_cross_entropy_has_the_bits_of_direct_calls(dtype, label_type):
    x = sample((7, 30, 5), dtype)
    labels = np.random.default_rng(0).integers(0, 30, (7, 5), label_type)
    with served("cross_entropy", "log_softmax"):
        each, logs = apply("SoftmaxCrossEntropyLoss", x, labels, reduction="none", outputs=(1, 1))
        mean = apply("SoftmaxCrossEntropyLoss", x, labels, outputs=(1, 0))
    losses = treefold.cross_entropy(x, labels, axis=1, reduction="none")
    assert_same_bits(logs, treefold.log_softmax(x, axis=1))
    assert_same_bits((each, mean), (losses.astype(x.dtype), treefold.mean(losses).astype(x.dtype)))


@pytest.mark.parametrize("op", ["SoftmaxCrossEntropyLoss", "NegativeLogLikelihoodLoss"])
def test_an_ignored_row_adds_nothing_and_a_perfect_one_plus_zero(op):
    graph = Graph()
    x = graph.input(np.float32([[np.nan, 1], [0, -np.inf]]))
    losses = [graph.node(op, x, [7, 0], ignore_index=7, reduction=how) for how in ("none", "mean")]
    with served("sum"):
        assert_same_bits(graph.run(*losses), (np.zeros(2, np.float32), np.float32(0)))
