"""rms_norm as one call each way, for any layout and any dtype of weight."""

from typing import Any

import torch
from torch import Tensor

from treefold._libraries.torch.tensors import accumulator
from treefold.torch import _private
from treefold.torch._eager import onlookers
from treefold.torch._eager.derivatives import Gradients, differentiable
from treefold.torch._eager.dispatcher import FLOATS
from treefold.torch._eager.fused import Fused, composite


def _composed_backward(
    grad: Tensor,
    x: Tensor,
    shape: list[int],
    inverse: Tensor,
    weight: Tensor | None,
    wanted: list[bool],
) -> Gradients:
    """torch's formula, which by itself would round the weight's gradient to the dtype of `x`."""
    wide = x.to(inverse.dtype)
    gradients = _private.rms_norm_backward(grad, wide, shape, inverse, weight, wanted)
    pairs = zip(gradients, (x, weight), strict=True)
    return tuple(None if of is None or given is None else of.to(given.dtype) for of, given in pairs)


_FORWARD = composite("_fused_rms_norm")
_BACKWARD = Fused("_fused_rms_norm_backward", _composed_backward)


def serve(
    is_recorded: bool,
    x: Tensor,
    shape: list[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Any:
    if not (shape and x.dtype in FLOATS and x.shape[-len(shape) :] == tuple(shape)):
        return NotImplemented
    if weight is not None and not (weight.dtype in FLOATS and weight.shape == tuple(shape)):
        return NotImplemented
    if not is_recorded:
        return _FORWARD(x, shape, weight, eps)[0]
    if not onlookers.is_traced(x):
        if not x.numel():  # torch's formula has no second derivative for it.
            return NotImplemented
        if not _stock_saves(x, weight):
            x = x.clone()
    return _RECORD(x, shape, weight, eps)


def _stock_saves(x: Tensor, weight: Tensor | None) -> bool:
    """If it does not, the program is free to change `x` before the backward pass."""
    has_fused_kernel = x.is_cuda and (weight is None or weight.dtype == x.dtype)
    return has_fused_kernel or (x.requires_grad and x.dtype == accumulator(x.dtype))


def _forward(
    context: Any, x: Tensor, shape: list[int], weight: Tensor | None, eps: float | None
) -> Any:
    y, inverse = _FORWARD(x, shape, weight, eps)
    if weight is not None and not context.needs_input_grad[0]:
        # Its own gradient does not read the weight, which the program may then change.
        weight = torch.ones_like(weight)
    context.save_for_backward(x, weight, inverse)
    context.shape = shape
    return y


def _backward(context: Any, grad: Tensor) -> Gradients:
    x, weight, inverse = context.saved_tensors
    wanted = list(context.needs_input_grad[::2])
    if onlookers.allow_fused_backward(grad):
        of_x, of_weight = _BACKWARD(grad, x, context.shape, inverse, weight, wanted)
    else:
        if torch.is_grad_enabled():
            x = x.to(inverse.dtype)  # Once, so that its second derivative is rounded once.
            inverse = _with_derivative(inverse, x, len(context.shape))
        of_x, of_weight = _composed_backward(grad, x, context.shape, inverse, weight, wanted)
    return of_x, None, of_weight, None


_RECORD = differentiable("RmsNorm", _forward, _backward)


def _with_derivative(inverse: Tensor, x: Tensor, num_axes: int) -> Tensor:
    """The same inverse deviation, as a function of `x`. No square can overflow."""
    share = (x * inverse).square().mean(list(range(-num_axes, 0)), keepdim=True)
    return inverse * (1 + (share - share.detach())).rsqrt()
