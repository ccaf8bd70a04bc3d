"""An AOTInductor package calls twins by name, so those that were released must keep their form."""

import pytest
import torch

import treefold
import treefold.torch

# The operators that had twins in 0.1.0.
RELEASED = """
    _batch_norm_with_update_functional _fused_rms_norm _fused_rms_norm_backward _log_softmax
    _log_softmax_backward_data _masked_softmax _masked_softmax_backward
    _native_batch_norm_legit.no_stats _native_batch_norm_legit_functional _softmax
    _softmax_backward_data all all.dim all.dims amax amin aminmax any any.dim any.dims argmax
    argmin batch_norm_backward count_nonzero count_nonzero.dim_IntList cudnn_batch_norm
    cudnn_batch_norm_backward dot linalg_vecdot linalg_vector_norm logsumexp max.other max max.dim
    mean mean.dim min.other min min.dim mse_loss nanmean nansum native_batch_norm
    native_batch_norm_backward native_group_norm native_group_norm_backward native_layer_norm
    native_layer_norm_backward nll_loss2d_backward nll_loss2d_forward nll_loss_backward
    nll_loss_forward norm.Scalar norm.ScalarOpt_dim norm.ScalarOpt_dim_dtype norm.ScalarOpt_dtype
    prod prod.dim_int rms_norm std std.dim std.correction std_mean std_mean.dim
    std_mean.correction sum.dim_IntList sum var var.dim var.correction var_mean var_mean.dim
    var_mean.correction vdot
"""


@pytest.fixture(autouse=True)
def twins():
    with treefold.torch.enabled(strict=True):
        yield


@pytest.mark.parametrize("overload", RELEASED.split())
def test_a_twin_takes_the_arguments_that_it_took(overload):
    name, _, variant = overload.partition(".")
    variant = variant or "default"
    stock = getattr(getattr(torch.ops.aten, name), variant)._schema
    twin = getattr(torch.ops.treefold, f"eager_{name}_{variant}").default._schema
    leading = ["dim_order", *(f"dtype{i}" for i in range(len(stock.returns)))]
    assert [each.name for each in twin.arguments] == leading + [a.name for a in stock.arguments]
    assert [str(each.type) for each in twin.returns] == [str(a.type) for a in stock.returns]


def test_a_twin_gives_the_layout_and_dtype_that_were_stored():
    x = torch.randn(2, 3, 4)
    treefold.reset_stats()
    result = torch.ops.treefold.eager_sum_dim_IntList([1, 0], torch.float64, x, [2])
    assert treefold.stats()["served"] == {"sum": 1}
    assert result.stride() == (1, 2)
    assert torch.equal(result, x.sum(2).double())
