"""The JAX tests that take a device."""

from test_jax_arrays import *  # noqa: F403
from test_jax_derivatives import *  # noqa: F403
from test_jax_fused_ops import *  # noqa: F403
from test_jax_hard_inputs import *  # noqa: F403
from test_jax_overrides import *  # noqa: F403
