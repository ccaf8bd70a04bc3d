#ifndef TREEFOLD_KERNELS_CPU_MOVER_H_
#define TREEFOLD_KERNELS_CPU_MOVER_H_

#include <array>
#include <cstdint>

#include "kernels/cpu/lines.h"
#include "ops/dtype.h"

namespace treefold::cpu {

// Copies matrices of one type to those of another, by way of a third.
class Mover {
 public:
  Mover(const Movers& movers, DType from, DType by_way_of, DType to);
  Mover(const Movers& movers, DType from, DType to)
      : Mover(movers, from, to, to) {}

  void operator()(Matrix from, Matrix to, int64_t outer_size,
                  int64_t inner_size) const;

 private:
  void ConvertTo(DType dtype);
  void MovePiece(Matrix from, Matrix to, int64_t count, int64_t length) const;

  const Movers& movers_;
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

#endif  // TREEFOLD_KERNELS_CPU_MOVER_H_
