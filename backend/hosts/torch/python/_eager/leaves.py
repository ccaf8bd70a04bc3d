"""Replaces the kernels that torch has for a device, below autograd.

Most are registered as they are. Python adds what the stable ABI lacks: a way back to the stock
kernels, and arguments of type Scalar.
"""

import functools
import re
from typing import Any

import torch

from treefold import _torch_plugin
from treefold._torch_plugin import Mode
from treefold.torch import _private
from treefold.torch._eager import fused, gpus, loops, scalars
from treefold.torch._eager.dispatcher import (
    Kernel,
    current_kernel,
    find_operator,
    hidden_from_dynamo,
    is_leaf,
    private_library,
)

# An aten overload, a dispatch key, and a Python kernel or None for the native one.
_Rows = list[tuple[str, str, Kernel | None]]

# The overloads with a native kernel, to which torch may give a Python number as a tensor.
_TAKES_NUMBERS = re.compile(r"div_?\.|pow\.Tensor_Tensor")


def kernels(key: str) -> _Rows:
    """Those of the default mode. Call this once for each key, while torch has its own there."""
    rows: _Rows = [row for row in _loops() if row[1] == key]
    for overload, stock_name in _define_ways_back(Mode.DEFAULT).items():
        name = f"aten::{overload}"
        way_back = None
        if is_leaf(name, key):
            way_back = current_kernel(name, key)
            rows.append((overload, key, fused.kernel_if_scalars(overload)))
        if overload in fused.PRIVATE:
            composed = fused.PRIVATE[overload].composed
            way_back = _for_one_dtype(name, way_back, composed) if way_back else composed
        if way_back:
            _implement_way_back(stock_name, key, way_back)
    return rows


def elementwise_kernels(key: str) -> _Rows:
    """Likewise, those that whole-model mode adds."""
    rows: _Rows = []
    for overload, stock_name in _define_ways_back(Mode.WHOLE_MODEL).items():
        stock = current_kernel(f"aten::{overload}", key)
        native = fused.kernel_if_scalars(overload)
        rows.append((overload, key, native and scalars.kernel(overload, native, stock)))
        takes_numbers = _TAKES_NUMBERS.match(overload)
        _implement_way_back(
            stock_name, key, scalars.taking_numbers(stock) if takes_numbers else stock
        )
    return rows


_loops = functools.cache(loops.kernels)


@functools.cache
def _define_ways_back(mode: Mode) -> dict[str, str]:
    """For each overload, the name of the private operator that calls its stock kernel."""
    names = _torch_plugin.stock_operators(mode)
    for overload, name in names.items():
        private = fused.PRIVATE.get(overload)
        signature = private.signature if private else fused.signature_of(overload)
        private_library().define(f"{name}{signature.partition(' -> ')[0]} -> Tensor?[]")
    return names


def _implement_way_back(name: str, key: str, stock: Kernel) -> None:
    stock = stock if key == "CPU" else _warning_of_the_gpu(stock)
    private_library().impl(name, _torch_plugin.stock_kernel(stock), key)


def _for_one_dtype(name: str, stock: Kernel, composed: Any) -> Kernel:
    """We call this operator with a weight of any dtype, which torch's kernel would misread."""
    parameters = [argument.name for argument in _private.schema_of(find_operator(name)).arguments]

    @hidden_from_dynamo
    def kernel(*args: Any) -> Any:
        x, weight = args[parameters.index("input")], args[parameters.index("weight")]
        return (stock if weight is None or weight.dtype == x.dtype else composed)(*args)

    return kernel


def _warning_of_the_gpu(way_back: Kernel) -> Kernel:
    """Warns of a GPU that is not served. Its calls come here if another GPU is."""

    @hidden_from_dynamo
    def kernel(*args: Any, **kwargs: Any) -> Any:
        for x in (*args, *kwargs.values()):
            if isinstance(x, torch.Tensor):
                gpus.is_served(x.device)
        return way_back(*args, **kwargs)

    return kernel
