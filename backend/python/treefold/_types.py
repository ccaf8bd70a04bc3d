"""The types of arguments and results. They import no array library."""

from typing import Any, Protocol, TypeAlias

# Of the input's own library, which a type checker may not have installed.
Array: TypeAlias = Any
DType: TypeAlias = Any

Axes: TypeAlias = int | tuple[int, ...] | None
Pair: TypeAlias = tuple[Array, Array]
Shape: TypeAlias = tuple[int, ...]
# The values of an op's attributes, in the catalog's order.
Attributes: TypeAlias = tuple[float, ...]


class Entry(Protocol):
    """An op as a function. It takes all of the op's inputs, and then its attributes."""

    def __call__(
        self, axis: Axes, dtype: DType, keepdims: bool, out: Array, /, *arguments: Array
    ) -> Array: ...
