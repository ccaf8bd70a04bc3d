"""What a rule knows of its call, and the arithmetic that it is written in."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from treefold._catalog import OPS
from treefold._derivatives.host import Host, Operator
from treefold._dtypes import accumulator, is_integer, name_of
from treefold._native import Op
from treefold._types import Array, Attributes, Shape

Operand: TypeAlias = "Value | float"

_SUM, _MEAN = OPS["sum"], OPS["mean"]


class ArrayType(NamedTuple):
    shape: Shape
    dtype: str

    @classmethod
    def of(cls, x: Array) -> ArrayType | None:
        return None if x is None else cls(x.shape, name_of(x.dtype))


class Forward:
    """The call that is being differentiated, apart from its arrays and attributes.

    It holds all that follows from those types and shapes, so that calls can share one.

    Attributes:
        inputs: For each of the op's, with None for those that were left out. `wanted` likewise.
        shape: What they broadcast to.
        axes: The reduced ones, none negative. A map has none.
        length: Of a whole row, even if `shape` is that of a shard.
        dtype: The one that the call asked for, or else that in which it read its first input.
        dropped_shape, kept_shape: Of an output for each row, without and with `keepdims`.
    """

    def __init__(
        self,
        inputs: tuple[ArrayType | None, ...],
        wanted: tuple[bool, ...],
        shape: Shape,
        axes: tuple[int, ...],
        length: int,
        asked_dtype: str | None,
    ) -> None:
        self.inputs, self.wanted = inputs, wanted
        self.shape, self.axes, self.length = shape, axes, length
        first = inputs[0]
        assert first is not None
        self.dtype = asked_dtype or ("float64" if is_integer(first.dtype) else first.dtype)
        self.accumulator = accumulator(self.dtype)
        self.dropped_shape = tuple([size for axis, size in enumerate(shape) if axis not in axes])
        self.kept_shape = tuple([1 if axis in axes else size for axis, size in enumerate(shape)])


class Context:
    """A backward pass.

    Attributes:
        dtype: That of the call.
        accumulator: What rules compute in: float32 if `dtype` has 16 bits, and else `dtype`.
    """

    def __init__(self, host: Host, forward: Forward) -> None:
        self.host, self.forward = host, forward
        self.shape, self.axes, self.length = forward.shape, forward.axes, forward.length
        self.wanted, self.dtype, self.accumulator = (
            forward.wanted,
            forward.dtype,
            forward.accumulator,
        )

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

    def aligned(self, array: Array, is_for_each_row: bool) -> Value:
        shape = array.shape
        if len(shape) == len(self.shape):
            return Value(self, array)
        if is_for_each_row and shape == self.forward.dropped_shape:
            return Value(self, array.reshape(*self.forward.kept_shape))
        return Value(self, array.reshape(*self.aligned_shape(shape, is_for_each_row)))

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
        given = tuple(map(attributes.get, op.attribute_names)) if attributes else ()
        values = op.read_attributes(given)
        return self.call(op, inputs, values, dtype or self.accumulator, count, axes)

    def call(
        self,
        op: Op,
        inputs: Sequence[Operand | None],
        attributes: Attributes,
        dtype: str,
        count: int,
        axes: tuple[int, ...] | None = None,
    ) -> list[Value]:
        """Likewise, with all of the op's attributes in their order."""
        axes = () if op.is_map else self.axes if axes is None else axes
        arrays = [x.array if isinstance(x, Value) else x for x in inputs]
        return [Value(self, y) for y in self.host.run(op, arrays, axes, dtype, attributes, count)]

    def run(self, name: str, *inputs: Operand | None, **options: Any) -> Value:
        return self.outputs(name, *inputs, count=1, **options)[0]

    def sum(self, x: Value) -> Value:
        return Value(self, self.host.run(_SUM, [x.array], self.axes, self.accumulator, ())[0])

    def mean(self, x: Value) -> Value:
        return Value(self, self.host.run(_MEAN, [x.array], self.axes, self.accumulator, ())[0])

    def count(self, mask: Value) -> Value:
        """For each row, as integers."""
        return Value(self, self.host.run(_SUM, [mask.array], self.axes, None, ())[0])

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


def _unwrapped(x: Operand) -> Array:
    return x.array if isinstance(x, Value) else x


def _arithmetic(symbol: Operator, overwrite: bool = False) -> Callable[[Value, Operand], Value]:
    def method(x: Value, y: Operand) -> Value:
        c, other = x.context, y.array if isinstance(y, Value) else y
        array = c.host.combine(symbol, x.array, other, c.accumulator, overwrite)
        return x if array is x.array else Value(c, array)

    return method


class Value:
    """An array in a rule. Its arithmetic is that of the map ops, in the accumulator's dtype.

    `x -= y` and its kin may overwrite x, which must be a temporary with the result's shape.
    A Value is always true, so `grad and f(grad)` passes on the None of an unused output.
    """

    __slots__ = ("array", "context")

    def __init__(self, context: Context, array: Array) -> None:
        self.context, self.array = context, array

    __add__ = __radd__ = _arithmetic("+")
    __sub__ = _arithmetic("-")
    __mul__ = __rmul__ = _arithmetic("*")
    __truediv__ = _arithmetic("/")
    __isub__ = _arithmetic("-", overwrite=True)
    __imul__ = _arithmetic("*", overwrite=True)
    __itruediv__ = _arithmetic("/", overwrite=True)

    def __rsub__(self, other: float) -> Value:
        c = self.context
        return Value(c, c.host.combine("-", float(other), self.array, c.accumulator))

    def __neg__(self) -> Value:
        return self * -1

    def __abs__(self) -> Value:
        return Value(self.context, abs(self.array))

    def __lt__(self, bound: float) -> Value:
        return Value(self.context, self.array < bound)

    def __gt__(self, bound: float) -> Value:
        return Value(self.context, self.array > bound)

    def __and__(self, other: Value) -> Value:
        return Value(self.context, self.array & other.array)

    def __or__(self, other: Value) -> Value:
        return Value(self.context, self.array | other.array)

    def __invert__(self) -> Value:
        return Value(self.context, ~self.array)

    def equals(self, other: Operand) -> Value:
        return Value(self.context, self.context.host.equal(self.array, _unwrapped(other)))

    def differs_from(self, other: Operand) -> Value:
        return Value(self.context, self.context.host.unequal(self.array, _unwrapped(other)))

    def is_nan(self) -> Value:
        return Value(self.context, self.array != self.array)

    def is_not_nan(self) -> Value:
        return Value(self.context, self.array == self.array)

    def at_least_one(self) -> Value:
        """For counts."""
        return Value(self.context, self.array.clip(1))

    def or_infinity(self) -> Value:
        """A divisor that gives a quotient of 0 where it is 0, as at the kink of a norm."""
        return self.context.select(self.differs_from(0), self, math.inf)

    def converted(self, dtype: str) -> Value:
        if name_of(self.array.dtype) == dtype:
            return self
        return Value(self.context, self.context.host.convert(self.array, dtype))

    def widened(self) -> Value:
        return self.converted(self.context.accumulator)

    def reshaped(self, shape: Shape) -> Value:
        """Only adds or removes axes of size 1."""
        return (
            self
            if self.array.ndim == len(shape)
            else Value(self.context, self.array.reshape(shape))
        )

    def broadcast(self, shape: Shape) -> Value:
        if self.array.shape == shape:
            return self
        return Value(self.context, self.context.host.broadcast(self.array, shape))

    def axes_beyond(self, shape: Shape) -> tuple[int, ...]:
        """The axes along which an array of `shape` would have to repeat to match this one."""
        mine = self.array.shape
        return tuple([axis for axis, size in enumerate(mine) if size != 1 and shape[axis] == 1])


def sum_of(*terms: Value | None) -> Value | None:
    """The sum of those that are not None."""
    present = [term for term in terms if term is not None]
    return functools.reduce(operator.add, present) if present else None
