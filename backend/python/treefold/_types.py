"""The types of arguments and results. They import no array library."""

from typing import Any, Protocol, TypeAlias

# Of the input's own library, which a type checker may not have installed.
Array: TypeAlias = Any
DType: TypeAlias = Any

Axes: TypeAlias = int | tuple[int, ...] | None
Pair: TypeAlias = tuple[Array, Array]
Shape: TypeAlias = tuple[int, ...]


class Entry(Protocol):
    """An op as a function."""

    def __call__(
        self,
        x: Array,
        axis: Axes,
        dtype: DType,
        keepdims: bool,
        parameter: float | None,
        out: Array,
        /,
        *other_inputs: Array,
    ) -> Array: ...
