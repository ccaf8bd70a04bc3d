"""The memory of torch tensors, on torch's current stream and allocator."""

import torch
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined]

from treefold import _native
from treefold._libraries.base import Library
from treefold._native import Tensor
from treefold._types import Array, DType, Shape

# By the names that the kernels know.
DTYPES: dict[str, torch.dtype] = {name: getattr(torch, name) for name in _native.DTYPES}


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


def is_batched(x: torch.Tensor) -> bool:
    """As the gradients of `is_grads_batched` and `vmap` are. Such a tensor has no memory."""
    functorch = torch._C._functorch
    return functorch.is_legacy_batchedtensor(x) or functorch.is_functorch_wrapped_tensor(x)


def accumulator(dtype: torch.dtype) -> torch.dtype:
    return torch.promote_types(dtype, torch.float32)


def _is_expanded(x: torch.Tensor) -> bool:
    return not x.is_contiguous() and any(n > 1 and not x.stride(i) for i, n in enumerate(x.shape))


class Tensors(Library):
    def dtype(self, dtype: DType) -> DType:
        found = getattr(torch, dtype, None) if isinstance(dtype, str) else dtype
        if not isinstance(found, torch.dtype):
            raise TypeError(f"a torch tensor needs a torch dtype, not {dtype!r}")
        return found

    def promoted(self, first: DType, second: DType) -> DType:
        return torch.promote_types(first, second)

    def as_array(self, x: Array) -> Array:
        _check_plain(x)
        return x

    def as_out(self, out: Array) -> Array:
        if not isinstance(out, torch.Tensor):
            raise TypeError(f"out must be a torch tensor, not {type(out).__name__}")
        _check_plain(out)
        if _is_expanded(out):
            raise ValueError("out is expanded, so its elements share memory")
        if out.is_inference() and not torch.is_inference_mode_enabled():
            raise RuntimeError("out is an inference tensor, and inference mode is off")
        return out

    def from_numpy(self, array: Array, like: Array) -> Array:
        if array.dtype.name == "bfloat16":  # torch does not know the type of ml_dtypes.
            return self.from_numpy(array.view("int16"), like).view(torch.bfloat16)
        return torch.as_tensor(array.copy(), device=like.device)  # Writable, with plain strides.

    def view(self, x: Array) -> Tensor | None:
        # DLPack cannot describe a lazy negation or conjugate, or autograd's zeros with no memory.
        if x.is_neg() or x.is_conj() or x._is_zerotensor():
            return None
        return Tensor.from_capsule(to_dlpack(x))

    def empty(self, shape: Shape, dtype: DType, like: Array) -> Array:
        return torch.empty(size=shape, dtype=self.dtype(dtype), device=like.device)

    def allocate(self, shape: Shape, dtype: str, like: Array) -> tuple[Array, Tensor]:
        array = torch.empty(size=shape, dtype=DTYPES[dtype], device=like.device)
        return array, Tensor.from_capsule(to_dlpack(array))

    def converted(self, x: Array, dtype: DType) -> Array:
        return x.to(self.dtype(dtype), copy=True)

    def is_known_to_have_negative(self, result: Array) -> bool:
        return bool(result.is_cpu and (result.numpy() < 0).any())

    def stream(self, x: Array) -> int:
        # What Inductor's code calls. torch.cuda.current_stream builds an object each time.
        return torch._C._cuda_getCurrentRawStream(x.get_device())


# Runs any op of the catalog, unseen by autograd.
KERNELS = Tensors()
