"""Wraps JAX's lowering rules, and knows where they may not make a custom call.

XLA compiles the function of a `lax.reduce`, `reduce_window` or scatter into one of its own loops,
and aborts the process if it finds a custom call there.
"""

import contextvars
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import jax
from jax.extend.core import Primitive
from jax.interpreters import mlir

from treefold._devices import cuda_obstacle
from treefold.jax import _private

Context: TypeAlias = mlir.LoweringRuleContext
Value: TypeAlias = Any  # Of MLIR.

PLATFORMS = ("cpu", "cuda")

# The primitive whose function of scalars is being lowered.
enclosing_loop: contextvars.ContextVar[str | None] = contextvars.ContextVar("loop", default=None)


def obstacle_on(platform: str, backend: Any) -> str | None:
    """Why treefold cannot serve a program that is lowered for one of PLATFORMS, or None.

    JAX runs one lowered program on any device of its backend, so all of them count.
    """
    if platform == "cpu":
        return None
    has_gpus = backend is not None and backend.platform != "cpu"
    indices = [gpu.local_hardware_id for gpu in backend.local_devices()] if has_gpus else [0]
    return next(filter(None, map(cuda_obstacle, indices)), None)


def wrap_rule(
    primitive: Primitive, wrapper: Callable[..., Sequence[Value]], *, cacheable: bool = True
) -> None:
    """Makes wrapper(the platform, its stock rule, ctx, ...) the rule, on each of PLATFORMS."""
    for platform in PLATFORMS:
        rule = functools.partial(wrapper, platform, _private.lowering_rule(primitive, platform))
        mlir.register_lowering(primitive, rule, platform, cacheable=cacheable)


def _lower_loop(
    name: str, _: str, stock: mlir.LoweringRule, ctx: Context, *operands: Value, **params: Any
) -> Sequence[Value]:
    # A function that was lowered for the code around the loop may hold a custom call.
    module = _private.without_cached_lowerings(ctx.module_context)
    token = enclosing_loop.set(name)
    try:
        return stock(ctx.replace(module_context=module), *operands, **params)
    finally:
        enclosing_loop.reset(token)


for loop in (jax.lax.reduce_p, jax.lax.reduce_window_p, jax.lax.scatter_p):
    wrap_rule(loop, functools.partial(_lower_loop, loop.name))
