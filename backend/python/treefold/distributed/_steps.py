"""One rank's steps through a sharded call: fold, gather and merge for each pass, then finish."""

import functools
from typing import NamedTuple

import numpy as np
import torch

from treefold._libraries.base import Arrays, Request
from treefold._libraries.torch.tensors import KERNELS
from treefold._native import Shard, Tensor
from treefold.distributed._channel import NOT_FOLDED, ROOM, Buffer, Channel


class Merged(NamedTuple):
    """What the rounds of a call leave on every rank. Ops with the same passes can share it."""

    lengths: list[int]
    totals: Tensor


@functools.lru_cache
def _describe(request: Request, dtype: torch.dtype, is_cpu: bool, shape: torch.Size) -> str:
    """All that the ranks must agree on."""
    text = f"{request.op.name} of {dtype} on {'cpu' if is_cpu else 'cuda'}"
    if request.dtype is not None:
        text += f" as {request.dtype}"
    for name, value in zip(request.op.attribute_names, request.attributes, strict=True):
        text += f" with {name} {value + 0}"  # -0.0 and 0.0 are the same call.
    sizes = ["*" if axis == request.axis else str(size) for axis, size in enumerate(shape)]
    return f"{text}, of shape [{', '.join(sizes)}]"


def _new_totals(size: int, x: torch.Tensor) -> Tensor:
    # NumPy's arrays are much quicker to make and to view.
    view = Tensor.from_array(np.empty(size, np.uint8)) if x.is_cpu else None
    return view or Buffer.of(x.new_empty(size, dtype=torch.uint8)).view


class Steps:
    def __init__(self, request: Request, inputs: Arrays, channel: Channel) -> None:
        """Checks the call, and tells no other rank."""
        assert isinstance(request.axis, int)
        self.request, self.channel = request, channel
        self._x = x = inputs[0]
        self._is_cpu, shape = x.is_cpu, x.shape
        self._description = _describe(request, x.dtype, self._is_cpu, shape)
        self._call = KERNELS.prepare(request, inputs)
        self._shard = Shard(self._call)
        self._length = shape[request.axis]
        self._offset = channel.likely_offset(self._length)
        self._shard.place(self._offset, self._offset + self._length + 1, ())
        self._num_passes, self._first_bytes, totals_bytes = self._shard.sizes(0)
        self._totals = _new_totals(totals_bytes, x)

    def merge(self) -> Merged:
        """Takes every round of the call."""
        shard, channel = self._shard, self.channel
        shard.set_totals(self._totals)
        # This shard's offset is a guess until the ranks have exchanged lengths. If all ranks
        # guess right, the opening message already holds the first partials, which saves a round.
        fits = self._is_cpu and self._first_bytes <= ROOM
        if fits:
            shard.set_fold(0, channel.message.view)
            self._call.write(())
        lengths, all_folded = channel.open(
            self._x, self._description, self._length, self._offset if fits else NOT_FOLDED
        )
        self._place(lengths)
        number = self._merge(0, channel.messages) if all_folded else 0
        while number < self._num_passes:
            # Never empty, since a process group's backend may refuse to gather that.
            partial = Buffer.of(self._x.new_zeros(shard.sizes(number)[1] or 8, dtype=torch.uint8))
            shard.set_fold(number, partial.view)
            self._call.write(())
            number = self._merge(number, Buffer.of(channel.gather(partial.tensor)))
        return Merged(lengths, self._totals)

    def reuse(self, merged: Merged) -> None:
        """In place of `merge`. It takes no round."""
        self._place(merged.lengths)
        self._totals = merged.totals
        self._shard.set_totals(merged.totals)

    def finish(self) -> torch.Tensor:
        self._shard.set_finish()
        outputs = self._call.compute(1)
        if outputs is None:
            raise ValueError("the shard's strides reach across other arrays: pass a copy")
        result: torch.Tensor = outputs[0]
        return result

    def _merge(self, number: int, partials: Buffer) -> int:
        self._shard.set_merge(number, partials.view)
        self._call.write(())
        return self._shard.next_pass

    def _place(self, lengths: list[int]) -> None:
        self._shard.place(sum(lengths[: self.channel.rank]), sum(lengths), lengths)
