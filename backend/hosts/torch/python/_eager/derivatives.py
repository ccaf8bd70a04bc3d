"""Gives a call a derivative, in a node that behaves as autograd's own do."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from treefold.torch import _private
from treefold.torch._eager.dispatcher import Kernel, hidden_from_dynamo

Gradients = tuple[Tensor | None, ...]


def differentiable(name: str, forward: Kernel, backward: Callable[..., Gradients]) -> Kernel:
    """Joins two passes, which take a context first, as those of an `autograd.Function` do.

    The node is called `name` + "Backward". `backward` gets None for a result that was not used, and
    does not run if none was: zeros would turn into NaN, or wake an optimizer's weight decay.
    """

    def run_forward(context: Any, *args: Any) -> Any:
        context.set_materialize_grads(False)
        return forward(context, *args)

    @hidden_from_dynamo
    def run_backward(context: Any, *grads: Tensor | None) -> Gradients:
        if grads[0] is None and all(grad is None for grad in grads):
            return (None,) * len(context.needs_input_grad)
        # A saved tensor keeps its class, whose `__torch_function__` stock's nodes never call.
        with _private.without_torch_function_of_subclasses():
            return backward(context, *grads)

    passes = {"forward": staticmethod(run_forward), "backward": staticmethod(run_backward)}
    function: Any = type(name, (torch.autograd.Function,), passes)
    # Skips the microseconds that `Function.apply` spends on torch.func, which never comes here.
    apply: Kernel = super(torch.autograd.Function, function).apply
    return apply
