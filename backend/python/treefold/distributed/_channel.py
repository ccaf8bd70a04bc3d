"""What the ranks of a process group say to each other.

Ranks that gathered buffers of different sizes would hang or abort. So a call opens with a message
of a fixed size, which says what the rank is doing. A small first partial rides along in it.
"""

import struct
import weakref
from typing import NamedTuple, NoReturn

import torch
import torch.distributed as dist

from treefold._libraries.torch.tensors import KERNELS
from treefold._native import Tensor

# The shard's length, the offset at which its partial was folded, and the call or its error.
_HEADER = struct.Struct("qq496s")
# Up to here, the time of a gather is its latency.
_MESSAGE_BYTES = 4096
ROOM = _MESSAGE_BYTES - _HEADER.size

NOT_FOLDED = -1
_FAILED = -1
_MOST_OFFSETS = 1024


class Buffer(NamedTuple):
    tensor: torch.Tensor
    view: Tensor

    @classmethod
    def of(cls, tensor: torch.Tensor) -> "Buffer":
        view = KERNELS.view(tensor)
        assert view is not None
        return cls(tensor, view)

    @classmethod
    def empty(cls, size: int, device: torch.device) -> "Buffer":
        return cls.of(torch.empty(size, dtype=torch.uint8, device=device))


class Channel:
    """A group's buffers and memory of earlier calls.

    Attributes:
        message: Its first ROOM bytes are for this rank's partial.
        messages: Every rank's, after `open`.
    """

    def __init__(self, group: dist.ProcessGroup) -> None:
        self._group = weakref.ref(group)
        self.rank, self.size = group.rank(), group.size()
        self._carries_cpu = "cpu:" in dist.get_backend_config(group)
        self._offsets: dict[int, int] = {}
        self._sent = bytearray(_MESSAGE_BYTES)
        self._received = bytearray(self.size * _MESSAGE_BYTES)
        with torch.inference_mode(False):  # They outlive this call.
            self.message = Buffer.of(torch.frombuffer(self._sent, dtype=torch.uint8))
            self.messages = Buffer.of(torch.frombuffer(self._received, dtype=torch.uint8))

    def likely_offset(self, length: int) -> int:
        """Where a shard of this length lay last time, or else would lie among equal ones."""
        return self._offsets.get(length, self.rank * length)

    def open(self, call: str, length: int, folded_at: int) -> tuple[list[int], bool]:
        """Every shard's length, and whether `messages` has all their partials.

        Raises on every rank, unless all make the same call.
        """
        headers = self._exchange(call, length, folded_at)
        lengths, offset, all_folded = [], 0, True
        for other_length, other_folded_at, _ in headers:
            all_folded &= other_folded_at == offset
            lengths.append(other_length)
            offset += other_length
        if len(self._offsets) == _MOST_OFFSETS:
            self._offsets.clear()
        self._offsets[length] = sum(lengths[: self.rank])
        return lengths, all_folded

    def refuse(self, error: Exception) -> NoReturn:
        """In place of `open`, so that the other ranks raise too."""
        self._exchange(f"{type(error).__name__}: {error}", _FAILED, NOT_FOLDED)
        raise error

    def gather(self, partial: torch.Tensor) -> torch.Tensor:
        partials = partial.new_empty(self.size * len(partial))
        dist.all_gather_into_tensor(partials, partial, self._group())
        return partials

    def _exchange(self, text: str, length: int, folded_at: int) -> list[tuple[int, int, bytes]]:
        _HEADER.pack_into(self._sent, ROOM, length, folded_at, text.encode(errors="replace"))
        if self._carries_cpu:
            dist.all_gather_into_tensor(self.messages.tensor, self.message.tensor, self._group())
        else:
            self.messages.tensor.copy_(self.gather(self.message.tensor.cuda()))
        starts = range(ROOM, len(self._received), _MESSAGE_BYTES)
        headers = [_HEADER.unpack_from(self._received, start) for start in starts]
        first_ranks = {header[2]: rank for rank, header in reversed(list(enumerate(headers)))}
        if len(first_ranks) == 1:
            return headers
        lines = [
            f"\n  rank {rank}: " + text.rstrip(b"\0").decode(errors="replace")
            for text, rank in sorted(first_ranks.items(), key=lambda item: item[1])
        ]
        raise ValueError("the ranks are not making the same call:" + "".join(lines))


_CHANNELS: weakref.WeakKeyDictionary[dist.ProcessGroup, Channel] = weakref.WeakKeyDictionary()


def channel_of(group: dist.ProcessGroup | None) -> Channel:
    group = dist.group.WORLD if group is None else group
    if group is None:
        raise RuntimeError("call torch.distributed.init_process_group first")
    if not isinstance(group, dist.ProcessGroup):
        raise ValueError(f"group must be a process group that this rank is in, not {group!r}")
    channel = _CHANNELS.get(group)
    if channel is None:
        channel = _CHANNELS[group] = Channel(group)
    return channel
