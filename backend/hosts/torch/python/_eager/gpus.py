"""Which GPUs the plugin serves. It asks only once torch has started CUDA, so forking stays safe."""

import functools
from collections.abc import Callable

import torch

from treefold import _devices
from treefold.torch import _private
from treefold.torch._eager.dispatcher import KEYS

# Set in strict mode, where a call on any GPU must reach the plugin, to be refused there.
takes_all = False

_has_started = False


@functools.cache
def when_cuda_starts(callback: Callable[[], None]) -> None:
    """Calls back once: now, or before the program's first CUDA tensor exists."""

    def start() -> None:
        global _has_started
        _has_started = True
        callback()

    if "CUDA" in KEYS:
        _private.when_cuda_starts(start)


def served_indices() -> list[int]:
    indices = range(torch.cuda.device_count() if _has_started else 0)
    return [index for index in indices if takes_all or not _devices.cuda_obstacle(index)]


def served_keys() -> list[str]:
    """The dispatch keys to override. Warns if the program uses CUDA, and no GPU can be served."""
    if served_indices():
        return KEYS
    is_served(torch.device("cuda", 0))
    return ["CPU"]


def is_served(device: torch.device) -> bool:
    """For a device that the program uses. Warns of a GPU that cannot be served."""
    if device.type != "cuda" or not _has_started:
        return device.type == "cpu"
    if not takes_all and (obstacle := _devices.cuda_obstacle(device.index)):
        _devices.warn_unserved(obstacle)
        return False
    return True
