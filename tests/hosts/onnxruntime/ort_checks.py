"""Builds small ONNX models, and runs them with treefold or without."""

import collections
import ctypes
import json
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

import treefold.onnxruntime

# By the op that treefold counts them as, for floats.
REDUCE_OPS = {
    "ReduceSum": "sum",
    "ReduceProd": "prod",
    "ReduceMean": "mean",
    "ReduceMax": "max",
    "ReduceMin": "min",
    "ReduceL1": "vector_norm",
    "ReduceL2": "vector_norm",
    "ReduceSumSquare": "sum_of_squares",
    "ReduceLogSum": "sum",
    "ReduceLogSumExp": "logsumexp",
}
OPS = REDUCE_OPS | {
    "ArgMax": "argmax",
    "ArgMin": "argmin",
    "Softmax": "softmax",
    "LogSoftmax": "log_softmax",
    "LayerNormalization": "layer_norm",
    "RMSNormalization": "rms_norm",
    "GlobalAveragePool": "mean",
    "GlobalMaxPool": "max",
    "GlobalLpPool": "vector_norm",
    "LpNormalization": "vector_norm",
    "InstanceNormalization": "group_norm",
    "GroupNormalization": "group_norm",
    "BatchNormalization": "batch_norm",
    "MeanVarianceNormalization": "layer_norm",
    "SoftmaxCrossEntropyLoss": "cross_entropy",
    "NegativeLogLikelihoodLoss": "sum",
}
OPSET = 23


def onnx_type(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


class Graph:
    """`graph.Add(x, y)` adds a node and returns its output's name. Arrays become constants."""

    def __init__(self, opset=OPSET, prefix=""):
        self.opset, self.prefix = opset, prefix
        self.nodes, self.inputs, self.constants, self.feeds = [], [], [], {}

    def input(self, array, shape="dynamic"):
        """`shape` may also be a list, "static", or None for an unknown rank."""
        name = f"input{len(self.inputs)}"
        if isinstance(shape, str):
            shape = {"static": array.shape, "dynamic": [None] * array.ndim}[shape]
        self.inputs.append(helper.make_tensor_value_info(name, onnx_type(array.dtype), shape))
        self.feeds[name] = array
        return name

    def name_of(self, value):
        if isinstance(value, str):
            return value
        name = f"{self.prefix}constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def node(self, op, *inputs, outputs=(True,), **attributes):
        """Returns the names of those `outputs` that are true."""
        stem = f"{self.prefix}{op}{len(self.nodes)}"
        names = [f"{stem}_{i}" if on else "" for i, on in enumerate(outputs)]
        self.nodes.append(helper.make_node(op, map(self.name_of, inputs), names, **attributes))
        return names[0] if len(names) == 1 else [name for name in names if name]

    def __getattr__(self, op):
        return lambda *inputs, **attributes: self.node(op, *inputs, **attributes)

    def reduce(self, op, x, axes=None, **attributes):
        """Passes `axes` as the opset wants them."""
        if axes is None:
            return self.node(op, x, **attributes)
        if self.opset >= (13 if op == "ReduceSum" else 18):
            return self.node(op, x, np.array(axes, np.int64), **attributes)
        return self.node(op, x, axes=axes, **attributes)

    def proto(self, *outputs):
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        return helper.make_graph(self.nodes, "test", self.inputs, results, self.constants)

    def model(self, *outputs):
        versions = {"": self.opset, "com.microsoft": 1, "ai.onnx.ml": 1}
        opsets = [helper.make_opsetid(*pair) for pair in versions.items()]
        model = helper.make_model(self.proto(*outputs), opset_imports=opsets, ir_version=10)
        return model.SerializeToString()

    def run(self, *outputs, **settings):
        results = run(session(self.model(*outputs), **settings), self.feeds)
        return results[0] if len(outputs) == 1 else tuple(results)


def session_options(threads=1, **settings):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    for name, value in settings.items():
        setattr(options, name, value)
    return options


def session(model, *, stock=False, **settings):
    options = session_options(**settings)
    if not stock:
        treefold.onnxruntime.enable(options)
    return onnxruntime.InferenceSession(model, options, enable_fallback=False)


def run(session, feeds):
    """Like `session.run`, which has no bfloat16."""
    arrays = {name: np.asarray(array, order="C") for name, array in feeds.items()}
    wrap = onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type
    values = {name: wrap(array, onnx_type(array.dtype)) for name, array in arrays.items()}
    return [to_numpy(value) for value in session.run_with_ort_values(None, values)]


def to_numpy(value):
    array = np.empty(value.shape(), helper.tensor_dtype_to_np_dtype(value.element_type()))
    if array.size:
        ctypes.memmove(array.ctypes.data, value.data_ptr(), array.nbytes)
    return array


def apply(op, x, *constants, opset=OPSET, threads=1, stock=False, shape="dynamic", **attributes):
    """Runs one node, whose first input is fed."""
    graph = Graph(opset)
    make = graph.reduce if op in REDUCE_OPS else graph.node
    names = make(op, graph.input(x, shape), *constants, **attributes)
    return graph.run(*([names] if isinstance(names, str) else names), threads=threads, stock=stock)


def traced(model, feeds, **settings):
    """The results, and how many nodes of each type ran; a pattern's type is "treefold"."""
    with tempfile.TemporaryDirectory() as folder:
        profiled = session(
            model, enable_profiling=True, profile_file_prefix=f"{folder}/profile", **settings
        )
        results = run(profiled, feeds)
        events = json.loads(Path(profiled.end_profiling()).read_text())
    types = [event["args"]["op_name"] for event in events if event["name"].endswith("kernel_time")]
    return results, collections.Counter(
        "treefold" if name.startswith(treefold.onnxruntime.PROVIDER) else name for name in types
    )


def save_small_model(path):
    """For the examples in the docs."""
    graph = Graph()
    Path(path).write_bytes(graph.model(graph.Softmax(graph.input(np.zeros((1, 4), np.float32)))))
