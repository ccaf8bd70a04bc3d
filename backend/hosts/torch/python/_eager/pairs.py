"""The reductions of two tensors that have a derivative of ours.

Autograd sums each gradient over the axes along which its input was broadcast.
"""

from typing import Any

import torch
from torch import Tensor

from treefold.torch._eager.derivatives import Gradients, differentiable
from treefold.torch._eager.dispatcher import FLOATS, MEAN, Kernel
from treefold.torch._eager.fused import Fused, composite

_VECDOT = composite("linalg_vecdot")
_MSE_LOSS = Fused("mse_loss")


def _serve_vecdot(is_recorded: bool, x: Tensor, y: Tensor, dim: int = -1) -> Any:
    if not is_recorded:
        return _VECDOT(x, y, dim=dim)
    if not (x.dtype in FLOATS and y.dtype == x.dtype and x.ndim and y.ndim):
        return NotImplemented
    return _RECORD_VECDOT(x, y, dim)


def _vecdot_forward(context: Any, x: Tensor, y: Tensor, dim: int) -> Any:
    result = _VECDOT(x, y, dim=dim)
    wants_x, wants_y, _ = context.needs_input_grad
    context.save_for_backward(y if wants_x else None, x if wants_y else None)
    context.dim, context.shapes = dim, (x.shape, y.shape)
    return result


def _vecdot_backward(context: Any, grad: Tensor) -> Gradients:
    sizes = [-1] * (grad.ndim + 1)
    padded = ([1] * (len(sizes) - len(shape)) + list(shape) for shape in context.shapes)
    lengths = [shape[context.dim] for shape in padded]
    sizes[context.dim] = lengths[1] if lengths[0] == 1 else lengths[0]
    spread = grad.unsqueeze(context.dim).expand(sizes)
    return *(None if other is None else spread * other for other in context.saved_tensors), None


_RECORD_VECDOT = differentiable("Vecdot", _vecdot_forward, _vecdot_backward)


def _serve_mse_loss(is_recorded: bool, x: Tensor, target: Tensor, reduction: int = MEAN) -> Any:
    if not is_recorded:
        return _MSE_LOSS(x, target, reduction)
    if not (reduction == MEAN and x.dtype == target.dtype == torch.float16):
        return NotImplemented
    return _RECORD_MSE_LOSS(x, target)


def _mse_loss_forward(context: Any, x: Tensor, target: Tensor) -> Any:
    context.save_for_backward(x, target)
    return _MSE_LOSS(x, target, MEAN)


def _mse_loss_backward(context: Any, grad: Tensor) -> Gradients:
    """Stock rounds 2 * error / count to float16, and so loses it, before a loss scale applies."""
    x, target = context.saved_tensors
    errors = x.float() - target.float()
    of_x = errors * (2 * grad.float() / errors.numel())
    return of_x, -of_x if context.needs_input_grad[1] else None


_RECORD_MSE_LOSS = differentiable("MseLoss", _mse_loss_forward, _mse_loss_backward)


SERVERS: dict[str, Kernel] = {
    "linalg_vecdot": _serve_vecdot,
    "linalg_vecdot.out": composite("linalg_vecdot.out").serve_into,
    "mse_loss": _serve_mse_loss,
}
