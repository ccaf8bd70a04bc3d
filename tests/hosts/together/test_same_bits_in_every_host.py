"""The same inputs through C, NumPy, PyTorch, ONNX Runtime and JAX."""

import c_calls
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from host_checks import DTYPES, assert_same_bits, sample, served
from ort_checks import OPS, REDUCE_OPS, apply

import treefold
import treefold.jax
import treefold.torch

functional = torch.nn.functional

# By ONNX operator: what a PyTorch program calls, and a JAX one.
REDUCTIONS = {
    "ReduceSum": (torch.sum, jnp.sum),
    "ReduceProd": (torch.prod, jnp.prod),
    "ReduceMax": (torch.amax, jnp.max),
    "ReduceMin": (torch.amin, jnp.min),
    "ArgMax": (torch.argmax, jnp.argmax),
    "ArgMin": (torch.argmin, jnp.argmin),
    "ReduceMean": (torch.mean, treefold.jax.mean),
    "ReduceL2": (torch.linalg.vector_norm, treefold.jax.vector_norm),
    "ReduceLogSumExp": (torch.logsumexp, treefold.jax.logsumexp),
    "Softmax": (torch.softmax, treefold.jax.softmax),
    "LogSoftmax": (torch.log_softmax, treefold.jax.log_softmax),
}
NORMS = {
    "LayerNormalization": (functional.layer_norm, treefold.jax.layer_norm),
    "RMSNormalization": (functional.rms_norm, treefold.jax.rms_norm),
}


@pytest.fixture(scope="module", autouse=True)
def plugins():
    with treefold.torch.enabled(), treefold.jax.enabled(), jax.enable_x64():
        yield


def hard_rows(dtype):
    """Ordinary rows, then subnormals, signed zeros, a NaN, masked logits and a large mean."""
    x = sample((12, 4099), "float64")
    x[5] = 1 + x[5] / 300
    x[6] *= float(jnp.finfo(DTYPES[dtype]).tiny) / 16
    x[7] = np.copysign(0, x[7])
    x[8, 4000] = np.nan
    x[9, ::3] = -np.inf
    x[10] += 3000
    return x.astype(DTYPES[dtype])


def in_torch(function, arrays):
    dtype = arrays[0].dtype
    result = function(
        *(torch.from_numpy(one.view("u1")).view(getattr(torch, dtype.name)) for one in arrays)
    )
    bits = result.contiguous().view(torch.uint8).numpy()
    return bits.view(np.int64 if result.dtype == torch.int64 else dtype)


def check(op, inputs, axis, hosts, **eps):
    with served(op):
        expected = getattr(treefold, op)(*inputs, axis=axis, **eps)
    hosts["C"] = lambda: c_calls.run(op, inputs, axis, expected.shape, expected.dtype, **eps)
    for host, compute in hosts.items():
        try:
            with served(op):
                assert_same_bits(np.asarray(compute()), expected)
        except AssertionError as error:
            error.add_note(f"in {host}")
            raise


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("operator", REDUCTIONS)
def test_a_reduction(operator, dtype, axis):
    of_torch, of_jax = REDUCTIONS[operator]
    x = hard_rows(dtype) if axis == 1 else hard_rows(dtype).T.copy()
    attributes = {"axes": [axis]} if operator in REDUCE_OPS else {"axis": axis}
    if not operator.endswith("Softmax"):
        attributes["keepdims"] = 0
    hosts = {
        "PyTorch": lambda: in_torch(lambda tensor: of_torch(tensor, dim=axis), [x]),
        "ONNX Runtime": lambda: apply(operator, x, threads=2, **attributes),
        "JAX": lambda: jax.jit(lambda array: of_jax(array, axis=axis))(x),
    }
    check(OPS[operator], [x], axis, hosts)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("operator", NORMS)
def test_a_norm(operator, dtype):
    of_torch, of_jax = NORMS[operator]
    x = hard_rows(dtype)
    count = 2 if operator == "LayerNormalization" else 1
    inputs = [x, *(sample(x.shape[1], dtype, seed) for seed in range(count))]
    eps = 2.0**-17  # ONNX holds it as a float32.

    def with_shape(x, *coefficients):
        return of_torch(x, x.shape[1:], *coefficients, eps=eps)

    hosts = {
        "PyTorch": lambda: in_torch(with_shape, inputs),
        "ONNX Runtime": lambda: apply(operator, *inputs, threads=2, epsilon=eps),
        "JAX": lambda: jax.jit(lambda *arrays: of_jax(*arrays, eps=eps))(*inputs),
    }
    check(OPS[operator], inputs, 1, hosts, eps=eps)
