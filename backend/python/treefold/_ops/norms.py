"""The normalisation layers."""

from treefold._libraries.base import Arrays, Library, Request, is_integer
from treefold._native import Op
from treefold._ops.entry import entry
from treefold._ops.results import returns_elements
from treefold._types import Array, Axes


def _float_coefficients(
    library: Library, request: Request, inputs: Arrays
) -> tuple[Request, Arrays]:
    def as_floats(array: Array) -> Array:
        has_integers = array is not None and is_integer(library.dtype(array.dtype))
        return library.converted(array, "float64") if has_integers else array

    return request, [inputs[0], *map(as_floats, inputs[1:])]


_layer_norm = entry(Op("layer_norm"), _float_coefficients)
_rms_norm = entry(Op("rms_norm"), _float_coefficients)


@returns_elements
def layer_norm(
    x: Array, /, weight: Array = None, bias: Array = None, *, axis: Axes = -1, eps: float = 1e-5
) -> Array:
    """(x - mean) / sqrt(var + eps) * weight + bias, in the shape and dtype of `x`.

    `weight` and `bias` broadcast to `x` as in NumPy, so with other axes this is group, instance or
    batch norm. A large mean costs no accuracy, and nothing overflows on the way.

    >>> treefold.layer_norm([1e200, -1e200], bias=10).round(6)
    array([11.,  9.])
    """
    return _layer_norm(x, axis, None, True, float(eps), None, weight, bias)


@returns_elements
def rms_norm(x: Array, /, weight: Array = None, *, axis: Axes = -1, eps: float = 1e-5) -> Array:
    """x / sqrt(mean(x * x) + eps) * weight, in the shape and dtype of `x`.

    `weight` broadcasts to `x` as in NumPy. Nothing overflows on the way.

    >>> treefold.rms_norm([2.0, -2.0], [1, 3], eps=0)
    array([ 1., -3.])
    """
    return _rms_norm(x, axis, None, True, float(eps), None, weight)
