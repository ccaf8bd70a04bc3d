"""Looks things up in torch's dispatcher."""

import functools
from collections.abc import Callable
from typing import Any

import torch

from treefold import _torch_plugin

Kernel = Callable[..., Any]

KEYS = _torch_plugin.dispatch_keys()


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
