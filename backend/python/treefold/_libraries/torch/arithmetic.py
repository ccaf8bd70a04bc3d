"""The four arithmetic maps as torch's own operators, for tensors that the kernels cannot read.

Each is one exact IEEE operation, so it gives the map's bits.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from treefold._types import Attributes

# By the map's name and attributes.
_OPERATORS: dict[tuple[object, ...], Callable[..., Tensor]] = {
    ("add", 1.0): torch.add,
    ("add", -1.0): torch.sub,
    ("multiply",): torch.mul,
    ("divide",): torch.div,
}


def has_operator(name: str, attributes: Attributes) -> bool:
    return (name, *attributes) in _OPERATORS


def by_operator(
    name: str,
    attributes: Attributes,
    x: Tensor,
    y: Tensor | float,
    dtype: Any,
    may_write: bool = False,
    overwrite: bool = False,
) -> Tensor:
    """With `may_write`, the result may go into a converted copy, or with `overwrite` into x."""
    out = x if overwrite else None
    if isinstance(y, Tensor):
        if y.dtype != dtype:
            y = y.to(dtype)
            out = y if may_write and _spans(y, x) else out
    elif name == "divide" and not x.is_cpu:  # CUDA would multiply by the reciprocal.
        y = x.new_full((), y, dtype=dtype)
    if x.dtype != dtype:
        x = x.to(dtype)
        out = x if may_write and _spans(x, y) else out
    operator = _OPERATORS[name, *attributes]
    return operator(x, y, out=out) if may_write else operator(x, y)


def _spans(x: Tensor, y: Tensor | float) -> bool:
    """Whether x has the shape that both broadcast to."""
    if not isinstance(y, Tensor):
        return True
    return all(other in (1, size) for size, other in zip(x.shape, y.shape, strict=True))
