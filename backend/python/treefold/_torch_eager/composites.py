"""Kernels for the operators that torch writes in terms of others, above autograd.

Each leaves tensor subclasses, modes and torch.func's wrappers to that composite, as they expect.
"""

import contextvars
import functools
from typing import Any

import torch
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.autograd import forward_ad

from treefold._torch_eager.dispatcher import KEYS, Kernel, key_set

NAMES = ("linalg_vecdot", "nanmean", "rms_norm")

# Set while a graph is traced for treefold, which must take the path that eager code takes.
is_compiling = contextvars.ContextVar("is_compiling", default=False)
# Set while the plugin is disabled, and these kernels may still be registered.
is_bypassed = False

_PLAIN = ["ADInplaceOrView", "BackendSelect", *KEYS, *(f"Autograd{key}" for key in KEYS)]
_NOT_PLAIN = ~functools.reduce(int.__or__, (key_set(key).raw_repr() for key in _PLAIN))


def fused_unless_differentiated(operator: Kernel, fused: Kernel, composite: Kernel) -> Kernel:
    """Only the composite has derivatives. The sums in it are served all the same."""

    def kernel(keys: torch.DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
        is_traced = _is_traced(args[0]) and "out" not in kwargs
        if (
            is_bypassed
            or (keys.raw_repr() & _NOT_PLAIN and not is_traced)
            or forward_ad._current_level >= 0
            or (torch.is_grad_enabled() and torch._C._any_requires_grad(*args, **kwargs))
        ):
            return composite(*args, **kwargs)
        if is_traced:
            with torch._C._AutoDispatchBelowAutograd():
                return operator(*args, **kwargs)
        result = fused(*args, **kwargs)
        if "out" in kwargs:
            torch.autograd.graph.increment_version(result)
        return result

    return kernel


def always_fused_rms_norm(composite: Kernel) -> Kernel:
    """The composite avoids `_fused_rms_norm` for mixed dtypes and channels-last inputs."""

    def kernel(
        keys: torch.DispatchKeySet,
        x: torch.Tensor,
        shape: list[int],
        weight: torch.Tensor | None = None,
        eps: float | None = None,
    ) -> Any:
        is_ours = not is_bypassed and (not keys.raw_repr() & _NOT_PLAIN or _is_traced(x))
        if not (
            is_ours
            and shape
            and x.is_floating_point()
            and x.shape[-len(shape) :] == tuple(shape)
            and (weight is None or (weight.is_floating_point() and weight.shape == tuple(shape)))
        ):
            return composite(x, shape, weight, eps)
        return torch._fused_rms_norm(x, shape, weight, eps)[0]

    return kernel


def _is_traced(x: torch.Tensor) -> bool:
    return type(x) is FunctionalTensor and is_compiling.get()
