"""NumPy arrays, and the array-likes that convert to one."""

import sys

import numpy as np

from treefold._libraries.base import Library
from treefold._native import Tensor
from treefold._types import Array, DType, Shape


def _reject_mask(x: Array) -> None:
    masked = sys.modules.get("numpy.ma")  # Until it is imported, there is no masked array.
    if masked is None:
        return
    if isinstance(x, masked.MaskedArray):
        raise TypeError("treefold would ignore a masked array's mask: pass x.filled(value)")
    if isinstance(x, list | tuple) and not set(map(type, x)) <= {float, int}:
        for item in x:
            _reject_mask(item)


class NumPy(Library):
    gives_numpy_arrays = True

    def dtype(self, dtype: DType) -> DType:
        dtype = np.dtype(dtype)
        return dtype if dtype.isnative else dtype.newbyteorder("=")

    def promoted(self, first: DType, second: DType) -> DType:
        return np.promote_types(first, second)

    def as_array(self, x: Array) -> Array:
        _reject_mask(x)
        array = np.asanyarray(x)
        _reject_mask(array)  # An array-like may convert to a masked array.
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

    def from_numpy(self, array: Array, like: Array) -> Array:
        return array

    def view(self, x: Array) -> Tensor | None:
        return Tensor.from_array(x)

    def empty(self, shape: Shape, dtype: DType, like: Array) -> Array:
        return np.empty(shape, dtype)

    def divide(self, total: Array, count: Array) -> Array:
        return super().divide(total, count) if count else total.dtype.type("nan")


LIBRARY = NumPy()
