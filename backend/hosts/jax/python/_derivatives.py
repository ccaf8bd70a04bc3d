"""The derivatives of the primitives.

Each tangent is made of the primitives and of arithmetic on equal shapes, so its transposes and its
own derivatives have no reduction that is not on the tree. That of a 16-bit op is taken in float32.
"""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.interpreters import ad

from treefold._types import DType
from treefold.jax._call import Call
from treefold.jax._log_softmax_tangent import log_softmax_tangent_p
from treefold.jax._primitives import call_p, spread, spread_p, total
from treefold.jax._rows import Rows, Tangent, jvp_of_formula


def _accumulator(dtype: DType) -> DType:
    """`jnp.promote_types` would raise under strict promotion."""
    return dtype if dtype.itemsize >= 4 else jnp.dtype("float32")


# Tangents of ops with one operand that moves, from (rows, x, its tangent, any labels, *outputs).


def _nanmean(rows: Rows, x: Array, t: Array, _: Array) -> list[Array]:
    counted = ~jnp.isnan(x)
    return [rows.sum(jnp.where(counted, t, 0)) / rows.sum(counted.astype(x.dtype))]


def _var(rows: Rows, x: Array, t: Array, _: Array) -> list[Array]:
    return [2 * rows.sum(rows.deviations(x) * t) / (rows.length(x) - rows.parameter)]


def _std(rows: Rows, x: Array, t: Array, std: Array) -> list[Array]:
    return [rows.sum(rows.over(rows.deviations(x), std) * t) / (rows.length(x) - rows.parameter)]


def _vector_norm(rows: Rows, x: Array, t: Array, norm: Array) -> list[Array]:
    if rows.parameter == 0:
        return [jnp.zeros_like(norm)]
    if rows.parameter == 1:
        return [rows.sum(jnp.sign(x) * t)]
    if rows.parameter == 2:
        return [rows.sum(rows.over(x, norm) * t)]
    ties = (abs(x) == rows.fill(norm)).astype(x.dtype)
    return [rows.sum(ties * jnp.sign(x) * t) / rows.sum(ties)]


def _cross_entropy(rows: Rows, x: Array, t: Array, labels: Array, _: Array) -> list[Array]:
    one = jnp.ones([1] * labels.ndim, x.dtype)
    slopes = rows.run("cross_entropy_backward", x, labels, one, parameter=rows.parameter)
    return [rows.sum(slopes * t)]


def _log_softmax(rows: Rows, x: Array, t: Array, y: Array) -> list[Array]:
    return [log_softmax_tangent_p.bind(t, y, axes=rows.call.axes)]


def _layer_norm(rows: Rows, x: Array, t: Array, z: Array, _: Array, scale: Array) -> list[Array]:
    of_z, of_scale = _normalization(rows, t, z, scale, centered=True)
    return [of_z, rows.mean(t), of_scale]


def _normalization(rows: Rows, t: Array, z: Array, scale: Array, centered: bool) -> list[Array]:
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
    "log_softmax": _log_softmax,
    "cross_entropy": _cross_entropy,
    "layer_norm": _layer_norm,
    "rms_norm": lambda rows, x, t, z, scale: _normalization(rows, t, z, scale, centered=False),
}


# Ops with several operands, in terms of those with one, for JAX to differentiate.


def _cross_entropy_backward(rows: Rows, x: Array, labels: Array, gradient: Array) -> list[Array]:
    (axis,) = rows.call.axes
    labels = rows.fill(labels)
    is_kept = labels != int(rows.parameter)
    weights = rows.run("softmax", jnp.where(is_kept, x, 0))  # An ignored row may be NaN.
    is_label = lax.broadcasted_iota(labels.dtype, x.shape, axis) == labels
    return [jnp.where(is_label, weights - 1, weights) * jnp.where(is_kept, rows.fill(gradient), 0)]


def _log_softmax_backward(rows: Rows, gradient: Array, y: Array) -> list[Array]:
    return [gradient - rows.run("softmax", rows.fill(y)) * rows.fill(rows.sum(gradient))]


def _affine_norm(rows: Rows, x: Array, weight: Array, bias: Array | None = None) -> list[Array]:
    y, *statistics = call_p.bind(x, call=dataclasses.replace(rows.call, inputs=(0,)))
    y = y if weight is None else y * rows.fill(weight)
    return [y if bias is None else y + rows.fill(bias), *statistics]


def _softmax_backward(rows: Rows, gradient: Array, y: Array) -> list[Array]:
    y = rows.fill(y)
    return [y * (gradient - rows.fill(rows.sum(gradient * y)))]


def _norm_backward(rows: Rows, gradient: Array, z: Array, *others: Array) -> list[Array]:
    """Only as `_normalization` calls it."""
    z, scale = rows.fill(z), rows.fill(others[-1])
    centered = gradient - rows.fill(rows.mean(gradient)) if rows.parameter else gradient
    return [scale * (centered - z * rows.fill(rows.mean(gradient * z)))]


_FORMULAS: dict[str, Callable[..., list[Array]]] = {
    "layer_norm": _affine_norm,
    "rms_norm": _affine_norm,
    "softmax_backward": _softmax_backward,
    "log_softmax_backward": _log_softmax_backward,
    "cross_entropy_backward": _cross_entropy_backward,
    "norm_backward": _norm_backward,
}


def _jvp(
    operands: Sequence[Array], tangents: Sequence[Tangent], *, call: Call
) -> tuple[list[Array], list[Array]]:
    outputs = call_p.bind(*operands, call=call)
    rows = Rows(call, operands[0].shape)
    dtype = _accumulator(outputs[0].dtype)

    def widen(x: Tangent) -> Tangent:
        is_number = not isinstance(x, ad.Zero) and jnp.issubdtype(x.dtype, jnp.inexact)
        return x.astype(dtype) if is_number else x

    wide, tangents = list(map(widen, operands)), list(map(widen, tangents))
    if len(operands) > 1 and call.op in _FORMULAS:
        formula = functools.partial(_FORMULAS[call.op], rows)
        _, results = jvp_of_formula(lambda *xs: formula(*call.with_gaps(xs)), wide, tangents)
    else:
        wide_call = dataclasses.replace(call, dtype=None)
        wide_outputs = outputs if dtype == outputs[0].dtype else call_p.bind(*wide, call=wide_call)
        results = _TANGENTS[call.op](rows, wide[0], tangents[0], *wide[1:], *wide_outputs)
    return outputs, [t.astype(y.dtype) for t, y in zip(results, outputs, strict=True)]


def _sharded_as(cotangent: Array, x: ad.UndefinedPrimal) -> Array:
    """With explicit sharding, that is part of an array's type."""
    sharding = x.aval.sharding
    return jax.sharding.reshard(cotangent, sharding) if sharding.mesh.explicit_axes else cotangent


def _transpose(
    cotangents: Sequence[Tangent], x: Any, *others: Array, call: Call
) -> list[Array | None]:
    """Tangents pass through only sums, means and two backward ops, which are symmetric."""
    (cotangent,) = cotangents
    if isinstance(cotangent, ad.Zero):
        return [None] * len(call.inputs)
    if call.op in ("softmax_backward", "norm_backward"):
        return [*call_p.bind(cotangent, *others, call=call), *[None] * len(others)]
    if call.op == "mean":
        cotangent = cotangent.astype(_accumulator(cotangent.dtype))
        cotangent /= Rows(call, x.aval.shape).length(cotangent)
    elif call.op != "sum":
        raise NotImplementedError(f"{call.op} is not linear, so it has no transpose")
    return [_sharded_as(spread(cotangent.astype(x.aval.dtype), call.axes, x.aval.shape), x)]


ad.primitive_jvps[call_p] = _jvp
ad.primitive_transposes[call_p] = _transpose
ad.deflinear2(spread_p, lambda cotangent, x, axes, shape: [_sharded_as(total(cotangent, axes), x)])
