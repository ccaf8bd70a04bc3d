"""The same gradients from direct calls on torch tensors, treefold.jax and the PyTorch plugin.

tests/hosts/distributed holds the sharded calls to the direct ones.
"""

import contextlib
import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from host_checks import DTYPES, MAPS, OPS, as_tuple, assert_same_bits, map_inputs, sample, served
from torch.nn import functional

import treefold
import treefold.jax
import treefold.torch

SHAPE = 7, 67
LABELS = np.array([3, 66, -100, 0, 5, 9, 1])
NO_GRADIENT = {"argmax", "argmin", "nanargmax", "nanargmin", "any", "all", "count_nonzero"}


def hard_rows(dtype):
    """Ordinary rows, then a large mean, subnormals, ties with zeros, and a constant."""
    x = sample(SHAPE, "float64")
    x[3] += 300
    x[4] *= float(jnp.finfo(DTYPES[dtype]).tiny) / 16
    x[5] = x[5].round().clip(-2, 2)
    x[6] = 1.5
    return x.astype(DTYPES[dtype])


def tensor_of(x):
    dtype = getattr(torch, x.dtype.name)
    return torch.from_numpy(x.flatten().view("u1")).view(dtype).reshape(x.shape)


def array_of(x):
    dtype = DTYPES[str(x.dtype).removeprefix("torch.")]
    flat = x.detach().flatten().clone(memory_format=torch.contiguous_format)
    return flat.view(torch.uint8).numpy().view(dtype).reshape(x.shape)


def cotangent(shape, dtype, number):
    return sample(tuple(shape), str(dtype).removeprefix("torch."), seed=20 + number)


def in_torch(function, arrays, create_graph=False):
    inputs = [tensor_of(x).requires_grad_() for x in arrays]
    results = [y for y in as_tuple(function(*inputs)) if y.is_floating_point()]
    grads = [tensor_of(cotangent(y.shape, y.dtype, i)) for i, y in enumerate(results)]
    found = torch.autograd.grad(results, inputs, grads, create_graph=create_graph)
    return tuple(map(array_of, found))


def in_jax(function, *arrays):
    def floats(*inputs):
        return [y for y in as_tuple(function(*inputs)) if jnp.issubdtype(y.dtype, jnp.floating)]

    results, pull_back = jax.vjp(floats, *arrays)
    return pull_back([jnp.asarray(cotangent(y.shape, y.dtype, i)) for i, y in enumerate(results)])


def check(calls, arrays, eagerly=False):
    """Each call takes a library and the arrays. JAX compiles all of them as one program."""

    def all_in_jax(*arrays):
        return {
            name: in_jax(lambda *xs, call=call: call(treefold.jax, *xs), *arrays[: count[name]])
            for name, call in calls.items()
        }

    count = {name: call.__code__.co_argcount - 1 or len(arrays) for name, call in calls.items()}
    # With no jit at all, each primitive is a program of its own.
    mode = jax.disable_jit() if eagerly else contextlib.nullcontext()
    with jax.enable_x64(arrays[0].dtype == np.float64), mode:
        of_jax = jax.jit(all_in_jax)(*map(jnp.asarray, arrays))
    for name, call in calls.items():
        for create_graph in (False, True):
            with served(name.split()[0]):
                direct = in_torch(
                    lambda *xs, call=call: call(treefold, *xs), arrays[: count[name]], create_graph
                )
            try:
                assert_same_bits(of_jax[name], direct)
            except AssertionError as error:
                error.add_note(f"in {name}")
                raise


def along_rows(op, **options):
    return lambda library, x: getattr(library, op)(x, axis=1, **options)


REDUCTIONS = {
    **{op: along_rows(op) for op in sorted(set(OPS) - NO_GRADIENT - {"prod"})},
    **{f"vector_norm {n}": along_rows("vector_norm", ord=n) for n in (0, 1, math.inf, -math.inf)},
    **{f"{op} {n}": along_rows(op, correction=n) for op in ("var", "std") for n in (1, 100)},
    "mean in float16": along_rows("mean", dtype="float16"),
    "std in float32": along_rows("std", dtype="float32"),
    "vecdot": lambda library, x, w: library.vecdot(x, w),
    "cross_entropy": lambda library, x: library.cross_entropy(x, LABELS),
    "layer_norm": lambda library, x, w, b: library.layer_norm(x, w, b),
    "layer_norm of a broadcast": lambda library, x, w: library.layer_norm(w, x),
    "rms_norm": lambda library, x, w: library.rms_norm(x, w),
    "rms_norm of a broadcast": lambda library, x, w: library.rms_norm(w, x),
}


def operands(dtype):
    return [hard_rows(dtype), sample(SHAPE[1], dtype, seed=1), sample(SHAPE[1], dtype, seed=2)]


@pytest.mark.parametrize("dtype", DTYPES)
def test_reductions_in_jax(dtype):
    check(REDUCTIONS, operands(dtype))


@pytest.mark.parametrize("op", ["max", "std", "cross_entropy", "layer_norm"])
def test_reductions_in_eager_jax(op):
    check({op: REDUCTIONS[op]}, operands("bfloat16"), eagerly=True)


def check_map(op, dtype, eagerly=False):
    first, *others = map_inputs(op, SHAPE, dtype)
    first[0, :3] = np.array([0, jnp.finfo(first.dtype).tiny / 4, np.inf], first.dtype)
    arrays = [first, *(x[0] if i % 2 else x[:, :1] for i, x in enumerate(others))]
    check({op: lambda library, *xs: getattr(library, op)(*xs)}, arrays, eagerly)


@pytest.mark.parametrize("op", MAPS)
def test_a_map_in_jax(op):
    check_map(op, "bfloat16")
    check_map(op, "float32")


@pytest.mark.parametrize("op", ["divide", "gelu"])
def test_a_map_in_eager_jax(op):
    check_map(op, "float16", eagerly=True)


# What a PyTorch program calls, where the plugin owns the derivative or serves all of torch's.
IN_PLUGIN = {
    "logsumexp": lambda x: x.logsumexp(1),
    "softmax": lambda x: x.softmax(1),
    "log_softmax": lambda x: x.log_softmax(1),
    "prod": lambda x: x.prod(1),
    "nanmean": lambda x: x.nanmean(1),
    "var": lambda x: x.var(1, correction=0),
    "var 100": lambda x: x.var(1, correction=100),
    "std 1": lambda x: x.std(1),
    "var_mean": lambda x: torch.var_mean(x, 1, correction=0),
    "vector_norm": lambda x: torch.linalg.vector_norm(x, dim=1),
    "rms_norm": lambda x, w: functional.rms_norm(x, w.shape, w, 1e-5),
    "cross_entropy": lambda x: functional.cross_entropy(x, torch.from_numpy(LABELS)),
}
# torch's derivative serves these. Its 16-bit loss has a 16-bit gradient, where ours has float32.
NOT_COMPARED = [
    ("vector_norm", "bfloat16"),
    ("vector_norm", "float32"),
    ("cross_entropy", "bfloat16"),
    ("cross_entropy", "float16"),
]


@pytest.mark.filterwarnings("ignore:.*degrees of freedom")
@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        (name, dtype)
        for name in IN_PLUGIN
        for dtype in ("float16", "bfloat16", "float32")
        if (name, dtype) not in NOT_COMPARED
    ],
)
def test_the_torch_plugin(name, dtype):
    program, call = IN_PLUGIN[name], REDUCTIONS.get(name, along_rows(name))
    arrays = operands(dtype)[: program.__code__.co_argcount]
    direct = in_torch(lambda *xs: call(treefold, *xs), arrays)
    with treefold.torch.enabled(compile=False), served(name.split()[0]):
        of_plugin = in_torch(program, arrays)
    # torch's own arithmetic leaves a NaN with the sign and payload that the processor gave it.
    for ours, theirs in zip(of_plugin, direct, strict=True):
        np.testing.assert_array_equal(np.isnan(ours), np.isnan(theirs))
        assert_same_bits(ours[~np.isnan(ours)], theirs[~np.isnan(theirs)])


ACTIVATIONS = {
    "gelu_tanh": lambda x: functional.gelu(x, approximate="tanh"),
    "log_sigmoid": functional.logsigmoid,
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    **{op: getattr(functional, op) for op in ("gelu", "silu", "mish", "softplus", "elu")},
    **{op: getattr(functional, op) for op in ("hardsigmoid", "hardswish")},
}


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
@pytest.mark.parametrize("op", ACTIVATIONS)
def test_an_activation_in_whole_model_mode(op, dtype):
    arrays = map_inputs(op, SHAPE, dtype)
    with treefold.torch.enabled(whole_model=True, compile=False), served(f"{op}_backward"):
        of_plugin = in_torch(ACTIVATIONS[op], arrays)
    assert_same_bits(of_plugin, in_torch(getattr(treefold, op), arrays))
