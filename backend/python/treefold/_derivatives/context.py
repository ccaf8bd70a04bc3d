"""What a rule knows of its call, and the arithmetic that it is written in."""

from __future__ import annotations

import functools
import math
import operator
from typing import Any, NamedTuple, TypeAlias

from treefold._catalog import OPS
from treefold._derivatives.host import Host
from treefold._dtypes import accumulator, is_integer, name_of
from treefold._native import Op
from treefold._types import Array, Attributes, Shape

Operand: TypeAlias = "Value | float"

_ADD, _MULTIPLY, _DIVIDE = OPS["add"], OPS["multiply"], OPS["divide"]
_SUM, _MEAN = OPS["sum"], OPS["mean"]


class ArrayType(NamedTuple):
    shape: Shape
    dtype: str

    @classmethod
    def of(cls, x: Array) -> ArrayType | None:
        return None if x is None else cls(x.shape, name_of(x.dtype))


class Forward(NamedTuple):
    """The call that is being differentiated, apart from its arrays.

    Attributes:
        inputs: For each of the op's, with None for those that were left out. `wanted` likewise.
        shape: What they broadcast to.
        axes: The reduced ones, none negative. A map has none.
        length: Of a whole row, even if `shape` is that of a shard.
        asked_dtype: The call's `dtype` argument.
    """

    op: Op
    inputs: tuple[ArrayType | None, ...]
    wanted: tuple[bool, ...]
    shape: Shape
    axes: tuple[int, ...]
    length: int
    asked_dtype: str | None
    attributes: Attributes


def _unwrapped(x: Operand | None) -> Array:
    return x.array if isinstance(x, Value) else x


class Context:
    """A backward pass.

    Attributes:
        dtype: That of the call.
        accumulator: What rules compute in: float32 if `dtype` has 16 bits, and else `dtype`.
    """

    def __init__(self, host: Host, forward: Forward) -> None:
        self.host, self.forward = host, forward
        self.shape, self.axes, self.length = forward.shape, forward.axes, forward.length
        self.wanted = forward.wanted
        first = forward.inputs[0]
        assert first is not None
        self.dtype = forward.asked_dtype or ("float64" if is_integer(first.dtype) else first.dtype)
        self.accumulator = accumulator(self.dtype)

    def computing_in(self, dtype: str) -> Context:
        """The same pass, with another accumulator for the values that it makes."""
        context = Context(self.host, self.forward)
        context.accumulator = dtype
        return context

    def aligned_shape(self, shape: Shape, is_for_each_row: bool = False) -> Shape:
        """The shape with axes of size 1 added, so that it has the call's rank."""
        rank = len(self.shape)
        if len(shape) == rank:
            return shape
        if not is_for_each_row:
            return (1,) * (rank - len(shape)) + tuple(shape)
        sizes = iter((1,) * (rank - len(self.axes) - len(shape)) + tuple(shape))
        return tuple([1 if axis in self.axes else next(sizes) for axis in range(rank)])

    def aligned(self, array: Array | None, is_for_each_row: bool) -> Value | None:
        if array is None:
            return None
        if array.ndim != len(self.shape):
            array = array.reshape(self.aligned_shape(array.shape, is_for_each_row))
        return Value(self, array)

    def outputs(
        self,
        name: str,
        *inputs: Operand | None,
        count: int,
        axes: tuple[int, ...] | None = None,
        dtype: str | None = None,
        **attributes: Any,
    ) -> list[Value]:
        """The first outputs of an op. By default it reduces the call's axes, in the accumulator."""
        op = OPS[name]
        axes = () if op.is_map else self.axes if axes is None else axes
        given = tuple([attributes.get(key) for key in op.attribute_names]) if attributes else ()
        values = op.read_attributes(given)
        arrays = [_unwrapped(x) for x in inputs]
        outputs = self.host.run(op, arrays, axes, dtype or self.accumulator, values, count)
        return [Value(self, output) for output in outputs]

    def run(self, name: str, *inputs: Operand | None, **options: Any) -> Value:
        return self.outputs(name, *inputs, count=1, **options)[0]

    def sum(self, x: Value) -> Value:
        return self._reduce(_SUM, x, self.accumulator)

    def mean(self, x: Value) -> Value:
        return self._reduce(_MEAN, x, self.accumulator)

    def count(self, mask: Value) -> Value:
        """For each row, as integers."""
        return self._reduce(_SUM, mask, None)

    def _reduce(self, op: Op, x: Value, dtype: str | None) -> Value:
        return Value(self, self.host.run(op, [x.array], self.axes, dtype, ())[0])

    def select(self, mask: Value, x: Value, otherwise: Operand = 0) -> Value:
        return Value(self, self.host.select(mask.array, x.array, _unwrapped(otherwise)))

    def read(self, x: Value) -> Value:
        """A reduction's input, rounded to the call's dtype as the kernel rounded it."""
        return x.converted(self.dtype)

    def zero(self, like: Value) -> Value:
        zero = Value(self, self.host.constant(0, self.accumulator, like.array))
        return zero.reshaped(self.aligned_shape(()))

    def is_at(self, index: Value) -> Value:
        """For each element, whether it is at its row's `index`."""
        sizes = tuple([size if axis in self.axes else 1 for axis, size in enumerate(self.shape)])
        return index.equals(Value(self, self.host.positions(sizes, index.array)))


class Value:
    """An array in a rule. Its arithmetic is that of the map ops, in the accumulator's dtype.

    `x -= y` and its kin may overwrite x, which must be a temporary with the result's shape.
    A Value is always true, so `grad and f(grad)` passes on the None of an unused output.
    """

    __slots__ = ("array", "context")

    def __init__(self, context: Context, array: Array) -> None:
        self.context, self.array = context, array

    def _map(
        self, op: Op, x: Operand, y: Operand, *attributes: float, overwrite: bool = False
    ) -> Value:
        context, inputs = self.context, [_unwrapped(x), _unwrapped(y)]
        (result,) = context.host.run(op, inputs, (), context.accumulator, attributes, 1, overwrite)
        return Value(context, result)

    def __add__(self, other: Operand) -> Value:
        return self._map(_ADD, self, other, 1.0)

    def __sub__(self, other: Operand) -> Value:
        return self._map(_ADD, self, other, -1.0)

    def __rsub__(self, other: float) -> Value:
        return self._map(_ADD, other, self, -1.0)

    def __isub__(self, other: Operand) -> Value:
        return self._map(_ADD, self, other, -1.0, overwrite=True)

    def __mul__(self, other: Operand) -> Value:
        return self._map(_MULTIPLY, self, other)

    def __imul__(self, other: Operand) -> Value:
        return self._map(_MULTIPLY, self, other, overwrite=True)

    def __truediv__(self, other: Operand) -> Value:
        return self._map(_DIVIDE, self, other)

    def __itruediv__(self, other: Operand) -> Value:
        return self._map(_DIVIDE, self, other, overwrite=True)

    def __neg__(self) -> Value:
        return self * -1

    __radd__ = __add__
    __rmul__ = __mul__

    def _with(self, array: Array) -> Value:
        return Value(self.context, array)

    def __abs__(self) -> Value:
        return self._with(abs(self.array))

    def __lt__(self, bound: float) -> Value:
        return self._with(self.array < bound)

    def __gt__(self, bound: float) -> Value:
        return self._with(self.array > bound)

    def __and__(self, other: Value) -> Value:
        return self._with(self.array & other.array)

    def __or__(self, other: Value) -> Value:
        return self._with(self.array | other.array)

    def __invert__(self) -> Value:
        return self._with(~self.array)

    def equals(self, other: Operand) -> Value:
        return self._with(self.context.host.equal(self.array, _unwrapped(other)))

    def is_nan(self) -> Value:
        return self._with(self.array != self.array)

    def or_infinity(self) -> Value:
        """A divisor that gives a quotient of 0 where it is 0, as at the kink of a norm."""
        return self.context.select(~self.equals(0), self, math.inf)

    def converted(self, dtype: str) -> Value:
        if name_of(self.array.dtype) == dtype:
            return self
        return self._with(self.context.host.convert(self.array, dtype))

    def widened(self) -> Value:
        return self.converted(self.context.accumulator)

    def reshaped(self, shape: Shape) -> Value:
        """Only adds or removes axes of size 1."""
        return self if self.array.ndim == len(shape) else self._with(self.array.reshape(shape))

    def broadcast(self, shape: Shape) -> Value:
        if self.array.shape == shape:
            return self
        return self._with(self.context.host.broadcast(self.array, shape))

    def axes_beyond(self, shape: Shape) -> tuple[int, ...]:
        """The axes along which an array of `shape` would have to repeat to match this one."""
        if self.array.shape == shape:
            return ()
        sizes = enumerate(zip(self.array.shape, shape, strict=True))
        return tuple([axis for axis, (mine, other) in sizes if other == 1 and mine != 1])


def sum_of(*terms: Value | None) -> Value | None:
    """The sum of those that are not None."""
    present = [term for term in terms if term is not None]
    return functools.reduce(operator.add, present) if present else None
