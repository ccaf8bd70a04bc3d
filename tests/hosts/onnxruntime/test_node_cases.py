"""ONNX's own tests of the operators that the provider claims."""

import importlib

import numpy as np
import pytest
from host_checks import assert_same_bits, served
from onnx.backend.test.case import node as node_cases
from ort_checks import OPS, run, session

import treefold

# Importing a module makes its cases, and those of all operators take far longer.
for op in OPS:
    module = {"ReduceLogSum": "reduce_log_sum", "ReduceLogSumExp": "reduce_log_sum_exp"}
    importlib.import_module(f"{node_cases.__name__}.{module.get(op, op.lower())}")


def near_zero(case):
    return "small_log_probability" in case.name


def too_new(case):
    return case.model.opset_import[0].version > 28  # For the host.


def cases(wanted):
    chosen = filter(wanted, node_cases._NodeTestCases)
    return pytest.mark.parametrize("case", list(chosen), ids=lambda case: case.name)


def results(case, **settings):
    """Pairs of an actual and an expected output."""
    ((inputs, outputs),) = case.data_sets
    feeds = dict(zip([value.name for value in case.model.graph.input], inputs, strict=True))
    actual = run(session(case.model.SerializeToString(), **settings), feeds)
    return list(zip(actual, outputs, strict=True))


def check(case):
    for actual, expected in results(case):
        np.testing.assert_allclose(actual, expected, case.rtol, case.atol, strict=True)


def is_single(case):
    return "_expanded" not in case.name


def is_below_rounding(case):
    return near_zero(case) and "float16" not in case.name


def test_every_operator_has_cases():
    single = filter(is_single, node_cases._NodeTestCases)
    assert {case.model.graph.node[0].op_type for case in single} == set(OPS)


@cases(lambda case: is_single(case) and not is_below_rounding(case))
def test_an_operator(case):
    with served(OPS[case.model.graph.node[0].op_type]):
        check(case)


@cases(lambda case: is_single(case) and is_below_rounding(case))
def test_a_log_probability_within_rounding_of_zero_is_zero_as_in_stock(case):
    """ONNX wants -log(1 + 3e-8) to three digits, but log_softmax rounds the sum first."""
    with served("log_softmax"):
        ((actual, expected),) = results(case)
    ((stock, _),) = results(case, stock=True)
    assert_same_bits(actual, stock)
    assert_same_bits(actual, np.where(expected > -np.finfo(actual.dtype).eps, 0, expected))


@cases(lambda case: not (is_single(case) or near_zero(case) or too_new(case)))
def test_an_operator_spelled_out_in_simpler_ones(case):
    with served():
        check(case)
    assert treefold.stats()["served"]
