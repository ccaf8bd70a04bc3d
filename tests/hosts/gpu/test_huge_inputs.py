"""Inputs past 2^31 elements."""

import pytest
import torch
from torch_checks import through_direct_call, through_plugin

LENGTH = 2**31 + 2**20
PEAK = LENGTH - 3

either_interface = pytest.mark.parametrize("call", [through_plugin, through_direct_call])


@pytest.fixture(scope="module")
def huge(device):
    """Zeros, but for a 1 at the start and a 100 past index 2^31."""
    x = torch.zeros(LENGTH, device=device, dtype=torch.bfloat16)
    x[0], x[PEAK] = 1, 100
    return x


@either_interface
def test_one_huge_row(call, huge):
    assert call("sum", huge, 0)[0].item() == 101
    assert [result.item() for result in call("max_with_index", huge, 0)] == [100, PEAK]
    assert call("logsumexp", huge, 0)[0].item() == 100


@either_interface
@pytest.mark.parametrize("axis", [0, 1])
def test_huge_matrix(call, axis, huge):
    (sums,) = call("sum", huge.view(-1, 1024), axis)
    peak = divmod(PEAK, 1024)[1 - axis]
    assert sums.nonzero().flatten().tolist() == [0, peak]
    assert sums[[0, peak]].tolist() == [1, 100]


def test_huge_output(huge):
    (weights,) = through_plugin("softmax", huge.view(-1, 1024), 1)
    assert weights.view(-1)[PEAK].item() == 1
    assert [extreme.item() for extreme in weights[1:-1].aminmax()] == [2**-10, 2**-10]
