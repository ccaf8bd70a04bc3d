from typing import Any, TypeAlias

# Of the input's own library, which a type checker may not have installed.
Array: TypeAlias = Any
DType: TypeAlias = Any

Axes: TypeAlias = int | tuple[int, ...] | None
Pair: TypeAlias = tuple[Array, Array]
Shape: TypeAlias = tuple[int, ...]
