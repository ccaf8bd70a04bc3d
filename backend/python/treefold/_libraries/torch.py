"""torch tensors, on torch's current stream and allocator, with their autograd graph."""

from typing import Any

import torch
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined]

from treefold._libraries.base import Arrays, Library, Request
from treefold._libraries.torch_gradients import RULES, Rows
from treefold._native import Tensor
from treefold._types import Array, DType, Shape


def _check_plain(x: torch.Tensor) -> None:
    if x.layout != torch.strided or x.is_nested or not (x.is_cpu or x.is_cuda):
        kind = "nested" if x.is_nested else x.layout
        raise TypeError(f"treefold takes dense CPU or CUDA tensors, not {kind} on {x.device}")
    # Such a subclass, a DTensor or a fake tensor for one, may have no memory of its own.
    if type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise TypeError(f"treefold cannot read the memory of a {type(x).__name__}")


def _is_differentiated(x: torch.Tensor) -> bool:
    in_graph = x.requires_grad and torch.is_grad_enabled()
    return in_graph or forward_ad.unpack_dual(x).tangent is not None


class _Reduction(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: torch.Tensor, request: Request, dtype: DType) -> Arrays:
        results = tuple(Library.compute(LIBRARY, request, x, dtype))
        context.mark_non_differentiable(*(r for r in results if not r.is_floating_point()))
        if results[0].is_floating_point():
            context.rows = Rows(x.shape, request.axis)
            context.rule, needs = RULES[request.op.name]
            context.save_for_backward(*needs(x, *results))
        return results

    @staticmethod
    def backward(context: Any, *grads: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        return context.rule(context.rows, *context.saved_tensors, *grads), None, None


class Torch(Library):
    def dtype(self, dtype: DType) -> DType:
        found = getattr(torch, dtype, None) if isinstance(dtype, str) else dtype
        if not isinstance(found, torch.dtype):
            raise TypeError(f"a torch tensor needs a torch dtype, not {dtype!r}")
        return found

    def view(self, x: Array) -> Tensor | None:
        _check_plain(x)
        # DLPack would drop the flag, and with it the sign.
        return None if x.is_neg() else Tensor.from_capsule(to_dlpack(x))

    def empty(self, shape: Shape, dtype: DType, like: Array) -> Array:
        return torch.empty(shape, dtype=self.dtype(dtype), device=like.device)

    def check_out(self, out: Array) -> None:
        if not isinstance(out, torch.Tensor):
            raise TypeError(f"out must be a torch tensor, not {type(out).__name__}")

    def converted(self, x: Array, dtype: DType) -> Array:
        return x.to(dtype).resolve_neg()

    def stream(self, x: Array) -> int:
        return int(torch.cuda.current_stream(x.device).cuda_stream)

    def call(self, request: Request, x: Array, dtype: DType, outs: Arrays | None) -> Arrays:
        if outs is None:
            return super().call(request, x, dtype, None)
        if any(isinstance(t, torch.Tensor) and _is_differentiated(t) for t in (x, *outs)):
            raise RuntimeError("out cannot be used with tensors that require grad")
        super().call(request, x, dtype, outs)
        torch.autograd.graph.increment_version(outs)
        return outs

    def compute(self, request: Request, x: Array, dtype: DType) -> Arrays:
        if not _is_differentiated(x):
            return super().compute(request, x, dtype)
        results: Arrays = _Reduction.apply(x, request, dtype)
        return results


LIBRARY = Torch()
