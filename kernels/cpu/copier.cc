#include "kernels/cpu/copier.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

namespace treefold::cpu {
namespace {

// The elements in each of the two buffers on the stack.
constexpr int64_t kBufferLength = 1024;

// Enough lines for a copy to transpose in vectors.
constexpr int64_t kGatheredLines = 16;

CopyRoutine CopyFor(const CopyTable& table, unsigned bytes) {
  return table.copies[std::countr_zero(bytes)];
}

Matrix From(Matrix matrix, int64_t outer, int64_t inner, int bytes) {
  matrix.data +=
      (outer * matrix.outer_stride + inner * matrix.inner_stride) * bytes;
  return matrix;
}

}  // namespace

Copier::Copier(const CopyTable& table, DType from, DType by_way_of, DType to)
    : table_(table), from_bytes_(Info(from).bytes), last_(from) {
  if (!Holds(by_way_of, from)) ConvertTo(by_way_of);
  ConvertTo(to);
}

void Copier::ConvertTo(DType dtype) {
  if (!KeepsBits(last_, dtype)) {
    const ConvertRoutine direct =
        table_.conversions[static_cast<int>(last_)][static_cast<int>(dtype)];
    if (direct == nullptr) {
      ConvertTo(DType::kFloat32);
      return ConvertTo(dtype);
    }
    steps_[num_steps_++] = direct;
  }
  last_ = dtype;
}

void Copier::operator()(Matrix from, Matrix to, int64_t outer_size,
                        int64_t inner_size) const {
  if (num_steps_ == 0) {
    return CopyFor(table_, from_bytes_)(from, to, outer_size, inner_size);
  }
  // A conversion is vectorised along the inner axis, so make that the
  // contiguous one.
  const auto merit = [](int64_t size, int64_t from_stride, int64_t to_stride) {
    return size == 1 ? -1
                     : (from_stride == 1 ? 1 : 0) + (to_stride == 1 ? 2 : 0);
  };
  if (merit(outer_size, from.outer_stride, to.outer_stride) >
      merit(inner_size, from.inner_stride, to.inner_stride)) {
    std::swap(from.outer_stride, from.inner_stride);
    std::swap(to.outer_stride, to.inner_stride);
    std::swap(outer_size, inner_size);
  }
  const bool has_lines = from.inner_stride == 1 && to.inner_stride == 1;
  if (has_lines && num_steps_ == 1) {
    return CopyPart(from, to, outer_size, inner_size);
  }

  const int64_t count = std::min(
      outer_size,
      std::max(kBufferLength / inner_size, has_lines ? 1 : kGatheredLines));
  const int64_t length = kBufferLength / count;
  for (int64_t line = 0; line < outer_size; line += count) {
    for (int64_t first = 0; first < inner_size; first += length) {
      CopyPart(From(from, line, first, from_bytes_),
               From(to, line, first, Info(last_).bytes),
               std::min(count, outer_size - line),
               std::min(length, inner_size - first));
    }
  }
}

void Copier::CopyPart(Matrix from, Matrix to, int64_t count,
                      int64_t length) const {
  alignas(kVectorBytes) std::byte buffers[2][kBufferLength * sizeof(double)];
  Lines lines = {from.data, from.outer_stride};
  if (from.inner_stride != 1) {
    lines = {buffers[1], length};
    CopyFor(table_, from_bytes_)(from, {lines.data, length, 1}, count, length);
  }
  for (int i = 0; i < num_steps_; ++i) {
    const Lines next = i + 1 == num_steps_ && to.inner_stride == 1
                           ? Lines{to.data, to.outer_stride}
                           : Lines{buffers[i % 2], length};
    if (lines.stride == length && next.stride == length) {
      steps_[i](lines, next, 1, count * length);
    } else {
      steps_[i](lines, next, count, length);
    }
    lines = next;
  }
  if (to.inner_stride != 1) {
    CopyFor(table_, Info(last_).bytes)({lines.data, length, 1}, to, count,
                                       length);
  }
}

}  // namespace treefold::cpu
