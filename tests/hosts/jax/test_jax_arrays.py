"""Direct calls on JAX arrays."""

import jax
import numpy as np
import pytest
from host_checks import DTYPES, OPS, assert_same_bits, direct, sample, served

import treefold


@pytest.fixture
def put(device):
    return lambda array: jax.device_put(array, jax.devices(device)[0])


@pytest.mark.parametrize("op", OPS)
def test_jax_gets_numpy_s_bits_in_its_own_arrays(op, put):
    array = sample((3, 40_001))
    x = put(array)
    with served(op):
        results = direct(op, x, axis=1)
    assert all(isinstance(r, jax.Array) and r.devices() == x.devices() for r in results)
    expected = direct(op, array, axis=1)
    assert_same_bits(results, tuple(e.astype("i4") if e.dtype == "i8" else e for e in expected))


@pytest.mark.parametrize("dtype", DTYPES)
def test_jax_dtypes(dtype, put):
    array = sample((5, 70), dtype)
    with jax.enable_x64(True), served("max_with_index", "sum"):
        results = (*treefold.max_with_index(put(array)), treefold.sum(put(array), dtype="float32"))
    assert_same_bits(results, (*treefold.max_with_index(array), treefold.sum(array, dtype="f4")))


@pytest.mark.parametrize("x64", [False, True])
def test_jax_integers_give_the_widths_of_jax_s_mode(x64, put):
    array = np.arange(12, dtype=np.uint8)
    with jax.enable_x64(x64), served("sum", "mean", "count_nonzero", "any"):
        for op in ("sum", "mean", "count_nonzero", "any"):
            (expected,) = direct(op, array)
            dtype = jax.dtypes.canonicalize_dtype(expected.dtype)
            assert_same_bits(direct(op, put(array)), expected.astype(dtype))


@pytest.mark.parametrize("op", ["vecdot", "cross_entropy", "layer_norm", "rms_norm"])
def test_jax_further_inputs(op, put):
    array, other = sample((4, 4), "float16"), np.array([3, -100, 0, 1], np.int8)
    function = getattr(treefold, op)
    for given in (other, put(other)):
        with served(op):
            assert_same_bits(function(put(array), given), function(array, other))


def test_jax_results_share_no_buffer(put):
    with served("sum"):
        totals = [treefold.sum(put(np.full(4, n, np.float32))) for n in (1, 2, 3)]
    assert [float(total + 0) for total in totals] == [4, 8, 12]
    assert float(jax.numpy.zeros(())) == 0


def test_jax_input_that_is_still_being_computed(put):
    x = put(np.eye(1024, dtype=np.float32))
    slow = jax.jit(lambda x: jax.lax.fori_loop(0, 50, lambda _, y: y.T + x, x))
    with served("sum"):
        assert float(treefold.sum(slow(x))) == 51 * 1024


def test_jax_empty_array(put):
    with served("sum"):
        assert treefold.sum(put(np.zeros((2, 0), np.float32)), axis=1).tolist() == [0, 0]


def test_jax_refuses_out_and_tracers(put):
    x = put(np.ones(3, np.float32))
    with pytest.raises(TypeError, match="immutable"):
        treefold.softmax(x, out=x)
    with pytest.raises(TypeError, match="concrete arrays"):
        jax.jit(treefold.sum)(x)


def test_jax_nothing_but_nan_has_no_index():
    x = jax.device_put(np.float32([[1, 2], [np.nan, np.nan]]), jax.devices("cpu")[0])
    with served("nanargmin"), pytest.raises(ValueError, match="All-NaN slice"):
        treefold.nanargmin(x, axis=1)


def test_jax_concrete_array_while_a_function_is_traced(put):
    x = put(np.ones(3, np.float32))
    with served("sum"):
        assert jax.jit(lambda y: y + treefold.sum(x))(1.0) == 4
