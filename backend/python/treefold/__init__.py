"""Fast, accurate reductions with the same bits on any thread count, batch, layout and device.

The functions here take NumPy arrays, array-likes, and torch, CuPy, JAX or other DLPack tensors,
and answer in the input's own library and on its device. They share these parameters:

    axis      An axis, a tuple of axes, or None for all of them.
    dtype     The dtype to convert the input to, and so of the result. From a 16-bit float to
              float32 needs no copy.
    keepdims  Whether the reduced axes stay in the result, with size 1.
    out       An array to write the result to, or a tuple of two if there are two results.

`treefold.torch` puts the same kernels under unchanged PyTorch programs.
"""

from treefold._ops import (
    argmax,
    argmin,
    log_softmax,
    logsumexp,
    max,
    max_with_index,
    mean,
    min,
    min_with_index,
    softmax,
    sum,
    sum_exp,
)
from treefold._settings import (
    cpu_target,
    cpu_targets,
    get_num_threads,
    kernels,
    reset_stats,
    set_num_threads,
    stats,
)

__version__ = "0.1.0"

__all__ = [
    "argmax",
    "argmin",
    "cpu_target",
    "cpu_targets",
    "get_num_threads",
    "kernels",
    "log_softmax",
    "logsumexp",
    "max",
    "max_with_index",
    "mean",
    "min",
    "min_with_index",
    "reset_stats",
    "set_num_threads",
    "softmax",
    "stats",
    "sum",
    "sum_exp",
]

cpu_target()  # A bad TREEFOLD_CPU_TARGET fails here, and not in the middle of a host's call.
