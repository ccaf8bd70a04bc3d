"""Lowers a call to the custom call that backend/hosts/jax serves."""

from collections.abc import Sequence
from typing import Any

import jax
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import sdy, stablehlo
from jax.interpreters import mlir

import treefold
from treefold import _jax_plugin
from treefold.jax._call import Call
from treefold.jax._rules import Context, Value, enclosing_loop

TARGET = "treefold"

jax.ffi.register_ffi_target(TARGET, _jax_plugin.cpu_handler, platform="cpu")
if any(device == "cuda" for _, _, device in treefold.kernels()):
    jax.ffi.register_ffi_target(TARGET, _jax_plugin.cuda_handler, platform="CUDA")
jax.ffi.register_ffi_target_as_batch_partitionable(TARGET)


def lower(ctx: Context, *operands: Value, call: Call) -> Sequence[Value]:
    if loop := enclosing_loop.get():
        raise NotImplementedError(f"treefold's {call.op} cannot run in the function of a {loop}")
    x: Any = ctx.avals_in[0]
    can_be_sharded = call.kept(x.shape) and all(isinstance(n, int) and n > 0 for n in x.shape)
    if can_be_sharded and _will_be_partitioned(ctx):
        return _lower_by_rows(ctx, operands, call)
    return jax.ffi.ffi_lowering(TARGET)(ctx, *operands, **_attributes(call, order=()))


def _attributes(call: Call, order: Sequence[int]) -> dict[str, Any]:
    return {
        "op": call.op,
        "axes": ir.DenseI64ArrayAttr.get(call.axes),
        "parameter": ir.DenseF64ArrayAttr.get([] if call.parameter is None else [call.parameter]),
        "dtype": call.dtype or "",
        "inputs": ir.DenseI64ArrayAttr.get(call.inputs),
        "order": ir.DenseI64ArrayAttr.get(order),
    }


def _will_be_partitioned(ctx: Context) -> bool:
    devices = ctx.module_context.axis_context
    if isinstance(devices, mlir.SPMDAxisContext):
        return devices.manual_axes != set(devices.mesh.axis_names)
    return isinstance(devices, mlir.ShardingContext) and devices.num_devices > 1


def _lower_by_rows(ctx: Context, operands: Sequence[Value], call: Call) -> list[Value]:
    """Lets each device reduce the rows that it has, and never a part of a row.

    XLA shares out the leading dimensions of a custom call, which all its buffers must have. So
    the kept axes are listed first, with layouts that leave the elements where they are.
    """
    shape = operands[0].type.shape
    rank, rows = len(shape), call.kept(shape)
    order = [*call.kept(range(rank)), *call.axes]
    places = [order.index(axis) for axis in range(rank)]

    def rows_first(value: Value) -> Value:
        if value.type.rank == rank:
            value = stablehlo.transpose(value, order)
        sizes = [*rows, *value.type.shape[len(rows) :]]
        whole = ir.RankedTensorType.get(sizes, value.type.element_type)
        return stablehlo.broadcast_in_dim(whole, value, list(range(len(sizes))))

    def layout(sizes: Sequence[int]) -> list[int] | None:
        return places[::-1] if len(sizes) == rank else None

    operands = [rows_first(value) for value in operands]
    inputs = [value.type.shape for value in operands]
    outputs = [inputs[0] if result.ndim == rank else rows for result in ctx.avals_out]
    rule = jax.ffi.ffi_lowering(
        TARGET,
        operand_layouts=[layout(sizes) for sizes in inputs],
        result_layouts=[layout(sizes) for sizes in outputs],
        result_types=[
            ir.RankedTensorType.get(sizes, mlir.dtype_to_ir_type(result.dtype))
            for sizes, result in zip(outputs, ctx.avals_out, strict=True)
        ],
        extra_attributes={
            "mhlo.frontend_attributes": mlir.ir_attribute({"num_batch_dims": str(len(rows))}),
            "sdy.sharding_rule": _sharding_rule(rows, inputs, outputs),
        },
    )
    results: Sequence[Value] = rule(ctx, *operands, **_attributes(call, order))
    return [stablehlo.transpose(r, places) if r.type.rank == rank else r for r in results]


def _sharding_rule(
    rows: Sequence[int], inputs: list[Sequence[int]], outputs: list[Sequence[int]]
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
