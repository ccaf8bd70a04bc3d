"""Concrete JAX arrays on one device.

They are immutable, so the kernels fill fresh ones from JAX's allocator before anyone else sees
them. JAX cannot be told of work that is still on a stream, so a call waits for its kernels.
"""

import ctypes
import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp

from treefold._libraries.base import Arrays, Library, Request
from treefold._native import Call, Tensor
from treefold._types import Array, DType, Shape


@functools.cache
def _allocator(device: object) -> Callable[[Shape, DType], Array]:
    # The result of a compiled program is never a buffer that JAX shares or has a host copy of.
    sharding = jax.sharding.SingleDeviceSharding(device)
    return jax.jit(jnp.zeros, static_argnums=(0, 1), out_shardings=sharding)


def _device(x: Array) -> Array:
    (device,) = x.devices()
    return device


@functools.cache
def _cuda_driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


class Jax(Library):
    def dtype(self, dtype: DType) -> DType:
        return jnp.dtype(dtype)

    def view(self, x: Array) -> Tensor:
        return Tensor.from_capsule(x.block_until_ready().__dlpack__())

    def empty(self, shape: Shape, dtype: DType, like: Array) -> Array:
        with jax.enable_x64(True):
            return _allocator(_device(like))(shape, self.dtype(dtype))

    def check_out(self, out: Array) -> None:
        raise TypeError("JAX arrays are immutable, so out cannot be used with one")

    def stream(self, x: Array) -> int:
        return int(_device(x).get_stream_for_external_ready_events())

    def run_on_cuda(
        self, call: Call, x: Array, outputs: list[Tensor], scratch: Tensor | None
    ) -> bool:
        done = super().run_on_cuda(call, x, outputs, scratch)
        if error := _cuda_driver().cuStreamSynchronize(ctypes.c_void_p(self.stream(x))):
            raise RuntimeError(f"waiting for the kernels failed with CUDA error {error}")
        return done

    def call(self, request: Request, x: Array, dtype: DType, outs: Arrays | None) -> Arrays:
        if isinstance(x, jax.core.Tracer):
            raise TypeError("treefold's direct calls take concrete arrays, not JAX's traced ones")
        if len(x.devices()) > 1:
            raise ValueError("treefold's direct calls take arrays that lie on one device")
        dtype = None if dtype is None else jax.dtypes.canonicalize_dtype(dtype)
        with jax.ensure_compile_time_eval():
            results = super().call(request, x, dtype, outs)
            if x.size > 2**31:  # JAX's default int32 could not hold an index.
                return results
            return [r.astype(int) if r.dtype == "int64" else r for r in results]


LIBRARY = Jax()
