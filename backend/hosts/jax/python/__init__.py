"""Runs the reductions of unchanged JAX programs on treefold, on CPU and CUDA.

>>> import jax
>>> import jax.numpy as jnp
>>> import treefold.jax
>>> with treefold.jax.enabled():
...     jnp.ones(3).sum()
Array(3., dtype=float32)

Every direct call but `prod` is a function here too, without `out`. These have the bits of the
direct calls whether or not the plugin is enabled, and work under every transformation.
"""

# ruff: noqa: E402
import typing as _typing

from treefold._hosts import require_host

# An older one would fail to start its CPU backend once the handlers were registered.
require_host("jax", oldest=(0, 9))

from treefold.jax import _derivatives, _functions, _overrides  # noqa: F401  They register rules.
from treefold.jax._functions import *  # noqa: F403
from treefold.jax._overrides import *  # noqa: F403

if not _typing.TYPE_CHECKING:  # A checker cannot evaluate this, and follows the imports instead.
    __all__ = sorted(_functions.__all__ + _overrides.__all__)
