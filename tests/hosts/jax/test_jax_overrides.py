"""Unchanged JAX code, with the plugin enabled."""

import concurrent.futures

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from host_checks import DTYPES, assert_same_bits, sample
from jax import lax
from jax.experimental import pallas
from jax_checks import has_stock_reduction, plugin

import treefold
import treefold.jax

PRIMITIVES = ["sum", "prod", "max", "min", "argmax", "argmin"]


def every_primitive(library, x, axis):
    return tuple(getattr(library, op)(x, axis=axis) for op in PRIMITIVES)


@pytest.mark.parametrize("dtype", DTYPES)
def test_primitives_have_the_bits_of_direct_calls(dtype, device):
    x = sample((7, 33, 129), dtype)

    def along_each_axis(library, x):
        results = sum((every_primitive(library, x, axis) for axis in (None, 0, 1, -1)), ())
        return (*results, library.sum(x, axis=(2, 0), keepdims=True))

    with jax.enable_x64(True), plugin(device, *PRIMITIVES):
        results = jax.jit(lambda x: along_each_axis(jnp, x))(x)
    assert_same_bits(results, along_each_axis(treefold, x))


def test_eager_calls_are_served_and_counted_each_time(device):
    x = sample((5, 1001))
    with plugin(device):
        totals = [jnp.asarray(x).sum(1) for _ in range(3)]
    assert treefold.stats()["served"] == {"sum": 3}
    assert_same_bits(totals[2], treefold.sum(x, axis=1))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "int32", "uint32", "int64", "uint64"])
def test_integers_wrap_as_stock_s_do(dtype, device):
    limits = np.iinfo(dtype)
    x = np.random.default_rng(0).integers(limits.min, limits.max, (9, 300), dtype) | 1

    @jax.jit
    def reductions(x):
        same_width = lax.reduce_sum(x, [1]), lax.reduce_prod(x, [0]), lax.argmax(x, 0, "int8")
        return (
            *every_primitive(jnp, x, 1),
            *same_width,
            x.astype("uint32").max(),
            x.sum(dtype="i1"),
        )

    with jax.enable_x64(dtype in ("int8", "int64", "uint64")):
        with plugin(device, *PRIMITIVES):
            results = reductions(x)
        assert_same_bits(results, reductions(x))


def test_bools_give_stock_s_results(device):
    x = sample((40, 3)) > 0
    reductions = jax.jit(lambda x: (*every_primitive(jnp, x, 1), lax.reduce_max(x, [0])))
    with plugin(device, "sum", "prod", "max", "argmax", "argmin"):
        results = reductions(x)
    assert_same_bits(results, reductions(x))


def test_complex_sum(device):
    x = sample((3, 2002)).view("complex64")
    with plugin(device, "sum"):
        total = jnp.sum(x, axis=1)
    assert_same_bits(total, treefold.sum(x, axis=1))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "bool", "int8"])
def test_a_narrow_sum_makes_no_wide_copy(dtype, device):
    with plugin(device):
        compiled = jax.jit(jnp.sum).lower(jax.ShapeDtypeStruct((1 << 20,), dtype)).compile()
    assert compiled.memory_analysis().temp_size_in_bytes < 1 << 10


def test_a_narrowing_conversion_still_rounds(device):
    x = sample(1001)
    with plugin(device, "sum"):
        total = jax.jit(lambda x: x.astype("bfloat16").sum(dtype="float32"))(x)
    assert_same_bits(total, treefold.sum(x.astype(DTYPES["bfloat16"]), dtype="float32"))


@pytest.mark.parametrize(
    "over_rows",
    [
        lambda f, x: jax.vmap(f)(x),
        lambda f, x: jax.vmap(f, in_axes=1)(x.T),
        lambda f, x: lax.scan(lambda _, row: (None, f(row)), None, x)[1],
        lambda f, x: lax.cond(x[0, 0] < 99, jax.vmap(jax.checkpoint(f)), lambda x: x[:, 0], x),
    ],
    ids=["vmap", "vmap of columns", "scan", "cond"],
)
def test_transformations_keep_the_bits(over_rows, device):
    x = sample((6, 1001))
    with plugin(device, "sum"):
        totals = jax.jit(lambda x: over_rows(jnp.sum, x))(x)
    assert_same_bits(totals, treefold.sum(x, axis=1))


def test_the_sums_in_a_gradient_are_served(device):
    x, bias = sample((1001, 5)), sample(5)
    gradient = jax.grad(lambda bias, x: ((x + bias) * x).sum() + x.max())
    with plugin(device, "sum"):
        assert not has_stock_reduction(gradient, bias, x)
        result = jax.jit(gradient)(bias, x)
    assert_same_bits(result, treefold.sum(x, axis=0))


def test_options_of_jax_numpy_give_stock_s_results(device):
    x = np.round(sample((4, 50)))

    @jax.jit
    def reductions(x):
        masked = x.sum(1, where=x > 0, initial=2), x.max(0, where=x < 0, initial=-50)
        return *masked, x.sum(()), jnp.nanargmin(x), x[0, 0].max(), jax.grad(jnp.max)(x)

    with plugin(device, "sum", "max", "argmin"):
        results = reductions(x)
    assert_same_bits(results, reductions(x))


def test_many_large_calls_at_once_share_the_pool(device):
    x = sample((8, 500_001))
    program = jax.jit(lambda *rows: jnp.stack([row.sum() for row in rows]))
    with plugin(device, "sum"), concurrent.futures.ThreadPoolExecutor(8) as threads:
        rows = [jnp.array(row) for row in x]
        results = list(threads.map(lambda _: np.asarray(program(*rows)), range(16)))
    assert_same_bits(np.stack(results), np.tile(treefold.sum(x, axis=1), (16, 1)))


@pytest.mark.parametrize(
    ("op", "function", "reason"),
    [
        ("prod", lambda x: x.astype("complex64").prod(), "prod does not support complex64"),
        ("max", lambda x: x.astype("float8_e5m2").max(), "dtype float8_e5m2 is not supported"),
        ("max", lambda x: x[:0].max(initial=1), "max of no elements"),
        ("argmin", lambda x: lax.argmin(x, 0, "int8"), "int8 cannot hold every index"),
    ],
)
def test_what_is_not_served_is_left_to_xla(op, function, reason, device):
    x = jax.device_put(np.ones(200, "float32"), jax.devices(device)[0])
    expected = jax.jit(function)(x)
    treefold.reset_stats()
    with treefold.jax.enabled():
        assert_same_bits(jax.jit(function)(x), expected)
    ((counted, calls),) = treefold.stats()["declined"][op].items()
    assert (reason in counted, calls) == (True, 1)
    with treefold.jax.enabled(strict=True), pytest.raises(RuntimeError, match=reason):
        jax.jit(function)(x)


@pytest.mark.parametrize(
    "loop",
    [
        lambda f, x: lax.reduce(x, 0.0, f, [0]),
        lambda f, x: lax.reduce_window(x, 0.0, f, [2], [1], "VALID"),
        lambda f, x: x.at[0].apply(lambda a: f(a, a + 1)),
    ],
    ids=["reduce", "reduce_window", "scatter"],
)
def test_no_call_is_put_inside_one_of_xla_s_loops(loop, device):
    def program(reduction, x):
        combine = jax.jit(lambda a, b: reduction(jnp.stack([a, b])))
        return combine(x[0], x[1]), loop(combine, x), combine(x[1], x[2])

    x = jax.device_put(np.float32([1, 5, 2]), jax.devices(device)[0])
    expected = program(jnp.max, x)
    treefold.reset_stats()
    with treefold.jax.enabled():
        assert_same_bits(jax.jit(program, static_argnums=0)(jnp.max, x), expected)
    assert treefold.stats()["served"] == {"max": 2}
    assert "in the function of a" in str(treefold.stats()["declined"]["max"])
    with pytest.raises(NotImplementedError, match="mean cannot run in the function of a"):
        program(treefold.jax.mean, x)


def test_a_bad_axis_gets_jax_s_error(device):
    with plugin(device), pytest.raises(ValueError, match="axis 2 is out of bounds"):
        jnp.ones((2, 3)).sum(2)


def test_an_interpreted_pallas_kernel_is_served(device):
    def kernel(x, total):
        total[...] = x[...].sum(1)

    x = sample((8, 1024))
    with plugin(device, "sum"):
        total = pallas.pallas_call(kernel, jax.ShapeDtypeStruct((8,), x.dtype), interpret=True)(x)
    assert_same_bits(total, treefold.sum(x, axis=1))
