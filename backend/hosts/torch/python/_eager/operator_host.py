"""Runs the rules of treefold/_derivatives as torch's operators.

Any tracer or transform of a backward pass knows those. The plugin serves the reductions, and each
of the others is one exact IEEE operation, so the bits are those of a direct call's gradient.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from treefold._libraries.torch.arithmetic import by_operator
from treefold._libraries.torch.autograd import TorchHost
from treefold._libraries.torch.tensors import accumulator
from treefold._native import Op
from treefold._types import Attributes
from treefold.torch._eager import onlookers
from treefold.torch._eager.fused import Fused

Axes = tuple[int, ...]


def _composed_logsumexp_backward(grad: Tensor, x: Tensor, axes: Sequence[int]) -> Tensor:
    last = list(range(-len(axes), 0))
    moved = x.movedim(list(axes), last)
    weights = moved.flatten(last[0]).softmax(-1, dtype=accumulator(x.dtype))
    return (weights.reshape(moved.shape).movedim(last, list(axes)) * grad).to(x.dtype)


_LOGSUMEXP_BACKWARD = Fused(
    "logsumexp_backward",
    _composed_logsumexp_backward,
    "(Tensor grad, Tensor x, int[] axes) -> Tensor",
)


def _logsumexp_backward(x: Tensor, grad: Tensor, axes: Axes, dtype: torch.dtype) -> Tensor:
    is_fused = onlookers.allow_fused_backward(grad)
    result: Tensor = (_LOGSUMEXP_BACKWARD if is_fused else _composed_logsumexp_backward)(
        grad, x, axes
    )
    return result


def _prod(x: Tensor, axes: Axes, dtype: torch.dtype) -> Tensor:
    one_axis = axes if len(axes) == 1 else ()  # torch takes one, or all.
    shape = [1 if axis in axes else size for axis, size in enumerate(x.shape)]
    return x.prod(*one_axis, dtype=dtype).reshape(shape)


# Each takes the inputs, the axes, the dtype and the attributes.
_REDUCTIONS: dict[str, Callable[..., Tensor]] = {
    "sum": lambda x, axes, dtype: x.sum(axes, keepdim=True, dtype=dtype),
    "mean": lambda x, axes, dtype: x.mean(axes, keepdim=True, dtype=dtype),
    "prod": _prod,
    "std": lambda x, axes, dtype, less: x.to(dtype).std(axes, correction=less, keepdim=True),
    "vector_norm": lambda x, axes, dtype, order: torch.linalg.vector_norm(
        x.to(dtype), order, axes, keepdim=True
    ),
    "logsumexp_backward": _logsumexp_backward,
}


class OperatorHost(TorchHost):
    """`is_plain` says that nothing records, traces or transforms the backward pass."""

    def __init__(self, is_plain: bool) -> None:
        self._is_plain = is_plain

    def run(
        self,
        op: Op,
        inputs: Sequence[Any],
        axes: Axes,
        dtype: str | None,
        attributes: Attributes,
        count: int = 1,
        overwrite: bool = False,
    ) -> list[Tensor]:
        name, wide = op.name, dtype and getattr(torch, dtype)
        if name in _REDUCTIONS:
            return [_REDUCTIONS[name](*inputs, axes, wide, *attributes)]
        x, y = inputs
        return [by_operator(name, attributes, x, y, wide, self._is_plain, overwrite)]

    def is_known_to_be_nonzero(self, x: Tensor) -> bool:
        return self._is_plain and super().is_known_to_be_nonzero(x)

    def convert(self, x: Tensor, dtype: str) -> Any:
        return self.cast(x, dtype)

    def at_least_zero(self, size: Any) -> Any:
        return torch.sym_max(size, 0)
