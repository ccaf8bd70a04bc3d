"""JAX's arrays, as the rules of treefold/_derivatives use them."""

import math
from collections.abc import Sequence
from typing import Any, TypeGuard

import jax
import jax.numpy as jnp
from jax import Array, lax

from treefold._derivatives import Host
from treefold._native import Op
from treefold._types import Attributes, Shape
from treefold.jax._primitives import expand, run, spread


def _is_array(x: object) -> TypeGuard[Array]:
    """JAX passes a constant as a NumPy array."""
    return hasattr(x, "shape")


def _without(x: Array, axes: Sequence[int]) -> Array:
    """`squeeze` as a reshape, whose transpose is not a broadcast."""
    return x.reshape([size for axis, size in enumerate(x.shape) if axis not in axes])


class JaxHost(Host):
    """XLA does no arithmetic for it: that would flush subnormals, and contract products."""

    def run(
        self,
        op: Op,
        inputs: Sequence[Any],
        axes: tuple[int, ...],
        dtype: str | None,
        attributes: Attributes,
        count: int = 1,
        overwrite: bool = False,
    ) -> list[Array]:
        def operand(x: Any, is_for_each_row: bool) -> Any:
            if jax.export.is_symbolic_dim(x):
                return jnp.asarray(x)
            return _without(x, axes) if is_for_each_row and _is_array(x) else x

        pairs = zip(inputs, op.inputs, strict=False)
        operands = [operand(x, each.is_for_each_row) for x, each in pairs]
        outputs = run(
            op.name,
            *operands,
            axes=axes,
            attributes=attributes,
            dtype=dtype,
            num_outputs=count,
            overwrite=overwrite,
        )
        results = zip(outputs, op.outputs, strict=False)
        return [expand(y, axes) if each.is_for_each_row else y for y, each in results]

    def cast(self, x: Array, dtype: str) -> Array:
        return x.astype(jax.dtypes.canonicalize_dtype(dtype))

    def constant(self, value: float, dtype: str, like: Array) -> Array:
        return lax.full_like(like, value, dtype, ())

    def broadcast(self, x: Array, shape: Shape) -> Array:
        axes = tuple(axis for axis, size in enumerate(shape) if x.shape[axis] != size)
        return spread(_without(x, axes), axes, shape) if axes else x

    def select(self, mask: Array, x: Array, otherwise: Array | float) -> Array:
        # The broadcasts of `where` would transpose to XLA's sums.
        arrays = [each for each in (mask, x, otherwise) if _is_array(each)]
        shape = lax.broadcast_shapes(*(each.shape for each in arrays))
        if _is_array(otherwise):
            otherwise = self.broadcast(otherwise, shape)
        return jnp.where(mask, self.broadcast(x, shape), otherwise)

    def equal(self, x: Array, y: Array | float) -> Array:
        """Floats are compared by their bits, since XLA takes a subnormal for 0 on the CPU."""
        if not jnp.issubdtype(x.dtype, jnp.floating):
            return x == y
        if not _is_array(y) and y == 0:  # LLVM would turn that test of the bits into one of floats.
            return ~run("any", x)[0]

        def bits(floats: Array | float) -> Array:
            unsigned = f"uint{8 * x.dtype.itemsize}"
            return lax.bitcast_convert_type(jnp.asarray(floats, x.dtype), unsigned)

        are_zeros = (bits(x) | bits(y)) << 1 == 0  # Of either sign.
        return ((bits(x) == bits(y)) & ~jnp.isnan(x)) | are_zeros

    def positions(self, shape: Shape, like: Array) -> Array:
        return lax.iota(like.dtype, math.prod(shape)).reshape(shape)

    def at_least_zero(self, size: Any) -> Any:
        return jnp.maximum(size, 0) if isinstance(size, Array) else max(size, 0)


HOST = JaxHost()
