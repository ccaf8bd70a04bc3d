"""The way from a public function to the steps of a sharded call."""

from operator import index

import torch
from numpy.lib.array_utils import normalize_axis_index
from torch.distributed import ProcessGroup

from treefold._libraries import adopt
from treefold._libraries.base import Request
from treefold._libraries.torch import LIBRARY, check_not_traced
from treefold._libraries.torch.autograd import is_differentiated
from treefold._types import Array
from treefold.distributed._channel import channel_of
from treefold.distributed._gradients import recorded
from treefold.distributed._steps import Steps


def is_dtensor(x: object) -> bool:
    """Without importing DTensor, which takes most of a second."""
    return type(x) is not torch.Tensor and hasattr(x, "device_mesh")


def checked_axis(axis: Array, x: torch.Tensor) -> int:
    if isinstance(axis, bool) or not hasattr(axis, "__index__"):
        raise TypeError(f"axis must be the one along which the shards lie, not {axis!r}")
    return normalize_axis_index(index(axis), x.ndim)


def call(request: Request, group: ProcessGroup | None, x: Array, *others: Array) -> torch.Tensor:
    if is_dtensor(x):
        from treefold.distributed import _dtensors

        return _dtensors.call(request, group, x, *others)
    channel = channel_of(group)
    try:
        check_not_traced()
        if not isinstance(x, torch.Tensor):
            raise TypeError(f"a shard must be a torch tensor, not {type(x).__name__}")
        inputs = [LIBRARY.as_array(x), *(adopt(other, LIBRARY, x) for other in others)]
        op, axis, dtype, keepdims, attributes = request
        dtype = None if dtype is None else LIBRARY.dtype(dtype)
        attributes = op.read_attributes(attributes)
        request = Request(op, checked_axis(axis, x), dtype, bool(keepdims), attributes)
        steps = Steps(request, inputs, channel)
    except Exception as error:
        channel.refuse(x, error)
    if is_differentiated(x):
        return recorded(steps, inputs)
    steps.merge()
    return steps.finish()
