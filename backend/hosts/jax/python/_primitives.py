"""Two primitives: a call of the library, and a broadcast whose transpose is a sum on the tree."""

import dataclasses
import functools
import operator
from collections.abc import Sequence
from typing import Any, NoReturn

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.core import ShapedArray
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir, xla

from treefold._types import Shape
from treefold.jax._call import Call
from treefold.jax._lowering import lower
from treefold.jax._rules import PLATFORMS, Context, Value, obstacle_on

call_p = Primitive("treefold")
call_p.multiple_results = True
spread_p = Primitive("treefold_spread")

_FLOAT32 = jnp.dtype("float32")


def run(
    op: str,
    *inputs: Array | None,
    axes: tuple[int, ...],
    parameter: float | None = None,
    dtype: str | None = None,
    num_outputs: int = 1,
) -> list[Array]:
    """The first outputs of an op of the catalog. `Call` says what shapes the arrays have."""
    present = {number: x for number, x in enumerate(inputs) if x is not None}
    call = Call(op, axes, parameter, dtype, tuple(present), num_outputs)
    return list(call_p.bind(*_varying_alike(list(present.values())), call=call))


def total(x: Array, axes: tuple[int, ...]) -> Array:
    return run("sum", x, axes=axes)[0]


def spread(x: Array, axes: tuple[int, ...], shape: Shape) -> Array:
    """Repeats x along new `axes`, to fill `shape`. JAX's broadcasts transpose to its own sum."""
    result: Array = spread_p.bind(x, axes=axes, shape=shape) if axes else x
    return result


def expand(x: Array, axes: Sequence[int]) -> Array:
    """`expand_dims` as a reshape, whose transpose is not a sum."""
    sizes = iter(x.shape)
    return x.reshape([1 if axis in axes else next(sizes) for axis in range(x.ndim + len(axes))])


def _varying_alike(operands: list[Array]) -> list[Array]:
    """Under shard_map, a primitive's operands must vary over the same axes. `select` sees to it."""
    if len(operands) == 1 or not jax.sharding.get_abstract_mesh().manual_axes:
        return operands
    true = functools.reduce(operator.and_, (lax.full_like(x, True, bool, ()) for x in operands))
    return [lax.select(true, x, lax.full_like(x, 0)) for x in operands]


def _results(x: ShapedArray, *others: ShapedArray, call: Call) -> list[ShapedArray]:
    # For the shape and sharding. The parameters of sum and max differ between releases of JAX.
    for_each_row, _ = lax.reduce_prod_p.abstract_eval(x.update(dtype=_FLOAT32), axes=call.axes)
    return [
        (x if rank == x.ndim else for_each_row).update(dtype=jnp.dtype(dtype), weak_type=False)
        for dtype, rank in call.infer([x, *others])
    ]


def _batch_call(
    operands: Sequence[Array], dims: Sequence[int | None], *, call: Call
) -> tuple[list[Array], list[int]]:
    """The batch is one more kept axis."""
    (size,) = {x.shape[dim] for x, dim in zip(operands, dims, strict=True) if dim is not None}
    batched = [
        expand(x, [0]) if dim is None else jnp.moveaxis(x, dim, 0)
        for x, dim in zip(operands, dims, strict=True)
    ]
    if dims[0] is None:  # It gives the call its shape.
        batched[0] = spread(operands[0], (0,), (size, *operands[0].shape))
    call = dataclasses.replace(call, axes=tuple(axis + 1 for axis in call.axes))
    return call_p.bind(*batched, call=call), [0] * call.num_outputs


def _lower_call(platform: str, ctx: Context, *operands: Value, call: Call) -> Sequence[Value]:
    module = ctx.module_context
    is_for_here = not module.lowering_parameters.for_export
    if is_for_here and (obstacle := obstacle_on(platform, module.backend)):
        raise NotImplementedError(f"treefold cannot run {call.op} on this GPU: {obstacle}")
    return lower(ctx, *operands, call=call)


def _refuse_platform(ctx: Context, *_: Any, call: Call) -> NoReturn:
    raise NotImplementedError(
        f"treefold has {call.op} for {' and '.join(PLATFORMS)}, "
        f"not for {' and '.join(ctx.platforms or ctx.module_context.platforms)}"
    )


def _broadcast(x: Array, *, axes: tuple[int, ...], shape: Shape) -> Array:
    return lax.broadcast_in_dim(x, shape, [axis for axis in range(len(shape)) if axis not in axes])


def _spread_result(x: ShapedArray, *, axes: tuple[int, ...], shape: Shape) -> ShapedArray:
    partitions = list(x.sharding.spec)
    for axis in axes:
        partitions.insert(axis, None)
    sharding = x.sharding.update(spec=jax.P(*partitions))
    result: ShapedArray = x.update(shape=shape, sharding=sharding)
    return result


def _batch_spread(
    operands: Sequence[Array], dims: Sequence[int], *, axes: tuple[int, ...], shape: Shape
) -> tuple[Array, int]:
    x = jnp.moveaxis(operands[0], dims[0], 0)
    return spread(x, tuple(axis + 1 for axis in axes), (x.shape[0], *shape)), 0


call_p.def_abstract_eval(_results)
call_p.def_impl(functools.partial(xla.apply_primitive, call_p))
batching.primitive_batchers[call_p] = _batch_call
mlir.register_lowering(call_p, _refuse_platform)
for platform in PLATFORMS:
    mlir.register_lowering(call_p, functools.partial(_lower_call, platform), platform)

spread_p.def_abstract_eval(_spread_result)
spread_p.def_impl(_broadcast)
batching.primitive_batchers[spread_p] = _batch_spread
mlir.register_lowering(spread_p, mlir.lower_fun(_broadcast, multiple_results=False))
