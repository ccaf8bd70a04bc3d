"""Follows an array's axes through an equation of a jaxpr."""

import math
from typing import TypeAlias

import jax
from jax.extend.core import JaxprEqn

from treefold._types import Shape

# For each axis of an operand, the axis of the result that it becomes, if any.
AxisMap: TypeAlias = list[int | None]
# For each sharded axis, among how many devices.
Splits: TypeAlias = dict[int, int]


def axis_map(equation: JaxprEqn, operand: int, shape: Shape, result: Shape) -> AxisMap:
    """An axis of size 1 that is broadcast to a greater size becomes none."""
    params = equation.params
    match equation.primitive.name:
        case "broadcast_in_dim":
            return _where_sizes_agree(shape, params["broadcast_dimensions"], result)
        case "transpose":
            return [params["permutation"].index(axis) for axis in range(len(shape))]
        case "reshape":
            return _reshaped(shape, result)
        case "dot_general":
            contracted, batch = (axes[operand] for axes in params["dimension_numbers"])
            free = [axis for axis in range(len(shape)) if axis not in (*contracted, *batch)]
            first_free = len(result) - len(free) if operand else len(batch)
            places = {axis: first_free + i for i, axis in enumerate(free)}
            places |= {axis: i for i, axis in enumerate(batch)}
            return [places.get(axis) for axis in range(len(shape))]
        case name if name.startswith(("reduce", "arg")) and "axes" in params:
            kept = [axis for axis in range(len(shape)) if axis not in params["axes"]]
            return [kept.index(axis) if axis in kept else None for axis in range(len(shape))]
    return matching_axes(shape, result)


def matching_axes(shape: Shape, result: Shape) -> AxisMap:
    """Exact for element-wise ops. Between ranks, a guess: axes of one size are the same."""
    if len(shape) == len(result):
        return [axis if size != 1 or result[axis] == 1 else None for axis, size in enumerate(shape)]
    if shape[1:] == result:  # A step of a scan.
        return [None, *range(len(result))]
    return [result.index(size) if size in result else None for size in shape]


def splits_of(sharding: object) -> Splits:
    if not isinstance(sharding, jax.NamedSharding):
        return {}
    sizes = sharding.mesh.shape
    # A spec that has either of these cannot be iterated.
    spec = sharding.spec.update(unreduced=frozenset(), reduced=frozenset())
    ways = (math.prod(sizes.get(name, 1) for name in jax.tree.leaves(p)) for p in spec)
    return {axis: count for axis, count in enumerate(ways) if count > 1}


def _where_sizes_agree(shape: Shape, places: Shape, result: Shape) -> AxisMap:
    return [
        place if size == result[place] else None for size, place in zip(shape, places, strict=True)
    ]


def _reshaped(shape: Shape, result: Shape) -> AxisMap:
    """An axis becomes the one that starts at the same element."""
    starts = {math.prod(result[:axis]): axis for axis in range(len(result)) if result[axis] > 1}
    return [starts.get(math.prod(shape[:axis])) for axis in range(len(shape))]
