"""The tangent of log_softmax, from that of its input and from its result y.

It is a primitive only so that its transpose can be the backward kernel, which does not count left
padding. To every other transformation, it is its formula.
"""

import functools
from collections.abc import Sequence

import jax
import jax.numpy as jnp
from jax import Array
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from treefold.jax._call import Call
from treefold.jax._primitives import run
from treefold.jax._rows import Rows, Tangent, jvp_of_formula


def _formula(t: Array, y: Array, *, axes: tuple[int, ...]) -> Array:
    rows = Rows(Call("log_softmax", axes), y.shape)
    weights = rows.run("softmax", y)
    # Any shift of a row's tangents cancels. This one leaves nothing to cancel at a confident class.
    t -= rows.fill(rows.sum(jnp.where(weights > 0.75, t, 0)))
    return t - rows.fill(rows.sum(weights * t))


def _jvp(
    operands: Sequence[Array], tangents: Sequence[Tangent], *, axes: tuple[int, ...]
) -> tuple[Array, Array]:
    return jvp_of_formula(lambda t, y: _formula(t, y, axes=axes), operands, tangents)


def _batch(
    operands: Sequence[Array], dims: Sequence[int | None], *, axes: tuple[int, ...]
) -> tuple[Array, int]:
    return jax.vmap(functools.partial(_formula, axes=axes), tuple(dims))(*operands), 0


def _transpose(
    cotangent: Tangent, _: ad.UndefinedPrimal, y: Array, *, axes: tuple[int, ...]
) -> list[Array | None]:
    if isinstance(cotangent, ad.Zero):
        return [None, None]
    return [*run("log_softmax_backward", cotangent, y, axes=axes), None]


log_softmax_tangent_p = Primitive("treefold_log_softmax_tangent")
log_softmax_tangent_p.def_abstract_eval(lambda t, y, axes: y)
log_softmax_tangent_p.def_impl(_formula)
mlir.register_lowering(log_softmax_tangent_p, mlir.lower_fun(_formula, False))
batching.primitive_batchers[log_softmax_tangent_p] = _batch
ad.primitive_jvps[log_softmax_tangent_p] = _jvp
ad.primitive_transposes[log_softmax_tangent_p] = _transpose
