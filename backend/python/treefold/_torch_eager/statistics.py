"""The reductions that have a derivative of ours.

Stock's read a result that has been rounded or has left the type's range (logsumexp, prod, a float16
norm), or centre the input on a rounded mean (var, std). nanmean is a composite, which has none.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from treefold._libraries.torch import statistic_gradients as rules
from treefold._libraries.torch.rows import Rows, accumulator
from treefold._torch_eager import onlookers
from treefold._torch_eager.dispatcher import FLOATS, Kernel, hidden_from_dynamo
from treefold._torch_eager.fused import Fused, composite

Dims = int | Sequence[int] | None


class _TorchRows(Rows):
    """Reduces by torch's operators, which any tracer or transform of a backward pass knows."""

    def __init__(
        self, x: Tensor, dims: Dims, dtype: torch.dtype | None = None, parameter: float = 0
    ) -> None:
        given = [dims] if isinstance(dims, int) else dims or range(x.ndim)
        self.shape = x.shape
        self.axes = tuple(sorted(axis % x.ndim for axis in given))
        self.length = math.prod([x.shape[axis] for axis in self.axes])
        self.dtype = dtype or x.dtype
        self.parameter = parameter

    def sum(self, x: Tensor) -> Tensor:
        return x.sum(self.axes, keepdim=True)

    def mean(self, x: Tensor) -> Tensor:
        return x.mean(self.axes, keepdim=True)

    def std(self, x: Tensor) -> Tensor:
        return self.read(x).std(self.axes, correction=self.parameter)

    def norm(self, x: Tensor) -> Tensor:
        norm: Tensor = torch.linalg.vector_norm(x, self.parameter, self.axes, keepdim=True)
        return norm

    def prod(self, x: Tensor) -> Tensor:
        one_axis = self.axes if len(self.axes) == 1 else ()  # torch takes one, or all.
        return self.spread(x.prod(*one_axis, dtype=torch.float64))


# Each of these reads the arguments of an overload.


def _along(x: Tensor, dims: Dims = None, keepdim: bool = False, **options: Any) -> Rows:
    return _TorchRows(x, dims, options.get("dtype"))


def _spread_along(x: Tensor, dims: Dims = None, **options: Any) -> Rows:
    correction = options.get("correction")
    return _TorchRows(x, dims, parameter=1 if correction is None else correction)


def _norm_along(x: Tensor, order: float = 2, dims: Dims = None, *_: Any, **options: Any) -> Rows:
    return _TorchRows(x, dims, parameter=order)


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


def _logsumexp(rows: Rows, x: Tensor, grad: Tensor) -> Tensor:
    is_fused = onlookers.allow_fused_backward(grad)
    backward = _LOGSUMEXP_BACKWARD if is_fused else _composed_logsumexp_backward
    return backward(rows.spread(grad), x, rows.axes)


def _prod(rows: Rows, x: Tensor, grad: Tensor) -> Tensor:
    # A quicker way to the same bits, where no factor is 0 and it costs no wait to find that out.
    if x.is_cpu and onlookers.allow_fused_backward(grad) and not onlookers.is_traced(x):
        factors = x.to(rows.dtype).double()
        if (product := rows.prod(factors)).all() and not product.isnan().any():
            return torch.div(product, factors, out=factors).mul_(rows.spread(grad))
    return rules.prod(rows, x, grad)


def _std_mean(rows: Rows, x: Tensor, deviation: Tensor, *grads: Tensor) -> Tensor:
    of_mean = rules.mean(rows, grads[1].to(accumulator(rows.dtype)))
    return rules.std(rows, x, deviation, grads[0]) + of_mean


class _Statistic(NamedTuple):
    forward: Fused
    read_rows: Callable[..., Rows]
    rule: Callable[..., Tensor]
    dtypes: set[torch.dtype]  # Those for which the rule is better than stock's.
    needs_result: bool = False

    def serve(self, is_recorded: bool, x: Tensor, *args: Any, **kwargs: Any) -> Any:
        if not is_recorded:
            return self.forward(x, *args, **kwargs)
        if not (x.ndim and {x.dtype, kwargs.get("dtype") or x.dtype} <= self.dtypes):
            return NotImplemented
        return _Reduction.apply(x, self, args, kwargs)


class _Reduction(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, statistic: _Statistic, args: Any, kwargs: Any) -> Any:
        results = statistic.forward(x, *args, **kwargs)
        first = results[0] if isinstance(results, tuple) else results
        context.save_for_backward(x, *[first] * statistic.needs_result)
        context.rule, context.rows = statistic.rule, statistic.read_rows(x, *args, **kwargs)
        return results

    @staticmethod
    @hidden_from_dynamo
    def backward(context: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        return context.rule(context.rows, *context.saved_tensors, *grads), None, None, None


_NORM = _Statistic(Fused("linalg_vector_norm"), _norm_along, rules.vector_norm, {torch.float16})


def _serve_norm(is_recorded: bool, x: Tensor, order: float = 2, *args: Any, **kwargs: Any) -> Any:
    if is_recorded and order != 2:  # Stock's derivatives of the others that we serve are exact.
        return NotImplemented
    return _NORM.serve(is_recorded, x, order, *args, **kwargs)


_NARROW = FLOATS - {torch.float64}
_STATISTICS = [
    _Statistic(Fused("logsumexp"), _along, _logsumexp, FLOATS),
    _Statistic(Fused("prod"), _along, _prod, _NARROW),
    _Statistic(Fused("prod.dim_int"), _along, _prod, _NARROW),
    _Statistic(Fused("var.correction"), _spread_along, rules.var, _NARROW),
    _Statistic(Fused("var_mean.correction"), _spread_along, rules.var_mean, _NARROW),
    _Statistic(Fused("std.correction"), _spread_along, rules.std, _NARROW, needs_result=True),
    _Statistic(Fused("std_mean.correction"), _spread_along, _std_mean, _NARROW, needs_result=True),
    _Statistic(composite("nanmean"), _along, rules.nanmean, FLOATS),
]

SERVERS: dict[str, Kernel] = {
    **{statistic.forward.overload: statistic.serve for statistic in _STATISTICS},
    "linalg_vector_norm": _serve_norm,
    "nanmean.out": composite("nanmean.out").serve_into,
}
