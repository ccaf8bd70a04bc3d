#include "kernels/cpu/simd/copy.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "kernels/cpu/lines.h"
#include "kernels/cpu/simd/loops.h"
#include "kernels/cpu/simd/memory.h"
#include "kernels/cpu/simd/transpose.h"

namespace treefold::cpu::TREEFOLD_TARGET {
namespace {

// AVX2 cannot shuffle 16-bit lanes across a whole vector, nor AVX-512 bytes.
template <class U>
inline constexpr bool kShufflesWhole =
    sizeof(U) >= (HWY_MAX_BYTES == 32 ? 4 : 2);
template <class U>
using ShuffleTag =
    hn::CappedTag<U, kShufflesWhole<U> ? kLanes<U> : 16 / sizeof(U)>;

// The vectors for transposing squares of this side. They have at least 16
// bytes.
template <class U, int kSide>
using SquareTag =
    hn::CappedTag<U, std::min<int>(std::max<int>(kSide, 16 / sizeof(U)),
                                   hn::MaxLanes(ShuffleTag<U>()))>;

// Loads kCount vectors that are `from_stride` apart, rearranges them, and
// stores them `to_stride` apart.
template <int kCount, class D, class U = hn::TFromD<D>>
void MoveVectors(D d, const U* from, int64_t from_stride, U* to,
                 int64_t to_stride, auto rearrange) {
  const auto vectors = rearrange(ArrayOf<kCount>(
      [&](int i) { return InRegister(hn::LoadU(d, from + i * from_stride)); }));
  Unrolled<kCount>(
      [&](int i) { hn::StoreU(vectors[i], d, to + i * to_stride); });
}

constexpr auto kToColumns = [](const auto& lines) {
  return LinesToColumns(lines);
};
constexpr auto kToLines = [](const auto& columns) {
  return ColumnsToLines(columns);
};

// From `count` dense lines of kShort elements to kShort lines, `stride` apart.
template <class U, int kShort>
TREEFOLD_ROUTINE void Deinterleave(const U* from, U* to, int64_t stride,
                                   int64_t count) {
  constexpr int kStep = hn::MaxLanes(ShuffleTag<U>());
  ForEachOverlapping<kStep>(count, [&](int64_t i) {
    MoveVectors<kShort>(ShuffleTag<U>(), from + i * kShort, kStep, to + i,
                        stride, kToColumns);
  });
}

// The inverse.
template <class U, int kShort>
TREEFOLD_ROUTINE void Interleave(const U* from, U* to, int64_t stride,
                                 int64_t count) {
  constexpr int kStep = hn::MaxLanes(ShuffleTag<U>());
  ForEachOverlapping<kStep>(count, [&](int64_t i) {
    MoveVectors<kShort>(ShuffleTag<U>(), from + i, stride, to + i * kShort,
                        kStep, kToLines);
  });
}

// Transposes `lines` lines of `length` elements. Returns false, having done
// nothing, if the matrix is too small for vectors.
template <class U>
bool Transpose(const U* from, int64_t from_stride, U* to, int64_t to_stride,
               int64_t lines, int64_t length) {
  constexpr int kStep = hn::MaxLanes(ShuffleTag<U>());

  if constexpr (kStep > 1) {
    static constexpr auto kDeinterleave = ArrayOf<kMaxInterleaved>(
        [](auto i) { return &Deinterleave<U, i + 1>; });
    static constexpr auto kInterleave =
        ArrayOf<kMaxInterleaved>([](auto i) { return &Interleave<U, i + 1>; });
    if (length <= kMaxInterleaved && from_stride == length && lines >= kStep) {
      kDeinterleave[length - 1](from, to, to_stride, lines);
      return true;
    }
    if (lines <= kMaxInterleaved && to_stride == lines && length >= kStep) {
      kInterleave[lines - 1](from, to, from_stride, length);
      return true;
    }
    const auto by_squares = [&](auto d) {
      constexpr int kSide = hn::MaxLanes(decltype(d)());
      if (lines < kSide || length < kSide) return false;
      ForEachOverlapping<kSide>(lines, [&](int64_t line) {
        ForEachOverlapping<kSide>(length, [&](int64_t i) {
          MoveVectors<kSide>(d, from + line * from_stride + i, from_stride,
                             to + i * to_stride + line, to_stride, kToLines);
        });
      });
      return true;
    };
    return by_squares(SquareTag<U, 16>()) || by_squares(SquareTag<U, 8>()) ||
           by_squares(SquareTag<U, kLeastSquare>());
  }
  return false;
}

// Copies elements at a stride of 2, such as the real parts of complex numbers.
// Returns how many of the `count` it copied: never the last, whose neighbour
// may lie outside the tensor.
template <class U>
int64_t TakeEveryOther([[maybe_unused]] const U* from, [[maybe_unused]] U* to,
                       [[maybe_unused]] int64_t count) {
  int64_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  const Tag<U> d;
  for (; done + kLanes<U> < count; done += kLanes<U>) {
    const U* pairs = from + 2 * done;
    hn::StoreU(
        hn::ConcatEven(d, hn::LoadU(d, pairs + kLanes<U>), hn::LoadU(d, pairs)),
        d, to + done);
  }
#endif
  return done;
}

}  // namespace

template <class U>
[[gnu::flatten]] void Copy(Matrix from, Matrix to, int64_t outer_size,
                           int64_t inner_size) {
  // Write in memory order.
  if (inner_size == 1 || (outer_size > 1 && std::abs(to.outer_stride) <
                                                std::abs(to.inner_stride))) {
    std::swap(from.outer_stride, from.inner_stride);
    std::swap(to.outer_stride, to.inner_stride);
    std::swap(outer_size, inner_size);
  }
  const auto* source = reinterpret_cast<const U*>(from.data);
  auto* target = reinterpret_cast<U*>(to.data);
  if (to.inner_stride == 1 && from.inner_stride != 1 &&
      from.inner_stride != 0 && from.outer_stride == 1 &&
      Transpose(source, from.inner_stride, target, to.outer_stride, inner_size,
                outer_size)) {
    return;
  }
  for (int64_t line = 0; line < outer_size; ++line) {
    const U* in = source + line * from.outer_stride;
    U* out = target + line * to.outer_stride;
    if (from.inner_stride == 1 && to.inner_stride == 1) {
      ForEachVector<kLanes<U>>(inner_size, [&](int64_t i, auto count) {
        StoreLanes(LoadLanes(Tag<U>(), in + i, count), Tag<U>(), out + i,
                   count);
      });
    } else if (from.inner_stride == 0 && to.inner_stride == 1) {
      U element;
      CopyUnaligned(&element, in, sizeof(U));
      ForEachVector<kLanes<U>>(inner_size, [&](int64_t i, auto count) {
        StoreLanes(hn::Set(Tag<U>(), element), Tag<U>(), out + i, count);
      });
    } else {
      const int64_t done = from.inner_stride == 2 && to.inner_stride == 1
                               ? TakeEveryOther(in, out, inner_size)
                               : 0;
#pragma GCC unroll 4
      for (int64_t i = done; i < inner_size; ++i) {
        CopyUnaligned(out + i * to.inner_stride, in + i * from.inner_stride,
                      sizeof(U));
      }
    }
  }
}

template void Copy<uint8_t>(Matrix, Matrix, int64_t, int64_t);
template void Copy<uint16_t>(Matrix, Matrix, int64_t, int64_t);
template void Copy<uint32_t>(Matrix, Matrix, int64_t, int64_t);
template void Copy<uint64_t>(Matrix, Matrix, int64_t, int64_t);

}  // namespace treefold::cpu::TREEFOLD_TARGET
