"""torch tensors, with their autograd graph."""

from typing import Any

import torch
from torch.autograd import forward_ad

from treefold._libraries.base import Arrays, Request
from treefold._libraries.torch.gradients import has_gradient, run_rule, save_rule
from treefold._libraries.torch.rows import Rows
from treefold._libraries.torch.tensors import KERNELS, Tensors

_MAKE_FX = torch._C._TorchDispatchModeKey.PROXY


def check_not_traced() -> None:
    """A trace would record the allocation of each result, but not what fills it."""
    if torch._C._is_tracing() or torch._C._get_dispatch_mode(_MAKE_FX) is not None:
        raise RuntimeError("torch cannot trace treefold's direct calls: use treefold.torch")


def is_differentiated(x: torch.Tensor | None) -> bool:
    if x is None:
        return False
    in_graph = x.requires_grad and torch.is_grad_enabled()
    return in_graph or forward_ad.unpack_dual(x).tangent is not None


class _Reduction(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, request: Request, *inputs: torch.Tensor) -> Arrays:
        outputs = KERNELS.compute(request, inputs, request.op.num_outputs)
        results = tuple(outputs[: request.op.num_results])
        context.mark_non_differentiable(*(r for r in results if not has_gradient(r)))
        if has_gradient(results[0]):
            rows = Rows(request, inputs, context.needs_input_grad[1:])
            save_rule(context, request.op.name, rows, [*inputs, *outputs])
        return results

    @staticmethod
    def backward(context: Any, *grads: torch.Tensor) -> Arrays:
        return run_rule(context, *grads)


class Torch(Tensors):
    def call(self, request: Request, inputs: Arrays, outs: Arrays | None) -> Arrays:
        check_not_traced()
        if outs is None:
            return super().call(request, inputs, None)
        if any(map(is_differentiated, (*inputs, *outs))):
            raise RuntimeError("out cannot be used with tensors that require grad")
        super().call(request, inputs, outs)
        torch.autograd.graph.increment_version(outs)
        return outs

    def results(self, request: Request, inputs: Arrays) -> Arrays:
        if not any(map(is_differentiated, inputs)):
            return super().results(request, inputs)
        results: Arrays = _Reduction.apply(request, *inputs)
        return results


LIBRARY = Torch()
