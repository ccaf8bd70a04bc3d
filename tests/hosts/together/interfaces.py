"""Each way into treefold, as a context that gives a function of a NumPy matrix's rows."""

import contextlib
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from ort_checks import Graph, session

import treefold.jax
import treefold.torch


@contextlib.contextmanager
def direct_calls(op, like):
    yield functools.partial(getattr(treefold, op), axis=1)


@contextlib.contextmanager
def in_torch(op, like):
    with treefold.torch.enabled(strict=True, compile=False):
        yield lambda x: getattr(torch, op)(torch.from_numpy(x), 1).numpy()


@contextlib.contextmanager
def in_jax(op, like):
    function = jax.jit(functools.partial(getattr(jnp, op), axis=1))

    def call(x):
        with jax.enable_x64():  # For the index type of the others. Each thread has its own setting.
            return np.asarray(function(x))

    with treefold.jax.enabled(strict=True):
        yield call


@contextlib.contextmanager
def in_onnxruntime(op, like):
    ours = session(onnx_model(op, like), threads=2)
    yield lambda x: ours.run(None, {"input0": x})[0]


def onnx_model(op, like):
    graph = Graph()
    x = graph.input(like)
    if op == "sum":
        return graph.model(graph.reduce("ReduceSum", x, [1], keepdims=0))
    return graph.model(graph.ArgMax(x, axis=1, keepdims=0))


# Each takes "sum" or "argmax", and a matrix of the dtype that its function will get.
each_interface = pytest.mark.parametrize(
    "interface", [direct_calls, in_torch, in_jax, in_onnxruntime]
)
