"""What nvcc's build of the CUDA kernels shares with the emulator's."""

SOURCE_TEMPLATE = """\
#include "kernels/cuda/instantiate.h"
TREEFOLD_INSTANTIATE_FOR_CUDA({reducer})
"""

# Of //kernels/cuda:host_sources, beside a CUDA runtime and the kernels.
HOST_DEPS = [
    "//kernels/cuda:interface",
    "//kernels/cuda:launch",
    "//kernels/cuda:launch_choice",
    "//kernels/reducers:every_reducer",
    "//ops",
    "@abseil",
]
