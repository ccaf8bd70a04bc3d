"""Inputs that other libraries, or JAX itself, get wrong."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from host_checks import DTYPES, assert_same_bits, sample
from jax_checks import fused, plugin

import treefold
import treefold.jax

ULP = 2.0**-23


def test_long_sums(device):
    with plugin(device, "sum", "mean", "vector_norm", "softmax"):
        for mean in (jnp.mean, treefold.jax.mean):
            assert mean(jnp.ones((2**25, 2)), axis=0).tolist() == [1, 1]
        assert float(jnp.full(2**24, 0.3, "float32").sum()) == 5033165
        for norm in (jnp.linalg.norm, treefold.jax.vector_norm):
            assert float(norm(jnp.full(2**26, 0.3, "float32"))) == pytest.approx(2457.6, rel=ULP)
        weights = treefold.jax.softmax(jnp.full(2**18, -14.0).at[0].set(0))
        assert float(weights.sum()) == pytest.approx(1, abs=8 * ULP)


def test_layer_norm_of_a_large_mean(device):
    deviations = np.float32([-3, -1, 1, 3])
    with fused(device, "layer_norm"):
        result = treefold.jax.layer_norm(30000 + deviations)
    np.testing.assert_allclose(result, deviations / np.sqrt(5 + 1e-5), rtol=1e-6)


def test_16_bit_totals(device):
    with fused(device, "log_softmax", "cross_entropy"):
        logs = treefold.jax.log_softmax(np.zeros(2**17, "float16"))
        loss = treefold.jax.cross_entropy(np.zeros((2**15, 16), "float16"), np.zeros(2**15, int))
    assert_same_bits(logs, np.full(2**17, -np.log(2**17), "float16"))
    assert (loss.dtype, float(loss)) == ("float32", pytest.approx(np.log(16), rel=ULP))


def test_no_overflow_on_the_way(device):
    with plugin(device, "vector_norm", "mean", "layer_norm", "rms_norm", "std", "prod"):
        results = [
            treefold.jax.vector_norm([3e25, 4e25]) / 5e25,
            treefold.jax.mean([2e38] * 4).item() / 2e38,
            treefold.jax.std([1e25, -1e25]) / 1e25,
            *treefold.jax.layer_norm([1e25, -1e25]) * jnp.array([1, -1]),
            *treefold.jax.rms_norm([1e25, 1e25]),
        ]
        assert jnp.arange(256.0).prod() == 0
    np.testing.assert_allclose(results, 1, rtol=2 * ULP)


@pytest.mark.parametrize("length", [4095, 4096, 8192, 100_003])
@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_a_nan_is_never_lost(length, dtype, device):
    places = [0, 1, 37, length // 2, length - 1]
    x = np.ones((len(places), length), DTYPES[dtype])
    x[range(len(places)), places] = np.nan
    with plugin(device, "max", "min", "argmax"):
        extremes = [jnp.max(x, 1), jnp.min(x.T, 0), jnp.stack([jnp.max(row) for row in x])]
        assert jnp.argmax(x, 1).tolist() == places
    assert np.isnan(np.array(extremes, "float32")).all()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("length", [5, 1_000_003])
def test_subnormals_are_kept_on_every_thread(dtype, length, device):
    bits = f"u{np.dtype(DTYPES[dtype]).itemsize}"
    x = np.zeros((2, length), bits)
    x[:, :: max(1, length // 20)], x[:, -2] = 1, 3  # Times the least subnormal.
    totals, x = x.sum(1, dtype=bits), x.view(DTYPES[dtype])
    with jax.enable_x64(True), plugin(device, "sum", "max", "argmax", "vector_norm"):
        results = jnp.sum(x, 1), jnp.max(x, 1), jnp.argmax(x, 1), treefold.jax.vector_norm(x)
    expected = totals.view(x.dtype), x[:, -2], np.full(2, length - 2), treefold.vector_norm(x)
    assert_same_bits(results, expected)


def test_special_values(device):
    zeros = np.float32([[-0.0, 0.0], [0.0, -0.0]])
    with plugin(device, "max", "min", "logsumexp"):
        assert_same_bits(jnp.max(zeros, 1), np.float32([0.0, 0.0]))
        assert_same_bits(jnp.min(zeros, 1), np.float32([-0.0, -0.0]))
        assert treefold.jax.logsumexp(np.full((3, 5), -np.inf, "float32")) == -np.inf


def test_empty_rows_and_large_integers(device):
    with plugin(device, "sum", "mean"):
        assert jnp.zeros((3, 0)).sum(-1).tolist() == [0, 0, 0]
        assert np.isnan(treefold.jax.mean(jnp.zeros((3, 0)), axis=-1)).all()
        assert jnp.mean(np.int32([2e9, 2e9])) == 2e9


def test_batch_layout_and_padding_change_no_bit(device):
    batch, matrix, short = sample((16, 50_257)), sample((64, 4096)), sample((64, 1000))
    with plugin(device, "sum"):
        assert_same_bits(jnp.stack([jnp.sum(row) for row in batch]), jnp.sum(batch, 1))
        assert_same_bits(jnp.sum(matrix.T.copy(), 0), jnp.sum(matrix, 1))
        assert_same_bits(jnp.pad(short, [(0, 0), (0, 24)]).sum(1), jnp.sum(short, 1))
