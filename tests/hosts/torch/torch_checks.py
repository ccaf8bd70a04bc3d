"""The ways to call an op on torch tensors, and to compare what comes back."""

import contextlib
import functools

import ml_dtypes
import numpy as np
import torch
from host_checks import as_tuple, direct, sample, served

import treefold.torch


def _with_dim(function, **options):
    @functools.wraps(function)
    def call(x, dim=None, **more):
        return function(x, dim=dim, **options, **more)

    return call


# Each op as plain PyTorch, where that takes one tensor, `dim` and `out`.
TORCH_OPS = {
    "sum": torch.sum,
    "mean": torch.mean,
    "max": torch.amax,
    "min": torch.amin,
    "argmax": torch.argmax,
    "argmin": torch.argmin,
    "max_with_index": torch.max,
    "min_with_index": torch.min,
    "logsumexp": torch.logsumexp,
    "softmax": torch.softmax,
    "log_softmax": torch.log_softmax,
    "prod": torch.prod,
    "any": torch.any,
    "all": torch.all,
    "minmax": _with_dim(torch.aminmax),
    "nansum": torch.nansum,
    "nanmean": torch.nanmean,
    "var": _with_dim(torch.var, correction=0),
    "std": _with_dim(torch.std, correction=0),
    "vector_norm": _with_dim(torch.linalg.vector_norm),
}


def to_torch(array, device):
    if array.dtype == ml_dtypes.bfloat16:
        return to_torch(array.view(np.int16), device).view(torch.bfloat16)
    return torch.from_numpy(array).to(device, copy=True)


def to_numpy(result):
    """A tensor, or a tuple of them, as a tuple of arrays."""
    return tuple(
        tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
        if tensor.dtype == torch.bfloat16
        else tensor.numpy()
        for tensor in (tensor.detach().cpu() for tensor in as_tuple(result))
    )


@contextlib.contextmanager
def plugin_serves(*ops, whole_model=False):
    with treefold.torch.enabled(strict=True, whole_model=whole_model), served(*ops):
        yield


def through_plugin(op, x, axis):
    with plugin_serves(op):
        return as_tuple(TORCH_OPS[op](x, axis))


def through_direct_call(op, x, axis):
    with served(op):
        return direct(op, x, axis=axis)


def leaf(device, shape=(2, 3, 2), dtype="float64", seed=0):
    return to_torch(sample(shape, dtype, seed), device).requires_grad_()


def with_gaps(x):
    """The same values, strided. On the CPU, such labels take the path that all take on CUDA."""
    return torch.stack([x, x], -1)[..., 0]


def with_gradients(function, *inputs):
    """The results of `function`, and then the gradients of its first for the inputs."""
    results = as_tuple(function(*inputs))
    leaves = [x for x in inputs if isinstance(x, torch.Tensor) and x.requires_grad]
    if not (leaves and results[0].requires_grad):
        return results
    upstream = torch.empty_like(results[0]).copy_(to_torch(sample(results[0].shape, seed=7), "cpu"))
    return results + torch.autograd.grad(results[0], leaves, upstream, allow_unused=True)


def outcome_of(call):
    """The results as a tuple, or the error."""
    try:
        return as_tuple(call())
    except Exception as error:
        return error


def assert_raises_as_stock(*calls, whole_model=False):
    assert all(isinstance(outcome_of(call), Exception) for call in calls)
    assert_agrees_with_stock((), *calls, whole_model=whole_model)


def assert_agrees_with_stock(ops, *calls, whole_model=False, **tolerances):
    """Each call gives stock's error; or else `ops` serve it, with stock's values and layout."""
    expectations = [(call, outcome_of(call)) for call in calls]
    errors = [pair for pair in expectations if isinstance(pair[1], Exception)]
    for strict, cases in ((False, errors), (True, expectations)):
        if not cases:
            continue
        with treefold.torch.enabled(strict=strict, whole_model=whole_model):
            for call, expected in cases:
                if isinstance(expected, Exception):
                    with served():
                        assert repr(outcome_of(call)) == repr(expected)
                    continue
                with served(*as_tuple(ops)):
                    actual = as_tuple(call())
                torch.testing.assert_close(actual, expected, equal_nan=True, **tolerances)
                assert list(map(_layout, actual)) == list(map(_layout, expected))


def _layout(tensor):
    """The strides that matter."""
    if tensor is None or tensor.numel() == 0:
        return None
    return [stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True) if size > 1]
