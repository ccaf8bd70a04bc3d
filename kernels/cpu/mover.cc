#include "kernels/cpu/mover.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

namespace treefold::cpu {
namespace {

// The elements that pass through the stack at once.
constexpr int64_t kPiece = 1024;

// Enough lines for a copy to transpose in vectors.
constexpr int64_t kGatheredLines = 16;

CopyRoutine CopyFor(const Movers& movers, unsigned bytes) {
  return movers.copies[std::countr_zero(bytes)];
}

Matrix From(Matrix matrix, int64_t outer, int64_t inner, int bytes) {
  matrix.data +=
      (outer * matrix.outer_stride + inner * matrix.inner_stride) * bytes;
  return matrix;
}

}  // namespace

Mover::Mover(const Movers& movers, DType from, DType by_way_of, DType to)
    : movers_(movers), from_bytes_(Info(from).bytes), last_(from) {
  if (!Holds(by_way_of, from)) ConvertTo(by_way_of);
  ConvertTo(to);
}

void Mover::ConvertTo(DType dtype) {
  if (!KeepsBits(last_, dtype)) {
    const ConvertRoutine direct =
        movers_.conversions[static_cast<int>(last_)][static_cast<int>(dtype)];
    if (direct == nullptr) {
      ConvertTo(DType::kFloat32);
      return ConvertTo(dtype);
    }
    steps_[num_steps_++] = direct;
  }
  last_ = dtype;
}

void Mover::operator()(Matrix from, Matrix to, int64_t outer_size,
                       int64_t inner_size) const {
  if (num_steps_ == 0) {
    return CopyFor(movers_, from_bytes_)(from, to, outer_size, inner_size);
  }
  // Conversions run along lines, so lay those where the elements are adjacent.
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
    return MovePiece(from, to, outer_size, inner_size);
  }

  const int64_t count =
      std::min(outer_size,
               std::max(kPiece / inner_size, has_lines ? 1 : kGatheredLines));
  const int64_t length = kPiece / count;
  for (int64_t line = 0; line < outer_size; line += count) {
    for (int64_t first = 0; first < inner_size; first += length) {
      MovePiece(From(from, line, first, from_bytes_),
                From(to, line, first, Info(last_).bytes),
                std::min(count, outer_size - line),
                std::min(length, inner_size - first));
    }
  }
}

void Mover::MovePiece(Matrix from, Matrix to, int64_t count,
                      int64_t length) const {
  alignas(kVectorBytes) std::byte buffers[2][kPiece * sizeof(double)];
  Lines lines = {from.data, from.outer_stride};
  if (from.inner_stride != 1) {
    lines = {buffers[1], length};
    CopyFor(movers_, from_bytes_)(from, {lines.data, length, 1}, count, length);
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
    CopyFor(movers_, Info(last_).bytes)({lines.data, length, 1}, to, count,
                                        length);
  }
}

}  // namespace treefold::cpu
