"""The reductions that have a derivative of ours.

Stock's read a result that has been rounded or has left the type's range (logsumexp, prod, a float16
norm), or centre the input on a rounded mean (var, std). nanmean is a composite, which has none.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from treefold._libraries.torch import statistic_gradients as rules
from treefold._libraries.torch.rows import Rows, accumulator
from treefold.torch._eager import onlookers
from treefold.torch._eager.derivatives import Gradients, differentiable
from treefold.torch._eager.dispatcher import FLOATS, Kernel
from treefold.torch._eager.fused import Fused, composite

Dims = int | Sequence[int] | None


class _TorchRows(Rows):
    """Reduces by torch's operators, which any tracer or transform of a backward pass knows."""

    def __init__(
        self, x: Tensor, dims: Dims, dtype: torch.dtype | None = None, parameter: float = 0
    ) -> None:
        self.shape = shape = x.shape
        given = [dims] if isinstance(dims, int) else dims or range(len(shape))
        self.axes = tuple(sorted([axis % len(shape) for axis in given]))
        self.length = math.prod([shape[axis] for axis in self.axes])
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


def _may_work_in_place(x: Tensor, grad: Tensor) -> bool:
    return onlookers.allow_fused_backward(grad) and not onlookers.is_traced(x)


def _prod(rows: Rows, x: Tensor, grad: Tensor) -> Tensor:
    # A quicker way to the same bits, where no factor is 0 and it costs no wait to find that out.
    if x.is_cpu and _may_work_in_place(x, grad):
        factors = x.to(rows.dtype).double()
        if (product := rows.prod(factors)).all() and not product.isnan().any():
            return torch.div(product, factors, out=factors).mul_(rows.spread(grad))
    return rules.prod(rows, x, grad)


# These give the bits of the general rules in one temporary. Those hold four, which for a 16-bit
# input is four times stock's memory.


def _deviations_per_freedom(rows: Rows, x: Tensor) -> Tensor:
    deviations = x.to(dtype=accumulator(x.dtype), copy=True)
    for _ in range(2):  # The second mean makes up for the rounding of the first.
        deviations.sub_(rows.mean(deviations))
    return deviations.div_(max(rows.length - rows.parameter, 0))


def _var(rows: Rows, x: Tensor, grad: Tensor) -> Tensor:
    if not _may_work_in_place(x, grad):
        return rules.var(rows, x, grad)
    half = _deviations_per_freedom(rows, x)
    return half.add_(half).mul_(rows.spread(grad))


def _std(rows: Rows, x: Tensor, deviation: Tensor, grad: Tensor) -> Tensor:
    if not _may_work_in_place(x, grad):
        return rules.std(rows, x, deviation, grad)
    size = rows.spread(rows.std(x) if rows.is_narrow else deviation)
    size = size.masked_fill(size.logical_not(), math.inf)
    return _deviations_per_freedom(rows, x).div_(size).mul_(rows.spread(grad))


def _and_mean(rule: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """The rule for a statistic that comes with the mean. Either may have been left unused."""

    def for_both(rows: Rows, *arguments: Any) -> Tensor:
        *saved, of_statistic, of_mean = arguments
        if of_mean is None:
            return rule(rows, *saved, of_statistic)
        gradient = rules.mean(rows, of_mean.to(accumulator(rows.dtype)))
        return gradient if of_statistic is None else rule(rows, *saved, of_statistic) + gradient

    return for_both


def _server(
    name: str,
    fused: Fused,
    rule: Callable[..., Tensor],
    read_rows: Callable[..., Rows],
    dtypes: set[torch.dtype],
    needs_result: bool = False,
) -> Kernel:
    """`name` is for autograd's node. `dtypes` are those for which `rule` is better than stock's."""

    def forward(context: Any, x: Tensor, args: Any, kwargs: Any) -> Any:
        results = fused(x, *args, **kwargs)
        first = results[0] if isinstance(results, tuple) else results
        context.save_for_backward(x, *[first] * needs_result)
        context.rows = read_rows(x, *args, **kwargs)
        return results

    def backward(context: Any, *grads: Tensor | None) -> Gradients:
        return rule(context.rows, *context.saved_tensors, *grads), None, None

    record = differentiable(name, forward, backward)

    def serve(is_recorded: bool, x: Tensor, *args: Any, **kwargs: Any) -> Any:
        if not is_recorded:
            return fused(x, *args, **kwargs)
        if not (x.ndim and x.dtype in dtypes and (kwargs.get("dtype") or x.dtype) in dtypes):
            return NotImplemented
        return record(x, args, kwargs)

    return serve


_NORM = Fused("linalg_vector_norm")
_serve_2_norm = _server("VectorNorm", _NORM, rules.vector_norm, _norm_along, {torch.float16})


def _serve_norm(is_recorded: bool, x: Tensor, order: float = 2, *args: Any, **kwargs: Any) -> Any:
    if not is_recorded:
        return _NORM(x, order, *args, **kwargs)
    if order != 2:  # Stock's derivatives of the others that we serve are exact.
        return NotImplemented
    return _serve_2_norm(is_recorded, x, order, *args, **kwargs)


_NARROW = FLOATS - {torch.float64}
_of_var = functools.partial(_server, read_rows=_spread_along, dtypes=_NARROW)
_of_std = functools.partial(_of_var, needs_result=True)

SERVERS: dict[str, Kernel] = {
    "logsumexp": _server("Logsumexp", Fused("logsumexp"), _logsumexp, _along, FLOATS),
    "prod": _server("Prod", Fused("prod"), _prod, _along, _NARROW),
    "prod.dim_int": _server("Prod", Fused("prod.dim_int"), _prod, _along, _NARROW),
    "var.correction": _of_var("Var", Fused("var.correction"), _var),
    "var_mean.correction": _of_var("VarMean", Fused("var_mean.correction"), _and_mean(_var)),
    "std.correction": _of_std("Std", Fused("std.correction"), _std),
    "std_mean.correction": _of_std("StdMean", Fused("std_mean.correction"), _and_mean(_std)),
    "linalg_vector_norm": _serve_norm,
    "nanmean": _server("Nanmean", composite("nanmean"), rules.nanmean, _along, FLOATS),
    "nanmean.out": composite("nanmean.out").serve_into,
}
