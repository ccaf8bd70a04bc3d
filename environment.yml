# What builds treefold. `./dev` and `pip install` create it on first use.
channels: [conda-forge]
dependencies:
  - bazel=7.7.1  # Bazel 9 ignores WORKSPACE and needs a module registry.
  - gxx=12  # GCC 14 miscompiles nanmean: see docs/testing.md.
  - sysroot_linux-64=2.28
  - binutils
  - patchelf>=0.18
  - libabseil=20260107.1
  - libprotobuf-static=6.33.5
  - libhwy=1.4.0
  - dlpack=1.3
  - nanobind=2.12
  - gtest=1.17
  - benchmark=1.9
  - python=3.12
