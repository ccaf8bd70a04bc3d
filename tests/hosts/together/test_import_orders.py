"""Each host carries its own Abseil and protobuf, and the first to load may win a symbol."""

import itertools

import numpy as np
import pytest
from host_checks import run_python
from ort_checks import Graph

PROGRAM = """
    import importlib, sys

    model, *modules = sys.argv[1:]
    for module in modules:
        importlib.import_module(module)

    import jax.numpy as jnp, numpy as np, onnxruntime, torch
    import treefold.jax, treefold.onnxruntime, treefold.torch

    treefold.torch.enable()
    treefold.jax.enable()
    providers = treefold.onnxruntime.providers()
    session = onnxruntime.InferenceSession(bytes.fromhex(model), providers=providers)

    x = np.full(2**22, 0.3, np.float32)
    sums = [
        treefold.sum(x),
        torch.from_numpy(x).sum(),
        session.run(None, {"input0": x})[0],
        jnp.sum(x),
    ]
    assert [float(one) for one in sums] == [float(x[0]) * x.size] * 4, sums
    assert treefold.stats() == {"served": {"sum": 4}, "declined": {}}, treefold.stats()
"""
HOSTS = ["torch", "onnxruntime", "jax"]


def orders():
    """Every order of the hosts. treefold comes first, last, or with each host's plugin."""
    for index, hosts in enumerate(itertools.permutations(HOSTS)):
        yield [["treefold", *hosts], list(hosts), [f"treefold.{host}" for host in hosts]][index % 3]


@pytest.mark.parametrize("modules", list(orders()), ids=" ".join)
def test_every_host_shares_one_library_and_exits_cleanly(modules):
    graph = Graph()
    model = graph.model(graph.ReduceSum(graph.input(np.empty(1, np.float32)), keepdims=0))
    result = run_python(PROGRAM, model.hex(), *modules)
    assert (result.returncode, result.stderr) == (0, "")
