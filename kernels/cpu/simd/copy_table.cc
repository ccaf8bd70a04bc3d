#include "kernels/cpu/simd/copy_table.h"

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "kernels/cpu/simd/copy.h"
#include "kernels/cpu/simd/loops.h"
#include "kernels/cpu/simd/memory.h"
#include "kernels/math/elements.h"

namespace treefold::cpu::TREEFOLD_TARGET {
namespace {

// How far ahead conversions prefetch.
constexpr int kPrefetchBytes = 4096;

// The compiler turns a loop of fixed length into vectors of each type's width.
template <int kCount, class To, class From>
void ConvertSome(const From* __restrict from, To* __restrict to) {
  using Bits = UnsignedOf<To>;
  using UnalignedFrom [[gnu::aligned(1)]] = UnsignedOf<From>;
  using UnalignedTo [[gnu::aligned(1)]] = Bits;
  for (int i = 0; i < kCount; ++i) {
    const UnsignedOf<From> bits =
        reinterpret_cast<const UnalignedFrom*>(from)[i];
    reinterpret_cast<UnalignedTo*>(to)[i] =
        std::bit_cast<Bits>(Convert<To>(std::bit_cast<From>(bits)));
  }
}

template <class To, class From>
TREEFOLD_ROUTINE void ConvertLines(Lines from, Lines to, int64_t count,
                                   int64_t length) {
  constexpr int kStep = kLanes<uint8_t>;
  for (int64_t line = 0; line < count; ++line) {
    const From* in = Line<From>(from, line);
    To* out = Line<To>(to, line);
    const auto prefetch = [&](int64_t first, int elements) {
      for (int i = 0; i < elements; i += kVectorBytes / sizeof(From)) {
        __builtin_prefetch(in + first + i + kPrefetchBytes / sizeof(From));
      }
    };
    if constexpr (kIsHalf<To> || (kIsHalf<From> && !kIsInteger<To>)) {
      ForEachVector<kWidth<float>>(length, [&](int64_t i, auto lanes) {
        prefetch(i, kWidth<float>);
        Store(Load(in + i, lanes), out + i, lanes);
      });
    } else if (length >= kStep) {
      ForEachOverlapping<kStep>(length, [&](int64_t i) {
        prefetch(i, kStep);
        ConvertSome<kStep>(in + i, out + i);
      });
    } else {
      for (int64_t i = 0; i < length; ++i) ConvertSome<1>(in + i, out + i);
    }
  }
}

template <class To, class From>
constexpr ConvertRoutine Conversion() {
  if constexpr (kIsHalf<From> && std::is_same_v<To, Bool>) {
    return ConvertLines<Bool, BFloat16>;  // Both kinds have the same zeros.
  } else if constexpr (kIsHalf<From> || kIsHalf<To>) {
    if constexpr (std::is_same_v<From, float> || std::is_same_v<To, float>) {
      return ConvertLines<To, From>;
    } else {
      return nullptr;
    }
  } else if constexpr (std::is_integral_v<To>) {
    return ConvertLines<UnsignedOf<To>, From>;  // The bits are the same.
  } else {
    return ConvertLines<To, From>;
  }
}

}  // namespace

constinit const CopyTable kCopyTable = {
    {Copy<uint8_t>, Copy<uint16_t>, Copy<uint32_t>, Copy<uint64_t>},
    ArrayOf<kNumElementTypes>([]<int kFrom>(Constant<kFrom>) {
      return ArrayOf<kNumElementTypes>([]<int kTo>(Constant<kTo>) {
        return Conversion<ElementOf<DType{kTo}>, ElementOf<DType{kFrom}>>();
      });
    })};

}  // namespace treefold::cpu::TREEFOLD_TARGET
