"""Which elements are not zero. NaN is not zero, and -0 is."""

from treefold._native import Op
from treefold._ops.entry import entry
from treefold._ops.results import returns_rows
from treefold._types import Array, Axes

_any = entry(Op("any"))
_all = entry(Op("all"))
_count_nonzero = entry(Op("count_nonzero"))


@returns_rows
def any(x: Array, /, *, axis: Axes = None, keepdims: bool = False, out: Array = None) -> Array:
    """Whether any element is not zero. False if there is none.

    >>> treefold.any([[0, 0], [0, 7]], axis=1)
    array([False,  True])
    """
    return _any(x, axis, None, keepdims, None, out)


@returns_rows
def all(x: Array, /, *, axis: Axes = None, keepdims: bool = False, out: Array = None) -> Array:
    """Whether no element is zero. True if there is none.

    >>> treefold.all([[1, 0], [1, 7]], axis=1)
    array([False,  True])
    """
    return _all(x, axis, None, keepdims, None, out)


@returns_rows
def count_nonzero(
    x: Array, /, *, axis: Axes = None, keepdims: bool = False, out: Array = None
) -> Array:
    """How many elements are not zero, as int64.

    >>> treefold.count_nonzero([0.0, -0.0, 2.5, float("nan")])
    np.int64(2)
    """
    return _count_nonzero(x, axis, None, keepdims, None, out)
