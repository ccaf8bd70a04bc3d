"""Awkward NumPy arrays beside another library's tensors, and under the plugins."""

import jax.numpy as jnp
import numpy as np
import pytest
import torch
from host_checks import assert_same_bits, sample, served
from interfaces import each_interface

import treefold.jax

X = sample((3, 40))
MASKED = np.ma.masked_less(X[0], 0)

each_call = pytest.mark.parametrize(
    "rms_norm",
    [
        lambda weight: treefold.rms_norm(torch.from_numpy(X), weight),
        lambda weight: treefold.rms_norm(jnp.asarray(X), weight),
        lambda weight: treefold.jax.rms_norm(X, weight),
    ],
    ids=["torch", "jax", "fused jax"],
)


@each_call
@pytest.mark.parametrize("weight", [X[0].astype(">f4"), sample(40, "bfloat16")[::-1]])
def test_a_byte_swapped_or_bfloat16_operand(rms_norm, weight):
    with served("rms_norm"):
        result = np.asarray(rms_norm(weight))
    assert_same_bits(result, treefold.rms_norm(X, weight))


@each_call
@pytest.mark.parametrize("weight", [MASKED, [MASKED]])
def test_a_mask_is_refused(rms_norm, weight):
    with pytest.raises(TypeError, match="mask"):
        rms_norm(weight)


@each_interface
@pytest.mark.filterwarnings("ignore:The given NumPy array is not writable")
def test_an_unaligned_read_only_memory_map(interface, tmp_path):
    (tmp_path / "x").write_bytes(b"\0" + X.tobytes())
    mapped = np.memmap(tmp_path / "x", X.dtype, "r", 1, X.shape)
    with interface("sum", X) as sums, served("sum"):
        result = sums(mapped)
    assert_same_bits(result, treefold.sum(X, axis=1))
