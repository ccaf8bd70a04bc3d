"""The kernels of the element-wise operators that take Python's numbers.

The stable ABI cannot pass a Scalar, so such an operator's kernel is a Python function. The native
kernel takes each Scalar as a float. A call for which that would lose something, such as integer
arithmetic, goes straight to stock.
"""

import functools
from typing import Any

import torch
from torch import Tensor

from treefold.torch import _private
from treefold.torch._eager.dispatcher import Kernel, find_operator, hidden_from_dynamo

_SIXTEEN_BITS = {torch.float16, torch.bfloat16}
_SERVED = {torch.float32, *_SIXTEEN_BITS}
_DTYPE_OF = {bool: torch.bool, int: torch.int64, float: torch.float64, complex: torch.complex128}

# A stock kernel that Python calls holds the GIL. An exact addition of more elements than this would
# stall other threads for over 0.1 ms, so it runs on treefold, which gives the same bits.
_LONG = 1 << 20


def kernel(overload: str, native: Kernel, stock: Kernel) -> Kernel:
    """The kernel for an aten overload that takes a Scalar."""
    arguments = _private.schema_of(find_operator(f"aten::{overload}")).arguments
    places = [i for i, argument in enumerate(arguments) if str(argument.type) == "number"]
    scalars, is_by_name = slice(places[0], places[-1] + 1), arguments[places[0]].kwarg_only

    @hidden_from_dynamo
    def general(*args: Any, **kwargs: Any) -> Any:
        has_float = False
        for number in kwargs.values() if is_by_name else args[scalars]:
            if type(number) is float:
                has_float = True
            elif type(number) in (bool, complex):
                return stock(*args, **kwargs)
        for x in args:
            if isinstance(x, Tensor) and (x.dtype in _SERVED or (has_float and _is_integral(x))):
                return native(*args, **kwargs)
        return stock(*args, **kwargs)

    # The commonest op in any model. Unless it multiplies, it is one exact operation.
    @hidden_from_dynamo
    def addition(x: Any, y: Any, **kwargs: Any) -> Any:
        if type(y) in _DTYPE_OF or type(x) in _DTYPE_OF:
            x, y = _as_tensors(x, y)
        if kwargs and kwargs.get("alpha", 1) != 1:
            return general(x, y, **kwargs)
        if x.dtype is not y.dtype and (_may_round(x, y) or _may_round(y, x)):
            return general(x, y, **kwargs)
        is_long = (x.numel() > _LONG and x.is_cpu) or (y.numel() > _LONG and y.is_cpu)
        if is_long and not (_rounds_integers(x, y) or _rounds_integers(y, x)):
            return general(x, y, **kwargs)
        return stock(x, y, **kwargs)

    return addition if overload.partition(".")[0] in ("add", "add_", "sub", "sub_") else general


def _is_integral(x: Tensor) -> bool:
    return not (x.dtype.is_floating_point or x.dtype.is_complex)


def _may_round(x: Tensor, y: Tensor) -> bool:
    """Whether stock's CPU kernel rounds `y` to the 16 bits of `x`, which its CUDA one does not."""
    return x.dtype in _SIXTEEN_BITS and not y.ndim


def _rounds_integers(x: Tensor, y: Tensor) -> bool:
    """Whether stock rounds integers in `y` to the 16 bits of `x`, which treefold does not."""
    return x.dtype in _SIXTEEN_BITS and _is_integral(y)


def taking_numbers(stock: Kernel) -> Kernel:
    """Lets a stock kernel of two tensors take a Python number for either."""

    @hidden_from_dynamo
    def with_tensors(x: Any, y: Any, *args: Any, **kwargs: Any) -> Any:
        return stock(*_as_tensors(x, y), *args, **kwargs)

    return with_tensors


def _as_tensors(x: Any, y: Any) -> tuple[Tensor, Tensor]:
    """torch wraps the 2 of `x + 2` in a tensor, but unwraps it for a kernel in Python."""
    if type(x) in _DTYPE_OF:
        if type(y) in _DTYPE_OF:
            with _private.without_torch_function():
                dtype = torch.result_type(x, y)
            x = _stand_in(x, repr(x), dtype, 0, torch.get_default_dtype())
        else:
            x = _stand_in(x, repr(x), y.dtype, y.ndim, torch.get_default_dtype())
    if type(y) in _DTYPE_OF:
        y = _stand_in(y, repr(y), x.dtype, x.ndim, torch.get_default_dtype())
    return x, y


@functools.lru_cache(maxsize=256)  # A model adds the same few numbers at every step.
def _stand_in(
    number: complex, spelling: str, dtype: torch.dtype, ndim: int, default: torch.dtype
) -> Tensor:
    """A 0-d tensor that promotes as the number does, beside a tensor of `dtype` and `ndim`.

    `spelling` tells -0.0 from 0.0, and `default` is torch's default dtype. They key the cache.
    """
    with _private.without_torch_function():
        is_unsigned = type(number) is int and number >= 2**63
        own = torch.uint64 if is_unsigned else _DTYPE_OF[type(number)]
        tensor = torch.scalar_tensor(number, dtype=own, device="cpu")
        other = torch.empty([0] * min(ndim, 1), dtype=dtype, device="cpu")
        wanted = torch.result_type(other, number)
        return tensor if torch.result_type(other, tensor) == wanted else tensor.to(wanted)
