"""Dtypes by name, which is the same in every array library."""

import functools
from collections.abc import Iterable

from treefold._types import DType

_FLOAT_BYTES = {"float16": 2, "bfloat16": 2, "float32": 4, "float64": 8}
# The bytes of the narrowest float that NumPy takes to hold each. Others need float64.
_BYTES_TO_HOLD = _FLOAT_BYTES | {"bool": 2, "int8": 2, "uint8": 2, "int16": 4, "uint16": 4}


@functools.lru_cache(typed=True)  # NumPy takes microseconds to print a dtype.
def name_of(dtype: DType) -> str:
    return str(dtype).removeprefix("torch.")


def is_integer(name: str) -> bool:
    """Bool counts as one."""
    return name.startswith(("bool", "int", "uint"))


def is_float(name: str) -> bool:
    return name in _FLOAT_BYTES


def is_complex(name: str) -> bool:
    return name.startswith("complex")


def accumulator(name: str) -> str:
    """What the kernels compute in, for a call of this dtype."""
    return "float32" if _FLOAT_BYTES.get(name) == 2 else name


def promoted_float(names: Iterable[str]) -> str:
    """The dtype of a map's result: NumPy's promotion, and float64 if no array has floats.

    A dtype that no map reads is returned as it is, for the library to refuse by name.
    """
    distinct = set(names)
    for name in distinct:
        if not (is_float(name) or is_integer(name)):
            return name
    floats = set(filter(is_float, distinct))
    if not floats:
        return "float64"
    size = max(_BYTES_TO_HOLD.get(name, 8) for name in distinct)
    if size == 2 and len(floats) == 1:
        return floats.pop()
    return "float64" if size == 8 else "float32"
