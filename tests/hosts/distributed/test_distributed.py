"""Each test is a program that every rank runs. Ranks draw the same numbers, and keep a shard."""

import contextlib
import itertools
import math
import os
from unittest import mock

import pytest
import torch
import torch.distributed as dist
from host_checks import public_functions, run_example, served
from ranks import exit_codes
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor

import treefold
import treefold.distributed as sharded

ELEMENT_OPS = ["softmax", "log_softmax"]
CALLS = [
    *((op, {}) for op in sharded.__all__),
    *(("vector_norm", {"ord": order}) for order in [0, 1, math.inf, -math.inf]),
    ("std", {"correction": 1, "keepdims": True}),
    ("argmax", {"keepdims": True}),
    ("mean", {"dtype": torch.float64}),
    ("logsumexp", {"dtype": torch.float64}),
    ("cross_entropy", {"reduction": "none", "ignore_index": 1}),
]


def on_ranks(*world_sizes):
    def make_test(program):
        def seeded():
            torch.manual_seed(0)
            torch.set_num_threads(1)
            program()

        @pytest.mark.parametrize("world_size", world_sizes)
        def test(world_size):
            assert exit_codes(world_size, seeded) == [0] * world_size

        return test

    return make_test


def assert_same_bits(ours, theirs):
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
    as_bytes = [
        x.detach().flatten().clone(memory_format=torch.contiguous_format) for x in (ours, theirs)
    ]
    assert torch.equal(*(x.view(torch.uint8) for x in as_bytes))


def draw_cut(length, axis, empty_rank=None):
    """Returns what takes this rank's shard of a tensor."""
    size, rank = dist.get_world_size(), dist.get_rank()
    cuts = [0, *sorted(torch.randint(length + 1, (size - 1,)).tolist()), length]
    if empty_rank is not None and size > 1:
        cuts[max(empty_rank % size, 1)] = cuts[empty_rank % size + 1] if empty_rank % size else 0
    return lambda x: x.narrow(axis, cuts[rank], cuts[rank + 1] - cuts[rank])


def others_of(op, x, axis):
    labels = torch.randint(x.shape[axis], x.select(axis, 0).shape)
    labels.view(-1)[0] = 1
    return [labels] if op == "cross_entropy" else []


def check(op, options, x, axis, cut):
    """The result and the gradient have the bits of the single-process call's."""
    others = others_of(op, x, axis)
    whole = x.clone().requires_grad_(x.is_floating_point())
    expected = getattr(treefold, op)(whole, *others, axis=axis, **options)
    shard = cut(x)
    if dist.get_rank() % 2:  # Ranks need not lay out their shards alike.
        shard = shard.transpose(0, -1).contiguous().transpose(0, -1)
    shard = shard.detach().requires_grad_(whole.requires_grad)
    with served(op):
        result = getattr(sharded, op)(shard, *others, axis=axis, **options)
    mine = cut if op in ELEMENT_OPS else lambda result: result
    assert_same_bits(result, mine(expected))
    assert result.requires_grad == expected.requires_grad
    if result.requires_grad:
        gradient = torch.randn_like(expected)
        expected.backward(gradient)
        result.backward(mine(gradient))
        assert_same_bits(shard.grad, cut(whole.grad))


def hard_rows():
    """Rows that need a rescue, or have ties, a mask or a NaN."""
    x = torch.randn(8, 300)
    x[0] = 3e38
    x[1] *= 1e30
    x[2] *= 1e-30
    x[3] += 1e6
    x[4] = x[4].round().clamp(-1, 1)
    x[5, 20:] = -math.inf
    x[6, 200] = math.nan
    return x


@on_ranks(1, 2, 3, 4)
def test_results_and_gradients_have_the_single_process_bits():
    inputs = [
        (4 * torch.randn(3, 5003), -1),
        (torch.randn(37, 5, 300).bfloat16(), 0),  # Its partials do not fit the first message.
        (torch.randn(4, 77, 3, dtype=torch.float64), 1),
        (hard_rows(), 1),
    ]
    for i, ((op, options), (x, axis)) in enumerate(itertools.product(CALLS, inputs)):
        cut = draw_cut(x.shape[axis], axis, empty_rank=i // 3 if i % 3 == 0 else None)
        check(op, options, x, axis, cut)


@on_ranks(3)
def test_other_dtypes_and_degenerate_shapes():
    integers = torch.randint(-9, 9, (5, 40), dtype=torch.int8)
    for op in ["sum", "mean", "max", "argmin", "var"]:
        check(op, {}, integers, 1, draw_cut(40, 1))
    check("sum", {}, torch.randn(5, 40, dtype=torch.complex64), 1, draw_cut(40, 1))
    check("softmax", {}, torch.randn(9).half(), 0, draw_cut(9, 0))
    check("logsumexp", {}, torch.randn(1), 0, draw_cut(1, 0))
    for shape in [(0, 4), (4, 0)]:
        x = torch.zeros(shape)
        assert_same_bits(sharded.sum(x), treefold.sum(x, axis=-1))
        assert sharded.softmax(x).shape == shape
    with pytest.raises(ValueError, match="max of no elements"):
        sharded.max(torch.zeros(4, 0))


@on_ranks(2)
def test_the_examples_in_the_docstrings():
    names = run_example(sharded, {})
    for function in public_functions(sharded):
        with served(function.__name__):
            run_example(function, names)


@on_ranks(4)
def test_subgroups_and_inference_mode():
    group, _ = dist.new_subgroups_by_enumeration([[0, 2], [1, 3]])
    x = torch.randn(2, 3, 101)[dist.get_rank() % 2]
    shard = x.tensor_split(2, -1)[dist.get_rank() // 2]
    for mode in [torch.inference_mode, contextlib.nullcontext]:
        with mode():
            assert_same_bits(sharded.var(shard, group=group), treefold.var(x, axis=-1))


@contextlib.contextmanager
def bytes_sent():
    """Yields a list, which gets an entry for each round."""
    sizes = []

    def spy(owner, name, sent):
        real = getattr(owner, name)

        def gather(*arguments):
            sizes.append(sent(*arguments).nbytes)
            return real(*arguments)

        return mock.patch.object(owner, name, gather)

    with (
        spy(dist, "all_gather_into_tensor", lambda everyones, mine, group: mine),
        spy(dist.ProcessGroup, "allgather", lambda group, everyones, mine: mine[0]),
    ):
        yield sizes


@on_ranks(2)
def test_rounds():
    x = torch.randn(4, 900 + 101 * dist.get_rank(), requires_grad=True)
    labels = torch.tensor([0, 5, 950, 1900])

    def rounds(call):
        with bytes_sent() as sizes:
            call()
        return len(sizes)

    assert rounds(lambda: sharded.sum(x)) == 2  # The offsets are not known yet.
    assert rounds(lambda: sharded.argmax(x)) == 1
    there_and_back = {"sum": 1, "mean": 1, "max": 2, "vector_norm": 2, "var": 4}
    for op, count in (there_and_back | {"logsumexp": 2, "softmax": 3}).items():
        assert rounds(lambda op=op: getattr(sharded, op)(x).sum().backward()) == count
    assert rounds(lambda: sharded.vector_norm(x * 1e30)) == 2
    assert rounds(lambda: sharded.cross_entropy(x, labels).backward()) == 2


@on_ranks(2)
def test_bytes_sent_grow_with_the_logarithm_of_the_length():
    rows = 1000
    for log2 in [4, 10, 16]:
        # The worst cut: the second shard is two subtrees of every size.
        x = torch.ones(1).expand(rows, 2**log2 - 2 if dist.get_rank() else 1)
        with bytes_sent() as sizes:
            assert sharded.sum(x)[0] == 2**log2 - 1
        assert sizes == [4096, rows * 4 * 2 * (log2 - 1)]


@on_ranks(3)
def test_ranks_that_disagree_all_get_an_error():
    x = torch.ones(4, 6)
    odd_calls = {
        "sum of torch.float64": lambda: sharded.sum(x.double()),
        "softmax of": lambda: sharded.softmax(x),
        r"shape \[5000, \*\]": lambda: sharded.sum(torch.ones(5000, 6)),
        r"shape \[\*, 6\]": lambda: sharded.sum(x, axis=0),
        "as torch.float64": lambda: sharded.sum(x, dtype=torch.float64),
        "axis 2 is out of bounds": lambda: sharded.sum(x, axis=2),
        "must be a torch tensor": lambda: sharded.sum([1.0]),
        "does not broadcast": lambda: sharded.cross_entropy(x, [0, 1]),
    }
    for text, odd_call in odd_calls.items():
        message = rf"rank 0: sum of torch.float32 on cpu, of shape \[4, \*\]\n  rank 1: .*{text}"
        with pytest.raises(ValueError, match=message):
            odd_call() if dist.get_rank() == 1 else sharded.sum(x)
    with pytest.raises(ValueError, match=r"rank 2: var .* correction 2\.0"):
        sharded.var(x, correction=dist.get_rank())
    assert sharded.sum(x).tolist() == [18] * 4  # The group still works.


@on_ranks(2)
def test_an_error_that_all_ranks_make_keeps_its_type():
    x = torch.ones(2, 3, requires_grad=True)
    with pytest.raises(TypeError, match="along which the shards lie"):
        sharded.sum(x, axis=None)
    with pytest.raises(ValueError, match="ord must be one of"):
        sharded.vector_norm(x, ord=3)
    with pytest.raises(IndexError, match=r"label 6 is outside \[0, 6\)"):
        sharded.cross_entropy(x, [5, 6])
    with pytest.raises(RuntimeError, match="create_graph"):
        torch.autograd.grad(sharded.var(x).sum(), x, create_graph=True)


def test_a_rank_that_dies_is_the_groups_error():
    def program():
        x = torch.ones(4, 6)
        sharded.sum(x)
        dist.barrier()
        if dist.get_rank() == 1:
            os._exit(7)
        with pytest.raises(RuntimeError, match=r"gloo.*(closed|reset) by peer|Broken pipe"):
            sharded.softmax(x)

    assert exit_codes(3, program) == [0, 7, 0]


def test_there_must_be_a_group():
    with pytest.raises(RuntimeError, match="init_process_group"):
        sharded.sum(torch.ones(3))


def check_dtensor(op, options, x, axis, mesh, placements):
    others = others_of(op, x, axis)
    whole = x.clone().requires_grad_()
    expected = getattr(treefold, op)(whole, *others, axis=axis, **options)
    spread = distribute_tensor(x, mesh, placements).requires_grad_()
    result = getattr(sharded, op)(spread, *others, axis=axis, **options)
    assert isinstance(result, DTensor)
    assert_same_bits(result.full_tensor(), expected)
    if expected.requires_grad:
        gradient = torch.randn_like(expected)
        expected.backward(gradient)
        result.full_tensor().backward(gradient)
        assert_same_bits(spread.grad.full_tensor(), whole.grad)


@on_ranks(3)
def test_dtensors():
    mesh = dist.init_device_mesh("cpu", (3,))
    x = torch.randn(5, 100)
    for op in sharded.__all__:
        check_dtensor(op, {}, x, -1, mesh, [Shard(1)])
    check_dtensor("sum", {}, x[:2], 0, mesh, [Shard(0)])  # The last shard is empty.
    for placement in [Shard(0), Replicate(), Partial()]:
        with pytest.raises(ValueError, match=r"must have Shard\(1\)"):
            sharded.sum(DTensor.from_local(x, mesh, [placement]))


@on_ranks(2)
def test_dtensors_add_up_the_shares_of_a_whole_results_gradient():
    x, weights = torch.randn(2, 3, 10, dtype=torch.float64)
    mesh = dist.init_device_mesh("cpu", (2,))
    spread, spread_weights = (distribute_tensor(each, mesh, [Shard(1)]) for each in (x, weights))
    centered = spread.requires_grad_() - sharded.mean(spread, keepdims=True)
    sharded.sum(centered * spread_weights).sum().backward()
    torch.testing.assert_close(spread.grad.full_tensor(), weights - weights.mean(1, keepdim=True))


@on_ranks(4)
def test_dtensors_whose_batch_is_sharded_too():
    mesh = dist.init_device_mesh("cpu", (2, 2))
    x = torch.randn(51, 7)
    for op, options in [("mean", {}), ("max", {"keepdims": True}), ("softmax", {})]:
        check_dtensor(op, options, x, 0, mesh, [Shard(1), Shard(0)])
    for reduction in ["none", "mean"]:
        check_dtensor("cross_entropy", {"reduction": reduction}, x, 1, mesh, [Shard(0), Shard(1)])
