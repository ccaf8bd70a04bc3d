"""Runs the reductions of unchanged JAX programs on treefold, on CPU and CUDA.

>>> import jax
>>> import jax.numpy as jnp
>>> import treefold.jax
>>> with treefold.jax.enabled():
...     jnp.ones(3).sum()
Array(3., dtype=float32)

JAX has no primitive for softmax and its kin, so they are functions here. They have the bits of the
direct calls whether or not the plugin is enabled, and work under every transformation.
"""

# ruff: noqa: E402
from treefold._hosts import require_host

# An older one would fail to start its CPU backend once the handlers were registered.
require_host("jax", oldest=(0, 9))

from treefold.jax import _derivatives  # noqa: F401  It registers its rules.
from treefold.jax._ops import (
    cross_entropy,
    layer_norm,
    log_softmax,
    logsumexp,
    mean,
    rms_norm,
    softmax,
    std,
    var,
    vector_norm,
)
from treefold.jax._overrides import disable, enable, enabled, is_enabled

__all__ = [
    "cross_entropy",
    "disable",
    "enable",
    "enabled",
    "is_enabled",
    "layer_norm",
    "log_softmax",
    "logsumexp",
    "mean",
    "rms_norm",
    "softmax",
    "std",
    "var",
    "vector_norm",
]
