"""The functions that treefold.jax has from the catalog, and above all the element-wise ones."""

import functools
import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from host_checks import DIRECT_OPS, MAPS, OPS, as_tuple, assert_same_bits, map_inputs, sample
from jax_checks import fused, has_stock_reduction

import treefold
import treefold.jax

IN_JAX = sorted(set(DIRECT_OPS) - {"prod"})


def test_every_direct_call_is_there_with_its_signature():
    def parameters(library, op):
        found = inspect.signature(getattr(library, op)).parameters.values()
        return [(p.name, p.kind, p.default) for p in found if p.name != "out"]

    assert set(treefold.jax.__all__) & set(DIRECT_OPS) == set(IN_JAX)
    for op in IN_JAX:
        assert parameters(treefold.jax, op) == parameters(treefold, op)


@pytest.mark.parametrize("dtype", ["bfloat16", "int8"])
def test_reductions_have_the_bits_and_dtypes_of_direct_calls(dtype, device):
    def calls(library, x):
        results = [getattr(library, op)(x, axis=1) for op in OPS if op in IN_JAX]
        results += [library.vecdot(x, x[:, 0], axis=0), library.minmax(x, keepdims=True)]
        return tuple(y for result in results for y in as_tuple(result))

    x = sample((3, 40)).astype(dtype)
    with jax.enable_x64(True), fused(device, "argmax", "entropy", "vecdot"):
        results = jax.jit(functools.partial(calls, treefold.jax))(x)
    assert_same_bits(results, calls(treefold, x))
    assert treefold.jax.argmax(x).dtype == np.int32


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_maps_have_the_bits_of_direct_calls(dtype, device):
    def calls(library, inputs):
        return tuple(getattr(library, op)(*inputs[op][:-1], inputs[op][-1][0]) for op in MAPS)

    inputs = {op: map_inputs(op, (3, 40), dtype) for op in MAPS}
    with fused(device, *MAPS):
        results = jax.jit(functools.partial(calls, treefold.jax))(inputs)
    assert_same_bits(results, calls(treefold, inputs))


def test_numbers_are_weak_and_attributes_keep_64_bits(device):
    def calls(library, x, number):
        return (
            library.divide(number, x),
            library.add(x, 1e-3, alpha=0.1),
            library.softplus(x, beta=2, threshold=1, dtype="float32"),
            library.integer_power(x, exponent=-3),
        )

    x = sample(9, "bfloat16")
    with fused(device, "divide", "softplus"):
        results = jax.jit(functools.partial(calls, treefold.jax))(x, 0.1)
        concrete = calls(treefold, jnp.asarray(x), 0.1)
    assert_same_bits(results, calls(treefold, x, 0.1))
    assert_same_bits(concrete, results)
    with jax.enable_x64(True):
        assert treefold.jax.add(0.0, 1.0, alpha=0.1) == 0.1
        with pytest.raises(TypeError, match="pass dtype=float32"):
            treefold.jax.exp(np.ones(2))


@pytest.mark.parametrize("op", MAPS)
def test_forward_mode_agrees_with_reverse_mode(op, device):
    """The gradients themselves are held to those of direct calls, in tests/hosts/together."""
    function, (first, *others) = getattr(treefold.jax, op), map_inputs(op, (2, 3))
    inputs = [first, *(x[0] for x in others)]
    modes = jax.jacfwd, jax.jacrev

    def jacobians(*inputs):
        return [mode(function, range(len(inputs)))(*inputs) for mode in modes]

    with fused(device):
        forward, reverse = jax.jit(jacobians)(*inputs)
    assert treefold.stats()["served"]
    for ours, theirs in zip(forward, reverse, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-6)


def test_a_hessian_of_maps_is_right_and_on_the_tree(device):
    def ours(x):
        f = treefold.jax
        return f.sum(f.multiply(f.silu(x).reshape(-1, 1), f.tanh(x)))

    x = sample(4) / 3
    assert not has_stock_reduction(jax.grad(lambda x: treefold.jax.sum(jax.grad(ours)(x))), x)
    with fused(device, "silu_backward", "tanh_backward"):
        hessian = jax.jit(jax.hessian(ours))(x)
    expected = jax.hessian(lambda x: jax.nn.silu(x).sum() * jnp.tanh(x).sum())(x)
    np.testing.assert_allclose(hessian, expected, rtol=1e-5, atol=1e-6)


def test_a_batch_of_maps_is_one_call(device):
    x, y = sample((4, 5)), sample((3, 1), seed=1)
    with fused(device):
        result = jax.vmap(treefold.jax.glu, (1, None))(x, y)
    assert treefold.stats()["served"] == {"glu": 1}
    assert_same_bits(result, treefold.glu(x.T[:, None], y))
