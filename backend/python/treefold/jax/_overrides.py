"""Takes over the lowering of JAX's own reductions. How they are traced does not change."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import sdy, stablehlo
from jax.interpreters import mlir

from treefold import _jax_plugin
from treefold._hosts import Switch
from treefold._types import DType
from treefold.jax._call import Call
from treefold.jax._lowering import lower
from treefold.jax._rules import Context, Value, enclosing_loop, wrap_rule

_OPS = {
    jax.lax.reduce_sum_p: "sum",
    jax.lax.reduce_prod_p: "prod",
    jax.lax.reduce_max_p: "max",
    jax.lax.reduce_min_p: "min",
    jax.lax.argmax_p: "argmax",
    jax.lax.argmin_p: "argmin",
}

_FLOATS = [jnp.dtype(name) for name in ("float16", "bfloat16", "float32", "float64")]
_INTEGERS = [jnp.dtype(name) for name in ("bool", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8")]


class _Options(NamedTuple):
    strict: bool


# What the rules follow. It changes before the caches are cleared, which other threads may refill.
_options: _Options | None = None


def _apply(options: _Options | None) -> None:
    global _options
    if options != _options:
        _register_rules()
        _options = options
        jax.clear_caches()


_switch = Switch(_apply)


def enable(*, strict: bool = False) -> None:
    """Takes over JAX's sum, prod, max, min, argmax and argmin, in every thread of the process.

    What treefold does not serve is left to XLA and counted in `treefold.stats()`; with `strict`,
    compiling it raises RuntimeError instead. A switch makes JAX compile its functions again.

    >>> treefold.jax.enable()
    >>> jnp.array([2.0**100, 2.0**100, 2.0**-99, 2.0**-99]).prod()
    Array(4., dtype=float32)
    """
    _switch.set(_Options(bool(strict)))


def disable() -> None:
    """Gives XLA its reductions back.

    >>> treefold.jax.disable()
    >>> treefold.jax.is_enabled()
    False
    """
    _switch.set(None)


def is_enabled() -> bool:
    """Whether treefold has taken over JAX's reductions.

    >>> treefold.jax.enable()
    >>> treefold.jax.is_enabled()
    True
    """
    return _switch.options is not None


@contextlib.contextmanager
def enabled(*, strict: bool = False) -> Iterator[None]:
    """`enable` for the length of a `with` block, which then restores the earlier state.

    >>> with treefold.jax.enabled(strict=True):
    ...     jnp.ones(3, "complex64").prod()
    Traceback (most recent call last):
    RuntimeError: treefold is strict, and cannot serve this prod: ...
    """
    with _switch.held_at(_Options(bool(strict))):
        yield


@functools.cache
def _register_rules() -> None:
    """JAX cannot take a rule back, so each of these calls the stock one while disabled."""
    for primitive, op in _OPS.items():
        # Only a rule that is not cached sees what made its operand.
        wrap_rule(primitive, functools.partial(_lower_reduction, op), cacheable=False)


def _lower_reduction(
    op: str, stock: mlir.LoweringRule, ctx: Context, x: Value, **params: Any
) -> Sequence[Value]:
    call = Call(op, tuple(sorted(map(int, params["axes"]))))
    options = _options
    if options is not None and call.axes:
        reason = _reason_to_decline(ctx, call)
        if reason is None:
            dtype = ctx.avals_in[0].dtype  # type: ignore[attr-defined]
            source = _before_widening(x, dtype)
            asked = None if source is x else dtype.name
            return lower(ctx, source, call=dataclasses.replace(call, dtype=asked))
        _jax_plugin.count_declined(op, reason)
        if options.strict:
            raise RuntimeError(f"treefold is strict, and cannot serve this {op}: {reason}")
    return stock(ctx, x, **params)


def _reason_to_decline(ctx: Context, call: Call) -> str | None:
    x: Any = ctx.avals_in[0]
    (result,) = ctx.avals_out
    if ctx.module_context.lowering_parameters.for_export:
        return "an exported program must run without treefold"
    if loop := enclosing_loop.get():
        return f"it is in the function of a {loop}"
    if x.sharding.spec.unreduced or result.sharding.spec.unreduced:
        return "unreduced shardings are not supported"
    try:
        call.infer([x])
        if call.op.startswith("arg") and call.row_length(x.shape) > np.iinfo(result.dtype).max + 1:
            return f"{result.dtype} cannot hold every index"
    except (TypeError, ValueError) as error:
        return str(error)
    return None


def _before_widening(x: Value, dtype: DType) -> Value:
    """jnp.sum first widens 16-bit floats and small integers. The kernels do so with no copy."""
    maker = None if isinstance(x.owner, ir.Block) else x.owner.opview
    if isinstance(maker, sdy.ShardingConstraintOp):  # One follows each op under explicit sharding.
        source = _before_widening(maker.input, dtype)
        return x if source == maker.input else sdy.sharding_constraint(source, maker.sharding)
    if isinstance(maker, stablehlo.ConvertOp):
        for narrow in _FLOATS if dtype in _FLOATS else _INTEGERS if dtype in _INTEGERS else ():
            is_source = maker.operand.type.element_type == mlir.dtype_to_ir_type(narrow)
            if is_source and narrow.itemsize < dtype.itemsize and jnp.can_cast(narrow, dtype):
                return _before_widening(maker.operand, narrow)
    return x
