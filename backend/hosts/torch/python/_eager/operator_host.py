"""Runs the rules of treefold/_derivatives as torch's operators.

Any tracer or transform of a backward pass knows those. The plugin serves the reductions, and each
of the others is one exact IEEE operation, so the bits are those of a direct call's gradient.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from treefold._derivatives.host import Operator
from treefold._libraries.torch.arithmetic import by_operator
from treefold._libraries.torch.autograd import TorchHost
from treefold._libraries.torch.tensors import DTYPES, accumulator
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


def _logsumexp_backward(x: Tensor, grad: Tensor, axes: Axes, dtype: torch.dtype) -> Any:
    is_fused = onlookers.allow_fused_backward(grad)
    return (_LOGSUMEXP_BACKWARD if is_fused else _composed_logsumexp_backward)(grad, x, axes)


def _prod(x: Tensor, axes: Axes, dtype: torch.dtype) -> Tensor:
    if len(axes) == 1:  # torch takes one, or all.
        return x.prod(axes[0], True, dtype=dtype)
    return x.prod(dtype=dtype).reshape([1] * x.ndim)


# Each takes the inputs, the axes, the dtype and the attributes.
_REDUCTIONS: dict[str, Callable[..., Tensor]] = {
    "sum": lambda x, axes, dtype: x.sum(axes, True, dtype=dtype),
    "mean": lambda x, axes, dtype: x.mean(axes, True, dtype=dtype),
    "prod": _prod,
    "std": lambda x, axes, dtype, less: x.to(dtype).std(axes, correction=less, keepdim=True),
    "vector_norm": lambda x, axes, dtype, order: torch.linalg.vector_norm(
        x.to(dtype), order, axes, keepdim=True
    ),
    "logsumexp_backward": _logsumexp_backward,
}
# torch's operators would reach these kernels through Python.
_PROD, _NORM = Fused("prod.dim_int").kernel, Fused("linalg_vector_norm").kernel
_PLAIN_REDUCTIONS: dict[str, Callable[..., Tensor]] = _REDUCTIONS | {
    "prod": lambda x, axes, dtype: (
        _PROD(x, *axes, True, dtype=dtype) if len(axes) == 1 else _prod(x, axes, dtype)
    ),
    "vector_norm": lambda x, axes, dtype, order: _NORM(x, order, axes, True, dtype=dtype),
    "logsumexp_backward": lambda x, grad, axes, _: _LOGSUMEXP_BACKWARD.kernel(grad, x, axes),
}


class _OperatorHost(TorchHost):
    reductions = _REDUCTIONS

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
        return [self.reductions[op.name](*inputs, axes, dtype and DTYPES[dtype], *attributes)]

    def combine(
        self, operator: Operator, x: Tensor, y: Tensor | float, dtype: str, overwrite: bool = False
    ) -> Tensor:
        return by_operator(operator, x, y, DTYPES[dtype])

    def convert(self, x: Tensor, dtype: str) -> Tensor:
        return x.to(dtype=DTYPES[dtype])

    def at_least_zero(self, size: Any) -> Any:
        return torch.sym_max(size, 0)

    def is_known_to_be_nonzero(self, x: Tensor) -> bool:
        return False


@functools.lru_cache(maxsize=256)
def _constant(number: float, dtype: torch.dtype) -> Tensor:
    """torch takes twice as long over a tiny op if it must first make this of a Python number."""
    return torch.scalar_tensor(number, dtype=dtype, device="cpu")


class _PlainOperatorHost(_OperatorHost):
    """For a pass that nothing records, traces or transforms. It works in place."""

    reductions = _PLAIN_REDUCTIONS

    def combine(
        self, operator: Operator, x: Tensor, y: Tensor | float, dtype: str, overwrite: bool = False
    ) -> Tensor:
        wide = DTYPES[dtype]
        if not isinstance(y, Tensor) and x.is_cpu:
            y = _constant(y, wide)
        return by_operator(operator, x, y, wide, True, overwrite)

    def select(self, mask: Tensor, x: Tensor, otherwise: Tensor | float) -> Tensor:
        return torch.where(mask, x, _beside(x, otherwise))

    def unequal(self, x: Tensor, y: Tensor | float) -> Tensor:
        return torch.ne(x, _beside(x, y))

    at_least_zero = TorchHost.at_least_zero
    is_known_to_be_nonzero = TorchHost.is_known_to_be_nonzero


def _beside(x: Tensor, y: Tensor | float) -> Tensor | float:
    return y if isinstance(y, Tensor) or not x.is_cpu else _constant(y, x.dtype)


_WATCHED, _PLAIN = _OperatorHost(), _PlainOperatorHost()


def host_for(x: Tensor, grads: Sequence[Tensor | None]) -> TorchHost:
    """What runs the backward pass of an op of `x`."""
    for grad in grads:
        if grad is not None and not onlookers.allow_fused_backward(grad):
            return _WATCHED
    return _WATCHED if onlookers.is_traced(x) else _PLAIN
