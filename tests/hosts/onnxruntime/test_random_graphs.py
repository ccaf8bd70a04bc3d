"""Whatever runs on stock runs with treefold: to the same types and shapes, and no less accurately.

TREEFOLD_TEST_EVERYTHING=1 tries fifty times as many graphs.
"""

import collections
import os

import numpy as np
import onnx
import pytest
from onnxruntime import GraphOptimizationLevel
from onnxruntime.capi import onnxruntime_pybind11_state as errors
from ort_checks import OPS, run, session
from random_graphs import RandomGraph

import treefold

GRAPHS = 500
ROUNDS = 50 if os.environ.get("TREEFOLD_TEST_EVERYTHING") == "1" else 1
LEVELS = [GraphOptimizationLevel.ORT_ENABLE_ALL, *GraphOptimizationLevel.__members__.values()]
REFUSALS = errors.Fail, errors.InvalidArgument, errors.NotImplemented, errors.RuntimeException


def distance(actual, exact):
    distances = np.where(actual == exact, 0, abs(actual.astype(np.longdouble) - exact))
    return np.where(np.isnan(distances), np.inf, distances)


def check_accuracy(ours, stock, exact, allowance):
    """Returns whether there was anything to judge."""
    allowed = distance(stock, exact) + allowance
    judged = np.isfinite(allowed)
    worse = judged & (distance(ours, exact) > allowed)
    assert not worse.any(), f"ours {ours[worse]}, stock {stock[worse]}, exact {exact[worse]}"
    return judged.any()


def check_value(value, ours, stock):
    limits = np.finfo(value.dtype)
    rounding = np.where(np.isinf(value.exact), 0, abs(value.exact) * limits.eps)
    allowance = value.allowance() + rounding + limits.smallest_subnormal
    return check_accuracy(ours, stock, value.exact, allowance)


def check_indices(searched, axis, ours, stock):
    if ours.size:
        ours, stock = (np.take_along_axis(searched.exact, one, axis) for one in (ours, stock))
        allowance = 2 * searched.allowance().max(axis, keepdims=True)
        check_accuracy(ours, stock, searched.exact.max(axis, keepdims=True), allowance)


def check_graph(seed):
    """Returns what came of it: whether stock could run it, and what treefold served."""
    drawn = RandomGraph(seed)
    names = [value.name for value in drawn.outputs] + [name for name, _, _ in drawn.indices]
    if not names:
        return ["empty"]
    model, feeds = drawn.graph.model(*names), drawn.graph.feeds
    settings = {"graph_optimization_level": drawn.choose(*LEVELS), "threads": drawn.choose(1, 1, 2)}
    try:
        stock = run(session(model, stock=True, **settings), feeds)
    except REFUSALS:
        return ["refused by stock"]
    try:
        treefold.reset_stats()
        ours = run(session(model, **settings), feeds)
        assert [(one.dtype, one.shape) for one in ours] == [(one.dtype, one.shape) for one in stock]
        judged = list(map(check_value, drawn.outputs, ours, stock))
        for _, searched, axis in drawn.indices:
            check_indices(searched, axis, ours[-1], stock[-1])
    except Exception as error:
        text = onnx.printer.to_text(onnx.load_from_string(model))
        raise AssertionError(f"seed {seed}, {settings}: {error}\n{text}") from error
    served = list(treefold.stats()["served"])
    return [*served, "served and judged"] if served and any(judged) else served


@pytest.mark.parametrize("first_seed", range(0, ROUNDS * GRAPHS, GRAPHS))
def test_random_graphs(first_seed):
    outcomes = collections.Counter()
    with np.errstate(all="ignore"):
        for seed in range(first_seed, first_seed + GRAPHS):
            outcomes.update(check_graph(seed))
    assert outcomes["served and judged"] > GRAPHS / 3, outcomes
    assert set(OPS.values()) - {"batch_norm"} <= set(outcomes), outcomes
