"""Direct calls on torch tensors, and what either interface allocates."""

import numpy as np
import pytest
import torch
from host_checks import OPS, assert_same_bits, direct, sample, served
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch_checks import TORCH_OPS, through_direct_call, through_plugin, to_torch

import treefold


def test_negative_bit_views_keep_their_sign(device):
    x = torch.tensor([1 + 2j, 3 + 4j], device=device).conj().imag
    out = torch.zeros((), device=device)._neg_view()
    assert x.is_neg()
    with served("sum"):
        assert treefold.sum(x).item() == -6
        assert treefold.sum(x, out=out).item() == -6


def test_scalar_and_empty_tensors(device):
    with served("max", "sum"):
        assert treefold.max(torch.tensor(2.0, device=device)).item() == 2
        assert treefold.sum(torch.ones(2, 0, device=device), axis=1).tolist() == [0, 0]
        assert treefold.sum(torch.ones(2, 0, device=device), axis=0).shape == (0,)


@pytest.mark.parametrize("given", [torch.bfloat16, torch.float64, torch.int16], ids=str)
@pytest.mark.parametrize("op", ["sum", "logsumexp", "softmax"])
def test_direct_dtype(op, given, device):
    x = to_torch(sample((4, 50)), device).to(given)
    with served(op):
        actual = direct(op, x, axis=1, dtype=torch.float32)
    torch.testing.assert_close(actual, direct(op, x.float(), axis=1), rtol=0, atol=0)


@pytest.mark.parametrize("op", OPS)
def test_direct_out(op, device):
    x = to_torch(sample((4, 50)), device)
    expected = direct(op, x, axis=0)
    outs = tuple(map(torch.empty_like, expected))
    with served(op):
        returned = direct(op, x, axis=0, out=outs if len(outs) > 1 else outs[0])
    assert all(a is b for a, b in zip(returned, outs, strict=True))
    torch.testing.assert_close(outs, expected, rtol=0, atol=0)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int64"])
@pytest.mark.parametrize("op", OPS)
def test_direct_calls_on_integers_give_numpy_s_bits(op, dtype, device):
    array = abs(sample((4, 9))).round().astype(dtype)
    results = direct(op, torch.from_numpy(array).to(device), axis=1)
    assert_same_bits(tuple(result.cpu() for result in results), direct(op, array, axis=1))


@pytest.mark.parametrize(
    ("op", "other"),
    [
        ("vecdot", np.arange(9, dtype="int16")),
        ("cross_entropy", np.array([8, 0, 1, 3], "uint8")),
        ("layer_norm", sample((9,), "float64")[::-1]),
        ("rms_norm", np.arange(9)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_further_inputs_may_be_tensors_or_array_likes(op, other, device):
    array, function = sample((4, 9)), getattr(treefold, op)
    for given in (other, torch.from_numpy(other.copy()).to(device)):
        with served(op):
            result = function(to_torch(array, device), given)
        assert_same_bits(result.cpu(), function(array, other))


def test_direct_softmax_in_place(device):
    x = to_torch(sample((4, 50)), device)
    with served("softmax"):
        expected = treefold.softmax(x, axis=1)
        treefold.softmax(x, axis=1, out=x)
    assert torch.equal(x, expected)


def test_direct_errors_are_numpy_s(device):
    x = torch.ones(2, 3, device=device)
    with pytest.raises(np.exceptions.AxisError, match="axis 2"):
        treefold.sum(x, axis=2)
    with pytest.raises(TypeError, match="complex64"):
        treefold.max(x * 1j)
    with pytest.raises(TypeError, match="cannot mix a ndarray with a Tensor"):
        treefold.vecdot(np.ones(3), x)
    with pytest.raises(TypeError, match="torch dtype"):
        treefold.sum(x, dtype=np.float32)
    with pytest.raises(TypeError, match="torch tensor"):
        treefold.sum(x, out=np.zeros((), np.float32))
    with pytest.raises(ValueError, match="shape"):
        treefold.sum(x, out=x.new_empty(2))
    for unusual in (x.to_sparse(), x.to("meta")):
        with pytest.raises(TypeError, match="dense CPU or CUDA"):
            treefold.sum(unusual)


def test_a_tensor_without_memory_is_refused():
    with FakeTensorMode(), pytest.raises(TypeError, match="FakeTensor"):
        treefold.sum(torch.ones(3)[1:])


def test_a_view_of_freed_storage_is_refused(device):
    x = torch.ones(100, device=device)[10:]
    x.untyped_storage().resize_(0)
    with pytest.raises(ValueError, match="freed"):
        treefold.sum(x)


def test_a_direct_call_is_never_left_out_of_a_trace(device):
    def total(x):
        return treefold.sum(x)

    x = torch.ones(2, 3, device=device)
    with pytest.raises(RuntimeError, match="cannot trace"):
        make_fx(total)(x)
    if hasattr(torch.jit, "trace"):
        with pytest.raises(RuntimeError, match="cannot trace"):
            torch.jit.trace(total, x)
    with pytest.raises(TypeError, match=r"torch\.func"):
        torch.vmap(total)(x)


def test_an_out_that_torch_would_not_write_leaves_the_other_untouched(device):
    x, values = torch.ones(2, 3, device=device), torch.zeros(2, device=device)
    expanded = torch.zeros(1, device=device, dtype=torch.int64).expand(2)
    with torch.inference_mode():
        frozen = expanded.clone()
    with pytest.raises(ValueError, match="expanded"):
        treefold.max_with_index(x, axis=1, out=(values, expanded))
    with pytest.raises(RuntimeError, match="inference"):
        treefold.max_with_index(x, axis=1, out=(values, frozen))
    assert values.tolist() == [0, 0]


def bytes_allocated(call, device):
    if device == "cuda":
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        call()
        return torch.cuda.max_memory_allocated() - before
    activities = [torch.profiler.ProfilerActivity.CPU]
    with torch.profiler.profile(activities=activities, profile_memory=True) as profile:
        call()
    return sum(max(event.self_cpu_memory_usage, 0) for event in profile.events())


@pytest.mark.parametrize("call", [through_plugin, through_direct_call])
@pytest.mark.parametrize("op", TORCH_OPS)
def test_the_input_is_not_copied(op, call, device):
    x = torch.ones(1024, 2048, device=device)[:, ::2].T
    output_bytes = sum(result.nbytes for result in call(op, x, 1))
    assert bytes_allocated(x.contiguous, device) >= x.nbytes  # A copy would be seen.
    assert bytes_allocated(lambda: call(op, x, 1), device) < output_bytes + x.nbytes // 2


def test_a_direct_loss_allocates_only_its_gradient(device):
    x = torch.ones(64, 16_384, device=device, dtype=torch.bfloat16, requires_grad=True)
    labels = torch.arange(64, device=device)
    with served("cross_entropy", "entropy_backward"):
        for loss in (lambda: treefold.cross_entropy(x, labels), lambda: treefold.entropy(x).sum()):
            assert bytes_allocated(loss, device) < x.nbytes // 2
            size = bytes_allocated(lambda loss=loss: torch.autograd.grad(loss(), x), device)
            assert size < 1.5 * x.nbytes


def test_widening_to_float32_does_not_copy(device):
    x = torch.ones(1024, 1024, device=device, dtype=torch.bfloat16)
    with treefold.torch.enabled(), served("sum"):
        for call in (torch.sum, treefold.sum):
            size = bytes_allocated(lambda call=call: call(x, dtype=torch.float32), device)
            assert size < x.nbytes // 2


@pytest.mark.filterwarnings("ignore:Dynamo")
@pytest.mark.parametrize("is_compiled", [False, True])
def test_nothing_but_nan_has_no_index_on_the_cpu(is_compiled):
    def search(x):
        return treefold.nanargmax(x, axis=1) + 1

    search = torch.compile(search, backend="eager", disable=not is_compiled)
    x = torch.tensor([[torch.nan, 1], [torch.nan, torch.nan]])
    with served("nanargmax"):
        assert search(x[:1]).tolist() == [2]
    with pytest.raises(ValueError, match="All-NaN slice"):
        search(x)
