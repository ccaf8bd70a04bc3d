// Transposes small matrices in registers. A matrix lies row-major through the
// lanes of an array of vectors, and one of its sides is a vector's width.

#ifndef TREEFOLD_KERNELS_CPU_SIMD_TRANSPOSE_H_
#define TREEFOLD_KERNELS_CPU_SIMD_TRANSPOSE_H_

#include <array>
#include <bit>
#include <cstddef>

#include "kernels/cpu/simd/shuffle.h"

namespace treefold::cpu::TREEFOLD_TARGET {

template <class Vec>
inline constexpr int kLanesOf = sizeof(Vec) / sizeof(hn::TFromV<Vec>);

// For lines of odd length, no two elements of a column share a lane. So they
// can be brought into one vector by blends, which are cheaper than shuffles:
// this moves lane l of each vector on by kSign * l vectors, a bit of l at a
// time.
template <int kSign, class Vec, size_t kSize>
std::array<Vec, kSize> Skew(std::array<Vec, kSize> vectors) {
  static constexpr int kCount = kSize;
  Unrolled<std::bit_width(kSize - 1)>([&]<int kBit>(Constant<kBit>) {
    constexpr auto kSource = [](int lane) {
      return lane + (lane % kCount >> kBit & 1) * kLanesOf<Vec>;
    };
    vectors = ArrayOf<kCount>([&](int i) {
      return Shuffle<kSource>(
          vectors[i], vectors[(i + kCount - kSign * (1 << kBit)) % kCount]);
    });
  });
  return vectors;
}

// The i for which (i * step + first) % modulus is `target`.
constexpr int StepsTo(int target, int first, int step, int modulus) {
  int i = 0;
  while ((i * step + first) % modulus != target) ++i;
  return i;
}

// From lines of kLength elements to a vector for each column.
template <class Vec, size_t kSize>
std::array<Vec, kSize> LinesToColumns(const std::array<Vec, kSize>& vectors) {
  static constexpr int kLength = kSize;
  static constexpr int kAll = kLanesOf<Vec>;
  if constexpr (kLength % 2 == 0) {
    auto half = [&]<int kParity>(Constant<kParity>) {
      return LinesToColumns(ArrayOf<kLength / 2>([&](int i) {
        return Shuffle<[](int lane) { return 2 * lane + kParity; }>(
            vectors[2 * i], vectors[2 * i + 1]);
      }));
    };
    auto halves = ArrayOf<2>(half);
    return ArrayOf<kLength>(
        [&](int column) { return halves[column % 2][column / 2]; });
  } else {
    auto columns =
        Skew<1>(ArrayOf<kLength>([&]<int kColumn>(Constant<kColumn>) {
          return std::get<StepsTo(kColumn, 0, kAll, kLength)>(vectors);
        }));
    return ArrayOf<kLength>([&]<int kColumn>(Constant<kColumn>) {
      constexpr auto kSource = [](int line) {
        return (line * kLength + kColumn) % kAll;
      };
      return Shuffle<kSource>(columns[kColumn], columns[kColumn]);
    });
  }
}

// The inverse.
template <class Vec, size_t kSize>
std::array<Vec, kSize> ColumnsToLines(const std::array<Vec, kSize>& columns) {
  static constexpr int kLength = kSize;
  static constexpr int kAll = kLanesOf<Vec>;
  if constexpr (kLength % 2 == 0) {
    auto halves = ArrayOf<2>([&](int parity) {
      return ColumnsToLines(
          ArrayOf<kLength / 2>([&](int i) { return columns[2 * i + parity]; }));
    });
    return ArrayOf<kLength>([&]<int kIndex>(Constant<kIndex>) {
      constexpr auto kSource = [](int lane) {
        return lane % 2 * kAll + (kIndex % 2 * kAll + lane) / 2;
      };
      return Shuffle<kSource>(halves[0][kIndex / 2], halves[1][kIndex / 2]);
    });
  } else {
    auto vectors =
        Skew<-1>(ArrayOf<kLength>([&]<int kColumn>(Constant<kColumn>) {
          constexpr auto kSource = [](int lane) {
            return StepsTo(lane, kColumn, kLength, kAll);
          };
          return Shuffle<kSource>(columns[kColumn], columns[kColumn]);
        }));
    return ArrayOf<kLength>([&](int i) { return vectors[i * kAll % kLength]; });
  }
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_TRANSPOSE_H_
