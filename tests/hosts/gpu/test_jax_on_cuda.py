"""The JAX tests, which all take a device."""

from test_jax_arrays import *  # noqa: F403
