"""The ways to call an op on torch tensors, and to compare what comes back."""

import contextlib

import ml_dtypes
import numpy as np
import torch
from host_checks import as_tuple, direct, served

import treefold.torch

# Each op as plain PyTorch. sum_exp has no counterpart there.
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
def plugin_serves(*ops):
    with treefold.torch.enabled(strict=True), served(*ops):
        yield


def through_plugin(op, x, axis):
    with plugin_serves(op):
        return as_tuple(TORCH_OPS[op](x, axis))


def through_direct_call(op, x, axis):
    with served(op):
        return direct(op, x, axis=axis)


def error_of(call):
    try:
        call()
    except Exception as error:
        return error
    return None


def assert_raises_as_stock(call):
    expected = error_of(call)
    assert expected is not None
    for strict in (False, True):
        with treefold.torch.enabled(strict=strict), served():
            error = error_of(call)
        assert (type(error), str(error)) == (type(expected), str(expected))


def assert_agrees_with_stock(op, call):
    """`call` gives stock's error; or else it is served, with stock's values and layout."""
    if error_of(call) is not None:
        assert_raises_as_stock(call)
        return
    expected = as_tuple(call())
    with plugin_serves(op):
        actual = as_tuple(call())
    torch.testing.assert_close(actual, expected, equal_nan=True)
    assert list(map(_layout, actual)) == list(map(_layout, expected))


def _layout(tensor):
    """The strides that matter."""
    sizes_and_strides = zip(tensor.shape, tensor.stride(), strict=True)
    return [stride for size, stride in sizes_and_strides if size > 1 and tensor.numel() > 0]
