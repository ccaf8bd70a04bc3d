"""Which GPUs treefold can serve. The hosts' plugins leave any other wholly to the host."""

import functools
import warnings

from treefold import _native

_warned: dict[str, object] = {}


@functools.cache
def cuda_obstacle(index: int) -> str | None:
    """None if treefold can serve that GPU, or else a sentence that names the cause and the cure.

    It creates no CUDA context, and a CPU-only build touches no driver. Any other initializes the
    driver, which a child forked later cannot use. So ask only once the program itself uses CUDA.
    """
    return _native.cuda_obstacle(index)


def warn_unserved(obstacle: str) -> None:
    """Warns that a GPU is left to its host, once in a process for each obstacle."""
    this_call = object()
    if _warned.setdefault(obstacle, this_call) is this_call:
        message = f"treefold leaves this GPU to the host's own kernels: {obstacle}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
