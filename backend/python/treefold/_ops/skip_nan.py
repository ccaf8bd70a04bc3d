"""Ops that pass over NaN. On integers they are the plain ops."""

from treefold._libraries import library_of
from treefold._native import Op
from treefold._ops.entry import entry
from treefold._ops.results import returns_rows
from treefold._types import Array, Axes, DType, Entry

_nansum = entry(Op("nansum", for_integers="sum"))
_nanmean = entry(Op("nanmean"))
_nanmax = entry(Op("nanmax", for_integers="max"))
_nanmin = entry(Op("nanmin", for_integers="min"))
_nanargmax = entry(Op("nanargmax", for_integers="argmax", takes_one_axis=True))
_nanargmin = entry(Op("nanargmin", for_integers="argmin", takes_one_axis=True))


def _find(search: Entry, x: Array, axis: int | None, keepdims: bool, out: Array) -> Array:
    """The kernels give -1 for nothing but NaN, which would index the last element."""
    index = search(x, axis, None, keepdims, None, None)
    if library_of(index).is_known_to_have_negative(index):
        raise ValueError("All-NaN slice encountered")
    # Only now may `out` be written.
    return index if out is None else search(x, axis, None, keepdims, None, out)


@returns_rows
def nansum(
    x: Array,
    /,
    *,
    axis: Axes = None,
    dtype: DType = None,
    keepdims: bool = False,
    out: Array = None,
) -> Array:
    """The sum, with 0 for each NaN.

    >>> treefold.nansum([1.0, float("nan"), 2.0])
    np.float64(3.0)
    """
    return _nansum(x, axis, dtype, keepdims, None, out)


@returns_rows
def nanmean(
    x: Array,
    /,
    *,
    axis: Axes = None,
    dtype: DType = None,
    keepdims: bool = False,
    out: Array = None,
) -> Array:
    """The mean of the elements that are not NaN, or else NaN.

    >>> treefold.nanmean([1.0, float("nan"), 2.0])
    np.float64(1.5)
    """
    return _nanmean(x, axis, dtype, keepdims, None, out)


@returns_rows
def nanmax(x: Array, /, *, axis: Axes = None, keepdims: bool = False, out: Array = None) -> Array:
    """The greatest element that is not NaN, or else NaN. ValueError if there are no elements.

    >>> treefold.nanmax([1.0, float("nan"), 2.0])
    np.float64(2.0)
    """
    return _nanmax(x, axis, None, keepdims, None, out)


@returns_rows
def nanmin(x: Array, /, *, axis: Axes = None, keepdims: bool = False, out: Array = None) -> Array:
    """The least element that is not NaN, or else NaN. ValueError if there are no elements.

    >>> treefold.nanmin([1.0, float("nan"), 2.0])
    np.float64(1.0)
    """
    return _nanmin(x, axis, None, keepdims, None, out)


@returns_rows
def nanargmax(
    x: Array, /, *, axis: int | None = None, keepdims: bool = False, out: Array = None
) -> Array:
    """The index of the first greatest element that is not NaN.

    If all are NaN, a ValueError; but -1 for torch and CuPy on CUDA, where a call does not wait.

    >>> treefold.nanargmax([1.0, float("nan"), 2.0])
    np.int64(2)
    """
    return _find(_nanargmax, x, axis, keepdims, out)


@returns_rows
def nanargmin(
    x: Array, /, *, axis: int | None = None, keepdims: bool = False, out: Array = None
) -> Array:
    """The index of the first least element that is not NaN.

    If all are NaN, a ValueError; but -1 for torch and CuPy on CUDA, where a call does not wait.

    >>> treefold.nanargmin([float("nan"), 1.0, 2.0])
    np.int64(1)
    """
    return _find(_nanargmin, x, axis, keepdims, out)
