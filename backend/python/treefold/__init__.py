"""Fast, accurate ops with the same bits on any thread count, batch, layout and device.

The functions here take NumPy arrays, array-likes, and torch, CuPy, JAX or other DLPack tensors,
and answer in the input's own library and on its device. They share these parameters:

    axis      An axis, a tuple of axes, or None for all of them.
    dtype     The dtype of the result. The input is converted as it is read, with no copy.
    keepdims  Whether the reduced axes stay in the result, with size 1.
    out       An array to write the result to, or a tuple of two if there are two results.

Functions that are defined on floats alone read bool and integers as float64. Element-wise
functions broadcast and promote their inputs as NumPy does, and `out` may be one of them.

`treefold.torch`, `treefold.onnxruntime` and `treefold.jax` put the same kernels under unchanged
programs of those hosts.

>>> import treefold
>>> treefold.sum([[1.0, 2.0], [3.0, 4.0]], axis=-1, keepdims=True).tolist()
[[3.0], [7.0]]
"""

import typing as _typing

from treefold import _settings
from treefold._ops import functions as _functions
from treefold._ops.functions import *  # noqa: F403
from treefold._settings import *  # noqa: F403

__version__ = "0.1.0"

if not _typing.TYPE_CHECKING:  # A checker cannot evaluate this, and follows the imports instead.
    __all__ = sorted(_functions.__all__ + _settings.__all__)

# A bad TREEFOLD_CPU_TARGET fails here, and not in the middle of a host's call.
_settings.cpu_target()
