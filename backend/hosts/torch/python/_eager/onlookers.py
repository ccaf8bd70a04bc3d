"""Tells whether anything but autograd watches a call.

Tracers, dispatch modes, tensor subclasses, torch.func and forward mode each have a rule for every
operator of torch's, and none for ours. So they must see the operators that they see on stock.
"""

import contextvars
import functools

import torch

from treefold.torch import _private
from treefold.torch._eager import gpus
from treefold.torch._eager.dispatcher import KEYS, key_set

# Set while a graph is traced for treefold, which must take the path that eager code takes.
is_compiling = contextvars.ContextVar("is_compiling", default=False)


def _bits(*keys: str) -> int:
    return functools.reduce(int.__or__, (key_set(key).raw_repr() for key in keys))


_OF_DEVICES = [kind + key for kind in ("", "Autograd", "Autocast") for key in KEYS]
_NOT_PLAIN = ~_bits("ADInplaceOrView", "BackendSelect", *_OF_DEVICES)
_NOT_TRACED = _NOT_PLAIN & ~_bits(
    "Python", "PythonTLSSnapshot", "PythonDispatcher", "Functionalize"
)


def is_traced(x: object) -> bool:
    """Whether this tensor stands for a plain one, in a graph that is traced for treefold."""
    return type(x) is _private.FunctionalTensor and is_compiling.get()


def allow(keys: torch.DispatchKeySet, x: torch.Tensor, *others: object) -> bool:
    """Whether a call with these keys and arguments may take the plugin's own operators."""
    bits = keys.raw_repr()
    if bits & _NOT_PLAIN:
        tensors = (other for other in (x, *others) if isinstance(other, torch.Tensor))
        if bits & _NOT_TRACED or not all(map(is_traced, tensors)):
            return False
    return not _private.is_in_forward_mode() and (x.is_cpu or gpus.is_served(x.device))


def allow_fused_backward(grad: torch.Tensor) -> bool:
    """Whether a backward pass may use a kernel that has no derivative of its own."""
    # `create_graph` turns grad mode on, and compiled autograd traces this with Dynamo.
    if torch.compiler.is_dynamo_compiling() or torch.is_grad_enabled():
        return False
    return allow(_private.keys_of(grad) | _private.keys_of_thread(), grad)
