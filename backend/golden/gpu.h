// Builds against the CUDA runtime, or the emulator's stand-in for it.

#ifndef TREEFOLD_BACKEND_GOLDEN_GPU_H_
#define TREEFOLD_BACKEND_GOLDEN_GPU_H_

#include <cuda_runtime_api.h>

#include <cstddef>
#include <stdexcept>
#include <string>

#include "backend/golden/device.h"

namespace treefold::golden {

inline void CheckCuda(cudaError_t error) {
  if (error == cudaSuccess) return;
  throw std::runtime_error(std::string("CUDA failed: ") +
                           cudaGetErrorString(error));
}

// Makes a GPU the thread's current one, which it must stay while it is in use.
// Its stream lasts as long as the process.
class Gpu final : public Device {
 public:
  explicit Gpu(int ordinal) : ordinal_(ordinal) {
    CheckCuda(cudaSetDevice(ordinal));
    CheckCuda(cudaStreamCreate(&stream_));
  }

  DLDevice id() const override { return {kDLCUDA, ordinal_}; }
  void* stream() const override { return stream_; }

  std::byte* Allocate(size_t bytes) const override {
    void* memory = nullptr;
    if (bytes > 0) CheckCuda(cudaMalloc(&memory, bytes));
    return static_cast<std::byte*>(memory);
  }

  // It fails after a kernel's fault, which Download reports.
  void Free(std::byte* memory) const noexcept override {
    if (memory != nullptr) cudaFree(memory);
  }

  // The stream is a blocking one, so it waits for the default stream's copies.
  void Upload(std::byte* device, const std::byte* host,
              size_t bytes) const override {
    if (bytes == 0) return;
    CheckCuda(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
  }

  void Download(std::byte* host, const std::byte* device,
                size_t bytes) const override {
    CheckCuda(cudaStreamSynchronize(stream_));
    if (bytes == 0) return;
    CheckCuda(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost));
  }

 private:
  int ordinal_;
  cudaStream_t stream_ = nullptr;
};

}  // namespace treefold::golden

#endif  // TREEFOLD_BACKEND_GOLDEN_GPU_H_
