"""The greatest and the least elements, and where they are."""

from treefold._native import Op
from treefold._ops.entry import entry
from treefold._ops.results import returns_pair, returns_rows
from treefold._types import Array, Axes, Pair

_max = entry(Op("max"))
_min = entry(Op("min"))
_minmax = entry(Op("minmax"))
_argmax = entry(Op("argmax", takes_one_axis=True))
_argmin = entry(Op("argmin", takes_one_axis=True))
_max_with_index = entry(Op("max_with_index", takes_one_axis=True))
_min_with_index = entry(Op("min_with_index", takes_one_axis=True))


@returns_rows
def max(x: Array, /, *, axis: Axes = None, keepdims: bool = False, out: Array = None) -> Array:
    """The greatest element: NaN if there is one, and +0 over -0. ValueError if there is none.

    >>> treefold.max([[1.0, 4.0], [3.0, 2.0]], axis=1)
    array([4., 3.])
    """
    return _max(x, axis, None, keepdims, None, out)


@returns_rows
def min(x: Array, /, *, axis: Axes = None, keepdims: bool = False, out: Array = None) -> Array:
    """The least element: NaN if there is one, and -0 under +0. ValueError if there is none.

    >>> treefold.min([[1.0, 4.0], [3.0, 2.0]], axis=1)
    array([1., 2.])
    """
    return _min(x, axis, None, keepdims, None, out)


@returns_pair
def minmax(
    x: Array, /, *, axis: Axes = None, keepdims: bool = False, out: Pair | None = None
) -> Pair:
    """The results of `min` and `max`, in one pass.

    >>> treefold.minmax([2.0, 1.0, 3.0])
    (np.float64(1.0), np.float64(3.0))
    """
    result: Pair = _minmax(x, axis, None, keepdims, None, out)
    return result


@returns_rows
def argmax(
    x: Array, /, *, axis: int | None = None, keepdims: bool = False, out: Array = None
) -> Array:
    """The index of the first NaN, or else of the first greatest element.

    With no axis, the index counts through the whole array in row-major order.

    >>> treefold.argmax([1.0, 3.0, 3.0])
    np.int64(1)
    """
    return _argmax(x, axis, None, keepdims, None, out)


@returns_rows
def argmin(
    x: Array, /, *, axis: int | None = None, keepdims: bool = False, out: Array = None
) -> Array:
    """The index of the first NaN, or else of the first least element.

    With no axis, the index counts through the whole array in row-major order.

    >>> treefold.argmin([3.0, 1.0, 1.0])
    np.int64(1)
    """
    return _argmin(x, axis, None, keepdims, None, out)


@returns_pair
def max_with_index(
    x: Array, /, *, axis: int | None = None, keepdims: bool = False, out: Pair | None = None
) -> Pair:
    """The results of `max` and `argmax`, in one pass.

    >>> treefold.max_with_index([1.0, 3.0, 2.0])
    (np.float64(3.0), np.int64(1))
    """
    result: Pair = _max_with_index(x, axis, None, keepdims, None, out)
    return result


@returns_pair
def min_with_index(
    x: Array, /, *, axis: int | None = None, keepdims: bool = False, out: Pair | None = None
) -> Pair:
    """The results of `min` and `argmin`, in one pass.

    >>> treefold.min_with_index([3.0, 1.0, 2.0])
    (np.float64(1.0), np.int64(1))
    """
    result: Pair = _min_with_index(x, axis, None, keepdims, None, out)
    return result
