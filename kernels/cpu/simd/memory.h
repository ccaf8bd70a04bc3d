// Loads that widen and stores that narrow. None needs any alignment, and none
// touches memory past its `count` elements.

#ifndef TREEFOLD_KERNELS_CPU_SIMD_MEMORY_H_
#define TREEFOLD_KERNELS_CPU_SIMD_MEMORY_H_

#include <array>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/cpu/lines.h"
#include "kernels/cpu/simd/loops.h"
#include "kernels/cpu/simd/vector.h"
#include "kernels/math/elements.h"

namespace treefold::cpu::TREEFOLD_TARGET {

template <class T>
using VectorOf = Vector<AccumulatorOf<T>>;

// The elements of type T that widen to one vector.
template <class T>
inline constexpr int kWidth = kLanes<AccumulatorOf<T>>;

template <class T>
int64_t VectorsFor(uint64_t rows) {
  return static_cast<int64_t>((rows + kWidth<T> - 1) / kWidth<T>);
}

template <class T>
using UnsignedOf = hwy::UnsignedFromSize<sizeof(T)>;

// The type of Highway's lanes for an integer element.
template <class T>
using IntegerOf = std::conditional_t<std::is_integral_v<T>, T, UnsignedOf<T>>;

template <class T>
T* Line(Lines lines, int64_t index) {
  return reinterpret_cast<T*>(lines.data) + index * lines.stride;
}

inline Lines LinesAt(void* data, int64_t stride) {
  return {static_cast<std::byte*>(data), stride};
}

template <class T>
Lines LinesFrom(Lines lines, int64_t first) {
  return LinesAt(Line<T>(lines, first), lines.stride);
}

// Given a typed pointer, memcpy may assume the alignment of its type.
TREEFOLD_INLINE void CopyUnaligned(void* to, const void* from, size_t bytes) {
  std::memcpy(to, from, bytes);
}

// Lanes past `count` are zero.
template <class D, class Count>
hn::Vec<D> LoadLanes(D d, const void* from, Count count) {
  const auto* lanes = static_cast<const hn::TFromD<D>*>(from);
  if constexpr (kIsWhole<Count>) {
    return hn::LoadU(d, lanes);
  } else {
    return hn::LoadN(d, lanes, count);
  }
}

template <class D, class Count>
void StoreLanes(hn::Vec<D> v, D d, void* to, Count count) {
  auto* lanes = static_cast<hn::TFromD<D>*>(to);
  if constexpr (kIsWhole<Count>) {
    hn::StoreU(v, d, lanes);
  } else {
    hn::StoreN(v, d, lanes, count);
  }
}

// Keeps GCC from loading a vector again for each use, which costs double where
// it straddles two cache lines.
template <class Vec>
Vec InRegister(Vec v) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
  asm("" : "+v"(v.raw));
#endif
  return v;
}

// Any byte but 0 is a true Bool.
template <class T, class D>
hn::Vec<D> LoadIntegers(D d, const T* from, auto count) {
  auto lanes = LoadLanes(d, from, count);
  return std::is_same_v<T, Bool> ? hn::Min(lanes, hn::Set(d, 1)) : lanes;
}

template <class T>
VectorOf<T> Load(const T* from, auto count) {
  using V = VectorOf<T>;
  const typename V::D d;
  if constexpr (kWidth<T> == 1) {
    T element;
    CopyUnaligned(&element, from, sizeof(T));
    return V(Widen(element));
  } else if constexpr (std::is_same_v<T, ScalarOf<V>>) {
    return V(InRegister(LoadLanes(d, from, count)));
  } else if constexpr (kIsInteger<T>) {
    const hn::Rebind<IntegerOf<T>, typename V::D> narrow;
    return V(hn::PromoteTo(d, LoadIntegers(narrow, from, count)));
  } else {
    using Half = std::conditional_t<std::is_same_v<T, Float16>, hwy::float16_t,
                                    hwy::bfloat16_t>;
    auto bits = LoadLanes(hn::Rebind<uint16_t, Tag<float>>(), from, count);
    return V(
        hn::PromoteTo(d, hn::BitCast(hn::Rebind<Half, Tag<float>>(), bits)));
  }
}

// The nearest bfloat16, in the upper half of each lane. Not DemoteTo, which
// flushes subnormals on some CPUs.
inline hn::Vec<Tag<uint32_t>> RoundToBFloat16(Vector<float> x) {
  const Tag<uint32_t> d;
  auto bits = hn::BitCast(d, CanonicalNaN(x).raw);
  auto half = hn::Add(bits, hn::Set(d, 0x7fff));
#if HWY_TARGET <= HWY_AVX3
  return hn::MaskedAddOr(half, hn::TestBit(bits, hn::Set(d, 0x10000)), bits,
                         hn::Set(d, 0x8000));
#else
  return hn::Add(half, hn::And(hn::ShiftRight<16>(bits), hn::Set(d, 1)));
#endif
}

// Narrow<T> for each lane. Integers must be accumulators.
template <class T>
void Store(VectorOf<T> x, T* to, auto count) {
  if constexpr (kWidth<T> == 1) {
    const T element = Narrow<T>(hn::GetLane(x.raw));
    CopyUnaligned(to, &element, sizeof(T));
  } else if constexpr (sizeof(T) > 2) {
    StoreLanes(CanonicalNaN(x).raw, Tag<T>(), to, count);
  } else {
    const hn::Rebind<uint16_t, typename VectorOf<T>::D> d16;
    if constexpr (std::is_same_v<T, Float16>) {
      const hn::Rebind<hwy::float16_t, decltype(d16)> half;
      StoreLanes(hn::BitCast(d16, hn::DemoteTo(half, CanonicalNaN(x).raw)), d16,
                 to, count);
    } else {
      StoreLanes(hn::TruncateTo(d16, hn::ShiftRight<16>(RoundToBFloat16(x))),
                 d16, to, count);
    }
  }
}

// Store for vectors that lie side by side.
template <class T, size_t kCount>
void StoreAll(const std::array<VectorOf<T>, kCount>& x, T* to, auto count) {
  if constexpr (std::is_same_v<T, BFloat16> && kWidth<T> > 1 &&
                kCount % 2 == 0) {
    const Tag<UnsignedOf<T>> d;
    Unrolled<kCount / 2>([&](int i) {
      auto half = [&](int j) {
        return hn::BitCast(d, RoundToBFloat16(x[2 * i + j]));
      };
      StoreLanes(ConcatOdd(d, half(1), half(0)), d, to + 2 * i * kWidth<T>,
                 count);
    });
  } else {
    Unrolled<kCount>([&](int i) { Store(x[i], to + i * kWidth<T>, count); });
  }
}

// Loads a vector of bytes, and returns the sum of each eight.
template <class T>
VectorOf<T> LoadSumsOfEight(const T* from, auto count) {
  auto sums = hn::SumsOf8(LoadIntegers(Tag<IntegerOf<T>>(), from, count));
  return VectorOf<T>(hn::BitCast(typename VectorOf<T>::D(), sums));
}

template <class V>
struct EvenAndOdd {
  V even;
  V odd;
};

// Loads twice a vector's width of bfloat16. A shift widens the even elements
// and a mask the odd ones, with no shuffle.
template <class T>
  requires std::is_same_v<T, BFloat16>
EvenAndOdd<VectorOf<T>> LoadPairs(const T* from, auto count) {
  using V = VectorOf<T>;
  const Tag<uint32_t> d;
  auto pairs =
      hn::BitCast(d, InRegister(LoadLanes(Tag<UnsignedOf<T>>(), from, count)));
  return {V(hn::BitCast(Tag<float>(), hn::ShiftLeft<16>(pairs))),
          V(hn::BitCast(Tag<float>(), hn::And(pairs, hn::Set(d, 0xffff0000))))};
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_MEMORY_H_
