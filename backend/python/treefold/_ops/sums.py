"""Sums and products."""

import operator
from typing import Any

from treefold._libraries.base import Arrays, Library, Request
from treefold._native import Op
from treefold._ops.entry import entry
from treefold._ops.results import returns_rows
from treefold._types import Array, Axes, DType


def _pair(library: Library, request: Request, inputs: Arrays) -> tuple[Request, Arrays]:
    first, second = (library.dtype(x.dtype) for x in inputs)
    if request.dtype is None and first != second:
        request = request._replace(dtype=library.promoted(first, second))
    rank = max(x.ndim for x in inputs)
    return request, [_with_rank(x, rank, request.axis) for x in inputs]


def _with_rank(x: Array, rank: int, axis: Any) -> Array:
    """As in NumPy, `axis` counts from each array's own first, and the rest align at their last."""
    if x.ndim == rank or not 0 <= operator.index(axis) < x.ndim:
        return x
    added = rank - x.ndim
    x = x[(None,) * added]
    for place in range(axis + added, axis, -1):
        x = x.swapaxes(place, place - 1)
    return x


_sum = entry(Op("sum"))
_mean = entry(Op("mean"))
_prod = entry(Op("prod"))
_vecdot = entry(Op("vecdot", pairs_vectors=True), _pair)


@returns_rows
def sum(
    x: Array,
    /,
    *,
    axis: Axes = None,
    dtype: DType = None,
    keepdims: bool = False,
    out: Array = None,
) -> Array:
    """The sum, added pairwise along any axis. The sum of no elements is 0.

    Bool and integers are summed in 64 bits, and wrap.

    >>> treefold.sum([[1.0, 2.0], [3.0, 4.0]], axis=0)
    array([4., 6.])
    """
    return _sum(x, axis, dtype, keepdims, None, out)


@returns_rows
def mean(
    x: Array,
    /,
    *,
    axis: Axes = None,
    dtype: DType = None,
    keepdims: bool = False,
    out: Array = None,
) -> Array:
    """The sum over the count, with no overflow on the way. The mean of no elements is NaN.

    >>> treefold.mean([1e308, 1e308])
    np.float64(1e+308)
    """
    return _mean(x, axis, dtype, keepdims, None, out)


@returns_rows
def prod(
    x: Array,
    /,
    *,
    axis: Axes = None,
    dtype: DType = None,
    keepdims: bool = False,
    out: Array = None,
) -> Array:
    """The product, with no overflow or underflow on the way. That of no elements is 1.

    >>> treefold.prod([2.0**1000, 2.0**1000, 2.0**-999, 2.0**-999])
    np.float64(4.0)
    """
    return _prod(x, axis, dtype, keepdims, None, out)


@returns_rows
def vecdot(
    x1: Array,
    x2: Array,
    /,
    *,
    axis: int = -1,
    dtype: DType = None,
    keepdims: bool = False,
    out: Array = None,
) -> Array:
    """The sum of x1 * x2 along `axis`, with no array of the products.

    The other axes broadcast, and the two dtypes are promoted. `axis` is an axis of each array.

    >>> treefold.vecdot([[1.0, 2.0], [3.0, 4.0]], [10, 1])
    array([12., 34.])
    """
    if x2 is None:
        raise TypeError("x2 of vecdot must be an array, not None")
    return _vecdot(x1, axis, dtype, keepdims, None, out, x2)
