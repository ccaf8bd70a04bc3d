"""What the rules need from an array library."""

import abc
from collections.abc import Sequence
from typing import Literal, TypeAlias

from treefold._catalog import OPS
from treefold._dtypes import is_complex
from treefold._native import Op
from treefold._types import Array, Attributes, Shape

Operator: TypeAlias = Literal["+", "-", "*", "/"]

# The map that each is, and its attributes.
MAPS: dict[Operator, tuple[Op, Attributes]] = {
    "+": (OPS["add"], (1.0,)),
    "-": (OPS["add"], (-1.0,)),
    "*": (OPS["multiply"], ()),
    "/": (OPS["divide"], ()),
}


class Host(abc.ABC):
    """Each method is exact or is an op of the catalog, and the library can differentiate it.

    Dtypes are names. Arrays have the rank of the call, or else no axes. Beside these methods, rules
    use an array's `shape`, `dtype`, `reshape` and `clip`, `abs`, comparisons, and masks' logic.
    """

    @abc.abstractmethod
    def run(
        self,
        op: Op,
        inputs: Sequence[Array | float | None],
        axes: tuple[int, ...],
        dtype: str | None,
        attributes: Attributes,
        count: int = 1,
        overwrite: bool = False,
    ) -> Sequence[Array]:
        """The op's first `count` outputs. Inputs and outputs for each row keep the reduced axes.

        With `overwrite`, the first input is a temporary that could hold the result.
        """

    def combine(
        self, operator: Operator, x: Array, y: Array, dtype: str, overwrite: bool = False
    ) -> Array:
        """Most steps of a rule are these, so a library may have a quicker way to the same bits."""
        op, attributes = MAPS[operator]
        return self.run(op, [x, y], (), dtype, attributes, 1, overwrite)[0]

    @abc.abstractmethod
    def cast(self, x: Array, dtype: str) -> Array:
        """The library's own conversion, for integers and complex numbers."""

    def convert(self, x: Array, dtype: str) -> Array:
        """To floats, as the kernels round. XLA may flush subnormals, or skip the rounding."""
        if is_complex(dtype):
            return self.cast(x, dtype)
        return self.combine("*", x, 1.0, dtype)

    @abc.abstractmethod
    def constant(self, value: float, dtype: str, like: Array) -> Array:
        """An array with no axes, on the device of `like`."""

    @abc.abstractmethod
    def broadcast(self, x: Array, shape: Shape) -> Array: ...

    @abc.abstractmethod
    def select(self, mask: Array, x: Array, otherwise: Array | float) -> Array:
        """Two arrays have one dtype, here and in `equal`. All may broadcast."""

    def equal(self, x: Array, y: Array | float) -> Array:
        return x == y

    def unequal(self, x: Array, y: Array | float) -> Array:
        return ~self.equal(x, y)

    @abc.abstractmethod
    def positions(self, shape: Shape, like: Array) -> Array:
        """0, 1, 2 and so on in row-major order, with the dtype and device of `like`."""

    def at_least_zero(self, size: float) -> float:
        """For a number that was computed from sizes, which a tracer may have made symbolic."""
        return max(size, 0)

    def is_known_to_be_nonzero(self, x: Array) -> bool:
        """Whether no element is 0 or NaN. False if finding out means waiting, or tracing."""
        return False

    def other_factors(self, x: Array, axes: tuple[int, ...]) -> Array | None:
        """For each element, the product of the rest of its row, found with no division.

        It is in float32 if `x` has 16 bits. None unless the gradient will be differentiated in
        turn, which at zeros needs this form.
        """
        return None
