#ifndef TREEFOLD_KERNELS_CPU_COPIER_H_
#define TREEFOLD_KERNELS_CPU_COPIER_H_

#include <array>
#include <cstdint>

#include "kernels/cpu/lines.h"
#include "ops/dtype.h"

namespace treefold::cpu {

// Copies strided matrices, converting each element to `by_way_of` and then to
// `to`. Allocates nothing.
class Copier {
 public:
  Copier(const CopyTable& table, DType from, DType by_way_of, DType to);
  Copier(const CopyTable& table, DType from, DType to)
      : Copier(table, from, to, to) {}

  void operator()(Matrix from, Matrix to, int64_t outer_size,
                  int64_t inner_size) const;

 private:
  void ConvertTo(DType dtype);
  void CopyPart(Matrix from, Matrix to, int64_t count, int64_t length) const;

  const CopyTable& table_;
  int from_bytes_;
  DType last_;
  // Two conversions, each perhaps through float32.
  std::array<ConvertRoutine, 4> steps_;
  int num_steps_ = 0;
};

// Whether a conversion would leave the bytes as they are.
constexpr bool KeepsBits(DType from, DType to) {
  const auto is_number = [](DType dtype) {
    return Info(dtype).is_integer() && dtype != DType::kBool;
  };
  return from == to || (is_number(from) && is_number(to) &&
                        Info(from).bytes == Info(to).bytes);
}

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_CPU_COPIER_H_
