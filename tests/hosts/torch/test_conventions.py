"""Under the plugin, torch's functions keep their shapes, dtypes, layouts and errors."""

import functools
import itertools

import pytest
import torch
from host_checks import ELEMENT_OPS, ONE_AXIS_OPS, as_tuple, sample
from torch_checks import (
    TORCH_OPS,
    assert_agrees_with_stock,
    assert_raises_as_stock,
    outcome_of,
    plugin_serves,
    to_torch,
)

import treefold.torch

pytestmark = pytest.mark.filterwarnings("ignore:.*degrees of freedom")

every_op = pytest.mark.parametrize("op", TORCH_OPS)


def odd_inputs(device):
    images = to_torch((sample((2, 3, 4, 5)) * 1024).round() / 1024, device)  # Exact sums.
    yield images
    yield images.contiguous(memory_format=torch.channels_last)
    yield images.permute(3, 1, 0, 2)[::2]
    yield images[0, 0, 0].expand(3, 5)
    yield images[0, 0, 0, 0]
    yield images[0, 0, :0]
    yield images[0, :, :0]
    yield images.double()._neg_view()


def outs_like(results):
    return tuple(torch.full_like(result, 7) for result in as_tuple(results))


def call_with_outs(op, x, outs, dim=1):
    return TORCH_OPS[op](x, dim, out=outs[0] if len(outs) == 1 else outs)


@every_op
def test_any_dims_of_any_input(op, device):
    dims = [0, -1, 1, 4, -5]
    if op not in [*ONE_AXIS_OPS, *ELEMENT_OPS, "prod", "minmax"]:
        dims += [[], [0, -1], [2, 0, 3], [0, 0]]
    if op not in (*ELEMENT_OPS, "prod", "logsumexp", "max_with_index", "min_with_index"):
        dims.append(None)
    options = [{}] if op in ELEMENT_OPS else [{"keepdim": False}, {"keepdim": True}]
    # torch's own nanmean, around served sums, takes the negative view.
    inputs = [x for x in odd_inputs(device) if op != "nanmean" or not x.is_neg()]
    cases = itertools.product(inputs, dims, options)
    calls = (functools.partial(TORCH_OPS[op], x, dim=dim, **option) for x, dim, option in cases)
    assert_agrees_with_stock(op, *calls)


@pytest.mark.parametrize(
    "op",
    [
        "sum",
        "mean",
        "max",
        "min",
        "argmax",
        "argmin",
        "any",
        "all",
        "count_nonzero",
        "var_mean",
        "std_mean",
    ],
)
def test_whole_tensor(op, device):
    assert_agrees_with_stock(
        op, *(functools.partial(getattr(torch, op), x) for x in odd_inputs(device))
    )


@pytest.mark.parametrize("op", ["max", "min", "any", "all"])
def test_whole_tensor_into_out(op, device):
    x = torch.arange(15, device=device, dtype=torch.uint8)
    assert_agrees_with_stock(op, lambda: getattr(torch, op)(x, out=x.new_empty(())))


@pytest.mark.parametrize("op", ["sum", "prod"])
def test_integers_wrap_in_any_dtype(op, device):
    types = [torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]
    x = torch.arange(-301, 299, 25, device=device).reshape(3, 8)
    cases = itertools.product([*types, torch.float32], [*types, None])
    calls = [
        functools.partial(
            TORCH_OPS[op], (x % 100 if given.is_floating_point else x).to(given), 1, dtype=asked
        )
        for given, asked in cases
    ]
    assert_agrees_with_stock((), *calls)


@pytest.mark.parametrize("op", ["sum", "mean"])
def test_complex_numbers(op, device):
    x = torch.view_as_complex(to_torch(sample((3, 8, 2)), device))
    call = TORCH_OPS[op]
    assert_agrees_with_stock(
        op, lambda: call(x), lambda: call(x.conj(), 0), lambda: call(x, 1, dtype=torch.complex128)
    )


def test_every_way_to_a_norm(device):
    x, aten = to_torch(sample((3, 8)), device), torch.ops.aten
    assert_agrees_with_stock(
        "vector_norm",
        x.norm,
        lambda: x.norm(1, 0),
        lambda: aten.norm(x, 1),
        lambda: aten.norm(x, None, [1], True),
        lambda: aten.norm(x, 2, [1], False, dtype=torch.float64),
        lambda: aten.norm(x, 0, [1], out=x.new_empty(0)),
        lambda: aten.norm(x, 2, [1], False, dtype=torch.float64, out=x.new_empty(0).double()),
        lambda: torch.linalg.vector_norm(x.half(), dtype=torch.float32),
        lambda: torch.linalg.vector_norm(x.half(), dtype=torch.bfloat16),
        lambda: torch.linalg.vector_norm(x, dtype=torch.float16),
        lambda: torch.linalg.vector_norm(x.int(), dtype=torch.float32),
        lambda: tuple(torch._foreach_norm([x, x[0]], 1)),
        lambda: torch.nn.utils.get_total_norm([x, x[0]], foreach=True),
    )


def test_dot_products(device):
    x, y = (to_torch(sample((3, 8), seed=seed), device) for seed in (0, 1))
    assert_agrees_with_stock(
        "vecdot",
        lambda: x[0] @ y[1],
        lambda: torch.dot(x[:, 0], y[:, 1], out=x.new_empty(())),
        lambda: torch.vdot(x[0], y[0], out=x.new_empty(())),
        lambda: torch.dot(x[0] > 0, y[0] > 0),
        lambda: torch.linalg.vecdot(x[:, None], y, dim=1),
        lambda: torch.linalg.vecdot(x, y[0], out=x.new_empty(0)),
        lambda: torch.linalg.vecdot(x[0], y[0], dim=3),
        lambda: torch.linalg.vecdot(x[0], y[0, :1]),
        lambda: torch.linalg.vecdot(x, y.T),
        lambda: torch.linalg.vecdot(x, y.double()),
        lambda: torch.linalg.vecdot(x.int(), y.int()),
    )


@pytest.mark.parametrize("op", ["var", "std", "var_mean", "std_mean"])
def test_too_few_degrees_of_freedom_get_stock_s_warning(op, device):
    def warning():
        with pytest.warns(UserWarning, match="degrees of freedom is <= 0") as caught:
            assert as_tuple(getattr(torch, op)(torch.ones(1, device=device), 0))[0].isnan()
        return str(caught[0].message).partition(" (Triggered")[0]

    expected = warning()
    with plugin_serves(op):
        assert warning() == expected


@pytest.mark.parametrize("op", ["sum", "prod", "softmax", "log_softmax"])
def test_dtype_converts_the_input(op, device):
    floats = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
    for given, asked in itertools.product([*floats, torch.int32, torch.bool], floats):
        x = to_torch(sample((3, 8)), device).to(given)
        with plugin_serves(op):
            actual = TORCH_OPS[op](x, 1, dtype=asked)
            expected = TORCH_OPS[op](x.to(asked), 1)
        torch.testing.assert_close(actual, expected, rtol=0, atol=0)


@pytest.mark.parametrize(("op", "dims"), [("mean", None), ("mean", 1), ("sum", (0, 2))])
def test_a_16_bit_dtype_rounds_the_result_and_not_the_terms(op, dims, device):
    floats = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
    for given, asked in itertools.product([*floats, torch.int32], floats):
        x = to_torch(sample((3, 8, 5)) * 100, device).to(given)
        with plugin_serves(op):
            wide = x.to(torch.promote_types(asked, torch.float32))
            expected = TORCH_OPS[op](wide, dims).to(asked)
            out = torch.empty(0, dtype=asked, device=device)
            actual = (
                TORCH_OPS[op](x, dims, dtype=asked),
                TORCH_OPS[op](x, dims, dtype=asked, out=out),
            )
        torch.testing.assert_close(actual, (expected, expected), rtol=0, atol=0)


@pytest.mark.parametrize("op", ["softmax", "log_softmax"])
@pytest.mark.parametrize("dtype", [torch.float16, torch.float32])
def test_half_to_float(op, dtype, device):
    x = to_torch(sample((3, 8)), device).to(dtype)
    assert_agrees_with_stock(op, lambda: getattr(torch, f"_{op}")(x, 1, True))


@pytest.mark.parametrize("op", ["sum", "mean", "nansum", "var"])
@pytest.mark.parametrize("dtype", [torch.float16, torch.float64])
def test_out_gives_its_dtype_to_a_sum(op, dtype, device):
    x = torch.arange(12.0, device=device, dtype=dtype).reshape(3, 4)
    assert_agrees_with_stock(op, lambda: TORCH_OPS[op](x, 1, out=torch.empty(3, device=device)))


@every_op
def test_out_is_filled_in_place(op, device):
    x = to_torch(sample((3, 8)), device)
    expected = as_tuple(TORCH_OPS[op](x, 1))
    strided = tuple(torch.stack([out, out], -1)[..., 0] for out in outs_like(expected))
    for outs in (outs_like(expected), strided):
        addresses = [out.data_ptr() for out in outs]
        with plugin_serves(op):
            returned = as_tuple(call_with_outs(op, x, outs))
        assert all(a is b for a, b in zip(returned, outs, strict=True))
        assert [(out.data_ptr(), out._version > 0) for out in outs] == [
            (a, True) for a in addresses
        ]
        torch.testing.assert_close(outs, expected)


@every_op
@pytest.mark.filterwarnings("error")
def test_out_is_resized_with_a_warning_unless_empty(op, device):
    x = to_torch(sample((3, 8)), device)
    expected = as_tuple(TORCH_OPS[op](x, 1))
    empty, wrong = (tuple(result.new_empty(size) for result in expected) for size in (0, 2))
    with plugin_serves(op):
        call_with_outs(op, x, empty)
        with pytest.warns(UserWarning, match="was resized"):
            call_with_outs(op, x, wrong)
    torch.testing.assert_close((empty, wrong), (expected, expected))


@pytest.mark.parametrize(("op", "part"), [("sum", (slice(None), 0)), ("softmax", ...)])
def test_out_may_overlap_the_input(op, part, device):
    x = to_torch(sample((3, 8)), device)
    with plugin_serves(op):
        expected = TORCH_OPS[op](x, 1)
        call_with_outs(op, x, (x[part],))
    assert torch.equal(x[part], expected)


@every_op
def test_invalid_call_raises_as_stock_and_writes_nothing(op, device, capfd):
    x = to_torch(sample((3, 8)), device)
    outs = outs_like(TORCH_OPS[op](x, 1))
    assert isinstance(outcome_of(lambda: call_with_outs(op, x, outs, dim=2)), IndexError)
    assert_raises_as_stock(lambda: call_with_outs(op, x, outs, dim=2))
    torch.testing.assert_close(outs, outs_like(outs))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("op", sorted(set(TORCH_OPS) - {"sum", "mean", "prod", "nansum"}))
def test_out_of_a_wrong_dtype(op, device):
    x = to_torch(sample((3, 8)), device)
    outs = tuple(out.to(torch.int16) for out in outs_like(TORCH_OPS[op](x, 1)))
    before = tuple(out.clone() for out in outs)
    assert_raises_as_stock(lambda: call_with_outs(op, x, outs))
    torch.testing.assert_close(outs, before)


def test_errors_keep_their_type_through_torch_ops(device):
    x = torch.ones(3, device=device)
    assert_raises_as_stock(lambda: torch.ops.aten.amax(x, [1]))
    assert_raises_as_stock(lambda: torch.ops.aten._softmax(x.int(), 0, False))
    assert_raises_as_stock(lambda: torch.ops.aten.mean(x.int()))


def test_tensor_subclass_stays_itself(device):
    class Tagged(torch.Tensor):
        pass

    x = torch.ones(3, device=device).as_subclass(Tagged)
    with treefold.torch.enabled():
        treefold.reset_stats()
        results = x.sum(), x.cfloat().prod(), x.nanmean()
    assert [(type(result), result.item()) for result in results] == [
        (Tagged, 3),
        (Tagged, 1),
        (Tagged, 1),
    ]
    assert treefold.stats()["served"] == {"sum": 1, "nanmean": 1}
