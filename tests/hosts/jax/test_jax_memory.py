"""No program needs much more memory than on stock. Those that are large are only compiled."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from host_checks import assert_same_bits, sample
from jax import P, lax
from jax_checks import plugin

import treefold
import treefold.jax

N = 8192
QUICK = {"xla_backend_optimization_level": 0}


def array(*shape, dtype="float32", sharding=None):
    return jax.ShapeDtypeStruct(shape, dtype, sharding=sharding)


def distances(a, b):
    return ((a[:, None] - b) ** 2).sum(-1)


def powers_of_ones(x):
    ones = jnp.ones((N, N))
    return lax.fori_loop(0, 9, lambda _, x: (ones * x[:, None]).sum(1), x)


POINTS = array(2000, 128), array(2000, 128)
SQUARE, NARROW = array(N, N), array(N, N, dtype="bfloat16")

COSTLY = {
    "nearest": (lambda a, b: distances(a, b).argmin(1), array(10_000, 128), array(10_000, 128)),
    "nested jit": (lambda a, b: jnp.linalg.norm(a[:, None] - b, axis=-1), *POINTS),
    "checkpoint": (jax.checkpoint(distances), *POINTS),
    "vmap": (jax.vmap(lambda a, b: abs(a - b).sum(-1), (0, None)), *POINTS),
    "scan": (lambda a, b: lax.map(lambda a: distances(a, b), a.reshape(2, 1000, 128)), *POINTS),
    "cond": (lambda a, b: lax.cond(a[0, 0] > 0, distances, jnp.inner, a, b), *POINTS),
    "gradient": (jax.grad(lambda a, b: jnp.exp(-distances(a, b)).sum(), (0, 1)), *POINTS),
    "min-plus": (lambda a, b: (a[:, :, None] + b.T).min(1), *POINTS),
    "max of max": (lambda a, b: abs(a[:, None] - b).max(2).max(1), array(N, 4), array(N, 4)),
    "einsum": (lambda a, b: abs(jnp.einsum("nd,md->nmd", a, b)).sum(-1), *POINTS),
    "product": (lambda a, b: (a @ b.T).max(1), array(N, 64), array(N, 64)),
    "iota": (lambda step: (jnp.arange(N * N, dtype="float32") * step).sum(), array()),
    "one-hot": (lambda ids: jax.nn.one_hot(ids, 1000).sum(0), array(200_000, dtype="int32")),
    "gather": (lambda rows, ids: rows[ids].max(1), array(99, 256), array(N, 64, dtype="int32")),
    "tile": (lambda x: jnp.tile(x, (100, 1)).sum(0), array(1000, 1000)),
    "constant in a loop": (powers_of_ones, array(N)),
    "several at once": (lambda x: [abs(x - k).max(1) for k in range(6)], SQUARE),
    "wider temporary": (lambda x: x.var(1), NARROW),
    "chain": (lambda x: jax.nn.softmax(jax.nn.softmax(x) * x).var(1), SQUARE),
    "product read twice": (lambda x, w: jax.nn.softmax(x @ w).sum(0), array(N, 64), array(64, N)),
    "factor of a product": (lambda x, w: ((x + 1) @ w).sum(0), array(16 * N, 512), array(512, 512)),
    "product of products": (lambda x, w: (x @ w @ w).sum(), array(16 * N, 512), array(512, 512)),
    "16-bit products": (
        lambda x, w: (x.var(), (x @ w @ w).sum()),
        array(1 << 20, 64, dtype="bfloat16"),
        array(64, 64, dtype="bfloat16"),
    ),
    "gradient of short rows": (
        jax.grad(lambda x, w: ((x @ w).var(1) ** 2).sum(), 1),
        array(1 << 24, 2),
        array(2, 2),
    ),
}

AFFORDABLE = {
    "narrow sum": (lambda x: x.sum(1), NARROW),
    "one temporary": (lambda x: (x * x).sum(1), SQUARE),
    "variance": (lambda x: x.var(1), SQUARE),
    "labels": (
        lambda x, ids: (jax.nn.one_hot(ids, N) * x).sum(1),
        SQUARE,
        array(N, dtype="int32"),
    ),
    "logits": (lambda x, w: jax.nn.logsumexp(x @ w + w[0], 1), array(N, 64), array(64, N)),
    "picked logits": (
        lambda x, w, ids: jnp.take_along_axis(jax.nn.log_softmax(x @ w), ids, 1).mean(),
        array(N, 64),
        array(64, N),
        array(N, 1, dtype="int32"),
    ),
    "layers": (
        lambda x, w: functools.reduce(lambda x, _: jax.nn.softmax(x @ w), range(8), x),
        SQUARE,
        SQUARE,
    ),
    "stored outer product": (lambda a, b: (d := a[:, None] - b, d.sum(-1)), *POINTS),
}


def memory(function, *arguments):
    sizes = jax.jit(function).lower(*arguments).compile(QUICK).memory_analysis()
    return sizes.argument_size_in_bytes + sizes.output_size_in_bytes + sizes.temp_size_in_bytes


def declined_within_the_bound(function, *arguments):
    stock = memory(function, *arguments)
    treefold.reset_stats()
    with treefold.jax.enabled():
        assert memory(function, *arguments) <= 2 * stock + (64 << 20)
    return treefold.stats()["declined"]


@pytest.mark.parametrize("case", COSTLY)
def test_what_would_cost_too_much_is_declined_and_counted(case):
    assert declined_within_the_bound(*COSTLY[case])


@pytest.mark.parametrize("case", AFFORDABLE)
def test_a_large_program_that_can_afford_it_is_served(case):
    function, *arguments = AFFORDABLE[case]
    assert declined_within_the_bound(function, *arguments) == {}
    with treefold.jax.enabled():
        assert "custom_call @treefold" in jax.jit(function).lower(*arguments).as_text()


@pytest.mark.parametrize("axis_type", [jax.sharding.AxisType.Auto, jax.sharding.AxisType.Explicit])
def test_large_shards_are_not_gathered(axis_type):
    mesh = jax.make_mesh((4,), ("rows",), (axis_type,), devices=jax.devices("cpu"))
    x, w = (array(N, N, sharding=jax.NamedSharding(mesh, spec)) for spec in (P("rows"), P()))
    in_blocks = jax.shard_map(
        lambda x: x.sum(0), mesh=mesh, in_specs=P("rows"), out_specs=P("rows")
    )
    assert declined_within_the_bound(lambda x: x.sum(0), x)
    assert declined_within_the_bound(lambda x: x.reshape(64, 128, N).T.max(2), x)
    assert not declined_within_the_bound(lambda x, w: (x @ w).var(1), x, w)
    assert not declined_within_the_bound(in_blocks, x)


@pytest.mark.parametrize("batch", [1, 2, 50])
def test_distances_have_stock_s_bits_in_a_batch_of_any_size(batch):
    a, b = sample((batch, 128)), sample((70, 128), seed=1)
    expected = jax.jit(distances)(a, b)
    treefold.reset_stats()
    with treefold.jax.enabled():
        assert_same_bits(jax.jit(distances)(a, b), expected)
    assert "outer product" in str(treefold.stats()["declined"]["sum"])


def test_a_small_outer_product_is_served_where_no_order_matters():
    a, b = sample((5, 9)), sample((7, 9), seed=1)
    with plugin("cpu", "min"):
        result = jax.jit(lambda a, b: (a[:, None] + b).min(2))(a, b)
    assert_same_bits(result, np.min(a[:, None] + b, 2))


def test_the_gradient_of_a_loss_on_one_hot_labels_is_served():
    def loss(logits, labels):
        return (jax.nn.one_hot(labels, 9) * jax.nn.log_softmax(logits)).sum(1).mean()

    with plugin("cpu", "sum", "max"):
        jax.jit(jax.grad(loss))(sample((5, 9)), np.arange(5)).block_until_ready()


def test_a_strict_program_is_served_until_it_must_be_refused():
    a = sample((5, 128))
    with treefold.jax.enabled(strict=True):
        assert_same_bits(jax.jit(distances)(a, a), treefold.sum((a[:, None] - a) ** 2, axis=-1))
        with pytest.raises(RuntimeError, match=r"strict.*much more memory"):
            jax.jit(distances).lower(*POINTS)


def test_one_function_is_served_in_one_call_and_declined_in_another():
    total = jax.jit(lambda x: x.sum(-1))
    x, a = sample((3, 3, 99)), sample((3, 99), seed=1)
    treefold.reset_stats()
    with treefold.jax.enabled():
        plain, _ = jax.block_until_ready(
            jax.jit(lambda x, a: (total(x), total(a[:, None] - a)))(x, a)
        )
    assert treefold.stats()["served"] == {"sum": 1}
    assert_same_bits(plain, treefold.sum(x, axis=-1))
