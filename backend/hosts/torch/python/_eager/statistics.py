"""The reductions that have a derivative of ours.

Stock's read a result that has been rounded or has left the type's range (logsumexp, prod, a float16
norm), or centre the input on a rounded mean (var, std). nanmean is a composite, which has none.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from treefold._catalog import OPS
from treefold._derivatives import Forward, derivative_of
from treefold._libraries.torch.autograd import describe
from treefold._native import Op
from treefold._types import Attributes
from treefold.torch._eager import onlookers
from treefold.torch._eager.derivatives import Gradients, differentiable
from treefold.torch._eager.dispatcher import FLOATS, Kernel
from treefold.torch._eager.fused import Fused, composite
from treefold.torch._eager.operator_host import host_for

Dims = int | Sequence[int] | None
Arguments = tuple[Dims, torch.dtype | None, Attributes]

_WANTED = (True,)


# Each of these reads the arguments of an overload, after its input.


def _along(dims: Dims = None, keepdim: bool = False, **options: Any) -> Arguments:
    return dims, options.get("dtype"), ()


def _spread_along(dims: Dims = None, **options: Any) -> Arguments:
    correction = options.get("correction")
    return dims, None, (1 if correction is None else correction,)


def _norm_along(order: float = 2, dims: Dims = None, *_: Any, **options: Any) -> Arguments:
    return dims, None, (order,)


def _describe(op: Op, x: Tensor, dims: Dims, dtype: torch.dtype | None) -> Forward:
    axis = dims if isinstance(dims, int) else tuple(dims) if dims else None
    # A tracer's sizes may be symbols, which are no keys for a cache.
    find = describe.__wrapped__ if onlookers.is_traced(x) else describe
    return find(op, _WANTED, axis, dtype, None, (x.shape, x.dtype))


def _server(
    name: str, fused: Fused, read_arguments: Callable[..., Arguments], dtypes: set[torch.dtype]
) -> Kernel:
    """`dtypes` are those for which the derivative of the catalog's op is better than stock's."""
    op = OPS[name]
    derivative = derivative_of(op, _WANTED)

    def forward(context: Any, x: Tensor, args: Any, kwargs: Any) -> Any:
        results = fused(x, *args, **kwargs)
        arrays = (x, *results) if isinstance(results, tuple) else (x, results)
        context.save_for_backward(*[arrays[place] for place in derivative.needs])
        dims, dtype, attributes = read_arguments(*args, **kwargs)
        context.record = _describe(op, x, dims, dtype), attributes
        return results

    def backward(context: Any, *grads: Tensor | None) -> Gradients:
        saved, (call, attributes) = context.saved_tensors, context.record
        (gradient,) = derivative.gradients(
            host_for(saved[0], grads), call, attributes, saved, grads
        )
        return gradient, None, None

    record = differentiable(name.title().replace("_", ""), forward, backward)

    def serve(is_recorded: bool, x: Tensor, *args: Any, **kwargs: Any) -> Any:
        if not is_recorded:
            return fused(x, *args, **kwargs)
        if not (x.ndim and x.dtype in dtypes and (kwargs.get("dtype") or x.dtype) in dtypes):
            return NotImplemented
        return record(x, args, kwargs)

    return serve


_NORM = Fused("linalg_vector_norm")
_serve_2_norm = _server("vector_norm", _NORM, _norm_along, {torch.float16})


def _serve_norm(is_recorded: bool, x: Tensor, order: float = 2, *args: Any, **kwargs: Any) -> Any:
    if not is_recorded:
        return _NORM(x, order, *args, **kwargs)
    if order != 2:  # Stock's derivatives of the others that we serve are exact.
        return NotImplemented
    return _serve_2_norm(is_recorded, x, order, *args, **kwargs)


_NARROW = FLOATS - {torch.float64}
_of_spread = functools.partial(_server, read_arguments=_spread_along, dtypes=_NARROW)

SERVERS: dict[str, Kernel] = {
    "logsumexp": _server("logsumexp", Fused("logsumexp"), _along, FLOATS),
    "prod": _server("prod", Fused("prod"), _along, _NARROW),
    "prod.dim_int": _server("prod", Fused("prod.dim_int"), _along, _NARROW),
    "var.correction": _of_spread("var", Fused("var.correction")),
    "var_mean.correction": _of_spread("var_mean", Fused("var_mean.correction")),
    "std.correction": _of_spread("std", Fused("std.correction")),
    "std_mean.correction": _of_spread("std_mean", Fused("std_mean.correction")),
    "linalg_vector_norm": _serve_norm,
    "nanmean": _server("nanmean", composite("nanmean"), _along, FLOATS),
    "nanmean.out": composite("nanmean.out").serve_into,
}
