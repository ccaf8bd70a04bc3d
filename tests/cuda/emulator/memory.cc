#include "tests/cuda/emulator/memory.h"

#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <new>
#include <stdexcept>
#include <utility>

#include "cuda_runtime_api.h"

namespace treefold::emulator {
namespace {

constexpr std::align_val_t kAlignment{256};

// From each allocation's beginning to its end, highest first.
std::map<uintptr_t, uintptr_t, std::greater<>> allocations;

// Nearly every access is to the same allocation as the one before.
std::pair<uintptr_t, uintptr_t> recent;

}  // namespace

void CheckAccess(const void* address, size_t bytes) {
  const auto begin = reinterpret_cast<uintptr_t>(address);
  if ((begin & (bytes - 1)) != 0) {
    throw std::runtime_error("a misaligned access");
  }
  if (recent.first <= begin && begin + bytes <= recent.second) return;
  const auto found = allocations.lower_bound(begin);
  if (found == allocations.end() || begin + bytes > found->second) {
    throw std::runtime_error("an access outside any allocation");
  }
  recent = *found;
}

}  // namespace treefold::emulator

namespace emulator = treefold::emulator;

cudaError_t cudaMalloc(void** data, size_t bytes) {
  *data = ::operator new(bytes, emulator::kAlignment);
  const auto begin = reinterpret_cast<uintptr_t>(*data);
  emulator::allocations[begin] = begin + bytes;
  return cudaSuccess;
}

cudaError_t cudaFree(void* data) {
  emulator::allocations.erase(reinterpret_cast<uintptr_t>(data));
  emulator::recent = {};
  ::operator delete(data, emulator::kAlignment);
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes,
                       cudaMemcpyKind /*kind*/) {
  if (bytes > 0) std::memcpy(to, from, bytes);
  return cudaSuccess;
}
