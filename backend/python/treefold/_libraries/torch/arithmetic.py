"""The four arithmetic maps as torch's own operators, for tensors that the kernels cannot read.

Each is one exact IEEE operation, so it gives the map's bits.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from treefold._derivatives.host import Operator

_OPERATORS: dict[Operator, Callable[..., Tensor]] = {
    "+": torch.add,
    "-": torch.sub,
    "*": torch.mul,
    "/": torch.div,
}


def by_operator(
    operator: Operator,
    x: Tensor,
    y: Tensor | float,
    dtype: torch.dtype,
    may_write: bool = False,
    overwrite: bool = False,
) -> Tensor:
    """With `may_write`, the result may go into a converted copy, or with `overwrite` into x."""
    out = x if may_write and overwrite else None
    if isinstance(y, Tensor):
        if y.dtype is not dtype:
            y = y.to(dtype=dtype)
            out = y if may_write and out is None and _spans(y, x) else out
    elif operator == "/" and not x.is_cpu:  # CUDA would multiply by the reciprocal.
        y = x.new_full((), y, dtype=dtype)
    if x.dtype is not dtype:
        x = x.to(dtype=dtype)
        out = x if may_write and _spans(x, y) else out
    return _OPERATORS[operator](x, y) if out is None else _OPERATORS[operator](x, y, out=out)


def _spans(x: Tensor, y: Tensor | float) -> bool:
    """Whether x has the shape that both broadcast to."""
    if not isinstance(y, Tensor) or not y.ndim:
        return True
    sizes = x.shape
    return not [size for axis, size in enumerate(y.shape) if size not in (1, sizes[axis])]
