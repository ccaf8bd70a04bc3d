"""Direct calls on each array library. A library's module is imported when its arrays are seen."""

import functools
import importlib
import sys

from treefold._libraries.base import Library, Request
from treefold._native import Op
from treefold._types import Array, Axes, DType

# The module and the class of each library's arrays. NumPy takes all the rest.
_ARRAY_CLASSES = [("torch", "Tensor"), ("cupy", "ndarray"), ("jax", "Array")]


@functools.cache
def _library(name: str) -> Library:
    library: Library = importlib.import_module(f"{__name__}.{name}").LIBRARY
    return library


def _library_of(x: Array) -> Library:
    for module, array_class in _ARRAY_CLASSES:
        if isinstance(x, getattr(sys.modules.get(module), array_class, ())):
            return _library(module)
    return _library("numpy")


def call(op: Op, x: Array, axis: Axes, dtype: DType, keepdims: bool, out: Array) -> Array:
    """Serves every call that the extension does not serve by itself."""
    outs = None if out is None else (out,) if op.num_outputs == 1 else out
    if outs is not None and not (isinstance(outs, tuple) and len(outs) == op.num_outputs):
        raise TypeError(f"out must be a tuple of {op.num_outputs} arrays for {op.name}")
    results = _library_of(x).call(Request(op, axis, keepdims), x, dtype, outs)
    return results[0] if op.num_outputs == 1 else tuple(results)
