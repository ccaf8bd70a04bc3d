#ifndef TREEFOLD_BACKEND_GOLDEN_DENSE_TENSOR_H_
#define TREEFOLD_BACKEND_GOLDEN_DENSE_TENSOR_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "backend/golden/device.h"
#include "backend/golden/digest.h"
#include "dlpack/dlpack.h"

namespace treefold::golden {

struct Release {
  const Device* device;
  void operator()(std::byte* memory) const { device->Free(memory); }
};

using Memory = std::unique_ptr<std::byte, Release>;

inline Memory Allocate(const Device& device, size_t bytes) {
  return {device.Allocate(bytes), {&device}};
}

// A row-major tensor on a device, which must outlive it.
class DenseTensor {
 public:
  DenseTensor(const Device& device, const Input& input);

  // An output. All its bits are set, so that no earlier result is left in it.
  DenseTensor(const Device& device, DLDataType dtype,
              std::vector<int64_t> shape);

  // Valid while this lives, even if it is moved.
  DLTensor View();

  Bits Read() const;

 private:
  void Write(const std::vector<std::byte>& bytes);

  // Calls visit(a position in Bits, its offset in memory, an integer as wide).
  void ForEachPart(auto visit) const;

  const Device& device_;
  DLDataType dtype_;
  std::vector<int64_t> shape_;
  size_t bytes_;
  Memory memory_;
};

}  // namespace treefold::golden

#endif  // TREEFOLD_BACKEND_GOLDEN_DENSE_TENSOR_H_
