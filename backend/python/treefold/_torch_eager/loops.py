"""Kernels for the operators that loop over norms."""

from treefold._torch_eager.dispatcher import KEYS, Kernel, current_kernel


def kernels() -> list[tuple[str, str, Kernel]]:
    """Each is for an aten overload and a dispatch key. Call this while torch has its own."""
    if "CUDA" not in KEYS:
        return []
    # The CPU's kernel is a loop over `linalg_vector_norm`, for tensors on any device.
    return [("_foreach_norm.Scalar", "CUDA", current_kernel("aten::_foreach_norm.Scalar", "CPU"))]
