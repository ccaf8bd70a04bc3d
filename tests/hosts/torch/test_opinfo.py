"""torch's own reference inputs and error inputs."""

import functools
import math

import pytest
import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch_checks import assert_agrees_with_stock, assert_raises_as_stock, with_gradients

pytestmark = pytest.mark.filterwarnings("ignore:.*degrees of freedom")

# OpInfo's name, and the op that serves it.
FOR_INTEGERS_TOO = {
    **{name: name for name in ("sum", "prod", "argmax", "argmin", "any", "all", "count_nonzero")},
    "amax": "max",
    "amin": "min",
    "aminmax": "minmax",
    "max.reduction_no_dim": "max",
    "min.reduction_no_dim": "min",
    "max.reduction_with_dim": "max_with_index",
    "min.reduction_with_dim": "min_with_index",
    "logsumexp": "logsumexp",
    "dot": "vecdot",
    "vdot": "vecdot",
}
SERVED_BY = {
    **FOR_INTEGERS_TOO,
    **{name: name for name in ("mean", "nansum", "nanmean", "softmax", "log_softmax")},
    **{
        f"{name}{variant}": name
        for name in ("var", "std", "var_mean", "std_mean")
        for variant in ("", ".unbiased")
    },
    "softmax.with_dtype": "softmax",
    "log_softmax.with_dtype": "log_softmax",
    "_softmax_backward_data": "softmax_backward",
    "linalg.vecdot": "vecdot",
    "linalg.vector_norm": "vector_norm",
    "norm": "vector_norm",
    "norm.fro": "vector_norm",
    "norm.inf": "vector_norm",
    "native_layer_norm": "layer_norm",
    "nn.functional.layer_norm": "layer_norm",
    "nn.functional.rms_norm": "rms_norm",
    "native_group_norm": "group_norm",
    "nn.functional.group_norm": "group_norm",
    "native_batch_norm": "batch_norm",
    "_native_batch_norm_legit": "batch_norm",
    "_batch_norm_with_update": "batch_norm",
    "nn.functional.batch_norm": "batch_norm",
    "nn.functional.instance_norm": "batch_norm",
    "nn.functional.nll_loss": "sum",
    "nn.functional.cross_entropy": "cross_entropy",
    "nn.functional.mse_loss": "mean_squared_error",
}
INFOS = {info.full_name: info for info in op_db if info.full_name in SERVED_BY}
if "native_group_norm" not in INFOS:  # An older torch has no such OpInfo.
    del SERVED_BY["native_group_norm"]


def expected_ops(name, sample):
    """Nothing for a call with no reduction in it; None for one that is left to stock."""
    op, args, options = SERVED_BY[name], sample.args, sample.kwargs
    if op == "vector_norm":
        order = options.get("ord", options.get("p", args[0] if args else 2))
        return (op,) if order in (None, "fro", 0, 1, 2, math.inf, -math.inf) else None
    if op == "prod" and options.get("dtype") == torch.bool:
        return ("all",)
    if op.endswith("_norm") and sample.input.numel() == 0:
        return ()
    if op == "batch_norm":
        flags = [arg for arg in args if isinstance(arg, bool)]
        default = name != "nn.functional.batch_norm"
        flag = options.get("training", options.get("use_input_stats", default))
        return (op,) if (flags[0] if flags else flag) else ()
    if op == "nanmean" and sample.input.requires_grad and sample.input.ndim == 0:
        return ("nansum",)
    if op == "cross_entropy" and (args[0].is_floating_point() or options.get("label_smoothing")):
        return ("soft_cross_entropy",)
    if name.endswith("_loss") and options.get("reduction") == "none":
        return ()
    if name.endswith("mse_loss") and options.get("reduction") == "sum":
        return ("sum_squared_error",)
    return (op,)


def run(name, sample):
    """With its gradients, and with any running statistics as the call leaves them."""

    def copy(value):
        is_state = isinstance(value, torch.Tensor) and not value.requires_grad
        return value.clone() if is_state and SERVED_BY[name] == "batch_norm" else value

    arguments = [sample.input, *map(copy, sample.args)]
    options = {key: copy(value) for key, value in sample.kwargs.items()}
    everything = [*arguments, *options.values()]
    results = with_gradients(lambda *_: INFOS[name](*arguments, **options), *everything)
    return results + tuple(value for value in everything[1:] if isinstance(value, torch.Tensor))


def check_reference_inputs(name, dtype, device, requires_grad=False):
    torch.manual_seed(0)
    calls = {}
    for sample in INFOS[name].reference_inputs(device, dtype, requires_grad=requires_grad):
        calls.setdefault(expected_ops(name, sample), []).append(
            functools.partial(run, name, sample)
        )
    assert (SERVED_BY[name],) in calls
    calls.pop(None, None)
    for ops, group in calls.items():
        assert_agrees_with_stock(ops, *group)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("name", SERVED_BY)
def test_reference_inputs(name, dtype, device):
    check_reference_inputs(name, dtype, device)


@pytest.mark.parametrize("name", [name for name, info in INFOS.items() if info.supports_autograd])
def test_gradients_of_reference_inputs(name, device):
    check_reference_inputs(name, torch.float64, device, requires_grad=True)


@pytest.mark.parametrize("name", FOR_INTEGERS_TOO)
def test_reference_inputs_of_integers(name, device):
    dtypes = {torch.bool, torch.uint8, torch.int16, torch.int64}
    for dtype in sorted(dtypes & INFOS[name].supported_dtypes(device), key=str):
        check_reference_inputs(name, dtype, device)


@pytest.mark.parametrize("name", ["sum", "mean"])
def test_reference_inputs_of_complex_numbers(name, device):
    check_reference_inputs(name, torch.complex64, device)


@pytest.mark.parametrize("name", [name for name, info in INFOS.items() if info.error_inputs_func])
def test_error_inputs(name, device):
    samples = [case.sample_input for case in INFOS[name].error_inputs(device)]
    assert samples
    assert_raises_as_stock(
        *(functools.partial(INFOS[name], s.input, *s.args, **s.kwargs) for s in samples)
    )
