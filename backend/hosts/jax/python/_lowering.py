"""Lowers a call to the custom call that native/handlers.h describes."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import sdy, stablehlo
from jax.interpreters import mlir

import treefold
from treefold import _jax_plugin
from treefold._catalog import OPS
from treefold._types import Shape
from treefold.jax._call import Call
from treefold.jax._rules import Context, Value, enclosing_loop

TARGET = "treefold"
_SCALAR_TYPES: dict[type, Any] = {float: np.float64, int: np.int64, bool: bool}

jax.ffi.register_ffi_target(TARGET, _jax_plugin.cpu_handler, platform="cpu")
if any(device == "cuda" for _, _, device in treefold.kernels()):
    jax.ffi.register_ffi_target(TARGET, _jax_plugin.cuda_handler, platform="CUDA")
jax.ffi.register_ffi_target_as_batch_partitionable(TARGET)


def lower(ctx: Context, *operands: Value, call: Call) -> Sequence[Value]:
    if loop := enclosing_loop.get():
        raise NotImplementedError(f"treefold's {call.op} cannot run in the function of a {loop}")
    arrays: Any = call.for_each_element(ctx.avals_in)
    shape = jax.lax.broadcast_shapes(*(x.shape for x in arrays))
    can_be_sharded = call.kept(shape) and all(isinstance(n, int) and n > 0 for n in shape)
    if can_be_sharded and _will_be_partitioned(ctx):
        return (_lower_by_rows if call.axes else _lower_by_elements)(ctx, operands, call, shape)
    # Under vmap, the first operand may have become smaller than the result.
    aliases = {0: 0} if call.overwrite and arrays[0].shape == shape else {}
    rule = jax.ffi.ffi_lowering(TARGET, operand_output_aliases=aliases)
    return rule(ctx, *operands, **_attributes(call, order=()))


def _attributes(call: Call, order: Sequence[int]) -> dict[str, Any]:
    pairs = zip(OPS[call.op].attribute_names, call.attributes, strict=True)
    # NumPy's scalars keep their 64 bits, which Python's would not unless x64 is on.
    named = {name: _SCALAR_TYPES[type(value)](value) for name, value in pairs}
    return ({"attributes": named} if named else {}) | {
        "op": call.op,
        "axes": ir.DenseI64ArrayAttr.get(call.axes),
        "dtype": call.dtype or "",
        "inputs": ir.DenseI64ArrayAttr.get(call.inputs),
        "order": ir.DenseI64ArrayAttr.get(order),
    }


def _will_be_partitioned(ctx: Context) -> bool:
    devices = ctx.module_context.axis_context
    if isinstance(devices, mlir.SPMDAxisContext):
        return devices.manual_axes != set(devices.mesh.axis_names)
    return isinstance(devices, mlir.ShardingContext) and devices.num_devices > 1


def _lower_by_rows(
    ctx: Context, operands: Sequence[Value], call: Call, shape: Shape
) -> list[Value]:
    """Lets each device reduce the rows that it has, and never a part of a row.

    XLA shares out the leading dimensions of a custom call, which all its buffers must have. So
    the kept axes are listed first, with layouts that leave the elements where they are.
    """
    rank, rows = len(shape), call.kept(shape)
    order = [*call.kept(range(rank)), *call.axes]
    places = [order.index(axis) for axis in range(rank)]

    def rows_first(value: Value) -> Value:
        if value.type.rank == rank:
            value = stablehlo.transpose(value, order)
        return _broadcast(value, [*rows, *value.type.shape[len(rows) :]])

    def layout(sizes: Sequence[int]) -> list[int] | None:
        return places[::-1] if len(sizes) == rank else None

    elements = [shape[axis] for axis in order]
    outputs = [elements if result.ndim == rank else rows for result in ctx.avals_out]
    operands = [rows_first(value) for value in operands]
    results = _partitioned_call(ctx, operands, outputs, rows, layout, _attributes(call, order))
    return [stablehlo.transpose(r, places) if r.type.rank == rank else r for r in results]


def _lower_by_elements(
    ctx: Context, operands: Sequence[Value], call: Call, shape: Shape
) -> list[Value]:
    """XLA shares out a custom call only if it has a dimension that stays whole, so one is added."""
    sizes = [*shape, 1]
    operands = [_broadcast(value, sizes) for value in operands]
    outputs = [sizes] * len(ctx.avals_out)

    def layout(_: Sequence[int]) -> list[int]:
        return list(reversed(range(len(sizes))))

    results = _partitioned_call(ctx, operands, outputs, shape, layout, _attributes(call, order=()))
    return [stablehlo.reshape(_with_shape(r, shape), r) for r in results]


def _with_shape(value: Value, sizes: Sequence[int]) -> Any:
    return ir.RankedTensorType.get(sizes, value.type.element_type)


def _broadcast(value: Value, sizes: Sequence[int]) -> Value:
    """Its dimensions become the leading ones."""
    dimensions = list(range(value.type.rank))
    return stablehlo.broadcast_in_dim(_with_shape(value, sizes), value, dimensions)


def _partitioned_call(
    ctx: Context,
    operands: Sequence[Value],
    outputs: Sequence[Sequence[int]],
    shared: Sequence[int],
    layout: Callable[[Sequence[int]], list[int] | None],
    attributes: dict[str, Any],
) -> Sequence[Value]:
    """Every buffer starts with the sizes `shared`, which XLA may divide among the devices."""
    inputs = [value.type.shape for value in operands]
    rule = jax.ffi.ffi_lowering(
        TARGET,
        operand_layouts=[layout(sizes) for sizes in inputs],
        result_layouts=[layout(sizes) for sizes in outputs],
        result_types=[
            ir.RankedTensorType.get(sizes, mlir.dtype_to_ir_type(result.dtype))
            for sizes, result in zip(outputs, ctx.avals_out, strict=True)
        ],
        extra_attributes={
            "mhlo.frontend_attributes": mlir.ir_attribute({"num_batch_dims": str(len(shared))}),
            "sdy.sharding_rule": _sharding_rule(shared, inputs, outputs),
        },
    )
    results: Sequence[Value] = rule(ctx, *operands, **attributes)
    return results


def _sharding_rule(
    rows: Sequence[int], inputs: Sequence[Sequence[int]], outputs: Sequence[Sequence[int]]
) -> Any:
    """Tells XLA that the leading dimensions are sharded alike, and that no others are related."""
    factor_sizes = list(rows)

    def mapping(sizes: Sequence[int]) -> Any:
        first = len(factor_sizes)
        factor_sizes.extend(sizes[len(rows) :])
        factors = [*range(len(rows)), *range(first, len(factor_sizes))]
        return sdy.TensorMappingAttr.get([sdy.DimMappingAttr.get([factor]) for factor in factors])

    operands, results = list(map(mapping, inputs)), list(map(mapping, outputs))
    return sdy.OpShardingRuleAttr.get(factor_sizes, operands, results, is_custom=True)
