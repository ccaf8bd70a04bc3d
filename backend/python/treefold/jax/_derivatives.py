"""The derivatives of the primitives.

Each tangent is made of the primitives and of arithmetic on equal shapes, so its transposes and its
own derivatives have no reduction that is not on the tree. That of a 16-bit op is taken in float32.
"""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.interpreters import ad

from treefold._types import Shape
from treefold.jax._call import Call
from treefold.jax._primitives import call_p, expand, run, spread, spread_p, total


@dataclasses.dataclass(frozen=True)
class _Rows:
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


# Tangents of ops with one operand, from (rows, x, the tangent of x, *outputs).


def _nanmean(rows: _Rows, x: Array, t: Array, _: Array) -> list[Array]:
    counted = ~jnp.isnan(x)
    return [rows.sum(jnp.where(counted, t, 0)) / rows.sum(counted.astype(x.dtype))]


def _var(rows: _Rows, x: Array, t: Array, _: Array) -> list[Array]:
    return [2 * rows.sum(rows.deviations(x) * t) / (rows.length(x) - rows.parameter)]


def _std(rows: _Rows, x: Array, t: Array, std: Array) -> list[Array]:
    return [rows.sum(rows.over(rows.deviations(x), std) * t) / (rows.length(x) - rows.parameter)]


def _vector_norm(rows: _Rows, x: Array, t: Array, norm: Array) -> list[Array]:
    if rows.parameter == 0:
        return [jnp.zeros_like(norm)]
    if rows.parameter == 1:
        return [rows.sum(jnp.sign(x) * t)]
    if rows.parameter == 2:
        return [rows.sum(rows.over(x, norm) * t)]
    ties = (abs(x) == rows.fill(norm)).astype(x.dtype)
    return [rows.sum(ties * jnp.sign(x) * t) / rows.sum(ties)]


def _layer_norm(rows: _Rows, x: Array, t: Array, z: Array, _: Array, scale: Array) -> list[Array]:
    of_z, of_scale = _normalization(rows, t, z, scale, centered=True)
    return [of_z, rows.mean(t), of_scale]


def _normalization(rows: _Rows, t: Array, z: Array, scale: Array, centered: bool) -> list[Array]:
    # Given x, the kernel would subtract a rounded mean; z is exact at any offset.
    one = jnp.ones([1] * scale.ndim, scale.dtype)
    of_z = rows.run("norm_backward", t, z, None, one, None, scale, parameter=float(centered))
    return [of_z, -scale * (scale * rows.mean(z * t))]


_TANGENTS: dict[str, Callable[..., list[Array]]] = {
    "sum": lambda rows, x, t, y: [rows.sum(t)],
    "mean": lambda rows, x, t, y: [rows.mean(t)],
    "nanmean": _nanmean,
    "var": _var,
    "std": _std,
    "vector_norm": _vector_norm,
    "logsumexp": lambda rows, x, t, y: [rows.sum(rows.run("softmax", x) * t)],
    "softmax": lambda rows, x, t, y: [rows.run("softmax_backward", t, y)],
    "log_softmax": lambda rows, x, t, y: [t - rows.fill(rows.sum(rows.run("softmax", x) * t))],
    "layer_norm": _layer_norm,
    "rms_norm": lambda rows, x, t, z, scale: _normalization(rows, t, z, scale, centered=False),
}


# Ops with several operands, in terms of those with one, for JAX to differentiate.


def _cross_entropy(rows: _Rows, x: Array, labels: Array) -> list[Array]:
    (axis,) = rows.call.axes
    labels = rows.fill(labels)
    x = jnp.where(labels == int(rows.parameter), 0, x)  # Its gradient is 0, whatever x is.
    is_label = lax.broadcasted_iota(labels.dtype, x.shape, axis) == labels
    return [rows.run("logsumexp", x) - rows.sum(jnp.where(is_label, x, 0))]


def _affine_norm(rows: _Rows, x: Array, weight: Array, bias: Array | None = None) -> list[Array]:
    y, *statistics = call_p.bind(x, call=dataclasses.replace(rows.call, inputs=(0,)))
    y = y if weight is None else y * rows.fill(weight)
    return [y if bias is None else y + rows.fill(bias), *statistics]


def _softmax_backward(rows: _Rows, gradient: Array, y: Array) -> list[Array]:
    y = rows.fill(y)
    return [y * (gradient - rows.fill(rows.sum(gradient * y)))]


def _norm_backward(rows: _Rows, gradient: Array, z: Array, *others: Array) -> list[Array]:
    """Only as `_normalization` calls it."""
    z, scale = rows.fill(z), rows.fill(others[-1])
    centered = gradient - rows.fill(rows.mean(gradient)) if rows.parameter else gradient
    return [scale * (centered - z * rows.fill(rows.mean(gradient * z)))]


_FORMULAS: dict[str, Callable[..., list[Array]]] = {
    "cross_entropy": _cross_entropy,
    "layer_norm": _affine_norm,
    "rms_norm": _affine_norm,
    "softmax_backward": _softmax_backward,
    "norm_backward": _norm_backward,
}

_Tangent: TypeAlias = Any  # An array, or ad.Zero.


def _formula_tangents(
    rows: _Rows, operands: Sequence[Array], tangents: Sequence[_Tangent]
) -> list[Array]:
    moving = {i: t for i, t in enumerate(tangents) if not isinstance(t, ad.Zero)}

    def formula(moved: dict[int, Array]) -> list[Array]:
        inputs = rows.call.with_gaps([moved.get(i, x) for i, x in enumerate(operands)])
        return _FORMULAS[rows.call.op](rows, *inputs)

    return list(jax.jvp(formula, [{i: operands[i] for i in moving}], [moving])[1])


def _jvp(
    operands: Sequence[Array], tangents: Sequence[_Tangent], *, call: Call
) -> tuple[list[Array], list[Array]]:
    outputs = call_p.bind(*operands, call=call)
    rows = _Rows(call, operands[0].shape)
    dtype = jnp.promote_types(outputs[0].dtype, "float32")

    def widen(x: _Tangent) -> _Tangent:
        is_number = not isinstance(x, ad.Zero) and jnp.issubdtype(x.dtype, jnp.inexact)
        return x.astype(dtype) if is_number else x

    wide, tangents = list(map(widen, operands)), list(map(widen, tangents))
    if len(operands) > 1:
        results = _formula_tangents(rows, wide, tangents)
    else:
        wide_call = dataclasses.replace(call, dtype=None)
        wide_outputs = outputs if dtype == outputs[0].dtype else call_p.bind(*wide, call=wide_call)
        results = _TANGENTS[call.op](rows, wide[0], tangents[0], *wide_outputs)
    return outputs, [t.astype(y.dtype) for t, y in zip(results, outputs, strict=True)]


def _sharded_as(cotangent: Array, x: ad.UndefinedPrimal) -> Array:
    """With explicit sharding, that is part of an array's type."""
    sharding = x.aval.sharding
    return jax.sharding.reshard(cotangent, sharding) if sharding.mesh.explicit_axes else cotangent


def _transpose(
    cotangents: Sequence[_Tangent], x: Any, *others: Array, call: Call
) -> list[Array | None]:
    """Tangents pass through only sums, means and the backward ops, which are symmetric."""
    (cotangent,) = cotangents
    if isinstance(cotangent, ad.Zero):
        return [None] * len(call.inputs)
    if call.op.endswith("_backward"):
        return [*call_p.bind(cotangent, *others, call=call), *[None] * len(others)]
    if call.op == "mean":
        cotangent = cotangent.astype(jnp.promote_types(cotangent.dtype, "float32"))
        cotangent /= _Rows(call, x.aval.shape).length(cotangent)
    elif call.op != "sum":
        raise NotImplementedError(f"{call.op} is not linear, so it has no transpose")
    return [_sharded_as(spread(cotangent.astype(x.aval.dtype), call.axes, x.aval.shape), x)]


ad.primitive_jvps[call_p] = _jvp
ad.primitive_transposes[call_p] = _transpose
ad.deflinear2(spread_p, lambda cotangent, x, axes, shape: [_sharded_as(total(cotangent, axes), x)])
