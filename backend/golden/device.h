#ifndef TREEFOLD_BACKEND_GOLDEN_DEVICE_H_
#define TREEFOLD_BACKEND_GOLDEN_DEVICE_H_

#include <algorithm>
#include <cstddef>

#include "dlpack/dlpack.h"

namespace treefold::golden {

// The memory and the stream that a caller of the C ABI must bring. A failure
// throws.
class Device {
 public:
  virtual ~Device() = default;

  virtual DLDevice id() const = 0;
  virtual void* stream() const = 0;

  virtual std::byte* Allocate(size_t bytes) const = 0;
  virtual void Free(std::byte* memory) const noexcept = 0;

  // Work that is enqueued later sees the copy.
  virtual void Upload(std::byte* device, const std::byte* host,
                      size_t bytes) const = 0;

  // Waits for the work on the stream first.
  virtual void Download(std::byte* host, const std::byte* device,
                        size_t bytes) const = 0;
};

class Cpu final : public Device {
 public:
  DLDevice id() const override { return {kDLCPU, 0}; }
  void* stream() const override { return nullptr; }

  std::byte* Allocate(size_t bytes) const override {
    return new std::byte[bytes];
  }

  void Free(std::byte* memory) const noexcept override { delete[] memory; }

  void Upload(std::byte* device, const std::byte* host,
              size_t bytes) const override {
    std::copy_n(host, bytes, device);
  }

  void Download(std::byte* host, const std::byte* device,
                size_t bytes) const override {
    std::copy_n(device, bytes, host);
  }
};

}  // namespace treefold::golden

#endif  // TREEFOLD_BACKEND_GOLDEN_DEVICE_H_
