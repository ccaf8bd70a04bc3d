"""A case as an ONNX model."""

import numpy as np
from onnx import TensorProto, helper

from treefold.bench.calls import Named
from treefold.bench.cases import Case
from treefold.bench.ops import OPS

# The first that has RMSNormalization.
_OPSET = 23


def onnx_model(case: Case, operands: Named) -> bytes:
    op, axes = OPS[case.op], case.input.axes
    element = helper.np_dtype_to_tensor_dtype(np.dtype(case.input.dtype))
    nodes, outputs, constants = [], [], []
    for node, kind in zip(op.onnx, op.outputs, strict=True):
        if kind == "value":
            constants = [helper.make_tensor("axes", TensorProto.INT64, [len(axes)], axes)]
            nodes.append(helper.make_node(node, ["x", "axes"], [node], keepdims=0))
        elif kind == "index":
            nodes.append(helper.make_node(node, ["x"], [node], axis=axes[0], keepdims=0))
        else:
            nodes.append(helper.make_node(node, list(operands), [node], axis=axes[0]))
        output_type = TensorProto.INT64 if kind == "index" else element
        outputs.append(helper.make_tensor_value_info(node, output_type, None))
    inputs = [helper.make_tensor_value_info(name, element, x.shape) for name, x in operands.items()]
    graph = helper.make_graph(nodes, case.op, inputs, outputs, constants)
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", _OPSET)])
    return bytes(model.SerializeToString())
