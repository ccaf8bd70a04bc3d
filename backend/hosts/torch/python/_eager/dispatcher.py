"""Looks things up in torch's dispatcher."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import torch

from treefold import _torch_plugin
from treefold.torch import _private

Kernel = Callable[..., Any]
_Function = TypeVar("_Function", bound=Kernel)

KEYS = _torch_plugin.dispatch_keys()
COMPOSITE = torch.DispatchKey.CompositeImplicitAutograd
FLOATS = {torch.float16, torch.bfloat16, torch.float32, torch.float64}
NONE, MEAN, SUM = range(3)  # The `reduction` of a loss.


def find_operator(name: str) -> Any:
    """By a name such as "aten::sum.dim_IntList"."""
    namespace, _, overload = name.partition("::")
    packet, _, variant = overload.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace), packet), variant or "default")


def key_set(key: str) -> torch.DispatchKeySet:
    return torch.DispatchKeySet(getattr(torch.DispatchKey, key))


def current_kernel(name: str, key: str) -> Kernel:
    """The kernel that is there now. It has no Python frame, which torch.compile would trace."""
    return functools.partial(torch.library.get_kernel(name, key).call_boxed, key_set(key))


def composite_kernel(name: str) -> Kernel:
    """torch's definition of an operator in terms of others."""
    return functools.partial(_private.call_at_key(find_operator(name)), COMPOSITE)


def is_composite(name: str) -> bool:
    return bool(_private.has_kernel(name, COMPOSITE))


def is_leaf(name: str, key: str) -> bool:
    """Whether torch has a kernel for that device, and does not take the operator apart there."""
    if not _private.is_operator(name):
        return False
    if is_composite(name):
        return bool(_private.has_kernel(name, key))
    return bool(_private.has_computed_kernel(name, key))


@functools.cache
def private_library() -> torch.library.Library:
    return torch.library.Library("treefold", "FRAGMENT")


def hidden_from_dynamo(function: _Function) -> _Function:
    """Stops Dynamo from compiling a kernel that torch calls after a graph break."""
    skip = _private.FrameAction.SKIP
    _private.set_frame_strategy(function.__code__, _private.FrameStrategy(skip, skip))
    return function
