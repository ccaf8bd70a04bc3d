"""Counts, indices and offsets past 2^31."""

import numpy as np
import pytest
from host_checks import served
from process_checks import HUGE_LENGTH, huge_zeros

import treefold

PEAK = HUGE_LENGTH - 3


@pytest.fixture(scope="module")
def huge():
    x = huge_zeros()
    x[0], x[PEAK] = 1, 100
    return x


def test_one_huge_row(huge):
    with served("sum", "max_with_index", "mean"):
        assert treefold.sum(huge) == 101
        assert treefold.max_with_index(huge) == (100, PEAK)
        assert treefold.mean(huge, dtype=np.float32) == np.float32(101 / HUGE_LENGTH)


@pytest.mark.parametrize("axis", [0, 1])
def test_a_huge_matrix(huge, axis):
    with served("max"):
        peaks = treefold.max(huge.reshape(-1, 1024), axis=axis)
    (places,) = peaks.nonzero()
    assert places.tolist() == [0, divmod(PEAK, 1024)[1 - axis]]
    assert peaks[places].tolist() == [1, 100]


def test_a_huge_stride(huge):
    with served("sum"):
        assert treefold.sum(huge[::PEAK]) == treefold.sum(huge[PEAK::-PEAK]) == 101


def test_a_huge_count():
    x = np.broadcast_to(np.ones(2**20, bool), (HUGE_LENGTH // 2**20, 2**20))
    with served("count_nonzero"):
        assert treefold.count_nonzero(x) == HUGE_LENGTH
