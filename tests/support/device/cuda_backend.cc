// Builds against the CUDA runtime, or the emulator's stand-in for it.

#include "backend/golden/gpu.h"
#include "tests/support/device/backend.h"

namespace treefold::test::backend {
namespace {

const golden::Gpu& TheGpu() {
  static const golden::Gpu kGpu(0);
  return kGpu;
}

}  // namespace

DLDevice Device() { return TheGpu().id(); }

std::vector<std::string> Targets() { return {"cuda"}; }

void UseTarget(const std::string& /*target*/) {}

// The exact size lets compute-sanitizer guard both ends.
std::byte* Allocate(size_t bytes, bool /*guard_the_start*/) {
  return TheGpu().Allocate(bytes);
}

void Free(std::byte* memory) { TheGpu().Free(memory); }

void Upload(std::byte* device, const std::byte* host, size_t bytes) {
  TheGpu().Upload(device, host, bytes);
}

void Download(std::byte* host, const std::byte* device, size_t bytes) {
  TheGpu().Download(host, device, bytes);
}

void* Stream() { return TheGpu().stream(); }

}  // namespace treefold::test::backend
