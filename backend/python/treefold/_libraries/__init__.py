"""Direct calls on each array library. A library's module is imported when its arrays are seen."""

import functools
import importlib
import sys

from treefold._arguments import is_number
from treefold._libraries.base import Arrays, Library, sets_device
from treefold._types import Array

# The module and the class of each library's arrays.
_ARRAY_CLASSES = [
    ("torch", "Tensor"),
    ("numpy", "ndarray"),
    ("numpy", "generic"),
    ("cupy", "ndarray"),
    ("jax", "Array"),
]


@functools.cache
def _library(name: str) -> Library:
    library: Library = importlib.import_module(f"{__name__}.{name}").LIBRARY
    return library


def library_of(x: Array) -> Library:
    for module, array_class in _ARRAY_CLASSES:
        if isinstance(x, getattr(sys.modules.get(module), array_class, ())):
            return _library(module)
    return _library("dlpack" if hasattr(x, "__dlpack__") else "numpy")


def answering_input(inputs: Arrays) -> Array:
    """The input whose library answers a map: NumPy's only if no other has an array there."""
    arrays = [x for x in inputs if not is_number(x)] or inputs
    if len(arrays) == 1:
        return arrays[0]
    foreign = [x for x in arrays if library_of(x) is not _library("numpy")]
    return max(foreign, key=sets_device, default=arrays[0])


def adopt(other: Array, library: Library, like: Array) -> Array:
    """An input of a call, as an array of `library` on the device of its array `like`."""
    source = library_of(other)
    if source is library:
        return library.as_array(other)
    array = source.to_numpy(other)
    if array is None:
        raise TypeError(f"cannot mix a {type(like).__name__} with a {type(other).__name__}")
    return library.from_numpy(array, like)
