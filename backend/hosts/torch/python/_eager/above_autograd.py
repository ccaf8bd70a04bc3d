"""Takes over whole operators, with their derivatives, for calls that no tracer or mode watches.

This serves two kinds: composites, which torch writes in terms of other operators, and those whose
stock derivative is less accurate than our result.

A composite must get no kernel for a device. torch would stop taking it apart, and so export, tensor
subclasses and tracers would meet an operator that they do not know. So the kernels here stand at
autograd's keys, and for inference mode, which skips those, at BackendSelect.
"""

import functools
from typing import Any

import torch

from treefold.torch import _private
from treefold.torch._eager import checkpoints, cross_entropy, onlookers, pairs, rms_norm, statistics
from treefold.torch._eager.dispatcher import (
    COMPOSITE,
    Kernel,
    composite_kernel,
    find_operator,
    hidden_from_dynamo,
    is_composite,
    key_set,
)

# By aten overload. Each takes whether autograd records the call, and then the call's arguments. It
# returns NotImplemented to leave the call to torch, as it must where torch would raise an error.
SERVERS: dict[str, Kernel] = {
    "cross_entropy_loss": cross_entropy.serve,
    "rms_norm": rms_norm.serve,
    **pairs.SERVERS,
    **statistics.SERVERS,
}
COMPOSITES = [overload for overload in SERVERS if is_composite(f"aten::{overload}")]

# Cleared while the plugin is disabled, and these kernels may still be registered.
is_on = False


def kernels(key: str) -> list[tuple[str, str, Kernel]]:
    """Each is for an aten overload and a dispatch key. Call this while torch has its own."""
    at = f"Autograd{key}"
    rows = [(name, at, _for_autograd(name, at)) for name in SERVERS]
    if key == "CPU":  # BackendSelect covers all devices, so register it only once.
        rows += [(name, "BackendSelect", _for_inference(name)) for name in COMPOSITES]
    return rows


@functools.cache
def serve_traced_inference() -> None:
    """A tracer meets a composite whole in inference mode, and asks Python how to take it apart."""
    for overload in COMPOSITES:
        find_operator(f"aten::{overload}").py_impl(COMPOSITE)(_for_tracers(overload))


def _for_autograd(overload: str, key: str) -> Kernel:
    serve, stock = SERVERS[overload], torch.library.get_kernel(f"aten::{overload}", key).call_boxed

    @hidden_from_dynamo
    def kernel(keys: torch.DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
        is_wanted = is_on and onlookers.allow(keys, *args)
        is_recorded = _is_recorded(*args, **kwargs)
        if checkpoints.decide(is_wanted) if is_recorded else is_wanted:
            result = serve(is_recorded, *args, **kwargs)
            if result is not NotImplemented:
                return result
        return stock(keys, *args, **kwargs)

    return kernel


def _for_inference(overload: str) -> Kernel:
    serve, redispatch = SERVERS[overload], find_operator(f"aten::{overload}").redispatch

    @hidden_from_dynamo
    def kernel(keys: torch.DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
        if is_on and onlookers.allow(keys, *args):
            result = serve(False, *args, **kwargs)
            if result is not NotImplemented:
                return result
        return redispatch(keys.remove(torch.DispatchKey.BackendSelect), *args, **kwargs)

    return kernel


def _for_tracers(overload: str) -> Kernel:
    serve, stock = SERVERS[overload], composite_kernel(f"aten::{overload}")

    def kernel(*args: Any, **kwargs: Any) -> Any:
        if onlookers.allow(key_set("Python"), *args) and not _is_recorded(*args, **kwargs):
            result = serve(False, *args, **kwargs)
            if result is not NotImplemented:
                return result
        return stock(*args, **kwargs)

    return kernel


def _is_recorded(*args: Any, **kwargs: Any) -> bool:
    return torch.is_grad_enabled() and _private.any_requires_grad(*args, **kwargs)
