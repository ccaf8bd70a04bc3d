"""Replaces the kernels that torch has for a device, below autograd.

Most are registered as they are. Python adds what the stable ABI lacks: a way back to the stock
kernels, and arguments of type Scalar.
"""

import functools
from typing import Any

import torch

from treefold import _torch_plugin
from treefold.torch._eager import fused, gpus, loops
from treefold.torch._eager.dispatcher import (
    Kernel,
    current_kernel,
    find_operator,
    hidden_from_dynamo,
    is_leaf,
    private_library,
)


def kernels(key: str) -> list[tuple[str, str, Kernel | None]]:
    """Each is for an aten overload and a dispatch key; None stands for the native one.

    Call this once for each key, while torch has its own kernels there.
    """
    rows: list[tuple[str, str, Kernel | None]] = [row for row in _loops() if row[1] == key]
    for overload, stock_name in _define_ways_back().items():
        name = f"aten::{overload}"
        way_back = None
        if is_leaf(name, key):
            way_back = current_kernel(name, key)
            rows.append((overload, key, fused.kernel_if_scalars(overload)))
        if overload in fused.PRIVATE:
            composed = fused.PRIVATE[overload].composed
            way_back = _for_one_dtype(name, way_back, composed) if way_back else composed
        if way_back:
            way_back = way_back if key == "CPU" else _warning_of_the_gpu(way_back)
            private_library().impl(stock_name, _torch_plugin.stock_kernel(way_back), key)
    return rows


_loops = functools.cache(loops.kernels)


@functools.cache
def _define_ways_back() -> dict[str, str]:
    """For each overload, the name of the private operator that serves what the plugin declines."""
    names = _torch_plugin.stock_operators()
    for overload, name in names.items():
        private = fused.PRIVATE.get(overload)
        signature = private.signature if private else fused.signature_of(overload)
        private_library().define(f"{name}{signature.partition(' -> ')[0]} -> Tensor?[]")
    return names


def _for_one_dtype(name: str, stock: Kernel, composed: Any) -> Kernel:
    """We call this operator with a weight of any dtype, which torch's kernel would misread."""
    parameters = [argument.name for argument in find_operator(name)._schema.arguments]

    @hidden_from_dynamo
    def kernel(*args: Any) -> Any:
        x, weight = args[parameters.index("input")], args[parameters.index("weight")]
        return (stock if weight is None or weight.dtype == x.dtype else composed)(*args)

    return kernel


def _warning_of_the_gpu(way_back: Kernel) -> Kernel:
    """Beside a GPU that is served, the calls on one that is not come this way."""

    @hidden_from_dynamo
    def kernel(x: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
        gpus.is_served(x.device)
        return way_back(x, *args, **kwargs)

    return kernel
