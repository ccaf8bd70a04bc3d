"""The gradient of each direct call. They reduce with treefold, and are differentiable in turn."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

import treefold
from treefold._types import Axes, Shape


class Rows:
    """The elements of an input that were reduced together."""

    def __init__(self, shape: Shape, axis: Axes) -> None:
        given = range(len(shape)) if axis is None else axis if isinstance(axis, tuple) else [axis]
        self.shape = shape
        self.axes = tuple(int(axis) % len(shape) for axis in given)
        self.length = math.prod(shape[axis] for axis in self.axes)

    def spread(self, per_row: Tensor) -> Tensor:
        """Makes one value for each row broadcast against the input."""
        return per_row.reshape([1 if i in self.axes else n for i, n in enumerate(self.shape)])

    def sum(self, x: Tensor) -> Tensor:
        total: Tensor = treefold.sum(x, axis=self.axes, keepdims=True)
        return total

    def softmax(self, x: Tensor) -> Tensor:
        weights: Tensor = treefold.softmax(x, axis=self.axes)
        return weights


def _sum(rows: Rows, grad: Tensor) -> Tensor:
    return rows.spread(grad).expand(rows.shape)


def _mean(rows: Rows, grad: Tensor) -> Tensor:
    return _sum(rows, grad / rows.length)


def _extreme(rows: Rows, x: Tensor, extreme: Tensor, grad: Tensor) -> Tensor:
    """Equal extremes share the gradient, as in torch.amax."""
    is_extreme = (x == rows.spread(extreme)) | x.isnan()
    count = rows.sum(is_extreme.to(torch.promote_types(x.dtype, torch.float32)))
    return torch.where(is_extreme, rows.spread(grad) / count, 0)


def _extreme_with_index(rows: Rows, index: Tensor, grad: Tensor, _: Tensor) -> Tensor:
    sizes = [n if i in rows.axes else 1 for i, n in enumerate(rows.shape)]
    positions = torch.arange(rows.length, device=index.device).reshape(sizes)
    return torch.where(positions == rows.spread(index), rows.spread(grad), 0)


def _logsumexp(rows: Rows, x: Tensor, grad: Tensor) -> Tensor:
    return rows.spread(grad) * rows.softmax(x)


def _sum_exp(rows: Rows, x: Tensor, peak: Tensor, total: Tensor, *grads: Tensor) -> Tensor:
    # total = exp(logsumexp(x) - peak)
    scaled = grads[1] * total
    return _logsumexp(rows, x, scaled) + _extreme(rows, x, peak, grads[0] - scaled)


def _softmax(rows: Rows, y: Tensor, grad: Tensor) -> Tensor:
    return y * (grad - rows.sum(grad * y))


def _log_softmax(rows: Rows, y: Tensor, grad: Tensor) -> Tensor:
    return grad - rows.softmax(y) * rows.sum(grad)


# For each op: its rule, and which of its input and results the rule takes before the gradients.
RULES: dict[str, tuple[Callable[..., Tensor], Callable[..., tuple[Tensor, ...]]]] = {
    "sum": (_sum, lambda x, y: ()),
    "mean": (_mean, lambda x, y: ()),
    "max": (_extreme, lambda x, y: (x, y)),
    "min": (_extreme, lambda x, y: (x, y)),
    "max_with_index": (_extreme_with_index, lambda x, y, index: (index,)),
    "min_with_index": (_extreme_with_index, lambda x, y, index: (index,)),
    "sum_exp": (_sum_exp, lambda x, peak, total: (x, peak, total)),
    "logsumexp": (_logsumexp, lambda x, y: (x,)),
    "softmax": (_softmax, lambda x, y: (y,)),
    "log_softmax": (_log_softmax, lambda x, y: (y,)),
}
