"""ONNX's own tests of the operators that the provider claims."""

import importlib

import numpy as np
import pytest
from host_checks import served
from onnx import helper
from onnx.backend.test.case import node as node_cases
from ort_checks import OPS, run, session

import treefold

NEWEST_OPSET = 28  # That the host loads.

# Importing a module makes its cases, and those of all operators take far longer.
MODULES = {
    "ReduceLogSum": "reduce_log_sum",
    "ReduceLogSumExp": "reduce_log_sum_exp",
    "InstanceNormalization": "instance_normalization",
    "BatchNormalization": "batch_normalization",
    "SoftmaxCrossEntropyLoss": "softmax_cross_entropy_loss",
}
with np.errstate(all="ignore"):
    for op in OPS:
        importlib.import_module(f"{node_cases.__name__}.{MODULES.get(op, op.lower())}")

NOT_OURS = {
    "test_batchnorm_example": "its statistics are given",
    "test_batchnorm_epsilon": "its statistics are given",
    "test_globallppool_1d_p3": "treefold has no norm of order 3",
    "test_mvn_epsilon": "its attribute is newer than the host",
}


def cases(wanted):
    chosen = [case for case in node_cases._NodeTestCases if case.name not in NOT_OURS]
    return pytest.mark.parametrize("case", list(filter(wanted, chosen)), ids=lambda case: case.name)


def is_single(case):
    return "_expanded" not in case.name


def is_too_new(case):
    return case.model.opset_import[0].version > NEWEST_OPSET


def reductions(case):
    """The ops that treefold counts for a case of one node."""
    (node,) = case.model.graph.node
    if node.op_type != "NegativeLogLikelihoodLoss":
        return [OPS[node.op_type]]
    if helper.get_node_attr_value(node, "reduction") == b"none":
        return []
    return ["vecdot" if len(node.input) == 3 else "sum"]


def check(case):
    ((inputs, outputs),) = case.data_sets
    feeds = dict(zip([value.name for value in case.model.graph.input], inputs, strict=True))
    results = run(session(case.model.SerializeToString()), feeds)
    for actual, expected in zip(results, outputs, strict=True):
        np.testing.assert_allclose(actual, expected, case.rtol, case.atol, strict=True)


def test_every_operator_has_cases():
    single = filter(is_single, node_cases._NodeTestCases)
    assert {case.model.graph.node[0].op_type for case in single} == set(OPS)


@cases(is_single)
def test_an_operator(case):
    if is_too_new(case):  # MeanVarianceNormalization, which has only gained an attribute.
        case.model.opset_import[0].version = NEWEST_OPSET
    with served(*reductions(case)):
        check(case)


def is_spelled_out_for_treefold(case):
    """Not in float16, which is left to stock, which carries float32 between the nodes."""
    if is_single(case) or is_too_new(case) or case.data_sets[0][0][0].dtype == np.float16:
        return False
    # These graphs round a sum of 1 + 3e-8 and then take its logarithm, whoever runs them.
    if "logsoftmax_small_log_probability" in case.name:
        return False
    return any(node.op_type in OPS for node in case.model.graph.node)


@cases(is_spelled_out_for_treefold)
def test_an_operator_spelled_out_in_simpler_ones(case):
    with served():
        check(case)
    assert treefold.stats()["served"]
