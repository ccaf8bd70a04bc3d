"""The operators that loop over norms."""

import concurrent.futures
import functools
import math
import sys
import time

import pytest
import torch
import torch.nn.functional as F
from host_checks import sample
from torch_checks import (
    assert_agrees_with_stock,
    assert_raises_as_stock,
    leaf,
    plugin_serves,
    to_torch,
)

import treefold.torch

TABLE = to_torch(sample((500, 8)), "cpu")
IDS = torch.tensor([[7, 2, 7], [-1, 0, 499]])


def parameters():
    found = [row.clone().requires_grad_() for row in TABLE]
    for parameter in found:
        parameter.grad = parameter.detach().clone()
    return found


def renormed(table, ids, order=2.0):
    table = torch.empty_like(table).copy_(table)
    assert torch.embedding_renorm_(table, ids, 5.0, order) is table
    return table


@pytest.fixture
def no_forced_switches():
    """A thread keeps the GIL until it gives it up."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    yield
    sys.setswitchinterval(usual)


def num_norms():
    counts = treefold.stats()
    declined = counts["declined"].get("vector_norm", {})
    return counts["served"].get("vector_norm", 0) + sum(declined.values())


@pytest.mark.usefixtures("no_forced_switches")
@pytest.mark.parametrize("order", [2.0, 3.0], ids=["served", "declined"])
def test_a_list_s_norms_end_without_waiting_for_the_gil(order):
    count = 20_000  # Enough for this thread to wake in the middle.
    call = functools.partial(torch._foreach_norm, torch.ones(count, 2).unbind(), order)
    with treefold.torch.enabled(), concurrent.futures.ThreadPoolExecutor(1) as pool:
        treefold.reset_stats()
        running, deadline = pool.submit(call), time.monotonic() + 30
        while num_norms() == 0 and not running.done():
            time.sleep(0.001)
        while num_norms() < count and time.monotonic() < deadline:
            pass  # With the GIL.
        reached = num_norms()
    running.result()
    assert reached == count
    assert list(treefold.stats()["declined"]) == ["vector_norm"] * (order == 3)


@pytest.mark.parametrize("order", [2.0, 3.0], ids=["served", "declined"])
@pytest.mark.parametrize("lookup", [F.embedding, F.embedding_bag])
def test_an_embedding_s_rows_share_one_norm_call(lookup, order):
    table = TABLE.clone()
    with treefold.torch.enabled():
        treefold.reset_stats()
        lookup(torch.arange(500)[None], table, max_norm=1, norm_type=order)
    assert num_norms() == 1
    torch.testing.assert_close(table.norm(order, 1), torch.ones(500))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("order", [1.0, 2.0, math.inf])
def test_rows_are_scaled_as_stock_scales_them(order, dtype):
    for table in (TABLE.to(dtype), TABLE.to(dtype).T.contiguous().T):
        expected = table.clone()
        with treefold.torch.enabled():
            for row in map(expected.__getitem__, [0, 2, 7, -1]):
                if (norm := row.norm(order).item()) > 5:
                    row *= 5 / (norm + 1e-7)
            treefold.reset_stats()
            actual = renormed(table, IDS[:, :2], order)
        assert treefold.stats()["served"] == {"vector_norm": 1}
        assert not torch.equal(expected, table)
        assert torch.equal(actual, expected)


def test_rows_too_many_to_copy_at_once_are_all_scaled():
    with plugin_serves("vector_norm"):
        table = renormed(torch.ones(9, 2**20), torch.arange(9))
    assert num_norms() == 2
    assert torch.equal(table, torch.full_like(table, 5 / 2**10))


def test_any_indices_agree_with_stock():
    indices = [IDS, IDS.int(), IDS.T, IDS[0, 0]]
    calls = [functools.partial(renormed, TABLE[:, ::2], ids) for ids in indices]
    assert_agrees_with_stock("vector_norm", *calls)
    assert_agrees_with_stock((), lambda: renormed(TABLE, IDS[:0]))


def test_complex_rows_agree_with_stock():
    expected = renormed(TABLE * 1j, IDS)
    with treefold.torch.enabled():
        torch.testing.assert_close(renormed(TABLE * 1j, IDS), expected)


def test_norms_of_a_list_agree_with_stock(device):
    tensors = [leaf(device, shape, "float32") for shape in [(3, 4), (), (5,)]]

    def norms(*arguments, **options):
        results = torch._foreach_norm(tensors, *arguments, **options)
        return *results, *torch.autograd.grad(sum(results), tensors)

    assert_agrees_with_stock(
        "vector_norm",
        norms,
        lambda: norms(1),
        lambda: norms(math.inf, dtype=torch.float64),
        lambda: tuple(torch._foreach_norm([tensors[0].half(), tensors[2][:0]])),
    )


def test_gradients_are_clipped_as_on_stock():
    def clip():
        clipped = parameters()
        return torch.nn.utils.clip_grad_norm_(clipped, 1), *(each.grad for each in clipped)

    assert_agrees_with_stock("vector_norm", clip)


def test_invalid_loops_raise_as_stock(capfd):
    assert_raises_as_stock(
        lambda: renormed(TABLE, IDS.float()),
        lambda: renormed(TABLE, IDS + 500),
        lambda: renormed(TABLE[0], IDS),
        lambda: renormed(TABLE.long(), IDS),
        lambda: torch._foreach_norm([TABLE[:0]], math.inf),
        lambda: torch._foreach_norm([TABLE.long()]),
        lambda: torch._foreach_norm([TABLE], 2, torch.float16),
    )
    assert capfd.readouterr().err == ""
