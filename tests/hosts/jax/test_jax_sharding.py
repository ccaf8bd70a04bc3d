"""Programs over four CPU devices."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from host_checks import assert_same_bits, sample
from jax import P
from jax.sharding import AxisType
from jax_checks import fused, plugin

import treefold
import treefold.jax

COLLECTIVES = "all-gather|all-reduce|all-to-all|collective-permute|reduce-scatter"


@pytest.fixture(params=[AxisType.Auto, AxisType.Explicit], ids=["auto", "explicit"])
def mesh(request):
    mesh = jax.make_mesh((2, 2), ("a", "b"), (request.param,) * 2, devices=jax.devices("cpu"))
    with jax.set_mesh(mesh):
        yield mesh


def compile_and_run(function, *arguments):
    """The results, and the kinds of communication that they took."""
    compiled = jax.jit(function).lower(*arguments).compile()
    return compiled(*arguments), set(re.findall(COLLECTIVES, compiled.as_text()))


def reductions(primitives, fused_ops, x, axis):
    ops = primitives.sum, primitives.max, fused_ops.var, fused_ops.softmax, fused_ops.rms_norm
    return tuple(op(x, axis=axis) for op in ops)


@pytest.mark.parametrize(
    ("axis", "spec"),
    [
        (2, P("a", "b", None)),
        (0, P(None, None, ("a", "b"))),
        (1, P("b", None, "a")),
        ((0, 2), P(None, "a", None)),
    ],
)
def test_kept_axes_stay_sharded(axis, spec, mesh):
    array = sample((8, 12, 100))
    x = jax.device_put(array, spec)
    with plugin("cpu", "sum", "max", "var", "softmax", "rms_norm"):
        results, talk = compile_and_run(lambda x: reductions(jnp, treefold.jax, x, axis), x)
    assert talk == set()
    assert_same_bits(results, reductions(treefold, treefold, array, axis))
    for result in results:
        shares = x.size // x.addressable_shards[0].data.size
        assert result.addressable_shards[0].data.size == result.size // shares


def test_sharded_columns_are_not_copied(mesh):
    x = jax.device_put(sample((512, 512), "bfloat16"), P(None, "a"))
    with plugin("cpu"):
        compiled = jax.jit(lambda x: x.sum(0)).lower(x).compile()
    assert compiled.memory_analysis().temp_size_in_bytes < x.nbytes // 100


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_a_sharded_reduced_axis_keeps_the_bits(axis, mesh):
    array = sample((202, 1002))
    x = jax.device_put(array, P("a", "b"))
    with plugin("cpu", "sum", "argmax", "softmax"):
        results = jax.jit(lambda x: (*reductions(jnp, treefold.jax, x, axis), x.argmax(1)))(x)
    indices = array.argmax(1).astype("int32")
    assert_same_bits(results, (*reductions(treefold, treefold, array, axis), indices))


def test_maps_stay_sharded(mesh):
    def function(library, x, bias):
        return library.gelu(library.add(bias, x, alpha=2))

    arrays = sample((8, 6)), sample(6, seed=1)
    sharded = jax.device_put(arrays, (P("a", "b"), P()))
    with fused("cpu", "gelu"):
        result, talk = compile_and_run(lambda *xs: function(treefold.jax, *xs), *sharded)
    assert talk == set()
    assert_same_bits(result, function(treefold, *arrays))


def losses(library, x, weight, labels):
    y = library.layer_norm(x, weight, weight)
    return library.cross_entropy(y, labels, reduction="none")


def batch():
    return sample((8, 6, 50)), sample(50, seed=1), np.arange(48, dtype="int32").reshape(8, 6)


def test_weights_and_labels_follow_the_rows(mesh):
    arrays = jax.device_put(batch(), (P("a", "b"), P(), P("a", "b")))
    with fused("cpu", "layer_norm", "cross_entropy"):
        result, talk = compile_and_run(lambda *arrays: losses(treefold.jax, *arrays), *arrays)
    assert talk == set()
    assert_same_bits(result, losses(treefold, *batch()))


@pytest.mark.parametrize("spec", [P("a", "b"), P("a", None, "b")])
def test_sharded_gradients_have_the_bits_of_one_device(spec, mesh):
    def loss(*arrays):
        return treefold.jax.mean(losses(treefold.jax, *arrays))

    gradient = jax.jit(jax.grad(loss, (0, 1)))
    with fused("cpu", "norm_backward", "norm_weight_backward"):
        sharded = gradient(*jax.device_put(batch(), (spec, P(), P("a"))))
    with jax.set_mesh(jax.sharding.Mesh(jax.devices("cpu")[:1], "a")), fused("cpu"):
        assert_same_bits(sharded, gradient(*batch()))


@pytest.mark.parametrize("manual", [{"a"}, {"a", "b"}])
def test_shard_map(manual, mesh):
    @jax.shard_map(in_specs=(P("a"), P(), P("a")), out_specs=P("a"), axis_names=manual)
    def row_totals(x, weight, labels):
        return losses(treefold.jax, x, weight, labels).sum(1)

    def gradient(function):
        return jax.jit(jax.grad(lambda *arrays: function(*arrays).sum(), 1))

    arrays = jax.device_put(batch(), (P("a"), P(), P("a")))
    with plugin("cpu", "layer_norm", "cross_entropy", "sum"):
        totals = jax.jit(row_totals)(*arrays)
        ours = gradient(row_totals)(*arrays)
        whole = gradient(lambda *arrays: losses(treefold.jax, *arrays))(*arrays)
    assert_same_bits(totals, treefold.sum(losses(treefold, *batch()), axis=1))
    np.testing.assert_allclose(ours, whole, atol=1e-4)  # The shards meet in XLA's psum.


def test_a_program_may_hold_an_unreduced_array():
    def total(x, y):
        partial = jnp.einsum("ab,bc->ac", x, y, out_sharding=P(unreduced={"a"}))
        return jax.sharding.reshard(partial, P()).sum()

    mesh = jax.make_mesh((4,), ("a",), (AxisType.Explicit,), devices=jax.devices("cpu"))
    with jax.set_mesh(mesh), plugin("cpu", "sum"):
        arrays = jax.device_put([np.ones((8, 8), "float32")] * 2, [P(None, "a"), P("a")])
        assert jax.jit(total)(*arrays) == 512


def test_rows_that_do_not_divide_evenly():
    def program(x):
        x = jax.lax.with_sharding_constraint(x, P("a"))
        return x.sum(1), treefold.jax.cross_entropy(x, jnp.arange(7), reduction="none")

    x = sample((7, 301))
    with jax.set_mesh(jax.sharding.Mesh(jax.devices("cpu"), "a")), plugin("cpu", "sum"):
        results = jax.jit(program)(x)
    expected = treefold.cross_entropy(x, np.arange(7), reduction="none")
    assert_same_bits(results, (treefold.sum(x, axis=1), expected))
