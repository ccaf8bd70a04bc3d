// The vocabulary of math/lanes.h on several vectors at once.
//
// exp is a long chain of dependent steps. Written one after another, too few
// chains fit in the CPU's scheduler to keep its multipliers busy. A reducer
// over a Bundle takes each step for all of its vectors before it takes the
// next.

#ifndef TREEFOLD_KERNELS_CPU_SIMD_BUNDLE_H_
#define TREEFOLD_KERNELS_CPU_SIMD_BUNDLE_H_

#include <array>

#include "hwy/highway.h"
#include "kernels/cpu/simd/loops.h"
#include "kernels/math/lanes.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// The vectors in a bundle: as many as the registers hold, with two or three
// live values each.
inline constexpr int kBundle = HWY_MAX_BYTES == 64 ? 8 : 4;

template <class Part, int kParts>
struct Parts {
  std::array<Part, kParts> parts;
};

template <class V, int kParts>
struct Bundle : Parts<V, kParts> {
  using Scalar = ScalarOf<V>;
  using Mask = Parts<MaskOf<V>, kParts>;
  using Index = Parts<IndexOf<V>, kParts>;

  Bundle() = default;
  explicit(false) Bundle(Parts<V, kParts> vectors)
      : Parts<V, kParts>(vectors) {}
  explicit Bundle(Scalar all)
      : Parts<V, kParts>{ArrayOf<kParts>([&](int) { return V(all); })} {}
};

// A Bundle if the parts are numbers, and else plain Parts.
template <int kParts>
auto Bundled(auto part) {
  using Part = decltype(part(0));
  const Parts<Part, kParts> parts = {ArrayOf<kParts>(part)};
  if constexpr (requires { typename Part::Mask; }) {
    return Bundle<Part, kParts>(parts);
  } else {
    return parts;
  }
}

#define TREEFOLD_FOR_EACH_PART(function)                        \
  template <int kParts, class... Part>                          \
  auto function(const Parts<Part, kParts>&... operands) {       \
    return Bundled<kParts>(                                     \
        [&](int i) { return function(operands.parts[i]...); }); \
  }
#define TREEFOLD_FOR_EACH_PAIR(op)                                           \
  template <int kParts, class Part>                                          \
  auto operator op(const Parts<Part, kParts>& a,                             \
                   const Parts<Part, kParts>& b) {                           \
    return Bundled<kParts>([&](int i) { return a.parts[i] op b.parts[i]; }); \
  }

TREEFOLD_FOR_EACH_PART(Abs)
TREEFOLD_FOR_EACH_PART(AddToExponent)
TREEFOLD_FOR_EACH_PART(Exponent)
TREEFOLD_FOR_EACH_PART(Fma)
TREEFOLD_FOR_EACH_PART(IsNaN)
TREEFOLD_FOR_EACH_PART(MaxOrNaN)
TREEFOLD_FOR_EACH_PART(MinOrNaN)
TREEFOLD_FOR_EACH_PART(Select)
TREEFOLD_FOR_EACH_PART(Sqrt)
TREEFOLD_FOR_EACH_PAIR(+)
TREEFOLD_FOR_EACH_PAIR(-)
TREEFOLD_FOR_EACH_PAIR(*)
TREEFOLD_FOR_EACH_PAIR(/)
TREEFOLD_FOR_EACH_PAIR(==)
TREEFOLD_FOR_EACH_PAIR(!=)
TREEFOLD_FOR_EACH_PAIR(<)
TREEFOLD_FOR_EACH_PAIR(<=)
TREEFOLD_FOR_EACH_PAIR(>)
TREEFOLD_FOR_EACH_PAIR(>=)
TREEFOLD_FOR_EACH_PAIR(&&)
TREEFOLD_FOR_EACH_PAIR(||)

#undef TREEFOLD_FOR_EACH_PART
#undef TREEFOLD_FOR_EACH_PAIR

template <class Part, int kParts>
auto operator-(const Parts<Part, kParts>& a) {
  return Bundled<kParts>([&](int i) { return -a.parts[i]; });
}

template <class Part, int kParts>
auto operator!(const Parts<Part, kParts>& a) {
  return Bundled<kParts>([&](int i) { return !a.parts[i]; });
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_BUNDLE_H_
