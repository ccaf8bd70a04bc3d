"""Every way to call an op gives the bits of a direct call on a NumPy array."""

import numpy as np
import pytest
import torch
from host_checks import (
    DTYPES,
    ELEMENT_OPS,
    ONE_AXIS_OPS,
    OPS,
    assert_same_bits,
    direct,
    run_python,
    sample,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from torch_checks import TORCH_OPS, through_direct_call, through_plugin, to_numpy, to_torch

import treefold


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
    if op not in [*ONE_AXIS_OPS, *ELEMENT_OPS, "prod", "minmax"]:
        axes = st.lists(axes, min_size=1, unique=True).map(tuple)
    whole = sample([size * step + 1 for size, step in zip(shape, steps, strict=True)], dtype)
    part = tuple(slice(1, None, step) for step in steps)
    tensor = to_torch(whole, device)[part].permute(order)
    array = np.ascontiguousarray(whole[part].transpose(order))
    assert_matches_numpy(op, tensor, array, data.draw(axes))


def test_a_loss_has_one_gradient_on_any_threads_and_cpu_target():
    program = """
        import ctypes, hashlib, numpy, torch, torch.nn.functional as F, treefold.torch
        treefold.torch.enable(strict=True, compile=False)
        library = ctypes.CDLL(treefold._native.__file__)  # It links to the C ABI.
        for target in treefold.cpu_targets():
            assert library.treefold_set_cpu_target(target.encode()) == 0
            for threads in (1, 2, 5):
                torch.set_num_threads(threads)
                random = numpy.random.default_rng(0)
                leaves = [
                    torch.tensor(random.normal(size=shape), dtype=torch.float32, requires_grad=True)
                    for shape in [(301, 1003), 1003, 1003, 1003]
                ]
                x, weight, bias, gain = leaves
                hidden = F.rms_norm(F.layer_norm(x, [1003], weight, bias), [1003], gain)
                loss = F.cross_entropy(hidden, torch.arange(301))
                results = [loss.detach(), *torch.autograd.grad(loss, leaves)]
                print(hashlib.sha256(b"".join(r.numpy().tobytes() for r in results)).hexdigest())
        print(*treefold.stats()["served"])
    """
    result = run_python(program)
    *digests, ops = result.stdout.splitlines()
    assert (len(digests), len(set(digests))) == (3 * len(treefold.cpu_targets()), 1), result.stderr
    assert {"layer_norm", "rms_norm", "norm_backward", "cross_entropy_backward"} < set(ops.split())
