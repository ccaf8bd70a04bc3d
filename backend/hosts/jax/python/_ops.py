"""The fused ops. Each has the parameters of the direct call with its name, apart from `out`."""

import functools
import operator

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike
from numpy.lib.array_utils import normalize_axis_tuple

from treefold._arguments import Reduction, check_order, check_reduction
from treefold._libraries.numpy import LIBRARY as NUMPY
from treefold._types import Axes, DType, Shape
from treefold.jax._primitives import expand, run, total

_IGNORED = -1
# How many outputs it takes to reach the inverse deviation, which the derivatives need.
_WITH_STATISTICS = {"layer_norm": 3, "rms_norm": 2}


def mean(
    x: ArrayLike, /, *, axis: Axes = None, dtype: DType = None, keepdims: bool = False
) -> Array:
    """The sum over the count, with no overflow on the way.

    >>> treefold.jax.mean(jnp.array([3e38, 3e38]))
    Array(3.e+38, dtype=float32)
    """
    return _apply("mean", x, axis, dtype, keepdims)


def var(
    x: ArrayLike,
    /,
    *,
    axis: Axes = None,
    correction: float = 0.0,
    dtype: DType = None,
    keepdims: bool = False,
) -> Array:
    """The sum of squared deviations from the mean, over n - correction.

    >>> treefold.jax.var(jnp.array([1e6 + 1, 1e6 + 3]), correction=1)
    Array(2., dtype=float32)
    """
    return _apply("var", x, axis, dtype, keepdims, float(correction))


def std(
    x: ArrayLike,
    /,
    *,
    axis: Axes = None,
    correction: float = 0.0,
    dtype: DType = None,
    keepdims: bool = False,
) -> Array:
    """The square root of `var`. Its derivative is 0 for a constant row.

    >>> treefold.jax.std(jnp.array([-1e30, 1e30]))
    Array(1.e+30, dtype=float32)
    """
    return _apply("std", x, axis, dtype, keepdims, float(correction))


def vector_norm(
    x: ArrayLike,
    /,
    *,
    axis: Axes = None,
    dtype: DType = None,
    keepdims: bool = False,
    ord: float = 2,
) -> Array:
    """The norm of order 0, 1, 2, inf or -inf. Its derivative is 0 for a row of zeros.

    >>> jax.value_and_grad(treefold.jax.vector_norm)(jnp.array([3.0, -4.0]))
    (Array(5., dtype=float32), Array([ 0.6, -0.8], dtype=float32))
    """
    check_order(ord)
    return _apply("vector_norm", x, axis, dtype, keepdims, float(ord))


def logsumexp(
    x: ArrayLike, /, *, axis: Axes = None, dtype: DType = None, keepdims: bool = False
) -> Array:
    """The logarithm of the sum of exp(x), with no overflow on the way.

    >>> treefold.jax.logsumexp(jnp.array([1000.0, -jnp.inf]))
    Array(1000., dtype=float32)
    """
    return _apply("logsumexp", x, axis, dtype, keepdims)


def softmax(x: ArrayLike, /, *, axis: Axes = None, dtype: DType = None) -> Array:
    """exp(x) over its sum. Unlike in `jax.nn.softmax`, no axis means the whole array.

    >>> treefold.jax.softmax(jnp.zeros((1, 2)), axis=-1)
    Array([[0.5, 0.5]], dtype=float32)
    """
    return _apply("softmax", x, axis, dtype)


def log_softmax(x: ArrayLike, /, *, axis: Axes = None, dtype: DType = None) -> Array:
    """`x` minus its logsumexp. Unlike in `jax.nn.log_softmax`, no axis means the whole array.

    >>> treefold.jax.log_softmax(jnp.array([5.0, -jnp.inf]))
    Array([  0., -inf], dtype=float32)
    """
    return _apply("log_softmax", x, axis, dtype)


def layer_norm(
    x: ArrayLike,
    /,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    *,
    axis: Axes = -1,
    eps: float = 1e-5,
) -> Array:
    """(x - mean) / sqrt(var + eps) * weight + bias. `weight` and `bias` broadcast to `x`.

    >>> treefold.jax.layer_norm(jnp.array([1.0, 3.0]), bias=10, eps=0)
    Array([ 9., 11.], dtype=float32)
    """
    return _apply_norm("layer_norm", x, [weight, bias], axis, eps)


def rms_norm(
    x: ArrayLike, /, weight: ArrayLike | None = None, *, axis: Axes = -1, eps: float = 1e-5
) -> Array:
    """x / sqrt(mean(x * x) + eps) * weight. `weight` broadcasts to `x`.

    >>> treefold.jax.rms_norm(jnp.array([2.0, -2.0]), jnp.array([1, 3]), eps=0)
    Array([ 1., -3.], dtype=float32)
    """
    return _apply_norm("rms_norm", x, [weight], axis, eps)


def cross_entropy(
    logits: ArrayLike,
    labels: ArrayLike,
    /,
    *,
    axis: int = -1,
    ignore_index: int = -100,
    reduction: Reduction = "mean",
) -> Array:
    """Minus the log_softmax of each row at its label. 16-bit logits give float32.

    A label equal to `ignore_index` has a loss of 0, and does not count towards the mean. Any other
    that is out of range has a loss of NaN, as in JAX's own `take_along_axis`.

    >>> treefold.jax.cross_entropy(jnp.zeros((2, 2)), jnp.array([1, -100]))
    Array(0.6931472, dtype=float32)
    """
    check_reduction(reduction)
    logits, labels = _as_array(logits), _as_array(labels)
    if not jnp.issubdtype(labels.dtype, jnp.integer):
        raise TypeError(f"labels of cross_entropy must be integers, not {labels.dtype}")
    (axis,) = _axes(operator.index(axis), logits)
    result: Array = _cross_entropy(logits, labels, axis, operator.index(ignore_index), reduction)
    return result


def _as_array(x: ArrayLike) -> Array:
    return x if isinstance(x, Array) else jnp.asarray(jax.tree.map(_as_readable, x))


def _as_readable(item: object) -> object:
    """JAX refuses byte-swapped arrays, and drops the mask of an array in a list."""
    return item if isinstance(item, Array | int | float | complex) else NUMPY.to_numpy(item)


def _is_inexact(x: Array) -> bool:
    return jnp.issubdtype(x.dtype, jnp.inexact)


def _as_inexact(x: Array) -> Array:
    return x if _is_inexact(x) else x.astype(float)


def _axes(axis: Axes, x: Array) -> tuple[int, ...]:
    return tuple(range(x.ndim) if axis is None else sorted(normalize_axis_tuple(axis, x.ndim)))


def _with_rank_of(x: Array, shape: Shape) -> Array:
    if x.ndim > len(shape):
        raise ValueError(f"shape {x.shape} does not broadcast to {shape}")
    return expand(x, range(len(shape) - x.ndim))


def _apply(
    op: str,
    x: ArrayLike,
    axis: Axes,
    dtype: DType,
    keepdims: bool = False,
    parameter: float | None = None,
) -> Array:
    x = _as_array(x)
    if dtype is None and not _is_inexact(x):
        dtype = float
    name = None if dtype is None else jnp.dtype(jax.dtypes.canonicalize_dtype(dtype)).name
    result: Array = _reduce(x, op, _axes(axis, x), name, bool(keepdims), parameter)
    return result


@functools.partial(jax.jit, static_argnums=range(1, 6))
def _reduce(
    x: Array,
    op: str,
    axes: tuple[int, ...],
    dtype: str | None,
    keepdims: bool,
    parameter: float | None,
) -> Array:
    (result,) = run(op, x, axes=axes, parameter=parameter, dtype=dtype)
    return expand(result, axes) if keepdims else result


def _apply_norm(
    op: str, x: ArrayLike, coefficients: list[ArrayLike | None], axis: Axes, eps: float
) -> Array:
    x = _as_array(x)
    arrays = [None if a is None else _as_array(a) for a in coefficients]
    result: Array = _normalize(x, arrays, op, _axes(axis, x), float(eps))
    return result


@functools.partial(jax.jit, static_argnums=range(2, 5))
def _normalize(
    x: Array, coefficients: list[Array | None], op: str, axes: tuple[int, ...], eps: float
) -> Array:
    x = _as_inexact(x)
    operands = [None if a is None else _with_rank_of(_as_inexact(a), x.shape) for a in coefficients]
    return run(op, x, *operands, axes=axes, parameter=eps, num_outputs=_WITH_STATISTICS[op])[0]


@functools.partial(jax.jit, static_argnums=range(2, 5))
def _cross_entropy(x: Array, labels: Array, axis: int, ignore_index: int, reduction: str) -> Array:
    labels = _with_rank_of(labels.astype(int), x.shape[:axis] + x.shape[axis + 1 :])
    is_ignored = labels == ignore_index
    # The kernel is given no bad label: if it failed on one device, the others would wait for ever.
    nearest = jnp.clip(labels, 0, x.shape[axis] - 1)
    safe = jnp.where(is_ignored, _IGNORED, nearest)
    (losses,) = run("cross_entropy", _as_inexact(x), safe, axes=(axis,), parameter=_IGNORED)
    with jax.debug_nans(False):  # With jit disabled, it would object to these marks.
        losses *= jnp.where(is_ignored | (labels == nearest), 1, jnp.nan)
        axes = tuple(range(losses.ndim))
        if reduction != "mean":
            return total(losses, axes) if reduction == "sum" else losses
        # The library divides by the count, since XLA's quotients on a GPU are not exactly rounded.
        (result,) = run("nanmean", jnp.where(is_ignored, jnp.nan, losses), axes=axes)
        return result + jnp.where(jnp.isnan(losses).any(), jnp.nan, 0)
