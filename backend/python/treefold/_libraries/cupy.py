"""CuPy arrays, on CuPy's current stream and memory pool."""

from contextlib import AbstractContextManager

import cupy

from treefold._libraries.base import Library
from treefold._native import Tensor
from treefold._types import Array, DType, Shape

_NO_SYNCHRONIZATION = -1  # For __dlpack__: the kernels join the array's own stream.


class CuPy(Library):
    def dtype(self, dtype: DType) -> DType:
        return cupy.dtype(dtype)

    def promoted(self, first: DType, second: DType) -> DType:
        return cupy.promote_types(first, second)

    def as_out(self, out: Array) -> Array:
        if not isinstance(out, cupy.ndarray):
            raise TypeError(f"out must be a CuPy array, not {type(out).__name__}")
        return out

    def from_numpy(self, array: Array, like: Array) -> Array:
        return cupy.asarray(array)

    def view(self, x: Array) -> Tensor | None:
        if any(stride % x.itemsize for stride in x.strides):
            return None
        view = Tensor.from_capsule(x.__dlpack__(stream=_NO_SYNCHRONIZATION))
        # Some releases of CuPy export a negative stride as a huge positive one.
        view.set_strides([stride // x.itemsize for stride in x.strides])
        return view

    def empty(self, shape: Shape, dtype: DType, like: Array) -> Array:
        with like.device:
            return cupy.empty(shape, dtype)

    def scope(self, x: Array) -> AbstractContextManager[object]:
        device: AbstractContextManager[object] = x.device
        return device

    def stream(self, x: Array) -> int:
        return int(cupy.cuda.get_current_stream().ptr)


LIBRARY = CuPy()
