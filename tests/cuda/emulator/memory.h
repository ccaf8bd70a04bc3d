// The emulated device's memory.

#ifndef TREEFOLD_TESTS_CUDA_EMULATOR_MEMORY_H_
#define TREEFOLD_TESTS_CUDA_EMULATOR_MEMORY_H_

#include <cstddef>

namespace treefold::emulator {

// Throws unless the `bytes` at `address` are aligned to their size and lie
// within one cudaMalloc.
void CheckAccess(const void* address, size_t bytes);

}  // namespace treefold::emulator

#endif  // TREEFOLD_TESTS_CUDA_EMULATOR_MEMORY_H_
