"""Two primitives: a call of the library, and a broadcast whose transpose is a sum on the tree."""

import dataclasses
import functools
import operator
from collections.abc import Sequence
from typing import Any, NoReturn

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.core import ShapedArray
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir, xla

from treefold._catalog import OPS
from treefold._dtypes import accumulator
from treefold._types import Attributes, Shape
from treefold.jax._call import Call
from treefold.jax._lowering import lower
from treefold.jax._rules import PLATFORMS, Context, Value, obstacle_on

call_p = Primitive("treefold")
call_p.multiple_results = True
spread_p = Primitive("treefold_spread")

_FLOAT32 = jnp.dtype("float32")


def run(
    op: str,
    *inputs: Array | float | None,
    axes: tuple[int, ...] = (),
    attributes: Attributes = (),
    dtype: str | None = None,
    num_outputs: int = 1,
    overwrite: bool = False,
) -> list[Array]:
    """The first outputs of an op of the catalog. Arrays for each row lack the reduced axes.

    A call with a Python number among its inputs needs a `dtype`.
    """
    present = {number: _as_operand(x, dtype) for number, x in enumerate(inputs) if x is not None}
    values = OPS[op].read_attributes(attributes)
    call = Call(op, axes, values, dtype, tuple(present), num_outputs, overwrite)
    rank = max(x.ndim for x in call.for_each_element(list(present.values())))
    operands = [
        expand(x, range(rank - len(axes) * OPS[op].inputs[number].is_for_each_row - x.ndim))
        for number, x in present.items()
    ]
    return list(call_p.bind(*_varying_alike(operands), call=call))


def _as_operand(x: Array | float, dtype: str | None) -> Any:
    if type(x) not in (int, float):
        return x
    assert dtype is not None
    with np.errstate(over="ignore"):  # The kernels would round it to infinity too.
        return np.asarray(float(x), accumulator(dtype))


def total(x: Array, axes: tuple[int, ...]) -> Array:
    return run("sum", x, axes=axes)[0]


def spread(x: Array, axes: tuple[int, ...], shape: Shape) -> Array:
    """Repeats x along new `axes`, to fill `shape`. JAX's broadcasts transpose to its own sum."""
    result: Array = spread_p.bind(x, axes=axes, shape=shape) if axes else x
    return result


def expand(x: Array, axes: Sequence[int]) -> Array:
    """`expand_dims` as a reshape, whose transpose is not a sum."""
    if not axes:
        return x
    sizes = iter(x.shape)
    return x.reshape([1 if axis in axes else next(sizes) for axis in range(x.ndim + len(axes))])


def _varying_alike(operands: list[Array]) -> list[Array]:
    """Under shard_map, a primitive's operands must vary over the same axes. `select` sees to it."""
    if len(operands) == 1 or not jax.sharding.get_abstract_mesh().manual_axes:
        return operands
    true = functools.reduce(operator.and_, (lax.full_like(x, True, bool, ()) for x in operands))
    return [lax.select(true, x, lax.full_like(x, 0)) for x in operands]


def _broadcast_type(first: ShapedArray, second: ShapedArray) -> ShapedArray:
    """With the sharding, and the symbolic sizes, that JAX's own arithmetic would give."""
    result: ShapedArray = lax.add_p.abstract_eval(first, second)[0]
    return result


def _results(*operands: ShapedArray, call: Call) -> list[ShapedArray]:
    dtypes, op = call.infer(operands), OPS[call.op]
    arrays = [x.update(dtype=_FLOAT32) for x in call.for_each_element(operands)]
    # A reduction follows its data, however the weights are sharded.
    shape = lax.broadcast_shapes(*(x.shape for x in arrays))
    follows_first = not op.is_map and arrays[0].shape == shape
    for_each_element = arrays[0] if follows_first else functools.reduce(_broadcast_type, arrays)
    # The parameters of sum and max differ between releases of JAX.
    for_each_row, _ = lax.reduce_prod_p.abstract_eval(for_each_element, axes=call.axes)
    return [
        (for_each_row if output.is_for_each_row else for_each_element).update(
            dtype=jax.dtypes.canonicalize_dtype(dtype), weak_type=False
        )
        for dtype, output in zip(dtypes, op.outputs, strict=False)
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
    if all(dim is None for dim in call.for_each_element(dims)):  # They give the call its shape.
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
