import inspect

import numpy as np
import pytest
from host_checks import DTYPES, OPS, assert_same_bits, direct, sample, served

import treefold

TAKE_DTYPE = [op for op in OPS if "dtype" in inspect.signature(getattr(treefold, op)).parameters]


@pytest.mark.parametrize("asked", DTYPES.values())
@pytest.mark.parametrize("op", TAKE_DTYPE)
def test_dtype_acts_as_a_conversion_of_the_input(op, asked):
    for given in [*DTYPES.values(), np.int16, np.bool_]:
        x = sample((4, 50)).astype(given)
        with served("sum" if op == "nansum" and given in (np.int16, np.bool_) else op):
            results = direct(op, x, axis=1, dtype=asked)
        expected = direct(op, x.astype(asked), axis=1)
        assert_same_bits(results, tuple(result.astype(asked) for result in expected))


@pytest.mark.parametrize("op", ["sum", "prod"])
@pytest.mark.parametrize("asked", ["?", "i1", "u2", "i4", "i8", "u8"])
def test_an_integer_dtype_wraps_as_numpy_s_does(op, asked):
    for given in ("?", "i1", "i8", "u4", "f4"):
        x = (abs(sample((4, 9))) * 9 + 1).astype(given)
        with served(op):
            assert_same_bits(direct(op, x, axis=1, dtype=asked), getattr(np, op)(x, 1, asked))


@pytest.mark.parametrize(
    ("given", "asked"), [("g", "f8"), ("O", "f4"), ("f4", "c16"), (">i2", ">f4")]
)
def test_dtype_converts_what_the_kernels_cannot(given, asked):
    with served("sum"):
        total = treefold.sum(np.arange(5).astype(given), dtype=asked)
    assert (total, total.dtype) == (10, np.dtype(asked).newbyteorder("="))


def stepped_like(x):
    return np.empty((*x.shape, 2), x.dtype)[..., 0]


def byte_swapped_like(x):
    return np.empty(x.shape, x.dtype.newbyteorder())


@pytest.mark.parametrize("like", [np.empty_like, stepped_like, byte_swapped_like])
@pytest.mark.parametrize("op", OPS)
def test_out_is_filled_and_returned(op, like):
    x = sample((4, 50))
    for axis in (None, 0):
        expected = direct(op, x, axis=axis)
        outs = tuple(map(like, expected))
        with served(op):
            returned = direct(op, x, axis=axis, out=outs if len(outs) > 1 else outs[0])
        assert all(a is b for a, b in zip(returned, outs, strict=True))
        assert_same_bits(tuple(out.astype(out.dtype.newbyteorder("=")) for out in outs), expected)


def test_a_float32_out_takes_an_unrounded_16_bit_sum():
    out = np.empty((), np.float32)
    with served("sum"):
        assert treefold.sum(np.ones(100_001, np.float16), out=out) == 100_001


@pytest.mark.parametrize(
    ("op", "part"), [("softmax", np.s_[:]), ("log_softmax", np.s_[::-1]), ("sum", np.s_[:, 3])]
)
def test_out_may_overlap_the_input(op, part):
    x = sample((4, 50))
    expected = direct(op, x, axis=1)
    with served(op):
        direct(op, x, axis=1, out=x[part])
    assert_same_bits(x[part], expected)
