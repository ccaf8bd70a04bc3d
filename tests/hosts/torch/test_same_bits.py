"""Every way to call an op gives the bits of a direct call on a NumPy array."""

import numpy as np
import pytest
import torch
from host_checks import DTYPES, ELEMENT_OPS, ONE_AXIS_OPS, OPS, assert_same_bits, direct, sample
from hypothesis import given, settings
from hypothesis import strategies as st
from torch_checks import TORCH_OPS, through_direct_call, through_plugin, to_numpy, to_torch


def assert_matches_numpy(op, tensor, array, axis):
    expected = direct(op, array, axis=axis)
    for call in [through_direct_call] + ([through_plugin] if op in TORCH_OPS else []):
        results = call(op, tensor, axis)
        assert {result.device for result in results} == {tensor.device}
        assert_same_bits(to_numpy(results), expected)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("op", OPS)
def test_rows_and_columns(op, dtype, device):
    for shape in [(5, 7), (67, 300), (2, 40_001)]:
        array = sample(shape, dtype)
        for axis in (0, 1):
            assert_matches_numpy(op, to_torch(array, device), array, axis)


@pytest.mark.parametrize("op", OPS)
def test_any_thread_count(op, device):
    array = sample((3, 100_003))
    threads = torch.get_num_threads()
    try:
        for count in (1, 2, 5):
            torch.set_num_threads(count)
            assert_matches_numpy(op, to_torch(array, device), array, 1)
    finally:
        torch.set_num_threads(threads)


@pytest.mark.parametrize("op", TORCH_OPS)
def test_a_row_alone_or_in_a_batch(op, device):
    x = to_torch(sample((16, 5_027)), device)
    batch = to_numpy(through_plugin(op, x, -1))
    for row in (0, 7, 15):
        assert_same_bits(to_numpy(through_plugin(op, x[row], -1)), tuple(r[row] for r in batch))


@settings(max_examples=150)
@given(st.data(), st.sampled_from(OPS), st.sampled_from(list(DTYPES)))
def test_any_layout(device, data, op, dtype):
    shape = data.draw(st.lists(st.integers(1, 12), min_size=1, max_size=4))
    order = data.draw(st.permutations(range(len(shape))))
    steps = [data.draw(st.integers(1, 3)) for _ in shape]
    axes = st.integers(0, len(shape) - 1)
    if op not in ONE_AXIS_OPS + ELEMENT_OPS:
        axes = st.lists(axes, min_size=1, unique=True).map(tuple)
    whole = sample([size * step + 1 for size, step in zip(shape, steps, strict=True)], dtype)
    part = tuple(slice(1, None, step) for step in steps)
    tensor = to_torch(whole, device)[part].permute(order)
    array = np.ascontiguousarray(whole[part].transpose(order))
    assert_matches_numpy(op, tensor, array, data.draw(axes))
