// Builds against the CUDA runtime, or the emulator's stand-in for it.

#include <cuda_runtime_api.h>

#include <cstdlib>
#include <iostream>

#include "tests/support/backend.h"

namespace treefold::test::backend {
namespace {

void Check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::cerr << "CUDA failed: " << cudaGetErrorString(error) << '\n';
  std::abort();
}

}  // namespace

DLDevice Device() { return {kDLCUDA, 0}; }

std::vector<std::string> Targets() { return {"cuda"}; }

void UseTarget(const std::string& /*target*/) {}

// The exact size lets compute-sanitizer guard both ends.
std::byte* Allocate(size_t bytes, bool /*guard_the_start*/) {
  void* memory = nullptr;
  if (bytes > 0) Check(cudaMalloc(&memory, bytes));
  return static_cast<std::byte*>(memory);
}

void Free(std::byte* memory) {
  if (memory != nullptr) Check(cudaFree(memory));
}

// Stream() is a blocking stream, so it waits for the default stream's copies.
void Upload(std::byte* device, const std::byte* host, size_t bytes) {
  if (bytes > 0) Check(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
}

void Download(std::byte* host, const std::byte* device, size_t bytes) {
  Check(cudaStreamSynchronize(static_cast<cudaStream_t>(Stream())));
  if (bytes > 0) Check(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost));
}

void* Stream() {
  static cudaStream_t stream = nullptr;
  if (stream == nullptr) Check(cudaStreamCreate(&stream));
  return stream;
}

}  // namespace treefold::test::backend
