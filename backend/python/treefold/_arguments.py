"""What direct, sharded and JAX calls all do with their arguments."""

import operator
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, get_args

from treefold._native import Op
from treefold._types import Array

Reduction: TypeAlias = Literal["none", "sum", "mean"]

_REDUCTIONS = get_args(Reduction)


def check_reduction(reduction: str) -> None:
    if reduction not in _REDUCTIONS:
        raise ValueError(f"reduction must be one of {_REDUCTIONS}, not {reduction!r}")


def check_call(op: Op, inputs: Sequence[Array], axis: object) -> None:
    """Raises for the mistakes that the library would accept, or would name less clearly."""
    if op.takes_one_axis and isinstance(axis, tuple):
        raise TypeError(f"{op.name} takes one axis or None, not a tuple")
    if (op.is_map or op.pairs_vectors) and any(x is None for x in inputs):
        raise TypeError(f"each input of {op.name} must be an array, not None")


def check_map_dtype(op: Op, name: str) -> None:
    if name == "float64" and name not in op.dtypes:
        raise TypeError(
            f"{op.name} has no float64 kernel: pass dtype=float32, or arrays of a narrower float. "
            "Python's numbers and lists, and integer arrays, are read as float64"
        )


def is_number(x: object) -> bool:
    """Whether it is Python's own, and so takes no part in promotion. NumPy's scalars do."""
    return type(x) in (float, int, bool)


def paired_vectors(first: Array, second: Array, axis: Any) -> list[Array]:
    """Lines up two arrays as NumPy's vecdot does, where `axis` counts in each of them.

    In the arrays returned, it counts as it does in their broadcast shape.
    """
    axis = operator.index(axis)
    least, most = sorted([first.ndim, second.ndim])
    if not -least <= axis < least:
        from numpy.exceptions import AxisError

        raise AxisError(f"axis {axis} is outside [{-least}, {least})")
    lengths = first.shape[axis], second.shape[axis]
    if lengths[0] != lengths[1]:
        raise ValueError(f"the vectors have different lengths, {lengths[0]} and {lengths[1]}")

    def with_full_rank(x: Array) -> Array:
        added = most - x.ndim
        if added == 0 or axis < 0:
            return x
        x = x[(None,) * added]
        for place in range(axis + added, axis, -1):
            x = x.swapaxes(place, place - 1)
        return x

    return [with_full_rank(first), with_full_rank(second)]
