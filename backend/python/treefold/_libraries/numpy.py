"""NumPy arrays, and whatever converts to one: array-likes and other libraries' DLPack tensors."""

import sys

import numpy as np

from treefold._libraries.base import Arrays, Library, Request
from treefold._native import Tensor
from treefold._types import Array, DType, Shape

_DLPACK_CPU = 1


def _reject_mask(x: Array) -> None:
    masked = sys.modules.get("numpy.ma")  # Until it is imported, there is no masked array.
    if masked is None:
        return
    if isinstance(x, masked.MaskedArray):
        raise TypeError("treefold would ignore a masked array's mask: pass x.filled(value)")
    if isinstance(x, list | tuple) and not set(map(type, x)) <= {float, int}:
        for item in x:
            _reject_mask(item)


def _is_foreign_tensor(x: Array) -> bool:
    return hasattr(x, "__dlpack__") and not isinstance(x, np.ndarray | np.generic)


class NumPy(Library):
    def dtype(self, dtype: DType) -> DType:
        dtype = np.dtype(dtype)
        return dtype if dtype.isnative else dtype.newbyteorder("=")

    def view(self, x: Array) -> Tensor | None:
        return Tensor.from_array(np.asarray(x))

    def empty(self, shape: Shape, dtype: DType, like: Array) -> Array:
        return np.empty(shape, dtype)

    def check_out(self, out: Array) -> None:
        if not isinstance(out, np.ndarray):
            raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
        _reject_mask(out)
        if not out.flags.writeable:
            raise ValueError("out is read-only")

    def call(self, request: Request, x: Array, dtype: DType, outs: Arrays | None) -> Arrays:
        if _is_foreign_tensor(x):
            return self._call_through_dlpack(request, x, dtype, outs)
        _reject_mask(x)
        array = np.asanyarray(x)
        _reject_mask(array)  # An array-like may convert to a masked array.
        results = super().call(request, np.asarray(array), dtype, outs)
        return outs or [result if result.ndim else result[()] for result in results]

    def _call_through_dlpack(
        self, request: Request, x: Array, dtype: DType, outs: Arrays | None
    ) -> Arrays:
        if x.__dlpack_device__()[0] != _DLPACK_CPU:
            raise TypeError(f"a GPU tensor must be torch's, CuPy's or JAX's, not a {type(x)}")
        namespace = x.__array_namespace__() if hasattr(x, "__array_namespace__") else np
        if dtype is not None:
            dtype = np.from_dlpack(namespace.empty(0, dtype=dtype)).dtype
        arrays = outs and [np.from_dlpack(out) if _is_foreign_tensor(out) else out for out in outs]
        results = super().call(request, np.from_dlpack(x), dtype, arrays)
        return outs or [namespace.from_dlpack(result) for result in results]


LIBRARY = NumPy()
