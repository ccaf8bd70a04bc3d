"""The public signature of each op. The package's docstring explains the shared parameters."""

from treefold._libraries import call
from treefold._native import entry
from treefold._types import Array, Axes, DType, Pair

_sum = entry("sum", call)
_mean = entry("mean", call)
_max = entry("max", call)
_min = entry("min", call)
_argmax = entry("argmax", call, takes_one_axis=True)
_argmin = entry("argmin", call, takes_one_axis=True)
_max_with_index = entry("max_with_index", call, takes_one_axis=True)
_min_with_index = entry("min_with_index", call, takes_one_axis=True)
_sum_exp = entry("sum_exp", call)
_logsumexp = entry("logsumexp", call)
_softmax = entry("softmax", call)
_log_softmax = entry("log_softmax", call)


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

    >>> treefold.sum([[1.0, 2.0], [3.0, 4.0]], axis=0)
    array([4., 6.])
    """
    return _sum(x, axis, dtype, keepdims, out)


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
    return _mean(x, axis, dtype, keepdims, out)


def max(x: Array, /, *, axis: Axes = None, keepdims: bool = False, out: Array = None) -> Array:
    """The greatest element: NaN if there is one, and +0 over -0. ValueError if there is none.

    >>> treefold.max([[1.0, 4.0], [3.0, 2.0]], axis=1)
    array([4., 3.])
    """
    return _max(x, axis, None, keepdims, out)


def min(x: Array, /, *, axis: Axes = None, keepdims: bool = False, out: Array = None) -> Array:
    """The least element: NaN if there is one, and -0 under +0. ValueError if there is none.

    >>> treefold.min([[1.0, 4.0], [3.0, 2.0]], axis=1)
    array([1., 2.])
    """
    return _min(x, axis, None, keepdims, out)


def argmax(
    x: Array, /, *, axis: int | None = None, keepdims: bool = False, out: Array = None
) -> Array:
    """The index of the first NaN, or else of the first greatest element.

    With no axis, the index counts through the whole array in row-major order.

    >>> treefold.argmax([1.0, 3.0, 3.0])
    np.int64(1)
    """
    return _argmax(x, axis, None, keepdims, out)


def argmin(
    x: Array, /, *, axis: int | None = None, keepdims: bool = False, out: Array = None
) -> Array:
    """The index of the first NaN, or else of the first least element.

    With no axis, the index counts through the whole array in row-major order.

    >>> treefold.argmin([3.0, 1.0, 1.0])
    np.int64(1)
    """
    return _argmin(x, axis, None, keepdims, out)


def max_with_index(
    x: Array, /, *, axis: int | None = None, keepdims: bool = False, out: Pair | None = None
) -> Pair:
    """The results of `max` and `argmax`, in one pass.

    >>> treefold.max_with_index([1.0, 3.0, 2.0])
    (np.float64(3.0), np.int64(1))
    """
    result: Pair = _max_with_index(x, axis, None, keepdims, out)
    return result


def min_with_index(
    x: Array, /, *, axis: int | None = None, keepdims: bool = False, out: Pair | None = None
) -> Pair:
    """The results of `min` and `argmin`, in one pass.

    >>> treefold.min_with_index([3.0, 1.0, 2.0])
    (np.float64(1.0), np.int64(1))
    """
    result: Pair = _min_with_index(x, axis, None, keepdims, out)
    return result


def sum_exp(
    x: Array,
    /,
    *,
    axis: Axes = None,
    dtype: DType = None,
    keepdims: bool = False,
    out: Pair | None = None,
) -> Pair:
    """The maximum M, and the sum of exp(x - M): the state of a softmax.

    >>> treefold.sum_exp([1000.0, 1000.0])
    (np.float64(1000.0), np.float64(2.0))
    """
    result: Pair = _sum_exp(x, axis, dtype, keepdims, out)
    return result


def logsumexp(
    x: Array,
    /,
    *,
    axis: Axes = None,
    dtype: DType = None,
    keepdims: bool = False,
    out: Array = None,
) -> Array:
    """The logarithm of the sum of exp(x), with no overflow on the way.

    >>> treefold.logsumexp([1000.0, float("-inf")])
    np.float64(1000.0)
    """
    return _logsumexp(x, axis, dtype, keepdims, out)


def softmax(x: Array, /, *, axis: Axes = None, dtype: DType = None, out: Array = None) -> Array:
    """exp(x) over its sum, in the shape of `x`. As in SciPy, no axis means the whole array.

    >>> treefold.softmax([[0.0, 0.0], [5.0, float("-inf")]], axis=-1).tolist()
    [[0.5, 0.5], [1.0, 0.0]]
    """
    return _softmax(x, axis, dtype, False, out)


def log_softmax(x: Array, /, *, axis: Axes = None, dtype: DType = None, out: Array = None) -> Array:
    """`x` minus its logsumexp. As in SciPy, no axis means the whole array.

    >>> treefold.log_softmax([5.0, float("-inf")]).tolist()
    [0.0, -inf]
    """
    return _log_softmax(x, axis, dtype, False, out)
