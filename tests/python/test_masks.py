"""A masked array is refused, wherever it stands in a call."""

import collections

import numpy as np
import pytest
from host_checks import CATALOG, DIRECT_OPS, served

import treefold

X = np.ones((2, 2))
MASKED = np.ma.array([0, 1], mask=[False, True])


class ConvertsToMasked:
    def __array__(self, dtype=None, copy=None):
        return MASKED


class Rows:
    """A sequence that does not say so."""

    def __init__(self, *rows):
        self.rows = rows

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        return self.rows[index]


@pytest.mark.parametrize("op", DIRECT_OPS)
def test_as_the_first_input(op):
    others = [[0, 1]] * (CATALOG[op].num_inputs - 1)
    with pytest.raises(TypeError, match="mask"):
        getattr(treefold, op)(np.ma.masked_less(X, 0), *others)


@pytest.mark.parametrize(
    "call",
    [
        treefold.sum,
        lambda masked: treefold.vecdot(X, masked),
        lambda masked: treefold.cross_entropy(X, masked),
        lambda masked: treefold.layer_norm(X, masked),
        lambda masked: treefold.layer_norm(X, bias=masked),
        lambda masked: treefold.rms_norm(X, masked),
    ],
)
@pytest.mark.parametrize(
    "masked",
    [
        MASKED,
        np.ma.masked,
        [MASKED],
        [(MASKED,)],
        [1.0, np.ma.masked],
        ConvertsToMasked(),
        [ConvertsToMasked()],
        collections.deque([MASKED]),
        Rows([0, 1], MASKED),
    ],
)
def test_as_any_input_and_inside_any_sequence(call, masked):
    with pytest.raises(TypeError, match="mask"):
        call(masked)


def test_as_out():
    values, indices = np.full(2, 7.0), np.ma.array([7, 7])
    with pytest.raises(TypeError, match="mask"):
        treefold.argmax(X, axis=1, out=indices)
    with pytest.raises(TypeError, match="mask"):
        treefold.max_with_index(X, axis=1, out=(values, indices))
    assert values.tolist() == indices.tolist() == [7, 7]


@pytest.mark.parametrize(
    "x", [Rows([1, 1], np.ones(2)), [memoryview(X)], collections.deque([4]), [range(1, 4, 2)], "4"]
)
def test_sequences_with_no_mask_are_taken(x):
    with served("sum"):
        assert treefold.sum(x, dtype=float) == 4
