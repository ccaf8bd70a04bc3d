"""Finds the reductions that would make a program need much more memory than it does on stock.

XLA fuses the arithmetic before one of its own reductions into it. A call of treefold reads memory,
so its operand must be stored first, and under sharding its rows must be gathered.
"""

import collections
import functools
import itertools
import math
import operator

import jax.numpy as jnp

from treefold.jax._call import narrower_dtypes
from treefold.jax._dataflow import Dataflow
from treefold.jax._fusion import Array, Path, fused_among

# The promise is twice a program's memory on stock, plus 64 MiB. Half of those 64 MiB are shared out
# here, and the other half covers the error of the estimates.
_SPARE_BYTES = 32 << 20

_TOO_LARGE = "storing its operand would need much more memory than XLA does"
_OUTER = "its operand is an outer product, which XLA need not store"


def reasons_to_decline(program: Dataflow, strict: bool) -> dict[Path, str]:
    """For each reduction that must be left to XLA, why."""
    allowance = _bytes_on_stock(program) + _SPARE_BYTES
    reasons = _reasons_within(allowance, program, strict)
    # Beside calls of ours, XLA may not fuse a large reduction as it does on stock. Leave it room.
    if _TOO_LARGE in reasons.values():
        reasons = _reasons_within(allowance // 2, program, strict)
    return reasons


def _reasons_within(allowance: int, program: Dataflow, strict: bool) -> dict[Path, str]:
    budget = _Budget(program, allowance)
    reasons = {}
    for array in program.arrays:
        budget.reach(array)
        if not array.is_reduction or None not in array.inputs[0][1]:
            continue
        # An outer product is declined at any size, so that a row has the same bits in a small
        # batch as in a large one. A strict program has that anyway: it is served or refused.
        if _operand(array).is_outer and array.shape and _order_matters(array) and not strict:
            reasons[array.path] = _OUTER
        elif not budget.grant(array):
            reasons[array.path] = _TOO_LARGE
    return reasons


class _Budget:
    """Shares out the extra memory that a program may have among its reductions, in their order."""

    def __init__(self, program: Dataflow, allowance: int) -> None:
        self._allowance = allowance
        self._last_read = _last_reads(program)
        # For each served reduction, the bytes of each array that stock would not have stored.
        self._grants: list[dict[Array, int]] = []
        self._bytes_granted = 0
        # For each array, a bit for each of those reductions that it waits for.
        self._awaited: dict[Array, int] = {}
        lasting = {*program.arguments, *(result.base for result in program.results)}
        # For each time, the temporaries that are then read for the last time.
        self._ending: dict[int, list[Array]] = collections.defaultdict(list)
        for x in program.arrays:
            if (x.is_stored or x.is_matrix_product) and x not in lasting:
                self._ending[self._last_read[x]].append(x)

    def reach(self, array: Array) -> None:
        """Takes in each array of the program, in its order."""
        masks = (self._awaited[x] for x, _ in array.inputs)
        self._awaited[array] = functools.reduce(operator.or_, masks, 0)

    def grant(self, reduction: Array) -> bool:
        """Whether it can be served beside those that have been."""
        operand, last_read = _operand(reduction), self._last_read
        needs = {operand: self._bytes_to_store(reduction) + _bytes_to_gather(reduction)}
        if not reduction.is_stored:
            needs[reduction] = reduction.bytes
        total = self._bytes_granted + sum(needs.values())
        # While all grants fit together, skip the costly search for those that are live at once.
        at_once = self._at_once(reduction) if total > self._allowance else {}
        if sum((at_once | needs).values()) <= self._allowance:
            self._awaited[reduction] |= 1 << len(self._grants)
            self._grants.append(needs)
            self._bytes_granted = total
            return True
        # The operand stays fused, so its readers read what it is made from.
        for x in at_once:
            if last_read[x] >= operand.time:
                last_read[x] = max(last_read[x], last_read[operand])
        return False

    def _at_once(self, reduction: Array) -> dict[Array, int]:
        """XLA may store the operands of any independent reductions before it runs the first."""
        awaited, start = self._awaited[reduction], _operand(reduction).time
        return {
            x: size
            for i, grant in enumerate(self._grants)
            for x, size in grant.items()
            if self._last_read[x] >= start or not awaited >> i & 1
        }

    def _bytes_to_store(self, reduction: Array) -> int:
        x = _before_widening(reduction).base
        if x.is_stored or x.op in ("constant", "input") or _is_small_result(x):
            return 0
        sources = [x] if x.is_matrix_product else self._ending[_operand(reduction).time]
        reusable = [(y.shape, y.dtype) for y in sources if y.is_stored]
        if (x.shape, x.dtype) in reusable:
            return 0  # Element-wise code writes over an input that dies with it.
        return x.bytes + sum(_bytes_to_unfuse(y) for y in sources if not y.is_stored)


def _operand(reduction: Array) -> Array:
    return reduction.inputs[0][0].base


def _bytes_to_unfuse(product: Array) -> int:
    """What it takes, besides the result, to store a matrix product that stock does not."""
    factors = [x for x, _ in product.inputs]
    # The CPU makes a 16-bit one in float32, from widened copies, and then rounds it.
    widened = sum(2 * x.bytes for x in (product, *factors) if x.dtype.itemsize == 2)
    return widened + sum(x.bytes for x in fused_among(factors))


def _last_reads(program: Dataflow) -> dict[Array, int]:
    """When each array is last needed, if the operands of reductions are stored too."""
    operands = {_operand(array) for array in program.arrays if array.is_reduction}
    last_read = dict.fromkeys(program.arrays, 0)
    for array in reversed(program.arrays):
        is_kernel = array.is_reduction or array.is_matrix_product
        is_fused = not (array.is_stored or is_kernel or array in operands)
        for x, _ in array.inputs:
            last_read[x] = max(last_read[x], last_read[array] if is_fused else array.time)
    return last_read


def _order_matters(reduction: Array) -> bool:
    is_arithmetic = reduction.op in ("reduce_sum", "reduce_prod")
    return is_arithmetic and jnp.issubdtype(reduction.dtype, jnp.inexact)


def _before_widening(reduction: Array) -> Array:
    """The kernels widen as they read, if the conversion is in the jaxpr of the reduction."""
    x = reduction.inputs[0][0]
    while x.op == "convert_element_type" and x.path[:-1] == reduction.path[:-1]:
        source = x.inputs[0][0]
        if source.dtype not in narrower_dtypes(x.dtype):
            break
        x = source
    return x


def _bytes_to_gather(reduction: Array) -> int:
    x, places = _before_widening(reduction), reduction.inputs[0][1]
    shards = math.prod(ways for axis, ways in x.splits.items() if places[axis] is None)
    return 0 if shards == 1 else shards * x.bytes


def _is_small_result(x: Array) -> bool:
    """Whether a reduction made it, and XLA is unlikely to fuse that into another."""
    return x.is_reduction and not x.is_outer and x.inputs[0][0].bytes > x.bytes


def _bytes_on_stock(program: Dataflow) -> int:
    """A low estimate: the arguments, and the most other arrays that are in memory at one time."""
    end = len(program.arrays)
    last_use = {x.base: array.time for array in program.arrays for x, _ in array.inputs}
    last_use |= {result.base: end for result in program.results}
    changes = [0] * (end + 1)
    for array in program.arrays:
        if array.is_stored and array.op != "argument":
            changes[array.time] += array.bytes
            changes[last_use.get(array, array.time)] -= array.bytes
    peak = max(itertools.accumulate(changes))
    reused = sum(x.bytes for x in program.donated)
    return sum(x.bytes for x in program.arguments) + max(peak - reused, 0)
