"""A call of the library, apart from its arrays."""

import dataclasses
import math
from collections.abc import Sequence
from typing import TypeVar

import jax.numpy as jnp
from jax.core import ShapedArray

from treefold import _native
from treefold._catalog import OPS
from treefold._types import Attributes, DType, Shape

T = TypeVar("T")

_FLOATS = [jnp.dtype(name) for name in ("float16", "bfloat16", "float32", "float64")]
_INTEGERS = [jnp.dtype(name) for name in ("bool", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8")]


def narrower_dtypes(dtype: DType) -> list[DType]:
    """Those of the same kind that the kernels can widen to `dtype`, exactly, as they read."""
    kind = _FLOATS if dtype in _FLOATS else _INTEGERS if dtype in _INTEGERS else []
    return [n for n in kind if n.itemsize < dtype.itemsize and jnp.can_cast(n, dtype)]


@dataclasses.dataclass(frozen=True)
class Call:
    """Operands and results for each element have one rank. Those for each row lack the axes."""

    op: str
    axes: tuple[int, ...]  # Ascending, and none negative.
    attributes: Attributes = ()  # All of them, in the catalog's order.
    dtype: str | None = None  # What the data is converted to as it is read.
    inputs: tuple[int, ...] = (0,)  # Which of the op's inputs each operand is.
    num_outputs: int = 1
    overwrite: bool = False  # Whether a map should write over its first operand, a temporary.

    def kept(self, for_each_axis: Sequence[T]) -> tuple[T, ...]:
        return tuple(item for axis, item in enumerate(for_each_axis) if axis not in self.axes)

    def row_length(self, shape: Shape) -> int:
        return math.prod(shape[axis] for axis in self.axes)

    def with_gaps(self, operands: Sequence[T]) -> list[T | None]:
        """The op's inputs, with None for the absent ones."""
        present = dict(zip(self.inputs, operands, strict=True))
        return [present.get(number) for number in range(self.inputs[-1] + 1)]

    def for_each_element(self, operands: Sequence[T]) -> list[T]:
        """Those that broadcast together, to the call's shape."""
        inputs = OPS[self.op].inputs
        pairs = zip(self.inputs, operands, strict=True)
        return [x for number, x in pairs if not inputs[number].is_for_each_row]

    def infer(self, operands: Sequence[ShapedArray]) -> list[str]:
        """Each result's dtype. Raises what the library finds wrong."""
        # A size of 1 stands for the symbolic ones of jax.export.
        shapes = [[n if isinstance(n, int) else 1 for n in x.shape] for x in operands]
        dtypes = [x.dtype.name for x in operands]
        inputs = self.with_gaps(list(map(_native.Tensor.without_data, shapes, dtypes)))
        call = _native.Call(
            OPS[self.op], inputs, self.axes, self.dtype, False, self.attributes, None, None
        )
        return [call.infer_output(i)[1] for i in range(self.num_outputs)]
