#include "backend/golden/dense_tensor.h"

#include <cstring>
#include <utility>

#include "backend/api/dlpack_types.h"

namespace treefold::golden {
namespace {

size_t NumParts(DLDataType dtype) { return dtype.code == kDLComplex ? 2 : 1; }

}  // namespace

void DenseTensor::ForEachPart(auto visit) const {
  const size_t count = NumElements(shape_);
  const size_t parts = NumParts(dtype_);
  const auto walk = [&](auto word) {
    for (size_t part = 0; part < parts; ++part) {
      for (size_t i = 0; i < count; ++i) {
        visit(part * count + i, (i * parts + part) * sizeof(word), word);
      }
    }
  };
  const size_t part_bits = dtype_.bits / parts;
  if (part_bits == 8) walk(uint8_t{});
  if (part_bits == 16) walk(uint16_t{});
  if (part_bits == 32) walk(uint32_t{});
  if (part_bits == 64) walk(uint64_t{});
}

DenseTensor::DenseTensor(const Device& device, DLDataType dtype,
                         std::vector<int64_t> shape)
    : device_(device),
      dtype_(dtype),
      shape_(std::move(shape)),
      bytes_(NumElements(shape_) * dtype.bits / 8),
      memory_(Allocate(device, bytes_)) {
  Write(std::vector(bytes_, std::byte{0xff}));
}

DenseTensor::DenseTensor(const Device& device, const Input& input)
    : DenseTensor(device, ToDLPack(input.dtype), input.shape) {
  std::vector<std::byte> bytes(bytes_);
  ForEachPart([&](size_t i, size_t offset, auto word) {
    word = input.bits[i];
    std::memcpy(&bytes[offset], &word, sizeof(word));
  });
  Write(bytes);
}

DLTensor DenseTensor::View() {
  return {.data = memory_.get(),
          .device = device_.id(),
          .ndim = static_cast<int32_t>(shape_.size()),
          .dtype = dtype_,
          .shape = shape_.data()};
}

Bits DenseTensor::Read() const {
  std::vector<std::byte> bytes(bytes_);
  device_.Download(bytes.data(), memory_.get(), bytes_);
  Bits bits(NumElements(shape_) * NumParts(dtype_));
  ForEachPart([&](size_t i, size_t offset, auto word) {
    std::memcpy(&word, &bytes[offset], sizeof(word));
    bits[i] = word;
  });
  return bits;
}

void DenseTensor::Write(const std::vector<std::byte>& bytes) {
  device_.Upload(memory_.get(), bytes.data(), bytes_);
}

}  // namespace treefold::golden
