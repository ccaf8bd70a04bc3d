# What `./dev test` needs beyond the toolchain: linters, the CUDA compiler and the emulator's fibers.
channels: [conda-forge]
dependencies:
  - clang-tools=21
  - clang-format=21
  - clang=21
  - buildifier=8.5
  - cuda-version=13.0
  - cuda-nvcc-impl
  - cuda-cudart-static
  - cuda-cuobjdump
  - cuda-nvdisasm
  - libboost-devel=1.88
