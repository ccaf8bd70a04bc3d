"""The operators that loop over norms."""

import functools
import math
import resource

import pytest
import torch
import torch.nn.functional as F
from host_checks import sample
from process_checks import meanwhile
from torch_checks import assert_agrees_with_stock, assert_raises_as_stock, leaf, to_torch

import treefold.torch

NUM_NORMS = 500
TABLE = to_torch(sample((NUM_NORMS, 8)), "cpu")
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


@pytest.mark.parametrize("order", [2.0, 3.0], ids=["served", "declined"])
@pytest.mark.parametrize("loop", ["embedding", "embedding_bag", "foreach_norm"])
def test_a_loop_does_not_wait_for_the_gil_at_each_norm(loop, order):
    table, ids = TABLE.clone(), torch.arange(NUM_NORMS)[None]
    call = {
        "embedding": functools.partial(F.embedding, ids, table, max_norm=1, norm_type=order),
        "embedding_bag": functools.partial(F.embedding_bag, ids, table, None, 1, order),
        "foreach_norm": functools.partial(torch._foreach_norm, table.unbind(), order),
    }[loop]

    def num_waits():
        return resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw

    with treefold.torch.enabled(), meanwhile(lambda: None):
        treefold.reset_stats()
        before = num_waits()
        call()
        assert num_waits() - before < NUM_NORMS / 5
    counts = treefold.stats()
    declined = sum(counts["declined"].get("vector_norm", {}).values())
    assert (declined if order == 3 else counts["served"]["vector_norm"]) == NUM_NORMS


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("order", [1.0, 2.0, 3.0, math.inf])
def test_rows_are_scaled_as_stock_scales_them(order, dtype):
    for table in (TABLE.to(dtype), TABLE.to(dtype).T.contiguous().T):
        expected = table.clone()
        with treefold.torch.enabled():
            for row in map(expected.__getitem__, [0, 2, 7, -1]):
                if (norm := row.norm(order).item()) > 5:
                    row *= 5 / (norm + 1e-7)
            treefold.reset_stats()
            actual = renormed(table, IDS[:, :2], order)
        assert "vector_norm" in treefold.stats()["declined" if order == 3 else "served"]
        assert not torch.equal(expected, table)
        assert torch.equal(actual, expected)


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
