"""Takes over the lowering of JAX's own reductions. How they are traced does not change."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend.core import JaxprEqn, Primitive
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import sdy, stablehlo
from jax.interpreters import mlir

from treefold import _jax_plugin
from treefold._devices import warn_unserved
from treefold._hosts import Switch
from treefold._types import DType
from treefold.jax import _private
from treefold.jax._call import Call, narrower_dtypes
from treefold.jax._dataflow import Dataflow, Jaxpr, rewritten
from treefold.jax._lowering import lower
from treefold.jax._memory import reasons_to_decline
from treefold.jax._rules import PLATFORMS, Context, Value, enclosing_loop, obstacle_on, wrap_rule

__all__ = ["disable", "enable", "enabled", "is_enabled"]

_OPS = {
    jax.lax.reduce_sum_p: "sum",
    jax.lax.reduce_prod_p: "prod",
    jax.lax.reduce_max_p: "max",
    jax.lax.reduce_min_p: "min",
    jax.lax.argmax_p: "argmax",
    jax.lax.argmin_p: "argmin",
}

# Replaces one of those primitives where serving it would take too much memory.
_declined_p = Primitive("treefold_declined")


class _Options(NamedTuple):
    strict: bool


# What the lowering rules follow. It is set before JAX's caches are cleared, since other threads
# may fill them again at once.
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
    _private.wrap_program_lowering(_lower_program)


def _lower_program(stock: Callable[..., Any], name: str, jaxpr: Jaxpr, **settings: Any) -> Any:
    options = _options
    platform = settings["platforms"][0]
    if (
        options is not None
        and platform in PLATFORMS
        and not settings["lowering_parameters"].for_export
        and not obstacle_on(platform, settings["backend"])
    ):
        program = Dataflow(jaxpr, settings["arg_shardings"], settings["donated_args"])
        reasons = reasons_to_decline(program, options.strict)
        changes = {path: functools.partial(_declined, why) for path, why in reasons.items()}
        jaxpr = rewritten(jaxpr, changes)
    return stock(name, jaxpr, **settings)


def _declined(reason: str, equation: JaxprEqn) -> JaxprEqn:
    params = {"original": equation.primitive, "reason": reason, **equation.params}
    declined: JaxprEqn = equation.replace(primitive=_declined_p, params=params)
    return declined


def _lower_declined(
    ctx: Context, x: Value, *, original: Primitive, **params: Any
) -> Sequence[Value]:
    platform = (ctx.platforms or ctx.module_context.platforms)[0]
    rule: mlir.LoweringRule = _private.lowering_rule(original, platform)
    return rule(ctx.replace(primitive=original), x, **params)


def _lower_reduction(
    op: str,
    platform: str,
    stock: mlir.LoweringRule,
    ctx: Context,
    x: Value,
    reason: str | None = None,
    **params: Any,
) -> Sequence[Value]:
    call = Call(op, tuple(sorted(map(int, params["axes"]))))
    options = _options
    if options is None or not call.axes:
        return stock(ctx, x, **params)
    if ctx.module_context.lowering_parameters.for_export:
        reason = "an exported program must run without treefold"
    elif obstacle := obstacle_on(platform, ctx.module_context.backend):
        warn_unserved(obstacle)
        return stock(ctx, x, **params)
    reason = reason or _reason_to_decline(ctx, call)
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
        for narrow in narrower_dtypes(dtype):
            if maker.operand.type.element_type == mlir.dtype_to_ir_type(narrow):
                return _before_widening(maker.operand, narrow)
    return x


_declined_p.def_effectful_abstract_eval(
    lambda x, *, original, reason, **params: original.abstract_eval(x, **params)
)
mlir.register_lowering(_declined_p, _lower_declined, cacheable=False)
