"""The gradients of softmax and its kin."""

import torch
from torch import Tensor

import treefold
from treefold._libraries.torch.rows import Rows
from treefold._libraries.torch.statistic_gradients import extreme
from treefold._native import Op

_LOGSUMEXP = Op("logsumexp_backward")
_SOFTMAX = Op("softmax_backward")
_LOG_SOFTMAX = Op("log_softmax_backward")
_ENTROPY = Op("entropy_backward")
_CROSS_ENTROPY = Op("cross_entropy_backward")


def logsumexp(rows: Rows, x: Tensor, grad: Tensor) -> Tensor:
    if not torch.is_grad_enabled():
        return rows.fused(_LOGSUMEXP, x, rows.spread(grad))
    return rows.spread(grad) * rows.softmax(x)


def sum_exp(rows: Rows, x: Tensor, peak: Tensor, total: Tensor, *grads: Tensor) -> Tensor:
    # total = exp(logsumexp(x) - peak)
    scaled = grads[1] * total
    return logsumexp(rows, x, scaled) + extreme(rows, rows.read(x), peak, grads[0] - scaled)


def softmax(rows: Rows, y: Tensor, grad: Tensor) -> Tensor:
    if not torch.is_grad_enabled():
        return rows.fused(_SOFTMAX, grad, y)
    return y * (grad - rows.sum(grad * y))


def log_softmax(rows: Rows, y: Tensor, grad: Tensor) -> Tensor:
    if not torch.is_grad_enabled():
        return rows.fused(_LOG_SOFTMAX, grad, y)
    return grad - rows.softmax(y) * rows.sum(grad)


def entropy(rows: Rows, x: Tensor, grad: Tensor) -> Tensor:
    if not torch.is_grad_enabled():
        return rows.fused(_ENTROPY, x, rows.spread(grad))
    x = rows.read(x)
    weights = treefold.softmax(x, axis=rows.axes)
    logs = torch.where(weights == 0, 0, treefold.log_softmax(x, axis=rows.axes))
    return weights * (rows.sum(weights * logs) - logs) * rows.spread(grad)


def cross_entropy(rows: Rows, x: Tensor, labels: Tensor, grad: Tensor) -> tuple[Tensor, None]:
    labels, grad = rows.spread(labels.expand(grad.shape)), rows.spread(grad)
    if not torch.is_grad_enabled():
        return rows.fused(_CROSS_ENTROPY, x, labels, grad, parameter=rows.parameter), None
    labels = labels.long()
    is_kept = labels != int(rows.parameter)
    # An ignored row may be all -inf or NaN.
    weights = treefold.softmax(torch.where(is_kept, rows.read(x), 0), axis=rows.axes)
    errors = torch.where(rows.is_at(labels), weights - 1, weights)
    return errors * torch.where(is_kept, grad, 0), None
