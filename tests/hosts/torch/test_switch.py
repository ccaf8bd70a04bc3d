"""Turning the plugin on and off, and what it leaves to the stock kernels."""

import concurrent.futures

import pytest
import torch
from torch_checks import TORCH_OPS, assert_agrees_with_stock, assert_raises_as_stock, plugin_serves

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
    integers = torch.ones(3, device=device, dtype=torch.int32)
    with treefold.torch.enabled():
        with pytest.raises(RuntimeError, match="strict"), treefold.torch.enabled(strict=True):
            integers.sum()
        assert is_served(device)
        assert integers.sum().item() == 3
    assert not is_served(device)


def test_other_threads_are_served(device):
    x = torch.ones(50_000, device=device)
    with plugin_serves("sum"), concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: x.sum().item(), range(40))) == {50_000}
    assert treefold.stats()["served"] == {"sum": 40}


@pytest.mark.parametrize("op", sorted(set(TORCH_OPS) - {"mean", "softmax", "log_softmax"}))
def test_integers_are_left_to_stock_with_a_reason(op, device):
    x = torch.arange(6, device=device, dtype=torch.int32).reshape(2, 3)
    expected = TORCH_OPS[op](x, 1)
    with treefold.torch.enabled():
        treefold.reset_stats()
        torch.testing.assert_close(TORCH_OPS[op](x, 1), expected)
    assert treefold.stats()["declined"] == {op: {"dtype int32 is not supported": 1}}


@pytest.mark.parametrize("options", [{}, {"dim": 1, "keepdim": True}, {"dtype": torch.int64}])
def test_strict_mode_counts_a_mask(options, device):
    mask = torch.arange(60, device=device).reshape(3, 4, 5) % 7 < 3
    for x in (mask, mask.mT, mask[:, :0]):
        assert_agrees_with_stock("sum", lambda x=x: x.sum(**options))
    assert_raises_as_stock(lambda: mask.sum(3))


def test_a_count_is_exact_where_float32_is_not(device):
    mask = torch.ones(1, device=device, dtype=torch.bool).expand(2**24 + 1)
    with plugin_serves("sum"):
        assert mask.sum().item() == 2**24 + 1


def test_stock_fills_out_and_keeps_the_graph(device):
    x = torch.ones(2, 3, device=device, dtype=torch.complex64, requires_grad=True)
    out = torch.empty(0, device=device, dtype=torch.int64)
    with treefold.torch.enabled():
        treefold.reset_stats()
        assert torch.sum(x.real.bool(), 1, out=out) is out
        x.sum().backward(torch.ones((), device=device, dtype=x.dtype))
    assert out.tolist() == [3, 3]
    assert torch.equal(x.grad, torch.ones_like(x))
    reasons = {"dtype bool is not supported": 1, "dtype complex64 is not supported": 1}
    assert treefold.stats() == {"served": {}, "declined": {"sum": reasons}}


def test_strict_names_the_op_and_the_reason_and_writes_nothing(device):
    x = torch.ones(2, 3, device=device, dtype=torch.int32)
    out = torch.full((2,), 7, device=device, dtype=torch.int32)
    refusal = pytest.raises(RuntimeError, match=r"aten::amax\.out.*int32")
    with treefold.torch.enabled(strict=True), refusal:
        torch.amax(x, 1, out=out)
    assert out.tolist() == [7, 7]
