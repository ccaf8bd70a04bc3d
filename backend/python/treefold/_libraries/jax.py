"""Concrete JAX arrays on one device.

They are immutable, so the kernels fill fresh ones from JAX's allocator before anyone else sees
them. JAX cannot be told of work that is still on a stream, so a call waits for its kernels.
"""

import contextlib
import ctypes
import functools
from collections.abc import Callable, Iterator

import jax
import jax.numpy as jnp
import numpy as np

from treefold._libraries.base import Library
from treefold._native import Tensor
from treefold._types import Array, DType, Shape

_NO_MESH = jax.sharding.Mesh(np.empty((), object), ())


@functools.cache
def _allocator(device: object) -> Callable[[Shape, DType], Array]:
    # The kernels will write to it, so it must be the result of a compiled program: JAX may share
    # any other buffer, or keep a copy of it on the host.
    sharding = jax.device_put(np.zeros(()), device).sharding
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

    def asked_dtype(self, dtype: DType, x: Array) -> DType:
        return jax.dtypes.canonicalize_dtype(dtype)

    def promoted(self, first: DType, second: DType) -> DType:
        return jax.dtypes.canonicalize_dtype(jnp.promote_types(first, second))

    def promoted_dtype(self, name: str) -> DType:
        return jax.dtypes.canonicalize_dtype(name)

    def as_array(self, x: Array) -> Array:
        if isinstance(x, jax.core.Tracer):
            raise TypeError("treefold's direct calls take concrete arrays: use treefold.jax")
        if len(x.devices()) > 1:
            raise ValueError("treefold's direct calls take arrays that lie on one device")
        return x

    def as_out(self, out: Array) -> Array:
        raise TypeError("JAX arrays are immutable, so out cannot be used with one")

    def answer(self, result: Array, x: Array) -> Array:
        """Narrowed to 32 bits unless x64 is on, except for indices that may need 64."""
        if result.dtype == x.dtype or (result.dtype == "int64" and x.size > 2**31):
            return result
        return self.converted(result, result.dtype)

    def from_numpy(self, array: Array, like: Array) -> Array:
        return jax.device_put(array, _device(like))

    def view(self, x: Array) -> Tensor:
        return Tensor.from_capsule(x.block_until_ready().__dlpack__())

    def empty(self, shape: Shape, dtype: DType, like: Array) -> Array:
        with jax.enable_x64(True):
            return _allocator(_device(like))(shape, self.dtype(dtype))

    def converted(self, x: Array, dtype: DType) -> Array:
        return x.astype(jax.dtypes.canonicalize_dtype(dtype))

    def is_known_to_have_negative(self, result: Array) -> bool:
        with self.scope(result):
            return bool(np.asarray(result).min(initial=0) < 0)

    @contextlib.contextmanager
    def scope(self, x: Array) -> Iterator[None]:
        """Turns off JAX's tracing, transfer guard and mesh, which are meant for the user's code."""
        with (
            jax.core.eval_context(),
            jax.disable_jit(False),
            jax.transfer_guard("allow"),
            jax.set_mesh(_NO_MESH),
        ):
            yield

    def stream(self, x: Array) -> int:
        return int(_device(x).get_stream_for_external_ready_events())

    def after_launch(self, x: Array) -> None:
        if error := _cuda_driver().cuStreamSynchronize(ctypes.c_void_p(self.stream(x))):
            raise RuntimeError(f"waiting for the kernels failed with CUDA error {error}")


LIBRARY = Jax()
