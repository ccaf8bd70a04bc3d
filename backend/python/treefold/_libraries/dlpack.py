"""Any other library's DLPack tensors on the CPU, which are viewed as NumPy arrays."""

import numpy as np

from treefold._libraries.numpy import NumPy
from treefold._types import Array, DType

_DLPACK_CPU = 1


def _namespace(x: Array) -> Array:
    return x.__array_namespace__() if hasattr(x, "__array_namespace__") else np


class DLPack(NumPy):
    def asked_dtype(self, dtype: DType, x: Array) -> DType:
        return np.from_dlpack(_namespace(x).empty(0, dtype=dtype)).dtype

    def as_array(self, x: Array) -> Array:
        if x.__dlpack_device__()[0] != _DLPACK_CPU:
            raise TypeError(f"a GPU tensor must be torch's, CuPy's or JAX's, not a {type(x)}")
        return np.from_dlpack(x)

    def as_out(self, out: Array) -> Array:
        is_foreign = hasattr(out, "__dlpack__") and not isinstance(out, np.ndarray)
        return super().as_out(self.as_array(out) if is_foreign else out)

    def answer(self, result: Array, x: Array) -> Array:
        return _namespace(x).from_dlpack(np.asarray(result))


LIBRARY = DLPack()
