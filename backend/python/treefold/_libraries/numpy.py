"""NumPy arrays, and the array-likes that convert to one."""

import sys

import numpy as np

from treefold._libraries.base import Library
from treefold._native import DTYPES, Tensor
from treefold._types import Array, DType, Shape


def _reject_mask(array: Array) -> None:
    # Until that module is imported, there is no masked array.
    if isinstance(array, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())):
        raise TypeError("treefold would ignore a masked array's mask: pass x.filled(value)")


def _is_read_by_item(x: Array) -> bool:
    """Whether NumPy converts it as a sequence, and not as one block of memory or one value."""
    if isinstance(x, list | tuple):
        return True
    if isinstance(x, str) or hasattr(x, "__array__") or hasattr(x, "__array_interface__"):
        return False
    try:
        memoryview(x)
    except TypeError:
        return hasattr(x, "__len__") and hasattr(x, "__getitem__")
    return False


def _reject_masked_items(x: Array) -> None:
    if _is_read_by_item(x) and not set(map(type, x)) <= {float, int}:
        for item in x:
            if hasattr(item, "__array__"):
                _reject_mask(np.asanyarray(item))
            else:
                _reject_masked_items(item)


class NumPy(Library):
    def dtype(self, dtype: DType) -> DType:
        dtype = np.dtype(dtype)
        return dtype if dtype.isnative else dtype.newbyteorder("=")

    def promoted(self, first: DType, second: DType) -> DType:
        return np.promote_types(first, second)

    def promoted_dtype(self, name: str) -> DType:
        if name not in DTYPES:  # NumPy need not be able to read its own name for it.
            raise TypeError(f"dtype {name} is not supported")
        return np.dtype(name)

    def as_array(self, x: Array) -> Array:
        if type(x) is np.ndarray:
            return x
        if "numpy.ma" in sys.modules:
            _reject_masked_items(x)
        array = np.asanyarray(x)
        _reject_mask(array)
        return np.asarray(array)

    def as_out(self, out: Array) -> Array:
        if not isinstance(out, np.ndarray):
            raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
        if not out.flags.writeable:
            raise ValueError("out is read-only")
        _reject_mask(out)
        return np.asarray(out)

    def answer(self, result: Array, x: Array) -> Array:
        return result if result.ndim else result[()]

    def to_numpy(self, x: Array) -> Array:
        array = self.as_array(x)
        return array.astype(self.dtype(array.dtype), copy=False)

    def from_numpy(self, array: Array, like: Array) -> Array:
        return array

    def view(self, x: Array) -> Tensor | None:
        return Tensor.from_array(x)

    def empty(self, shape: Shape, dtype: DType, like: Array) -> Array:
        return np.empty(shape, dtype)

    def is_known_to_have_negative(self, result: Array) -> bool:
        return bool(self.as_array(result).min(initial=0) < 0)


LIBRARY = NumPy()
