"""Fast, accurate reductions with the same bits on any thread count, batch, layout and device.

The functions here take NumPy arrays, array-likes, and torch, CuPy, JAX or other DLPack tensors,
and answer in the input's own library and on its device. They share these parameters:

    axis      An axis, a tuple of axes, or None for all of them.
    dtype     The dtype to read the input as, and so of the result. It needs no converted copy.
    keepdims  Whether the reduced axes stay in the result, with size 1.
    out       An array to write the result to, or a tuple of two if there are two results.

Functions that are defined on floats alone read bool and integers as float64.

`treefold.torch`, `treefold.onnxruntime` and `treefold.jax` put the same kernels under unchanged
programs of those hosts.

>>> import treefold
>>> treefold.sum([[1.0, 2.0], [3.0, 4.0]], axis=-1, keepdims=True).tolist()
[[3.0], [7.0]]
"""

from treefold._ops.extremes import argmax, argmin, max, max_with_index, min, min_with_index, minmax
from treefold._ops.logits import cross_entropy, entropy, log_softmax, logsumexp, softmax, sum_exp
from treefold._ops.norms import layer_norm, rms_norm
from treefold._ops.skip_nan import nanargmax, nanargmin, nanmax, nanmean, nanmin, nansum
from treefold._ops.spread import std, var, var_mean, vector_norm
from treefold._ops.sums import mean, prod, sum, vecdot
from treefold._ops.truth import all, any, count_nonzero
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
    "all",
    "any",
    "argmax",
    "argmin",
    "count_nonzero",
    "cpu_target",
    "cpu_targets",
    "cross_entropy",
    "entropy",
    "get_num_threads",
    "kernels",
    "layer_norm",
    "log_softmax",
    "logsumexp",
    "max",
    "max_with_index",
    "mean",
    "min",
    "min_with_index",
    "minmax",
    "nanargmax",
    "nanargmin",
    "nanmax",
    "nanmean",
    "nanmin",
    "nansum",
    "prod",
    "reset_stats",
    "rms_norm",
    "set_num_threads",
    "softmax",
    "stats",
    "std",
    "sum",
    "sum_exp",
    "var",
    "var_mean",
    "vecdot",
    "vector_norm",
]

cpu_target()  # A bad TREEFOLD_CPU_TARGET fails here, and not in the middle of a host's call.
