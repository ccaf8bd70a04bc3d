"""The way from a function of treefold.jax to the primitive."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike
from numpy.lib.array_utils import normalize_axis_tuple

from treefold._arguments import (
    check_call,
    check_map_dtype,
    check_reduction,
    is_number,
    paired_vectors,
)
from treefold._catalog import OPS
from treefold._dtypes import is_integer, promoted_float
from treefold._libraries.numpy import LIBRARY as NUMPY
from treefold._native import Op
from treefold._types import Attributes, Axes, DType
from treefold.jax._primitives import expand, run, total

_IGNORED = -1


def apply(
    name: str,
    inputs: Sequence[ArrayLike | None],
    attributes: tuple[object, ...],
    axis: Axes,
    dtype: DType,
    keepdims: object,
) -> list[Array]:
    """The results that the direct call gives."""
    op = OPS[name]
    check_call(op, inputs, axis)
    values = op.read_attributes(attributes)
    asked = None if dtype is None else _canonical(dtype)
    results: list[Array]
    if op.is_map:
        operands = [float(x) if is_number(x) else _as_array(x) for x in inputs]  # type: ignore[arg-type]
        results = _map(operands, name, asked or _promoted(operands), values)
        return results
    arrays: list[Any] = [_as_array(inputs[0])]
    arrays += [None if x is None else _as_array(x) for x in inputs[1:]]
    if op.pairs_vectors:
        arrays = paired_vectors(arrays[0], arrays[1], axis)
        if asked is None and arrays[0].dtype != arrays[1].dtype:
            asked = _canonical(jnp.result_type(*arrays))
    axes = _axes(axis, max(x.ndim for x in arrays if x is not None))
    results = _reduce(arrays, name, axes, asked, bool(keepdims), values)
    return results


def apply_loss(
    name: str,
    inputs: tuple[ArrayLike, ArrayLike],
    attributes: tuple[object, ...],
    axis: int,
    reduction: str,
) -> Array:
    """Likewise for an op of logits and labels, whose attribute is the label to ignore."""
    check_reduction(reduction)
    logits, labels = map(_as_array, inputs)
    if not jnp.issubdtype(labels.dtype, jnp.integer):
        raise TypeError(f"labels of {name} must be integers, not {labels.dtype}")
    (axis,) = _axes(operator.index(axis), logits.ndim)
    (ignore_index,) = OPS[name].read_attributes(attributes)
    result: Array = _loss(logits, labels, name, axis, ignore_index, reduction)
    return result


def _as_array(x: ArrayLike | None) -> Array:
    return x if isinstance(x, Array) else jnp.asarray(jax.tree.map(_as_readable, x))


def _as_readable(item: object) -> object:
    """JAX refuses byte-swapped arrays, and drops the mask of an array in a list."""
    return item if isinstance(item, Array) or is_number(item) else NUMPY.to_numpy(item)


def _canonical(dtype: DType) -> str:
    name: str = jnp.dtype(jax.dtypes.canonicalize_dtype(dtype)).name
    return name


def _promoted(operands: Sequence[Array | float]) -> str:
    """Under jit, a Python number arrives as a weakly typed array."""
    arrays = [x for x in operands if isinstance(x, Array)]
    strong = [x for x in arrays if not x.weak_type] or arrays
    return _canonical(promoted_float(x.dtype.name for x in strong))


def _axes(axis: Axes, rank: int) -> tuple[int, ...]:
    return tuple(range(rank) if axis is None else sorted(normalize_axis_tuple(axis, rank)))


@functools.partial(jax.jit, static_argnums=range(1, 4))
def _map(operands: list[Array], name: str, dtype: str, attributes: Attributes) -> list[Array]:
    op = OPS[name]
    check_map_dtype(op, dtype)
    return run(name, *operands, attributes=attributes, dtype=dtype, num_outputs=op.num_results)


def _as_floats(x: Array) -> Array:
    return x.astype(float) if is_integer(x.dtype.name) else x


def _for_integers(op: Op, dtype: str | None) -> tuple[str, str | None]:
    """The op and the dtype that serve integer input."""
    if op.reads_integers_as_floats:
        return op.name, dtype or _canonical(float)
    return op.for_integers or op.name, dtype


@functools.partial(jax.jit, static_argnums=range(1, 6))
def _reduce(
    arrays: list[Any],
    name: str,
    axes: tuple[int, ...],
    dtype: str | None,
    keepdims: bool,
    attributes: Attributes,
) -> list[Array]:
    op = OPS[name]
    if is_integer(arrays[0].dtype.name):
        name, dtype = _for_integers(op, dtype)
    # The optional inputs are coefficients, which the kernels read only as floats.
    pairs = zip(arrays, op.inputs, strict=True)
    arrays = [_as_floats(x) if each.is_optional and x is not None else x for x, each in pairs]
    count = op.num_results
    results = run(name, *arrays, axes=axes, attributes=attributes, dtype=dtype, num_outputs=count)
    return [expand(y, axes) for y in results] if keepdims else results


@functools.partial(jax.jit, static_argnums=range(2, 6))
def _loss(
    x: Array, labels: Array, name: str, axis: int, ignore_index: int, reduction: str
) -> Array:
    labels = labels.astype(int)
    is_ignored = labels == ignore_index
    # The kernel is given no bad label: if it failed on one device, the others would wait for ever.
    nearest = jnp.clip(labels, 0, x.shape[axis] - 1)
    safe = jnp.where(is_ignored, _IGNORED, nearest)
    (losses,) = run(name, _as_floats(x), safe, axes=(axis,), attributes=(_IGNORED,))
    with jax.debug_nans(False):  # With jit disabled, it would object to these marks.
        # A product, so that the gradient of a row with a bad label is NaN too.
        marks = jnp.where(is_ignored | (labels == nearest), 1, jnp.nan)
        (losses,) = run("multiply", losses, marks, dtype=losses.dtype.name)
        if reduction == "none":
            return losses
        axes = tuple(range(losses.ndim))
        loss = total(losses, axes)
        if reduction == "sum":
            return loss
        count = total(jnp.broadcast_to(~is_ignored, losses.shape), axes)
        return run("divide", loss, count, dtype=loss.dtype.name)[0]
