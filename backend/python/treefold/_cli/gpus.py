"""Finds the GPUs that this build can use."""

import treefold
from treefold import _golden

names = _golden.gpu_names


def why_none() -> str:
    """For a machine where `names` finds none."""
    if any(device == "cuda" for _, _, device in treefold.kernels()):
        return "found no NVIDIA driver or no GPU"
    return "this build has no CUDA kernels"
