"""What the tests of treefold.jax share."""

import contextlib

import jax
from host_checks import served

import treefold.jax

jax.config.update("jax_num_cpu_devices", 4)


@contextlib.contextmanager
def fused(device, *ops):
    """Proves that the work of the block, on `device`, had treefold serve each of `ops`."""
    with jax.default_device(jax.devices(device)[0]), served(*ops):
        yield
        jax.block_until_ready(jax.live_arrays(device))


@contextlib.contextmanager
def plugin(device, *ops):
    """`fused`, with the plugin enabled."""
    with treefold.jax.enabled(), fused(device, *ops):
        yield


def has_stock_reduction(function, *arguments):
    """Whether XLA is left to reduce any floats."""
    lines = jax.jit(function).lower(*arguments).as_text().splitlines()
    return any("stablehlo.reduce" in line and "xi1>" not in line for line in lines)
