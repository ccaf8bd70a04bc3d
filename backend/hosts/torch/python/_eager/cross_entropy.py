"""cross_entropy as one call each way, with no log-probabilities in memory.

The kernels take the class weights, and give the loss, in the accumulator's type. They smooth labels
themselves; probabilities come to them smoothed.
"""

from typing import Any

import torch
from torch import Tensor

from treefold._libraries.torch.tensors import accumulator
from treefold.torch import _private
from treefold.torch._eager import onlookers
from treefold.torch._eager.derivatives import Gradients, differentiable
from treefold.torch._eager.dispatcher import (
    FLOATS,
    MEAN,
    NONE,
    SUM,
    composite_kernel,
)
from treefold.torch._eager.fused import Fused

_STOCK = composite_kernel("aten::cross_entropy_loss")


def serve(
    is_recorded: bool,
    x: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    reduction: int = MEAN,
    ignore_index: int = -100,
    smoothing: float = 0.0,
) -> Any:
    """The kernels check the sizes, which a tracer may not know."""
    if not (x.dtype in FLOATS and x.ndim and NONE <= reduction <= SUM and 0 <= smoothing <= 1):
        return NotImplemented
    if weight is not None and weight.dtype not in FLOATS:
        return NotImplemented
    dtype = _loss_dtype(x, target, weight, ignore_index, smoothing)
    if dtype is None:
        return NotImplemented
    wide = accumulator(dtype)
    if weight is not None:
        weight = weight.to(wide)
    if smoothing and target.dtype in FLOATS:
        target = target.to(wide) * (1 - smoothing) + smoothing / max(x.shape[_class_axis(x)], 1)
        smoothing = 0.0
    elif is_recorded and not onlookers.is_traced(x):
        target = _safe_to_save(target, x)
    if dtype != x.dtype and wide != accumulator(x.dtype):
        x = x.to(wide)
    elif is_recorded and not onlookers.is_traced(x):
        # Stock does not save the logits, so the program may change them before the backward pass.
        x = x.clone()
    run = _RECORD if is_recorded else _FORWARD
    loss = run(x, target, weight, reduction, ignore_index, smoothing)
    return loss if dtype == wide else loss.to(dtype=dtype)


def _safe_to_save(target: Tensor, x: Tensor) -> Tensor:
    """A copy, where stock does not save the target, so that the program may change it."""
    if target.dtype in FLOATS:
        return target if x.requires_grad else target.clone()
    return target.contiguous() if x.ndim > 2 else target


def _loss_dtype(
    x: Tensor, target: Tensor, weight: Tensor | None, ignore_index: int, smoothing: float
) -> torch.dtype | None:
    """That of stock's result. None for a call that it refuses, or that is none of the usual."""
    # On the CPU, autocast has widened the arguments already. On CUDA it does so in the last step.
    widens = x.is_cuda and torch.is_autocast_enabled("cuda")
    dtype = accumulator(x.dtype) if widens else x.dtype
    if target.dtype in FLOATS:
        if target.ndim != x.ndim or ignore_index >= 0:
            return None
        dtype = torch.promote_types(dtype, target.dtype)
        return dtype if weight is None else torch.promote_types(dtype, weight.dtype)
    takes_bytes = x.ndim <= 2 and not smoothing
    are_labels = target.dtype == torch.int64 or (target.dtype == torch.uint8 and takes_bytes)
    if not are_labels or target.ndim != x.ndim - 1:
        return None
    if weight is None:
        return dtype
    of_weight = accumulator(weight.dtype) if widens else weight.dtype
    return dtype if of_weight == dtype and not weight.requires_grad else None


def _class_axis(x: Tensor) -> int:
    return min(x.ndim - 1, 1)


def _along_classes(x: Tensor, values: Tensor) -> Tensor:
    """Makes one value for each class broadcast against the logits."""
    return values.reshape(values.shape[0], *[1] * (x.ndim - _class_axis(x) - 1))


def _composed_forward(x: Tensor, target: Tensor, *others: Any) -> Any:
    wide = accumulator(x.dtype)
    return _STOCK(x.to(wide), target.to(wide) if target.dtype in FLOATS else target, *others)


def _composed_gradients(
    wanted: tuple[bool, ...],
    grad: Tensor,
    x: Tensor,
    target: Tensor,
    weight: Tensor | None,
    reduction: int,
    ignore_index: int,
    smoothing: float,
) -> Gradients:
    """Those of the logits, the probabilities and the weights, from differentiable operators."""
    axis, wide = _class_axis(x), grad.dtype
    num_classes = max(x.shape[axis], 1)
    weight = x.new_ones(x.shape[axis], dtype=wide) if weight is None else weight
    weights = _along_classes(x, weight)
    slope = -grad.unsqueeze(axis) if reduction == NONE else -grad
    if target.dtype in FLOATS:
        shares = target.to(wide)
        if reduction == MEAN:
            slope = slope / (x.numel() // num_classes)
    else:
        labels = target.unsqueeze(axis).long()
        classes = _along_classes(x, torch.arange(x.shape[axis], device=x.device))
        shares = (labels == classes).to(wide) * (1 - smoothing) + smoothing / num_classes
        is_counted = labels != ignore_index
        if reduction == MEAN:
            picked = weight[labels * is_counted] * is_counted
            slope = slope / torch.where(is_counted.any(), picked.sum(), 1)
        slope = torch.where(is_counted, slope, 0)

    logs = x.log_softmax(axis, dtype=wide)
    of_x = of_target = of_weight = None
    if wanted[0]:
        of_logs = slope * weights * shares
        of_x = _private.log_softmax_backward(of_logs, logs, axis, wide).to(x.dtype)
    if wanted[1]:
        of_target = slope * weights * logs
    if wanted[2]:
        terms = slope * shares * logs.masked_fill((shares == 0) & logs.isneginf(), 0)
        of_weight = terms.sum_to_size(weights.shape).reshape(weight.shape)
    return of_x, of_target, of_weight


def _composed_backward(*arguments: Any) -> Tensor | None:
    return _composed_gradients((True, False, False), *arguments)[0]


_ARGUMENTS = (
    "Tensor x, Tensor target, Tensor? weight, int reduction, int ignore_index, float smoothing"
)
_FORWARD = Fused("cross_entropy_forward", _composed_forward, f"({_ARGUMENTS}) -> Tensor")
_BACKWARD = Fused(
    "cross_entropy_backward", _composed_backward, f"(Tensor grad, {_ARGUMENTS}) -> Tensor"
)


def _forward(context: Any, x: Tensor, target: Tensor, weight: Tensor | None, *rest: Any) -> Any:
    context.save_for_backward(x, target, weight)
    context.options = rest
    return _FORWARD(x, target, weight, *rest)


def _backward(context: Any, grad: Tensor) -> Gradients:
    arguments: list[Any] = [grad, *context.saved_tensors, *context.options]
    wants_x, wants_target, wants_weight = context.needs_input_grad[:3]
    is_fused = wants_x and onlookers.allow_fused_backward(grad)
    wanted = wants_x and not is_fused, wants_target, wants_weight
    of_x, *others = _composed_gradients(wanted, *arguments) if any(wanted) else [None] * 3
    return _BACKWARD(*arguments) if is_fused else of_x, *others, None, None, None


_RECORD = differentiable("CrossEntropy", _forward, _backward)
