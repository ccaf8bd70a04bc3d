import numpy as np
import pytest
from host_checks import DTYPES, OPS, assert_same_bits, direct, sample, served

import treefold


@pytest.mark.parametrize("asked", DTYPES.values())
@pytest.mark.parametrize("op", ["sum", "mean", "sum_exp", "logsumexp", "softmax", "log_softmax"])
def test_dtype_acts_as_a_conversion_of_the_input(op, asked):
    for given in [*DTYPES.values(), np.int16, np.bool_]:
        x = sample((4, 50)).astype(given)
        with served(op):
            results = direct(op, x, axis=1, dtype=asked)
        assert_same_bits(results, direct(op, x.astype(asked), axis=1))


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
