"""torch's own reference inputs and error inputs."""

import functools

import pytest
import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch_checks import assert_agrees_with_stock, assert_raises_as_stock

# OpInfo's name, and the op that serves it.
SERVED_BY = {
    "sum": "sum",
    "mean": "mean",
    "amax": "max",
    "amin": "min",
    "argmax": "argmax",
    "argmin": "argmin",
    "max.reduction_no_dim": "max",
    "min.reduction_no_dim": "min",
    "max.reduction_with_dim": "max_with_index",
    "min.reduction_with_dim": "min_with_index",
    "logsumexp": "logsumexp",
    "softmax": "softmax",
    "softmax.with_dtype": "softmax",
    "log_softmax": "log_softmax",
    "log_softmax.with_dtype": "log_softmax",
}
INFOS = {info.full_name: info for info in op_db if info.full_name in SERVED_BY}


def bound(name, sample):
    return functools.partial(INFOS[name], sample.input, *sample.args, **sample.kwargs)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("name", SERVED_BY)
def test_reference_inputs(name, dtype, device):
    torch.manual_seed(0)
    samples = list(INFOS[name].reference_inputs(device, dtype))
    assert samples
    for sample in samples:
        assert_agrees_with_stock(SERVED_BY[name], bound(name, sample))


@pytest.mark.parametrize("name", [name for name, info in INFOS.items() if info.error_inputs_func])
def test_error_inputs(name, device):
    cases = list(INFOS[name].error_inputs(device))
    assert cases
    for case in cases:
        assert_raises_as_stock(bound(name, case.sample_input))
