"""The gradients of softmax and its kin.

Their values always come from the fused kernels, which are accurate in a confident row and do not
count left padding. The formulas serve only for derivatives of higher order.
"""

from collections.abc import Callable
from typing import Any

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


class _Substitute(torch.autograd.Function):
    """The first tensor, in the second one's place in the graph."""

    @staticmethod
    def forward(context: Any, value: Tensor, _: Tensor) -> Tensor:
        context.mark_dirty(value)
        return value

    @staticmethod
    def backward(context: Any, *grads: Tensor) -> tuple[None, Tensor]:
        return None, grads[0]


def _differentiable(value: Tensor, formula: Callable[[], Tensor]) -> Tensor:
    result: Tensor = _Substitute.apply(value, formula()) if torch.is_grad_enabled() else value
    return result


def _softmax(rows: Rows, x: Tensor) -> Tensor:
    return treefold.softmax(rows.read(x), axis=rows.axes)


def logsumexp(rows: Rows, x: Tensor, grad: Tensor) -> Tensor:
    grad = rows.spread(grad)
    return _differentiable(rows.fused(_LOGSUMEXP, x, grad), lambda: grad * _softmax(rows, x))


def sum_exp(rows: Rows, x: Tensor, *grads: Tensor) -> Tensor:
    # Taken again, since the results may have been rounded to 16 bits.
    x = rows.read(x)
    peak, total = treefold.sum_exp(x, axis=rows.axes, keepdims=True)
    # The total is exp(-y) at the peak.
    y = treefold.log_softmax(x, axis=rows.axes)
    of_y = extreme(rows, x, peak, -total * rows.spread(grads[1]))
    return log_softmax(rows.widened(), y, of_y) + extreme(rows, x, peak, grads[0])


def softmax(rows: Rows, y: Tensor, grad: Tensor) -> Tensor:
    def formula() -> Tensor:
        weights = rows.read(y)
        return weights * (grad - rows.sum(grad * weights))

    return _differentiable(rows.fused(_SOFTMAX, grad, y), formula)


def log_softmax(rows: Rows, y: Tensor, grad: Tensor) -> Tensor:
    def formula() -> Tensor:
        return grad - _softmax(rows, y) * rows.sum(rows.read(grad))

    return _differentiable(rows.fused(_LOG_SOFTMAX, grad, y), formula)


def entropy(rows: Rows, x: Tensor, grad: Tensor) -> Tensor:
    grad = rows.spread(grad)

    def formula() -> Tensor:
        weights = _softmax(rows, x)
        logs = torch.where(weights == 0, 0, treefold.log_softmax(rows.read(x), axis=rows.axes))
        return weights * (rows.sum(weights * logs) - logs) * grad

    return _differentiable(rows.fused(_ENTROPY, x, grad), formula)


def cross_entropy(rows: Rows, x: Tensor, labels: Tensor, grad: Tensor) -> tuple[Tensor, None]:
    labels, grad = rows.spread(labels.expand(grad.shape)), rows.spread(grad)

    def formula() -> Tensor:
        is_kept = labels.long() != int(rows.parameter)
        weights = _softmax(rows, torch.where(is_kept, x, 0))  # An ignored row may be NaN.
        errors = torch.where(rows.is_at(labels.long()), weights - 1, weights)
        return errors * torch.where(is_kept, grad, 0)

    value = rows.fused(_CROSS_ENTROPY, x, labels, grad, parameter=rows.parameter)
    return _differentiable(value, formula), None
