"""Strided nested tensors have no sizes, and compressed sparse ones no strides.

torch's trace loses its place at an operator that takes one, and can then crash the process. So it
must stop before one is made.
"""

import functools
import re
from collections.abc import Callable
from typing import Any

import torch

from treefold.torch import _private
from treefold.torch._eager.dispatcher import Kernel, current_kernel

_MAKERS = re.compile(
    r"aten::(_nested_(from_padded|tensor_from_mask|tensor_from_tensor_list|view_from_buffer)"
    r"|_to_sparse_(csr|csc|bsr|bsc)|_?sparse_(compressed|csr|csc|bsr|bsc)_tensor.*)"
)
_COMPOSITE_KEYS = ("CompositeImplicitAutograd", "CompositeExplicitAutograd")
_KEYS = ("CPU", "CUDA", "SparseCPU", "SparseCUDA", *_COMPOSITE_KEYS)


def before_one_is_made(callback: Callable[[], None]) -> torch.library.Library:
    """Calls `callback` each time, for as long as the result lives."""
    names = filter(_MAKERS.fullmatch, _private.all_operator_names())
    places = [(name, key) for name in names for key in _KEYS]
    places += [("aten::empty.memory_format", key) for key in ("SparseCsrCPU", "SparseCsrCUDA")]
    library = torch.library.Library("aten", "IMPL")
    for name, key in places:
        if _private.has_kernel(name, key):
            stock = current_kernel(name, "CPU" if key in _COMPOSITE_KEYS else key)
            kernel = functools.partial(_call_after, callback, stock)
            library.impl(name, kernel, key, allow_override=True)
    return library


def _call_after(callback: Callable[[], None], kernel: Kernel, /, *args: Any, **kwargs: Any) -> Any:
    callback()
    return kernel(*args, **kwargs)
