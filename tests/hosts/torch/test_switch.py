"""Turning the plugin on and off, and what it leaves to the stock kernels."""

import concurrent.futures

import pytest
import torch
from torch_checks import TORCH_OPS, plugin_serves

import treefold.torch


def is_served(device):
    treefold.reset_stats()
    assert torch.ones(3, device=device).sum().item() == 3
    return treefold.stats()["served"] == {"sum": 1}


def test_cycles(device):
    for _ in range(5):
        assert (treefold.torch.is_enabled(), is_served(device)) == (False, False)
        treefold.torch.enable()
        treefold.torch.enable()
        assert (treefold.torch.is_enabled(), is_served(device)) == (True, True)
        treefold.torch.disable()
        treefold.torch.disable()


def test_with_restores_the_earlier_state(device):
    unserved = torch.ones(3, device=device, dtype=torch.complex64)
    with treefold.torch.enabled():
        with pytest.raises(RuntimeError, match="strict"), treefold.torch.enabled(strict=True):
            unserved.prod()
        assert is_served(device)
        assert unserved.prod().item() == 1
    assert not is_served(device)


def test_other_threads_are_served(device):
    x = torch.ones(50_000, device=device)
    with plugin_serves("sum"), concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: x.sum().item(), range(40))) == {50_000}
    assert treefold.stats()["served"] == {"sum": 40}


def test_a_count_is_exact_where_float32_is_not(device):
    mask = torch.ones(1, device=device, dtype=torch.bool).expand(2**24 + 1)
    with plugin_serves("sum"):
        assert mask.sum().item() == 2**24 + 1


@pytest.mark.parametrize("op", ["prod", "any", "var", "vector_norm", "logsumexp"])
def test_complex_numbers_are_left_to_stock_with_a_reason(op, device):
    x = torch.arange(6, device=device).reshape(2, 3) * 1j
    expected = TORCH_OPS[op](x, 1)
    with treefold.torch.enabled():
        treefold.reset_stats()
        torch.testing.assert_close(TORCH_OPS[op](x, 1), expected)
    ((reason, calls),) = treefold.stats()["declined"][op].items()
    assert ("complex64" in reason, calls) == (True, 1)


def test_a_rare_dtype_is_left_to_stock_with_a_reason(device):
    x = torch.ones(3, device=device).to(torch.float8_e5m2)
    with treefold.torch.enabled():
        treefold.reset_stats()
        assert x.sum(dtype=torch.float32) == 3
    assert treefold.stats()["declined"] == {"sum": {"the dtype is not supported": 1}}


def test_stock_fills_out_and_keeps_the_graph(device):
    x = torch.ones(2, 8, device=device, requires_grad=True)
    out = torch.empty(0, device=device)
    with treefold.torch.enabled():
        treefold.reset_stats()
        assert torch.linalg.vector_norm(x.detach(), 3, 1, out=out) is out
        torch.linalg.vector_norm(x[0], 3).backward()
    assert out.tolist() == pytest.approx([2, 2])
    assert x.grad[:, 0].tolist() == pytest.approx([0.25, 0])
    ((reason, calls),) = treefold.stats()["declined"]["vector_norm"].items()
    assert ("ord 3" in reason, calls) == (True, 2)


def test_strict_names_the_op_and_the_reason_and_writes_nothing(device):
    x = torch.ones(2, 3, device=device)
    out = torch.full((2,), 7.0, device=device)
    refusal = pytest.raises(RuntimeError, match=r"aten::linalg_vector_norm\.out.*ord 3")
    with treefold.torch.enabled(strict=True), refusal:
        torch.linalg.vector_norm(x, 3, 1, out=out)
    assert out.tolist() == [7, 7]


def test_disable_restores_every_kernel(device):
    x = torch.ones(2, 3, device=device, requires_grad=True)
    with plugin_serves("rms_norm"):
        x.nanmean()
        torch.rms_norm(x, [3])
    treefold.reset_stats()
    for call in TORCH_OPS.values():
        call(x.detach(), 1)
    (torch.rms_norm(x, [3]).nanmean() + torch.linalg.vecdot(x, x).norm()).backward()
    assert treefold.stats() == {"served": {}, "declined": {}}
