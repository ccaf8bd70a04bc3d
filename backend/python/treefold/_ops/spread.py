"""Spread and size. None overflows or underflows on the way to a representable result."""

from treefold._arguments import check_order
from treefold._native import Op
from treefold._ops.entry import entry
from treefold._ops.results import returns_pair, returns_rows
from treefold._types import Array, Axes, DType, Pair

_var = entry(Op("var"))
_std = entry(Op("std"))
_var_mean = entry(Op("var_mean"))
_vector_norm = entry(Op("vector_norm"))


@returns_rows
def var(
    x: Array,
    /,
    *,
    axis: Axes = None,
    correction: float = 0.0,
    dtype: DType = None,
    keepdims: bool = False,
    out: Array = None,
) -> Array:
    """The sum of squared deviations from the mean, over n - correction.

    A large mean costs no accuracy. `correction=1` gives the sample variance.

    >>> treefold.var([1e9 + 1, 1e9 + 3], correction=1)
    np.float64(2.0)
    """
    return _var(x, axis, dtype, keepdims, correction, out)


@returns_rows
def std(
    x: Array,
    /,
    *,
    axis: Axes = None,
    correction: float = 0.0,
    dtype: DType = None,
    keepdims: bool = False,
    out: Array = None,
) -> Array:
    """The square root of `var`.

    >>> treefold.std([-1e300, 1e300])
    np.float64(1e+300)
    """
    return _std(x, axis, dtype, keepdims, correction, out)


@returns_pair
def var_mean(
    x: Array,
    /,
    *,
    axis: Axes = None,
    correction: float = 0.0,
    dtype: DType = None,
    keepdims: bool = False,
    out: Pair | None = None,
) -> Pair:
    """The results of `var` and `mean`, together.

    >>> treefold.var_mean([1.0, 3.0])
    (np.float64(1.0), np.float64(2.0))
    """
    result: Pair = _var_mean(x, axis, dtype, keepdims, correction, out)
    return result


@returns_rows
def vector_norm(
    x: Array,
    /,
    *,
    axis: Axes = None,
    dtype: DType = None,
    keepdims: bool = False,
    ord: float = 2,
    out: Array = None,
) -> Array:
    """The norm of order `ord`.

    Order 2 is the Euclidean length, 1 the sum of the magnitudes, inf and -inf the greatest and the
    least of them, and 0 how many are not zero.

    >>> treefold.vector_norm([3.0, -4.0])
    np.float64(5.0)
    """
    if ord != 2:  # The check would show in the time of a tiny call.
        check_order(ord)
    return _vector_norm(x, axis, dtype, keepdims, ord, out)
