"""The messages between the ranks of a process group.

Ranks that gathered buffers of different sizes would hang or abort. So a call opens with a message
of a fixed size, which says what the rank is doing. A small first partial is sent in it too.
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
# Room for the partials of about a hundred rows, yet so small that latency dominates a gather.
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


def _disagreement(texts: list[bytes]) -> str:
    lines = [
        f"  rank {texts.index(text)}: " + text.rstrip(b"\0").decode(errors="replace")
        for text in dict.fromkeys(texts)
    ]
    return "\n".join(["the ranks are not making the same call:", *lines])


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
            self._slots = list(self.messages.tensor.chunk(self.size))

    def likely_offset(self, length: int) -> int:
        """Where a shard of this length lay last time, or else would lie among equal ones."""
        return self._offsets.get(length, self.rank * length)

    def open(
        self, x: torch.Tensor, call: str, length: int, folded_at: int
    ) -> tuple[list[int], bool]:
        """Every shard's length, and whether `messages` has all their partials.

        Raises on every rank, unless all make the same call.
        """
        headers = self._exchange(x, call, length, folded_at)
        lengths, offset, all_folded = [], 0, True
        for other_length, other_folded_at, _ in headers:
            all_folded &= other_folded_at == offset
            lengths.append(other_length)
            offset += other_length
        if len(self._offsets) == _MOST_OFFSETS:
            self._offsets.clear()
        self._offsets[length] = sum(lengths[: self.rank])
        return lengths, all_folded

    def refuse(self, x: object, error: Exception) -> NoReturn:
        """In place of `open`, so that the other ranks raise too."""
        self._exchange(x, f"{type(error).__name__}: {error}", _FAILED, NOT_FOLDED)
        raise error

    def gather(self, partial: torch.Tensor) -> torch.Tensor:
        partials = partial.new_empty(self.size * len(partial))
        dist.all_gather_into_tensor(partials, partial, self._live_group())
        return partials

    def _live_group(self) -> dist.ProcessGroup:
        group = self._group()
        if group is None:
            raise RuntimeError("the process group of this call has been destroyed")
        return group

    def _exchange(
        self, x: object, text: str, length: int, folded_at: int
    ) -> list[tuple[int, int, bytes]]:
        _HEADER.pack_into(self._sent, ROOM, length, folded_at, text.encode(errors="replace"))
        if self._carries_cpu:
            # torch's own function checks and splits its arguments, which is slow for 4 KiB.
            self._live_group().allgather([self._slots], [self.message.tensor]).wait()
        else:
            device = x.device if isinstance(x, torch.Tensor) and x.is_cuda else None
            self.messages.tensor.copy_(self.gather(self.message.tensor.cuda(device)))
        starts = range(ROOM, len(self._received), _MESSAGE_BYTES)
        headers = [_HEADER.unpack_from(self._received, start) for start in starts]
        texts = [header[2] for header in headers]
        if texts.count(texts[0]) < self.size:
            raise ValueError(_disagreement(texts))
        return headers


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
