"""torch tensors, on torch's current stream and allocator, with their autograd graph."""

from typing import Any

import torch
from torch.autograd import forward_ad
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined]

from treefold._libraries.base import Arrays, Library, Request
from treefold._libraries.torch_gradients import RULES, Rows
from treefold._native import Tensor
from treefold._types import Array, DType, Shape

_MAKE_FX = torch._C._TorchDispatchModeKey.PROXY


def _check_plain(x: torch.Tensor) -> None:
    if x.layout != torch.strided or x.is_nested or x.is_quantized or not (x.is_cpu or x.is_cuda):
        kind = "nested" if x.is_nested else x.dtype if x.is_quantized else x.layout
        raise TypeError(f"treefold takes dense CPU or CUDA tensors, not {kind} on {x.device}")
    # Such a subclass, a DTensor or a fake tensor for one, may have no memory of its own.
    if type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise TypeError(f"treefold cannot read the memory of a {type(x).__name__}")
    if torch._C._functorch.is_functorch_wrapped_tensor(x):
        raise TypeError("under torch.func's transforms, use treefold.torch, not direct calls")
    if not x.untyped_storage().nbytes() and x.numel():
        raise ValueError("a tensor has elements, but its storage has been freed")


def _check_not_traced() -> None:
    """A trace would record the allocation of each result, but not what fills it."""
    if torch._C._is_tracing() or torch._C._get_dispatch_mode(_MAKE_FX) is not None:
        raise RuntimeError("torch cannot trace treefold's direct calls: use treefold.torch")


def _is_expanded(x: torch.Tensor) -> bool:
    return not x.is_contiguous() and any(n > 1 and not x.stride(i) for i, n in enumerate(x.shape))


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
        # DLPack has neither flag. Autograd passes zeros that have no memory as gradients.
        return None if x.is_neg() or x._is_zerotensor() else Tensor.from_capsule(to_dlpack(x))

    def empty(self, shape: Shape, dtype: DType, like: Array) -> Array:
        return torch.empty(size=shape, dtype=self.dtype(dtype), device=like.device)

    def check_out(self, out: Array) -> None:
        if not isinstance(out, torch.Tensor):
            raise TypeError(f"out must be a torch tensor, not {type(out).__name__}")
        _check_plain(out)
        if _is_expanded(out):
            raise ValueError("out is expanded, so its elements share memory")
        if out.is_inference() and not torch.is_inference_mode_enabled():
            raise RuntimeError("out is an inference tensor, and inference mode is off")

    def converted(self, x: Array, dtype: DType) -> Array:
        return x.to(dtype, copy=True)

    def stream(self, x: Array) -> int:
        # What Inductor's code calls. torch.cuda.current_stream builds an object each time.
        return torch._C._cuda_getCurrentRawStream(x.get_device())

    def call(self, request: Request, x: Array, dtype: DType, outs: Arrays | None) -> Arrays:
        _check_plain(x)
        _check_not_traced()
        if outs is None:
            if dtype is None:  # The usual call, whose cost is mostly Python's.
                return self.compute(request, x, x.dtype)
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
