from collections.abc import Callable
from typing import Any, TypeAlias

# Of the input's own library, which a type checker may not have installed.
Array: TypeAlias = Any
DType: TypeAlias = Any

Axes: TypeAlias = int | tuple[int, ...] | None
Pair: TypeAlias = tuple[Array, Array]
Shape: TypeAlias = tuple[int, ...]

# An op as a function of (inputs, axis, dtype, keepdims, parameter, out).
Entry: TypeAlias = Callable[[tuple[Array, ...], Axes, DType, bool, float | None, Array], Array]
