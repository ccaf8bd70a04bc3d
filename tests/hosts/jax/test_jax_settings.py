"""Under any of JAX's settings, a call gives what it gives under the default ones."""

import contextlib
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from host_checks import assert_same_bits, sample, served
from jax_checks import plugin

import treefold
import treefold.jax

SETTINGS = {
    "strict dtypes": lambda: jax.numpy_dtype_promotion("strict"),
    "strict ranks": lambda: jax.numpy_rank_promotion("raise"),
    "x64": lambda: jax.enable_x64(True),
    "debug_nans": lambda: jax.debug_nans(True),
    "debug_infs": lambda: jax.debug_infs(True),
    "another default device": lambda: jax.default_device(jax.devices("cpu")[1]),
    "leak checks": lambda: jax.check_tracer_leaks(True),
    "type checks": lambda: jax.enable_checks(True),
    "transfer guard": lambda: jax.transfer_guard("disallow"),
    "no jit": jax.disable_jit,
    "debug_nans with no jit": lambda: both(jax.debug_nans(True), jax.disable_jit()),
}


@contextlib.contextmanager
def both(first, second):
    with first, second:
        yield


def every_op(library, x, weight, labels):
    reductions = "mean", "var", "std", "vector_norm", "logsumexp", "softmax", "log_softmax"
    return (
        *(getattr(library, op)(x, axis=1) for op in reductions),
        library.vector_norm(x, ord=np.inf),
        library.mean(x, dtype="float32"),
        library.layer_norm(x, weight, weight),
        library.rms_norm(x, weight),
        library.cross_entropy(x, labels),
        library.glu(x, weight),
        library.pow(2, x),
    )


def operands():
    arrays = sample((3, 9), "bfloat16"), sample(9, seed=1), np.int32([4, -100, 0])
    return jax.device_put(arrays, jax.devices("cpu")[2])


@jax.jit  # One compilation for each setting.
def every_fused_op(x, weight, labels):
    return every_op(treefold.jax, x, weight, labels)


def values_and_gradients(x, weight, labels):
    results, pull_back = jax.vjp(lambda *xs: every_fused_op(*xs, labels), x, weight)
    return *results, *pull_back(results)


@functools.cache
def expected_gradients():
    return values_and_gradients(*operands())


@pytest.mark.parametrize("setting", SETTINGS)
def test_fused_ops_and_their_gradients(setting):
    arrays, expected = operands(), expected_gradients()
    with served("log_softmax_backward"), SETTINGS[setting]():
        results = jax.block_until_ready(values_and_gradients(*arrays))
    assert_same_bits(results[:-2], expected[:-2])
    for ours, theirs in zip(results[-2:], expected[-2:], strict=True):  # XLA adds up their parts.
        np.testing.assert_allclose(np.float32(ours), np.float32(theirs), rtol=1e-6)


@pytest.mark.parametrize("setting", [*SETTINGS, "mesh"])
def test_direct_calls(setting):
    x, weight, labels = operands()
    column = x[:, 0]
    mesh = jax.make_mesh((4,), ("a",), devices=jax.devices("cpu"))
    expected = (*every_op(treefold, x, weight, labels), treefold.vecdot(x, column, axis=0))
    with served("vecdot"), SETTINGS.get(setting, lambda: jax.set_mesh(mesh))():
        results = (*every_op(treefold, x, weight, labels), treefold.vecdot(x, column, axis=0))
        index = treefold.nanargmax(x)
    assert {device for result in (*results, index) for device in result.devices()} == x.devices()
    assert_same_bits(results, expected)


@pytest.mark.parametrize("setting", SETTINGS)
def test_the_plugin(setting):
    x, _, _ = operands()
    with plugin("cpu", "sum", "max"), SETTINGS[setting]():
        results = jnp.sum(x, 1), jax.jit(jnp.max)(x)
    assert_same_bits(results, (treefold.sum(x, axis=1), treefold.max(x)))
