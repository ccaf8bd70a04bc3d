// Reducers, states and element maps are structs of vectors. These treat every
// field of one alike.

#ifndef TREEFOLD_KERNELS_CPU_SIMD_FIELDS_H_
#define TREEFOLD_KERNELS_CPU_SIMD_FIELDS_H_

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/cpu/simd/shuffle.h"
#include "kernels/cpu/simd/vector.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// The struct whose field i is field(i).
template <class V, class Struct>
Struct FromFields(auto field) {
  if constexpr (std::is_empty_v<Struct>) {
    return Struct();
  } else {
    return std::bit_cast<Struct>(ArrayOf<sizeof(Struct) / sizeof(V)>(field));
  }
}

template <class V, class Struct>
V Field(const Struct& all, int i) {
  return std::bit_cast<std::array<V, sizeof(Struct) / sizeof(V)>>(all)[i];
}

// One row's struct, in every lane, from an array with a lane for each row.
template <class V, class Struct>
Struct BroadcastRow(const Struct* array, uint64_t row) {
  using Scalar = ScalarOf<V>;
  constexpr int kRows = kLanes<Scalar>;
  return FromFields<V, Struct>([&](int i) {
    Scalar lane;
    std::memcpy(&lane,
                reinterpret_cast<const Scalar*>(array + row / kRows) +
                    i * kRows + row % kRows,
                sizeof(lane));
    return V(lane);
  });
}

// The first `count` lanes of `head`, and the others of `rest`.
template <class V, class Struct>
Struct Splice(int count, const Struct& head, const Struct& rest) {
  const MaskOf<V> mask = {hn::FirstN(typename V::D(), count)};
  return FromFields<V, Struct>([&](int i) {
    return Select(mask, Field<V>(head, i), Field<V>(rest, i));
  });
}

// Room for a struct that has no default constructor.
template <class Struct>
union RawStorage {
  RawStorage() {}
  Struct value;
};

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_FIELDS_H_
