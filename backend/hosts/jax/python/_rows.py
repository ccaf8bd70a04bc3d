"""The steps that the derivatives of the fused ops share."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
from jax import Array
from jax.interpreters import ad

from treefold._types import Shape
from treefold.jax._call import Call
from treefold.jax._primitives import expand, run, spread, total

Tangent: TypeAlias = Any  # An array, or ad.Zero.


@dataclasses.dataclass(frozen=True)
class Rows:
    """Arithmetic along the rows of a call."""

    call: Call
    shape: Shape

    @property
    def parameter(self) -> float:
        assert self.call.parameter is not None
        return self.call.parameter

    def length(self, like: Array) -> Array:
        length = math.prod(jnp.asarray(self.shape[axis], like.dtype) for axis in self.call.axes)
        return jnp.asarray(length, like.dtype)

    def run(self, op: str, *inputs: Array | None, parameter: float | None = None) -> Array:
        return run(op, *inputs, axes=self.call.axes, parameter=parameter)[0]

    def sum(self, x: Array) -> Array:
        return total(x, self.call.axes)

    def mean(self, x: Array) -> Array:
        return self.run("mean", x)

    def fill(self, x: Array) -> Array:
        """Broadcasts a number for each row, or any operand, to one for each element."""
        x = x if x.ndim == len(self.shape) else expand(x, self.call.axes)
        axes = tuple(axis for axis, size in enumerate(self.shape) if x.shape[axis] != size)
        sizes = [size for axis, size in enumerate(x.shape) if axis not in axes]
        return spread(x.reshape(sizes), axes, self.shape)

    def deviations(self, x: Array) -> Array:
        """The second step takes out the rounding error of a large mean."""
        rough = x - self.fill(self.mean(x))
        return rough - self.fill(self.mean(rough))

    def over(self, x: Array, size: Array) -> Array:
        """x over its row's size. A row of size 0 has only zeros, and keeps them."""
        return x / self.fill(jnp.where(size == 0, 1, size))


def jvp_of_formula(
    formula: Callable[..., Any], operands: Sequence[Array], tangents: Sequence[Tangent]
) -> tuple[Any, Any]:
    """`jax.jvp`, which makes no arrays for the tangents that are zero."""
    moving = {i: t for i, t in enumerate(tangents) if not isinstance(t, ad.Zero)}

    def of_moved(moved: dict[int, Array]) -> Any:
        return formula(*(moved.get(i, x) for i, x in enumerate(operands)))

    results, changes = jax.jvp(of_moved, [{i: operands[i] for i in moving}], [moving])
    return results, changes
