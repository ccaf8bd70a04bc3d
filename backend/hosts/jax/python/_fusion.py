"""Predicts which of a program's arrays XLA keeps in memory. In doubt, it says that one is fused."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

from jax.extend.core import JaxprEqn

from treefold._types import Shape
from treefold.jax._axes import AxisMap, Splits

# The way to an equation: its index in each jaxpr, and then which of its own jaxprs is entered.
Path: TypeAlias = tuple[int, ...]

# Kernels read their operands from memory. Kernels and scatters write their results there.
_KERNELS = {
    "conv_general_dilated",
    "sort",
    "top_k",
    "fft",
    "ffi_call",
    "treefold",
    "treefold_tangent",
}
_SCATTERS = {"scatter", "scatter-add"}
_REDUCTIONS = {"reduce_sum", "reduce_prod", "reduce_max", "reduce_min", "argmax", "argmin"}
# XLA does not fuse these into a matrix product.
_NOT_AFTER_PRODUCTS = {"gather", "is_finite"}
# A matrix product with more uses is taken to be stored, which keeps the search linear.
_MOST_USES = 16
# These move no element, if they keep their operand's size.
_VIEWS = {
    *("reshape", "squeeze", "broadcast_in_dim", "copy", "stop_gradient", "name", "pvary"),
    *("convert_element_type", "sharding_constraint"),
}


@dataclasses.dataclass(eq=False)
class Array:
    """A value of the program.

    Attributes:
        op: The primitive that makes it, or else "argument", "constant", or "input" of a body.
        inputs: What it is made from, each with the way that its axes lead here.
        time: Its place in the program's order.
        is_stored: Whether stock XLA keeps it in memory. Any other is fused into what reads it.
        is_outer: Whether it is fused, and made like `a[:, None] - b`: from arrays of which each
            lacks an axis that another has. Masks and one-hots do not count.
    """

    op: str
    shape: Shape
    dtype: Any
    inputs: list[tuple["Array", AxisMap]]
    splits: Splits
    time: int
    is_stored: bool = False
    is_outer: bool = False
    equation: JaxprEqn | None = None
    path: Path = ()

    @property
    def bytes(self) -> int:
        """On each device."""
        return math.prod(self.shape) * int(self.dtype.itemsize) // math.prod(self.splits.values())

    @property
    def is_reduction(self) -> bool:
        return self.op in _REDUCTIONS

    @property
    def is_matrix_product(self) -> bool:
        """If nothing is contracted, XLA multiplies element by element."""
        if self.equation is None or self.op != "dot_general":
            return False
        (contracted, _), _ = self.equation.params["dimension_numbers"]
        return any(self.inputs[0][0].shape[axis] > 1 for axis in contracted)

    @property
    def base(self) -> "Array":
        """The array whose memory it views, or itself."""
        x = self
        while x.op in _VIEWS and x.inputs:
            source = x.inputs[0][0]
            if (source.bytes, source.dtype) != (x.bytes, x.dtype):
                break
            x = source
        return x


def settle_fusion(arrays: Sequence[Array]) -> None:
    """Sets `is_stored` and `is_outer` in a whole program's arrays, which are in its order."""
    for array in arrays:
        array.is_stored |= array.op in _KERNELS or array.op in _SCATTERS
        if array.op in _KERNELS:
            store([x for x, _ in array.inputs])
    _settle_products(arrays)
    _find_outer_products(arrays)


def store(operands: Sequence[Array]) -> None:
    for x in fused_among(operands):
        x.is_stored = True


def fused_among(operands: Sequence[Array]) -> set[Array]:
    """What must yet be stored, for a kernel or a loop to read these.

    XLA can fold a transpose into a kernel, and move a broadcast or an iota into a loop.
    """
    fused = set()
    for x in operands:
        x = x.base
        while x.op == "transpose":
            x = x.inputs[0][0].base
        if not x.is_stored and x.op not in ("broadcast_in_dim", "iota", "constant", "input"):
            fused.add(x)
    return fused


def _settle_products(arrays: Sequence[Array]) -> None:
    """A matrix product and its factors are stored, unless XLA can fuse all into one reduction."""
    uses: dict[Array, set[Array]] = {array: set() for array in arrays}
    for array in reversed(arrays):
        if array.is_matrix_product:
            array.is_stored |= not _end_in_one_reduction(uses[array], uses)
            if array.is_stored:
                store([x for x, _ in array.inputs])
        is_use = array.is_matrix_product or array.is_stored or array.is_reduction
        for x, _ in array.inputs:
            if len(uses[x]) <= _MOST_USES:
                uses[x] |= {array} if is_use or array.op in _NOT_AFTER_PRODUCTS else uses[array]


def _end_in_one_reduction(ends: set[Array], uses: dict[Array, set[Array]]) -> bool:
    """Whether all these uses lead, through other reductions alone, to a single one.

    In `softmax(y).sum(0)`, the uses of `y` do so by way of a maximum and a sum.
    """
    while 1 < len(ends) <= _MOST_USES:
        first = min(ends, key=lambda x: x.time)
        if first.is_stored or not first.op.startswith("reduce_"):
            return False
        ends = ends - {first} | uses[first]
    # A later matrix product that is not stored is itself fused into one reduction.
    fusing = [x.op.startswith("reduce_") or (x.is_matrix_product and not x.is_stored) for x in ends]
    return fusing == [True]


def _find_outer_products(arrays: Sequence[Array]) -> None:
    varying: dict[Array, set[int | None]] = {}  # The axes along which its values can differ.
    for array in arrays:
        varying[array] = set(range(len(array.shape)))
        has_outer_input = any(x.is_outer for x, _ in array.inputs)
        is_source = array.op in ("constant", "input", "gather")
        if array.is_stored or is_source or array.is_matrix_product:
            continue
        if array.is_reduction:
            array.is_outer = has_outer_input and len(array.shape) > 1
        elif array.op == "iota" and array.equation:
            varying[array] = {array.equation.params["dimension"]}
        elif _is_element_wise(array) or array.op == "broadcast_in_dim":
            sources = [
                (x, {place for i, place in enumerate(places) if i in varying[x]} - {None})
                for x, places in array.inputs
            ]
            varying[array] = set().union(*(axes for _, axes in sources))
            is_outer = all(x.is_outer or axes != varying[array] for x, axes in sources)
            array.is_outer = is_outer and array.dtype != bool
        else:
            array.is_outer = has_outer_input


def _is_element_wise(array: Array) -> bool:
    ranks = {len(x.shape) for x, _ in array.inputs} - {0}
    moves_elements = array.op in ("concatenate", "pad", "reshape")
    return bool(array.inputs) and ranks <= {len(array.shape)} and not moves_elements
