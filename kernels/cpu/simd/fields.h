// Reducers, states and epilogues are structs of vectors. These treat every
// field of one alike.
//
// Locals of such types are not const anywhere in simd/: GCC 12 would keep them
// in memory.

#ifndef TREEFOLD_KERNELS_CPU_SIMD_FIELDS_H_
#define TREEFOLD_KERNELS_CPU_SIMD_FIELDS_H_

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/cpu/simd/loops.h"
#include "kernels/cpu/simd/vector.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// Room for a struct that has no default constructor.
template <class Struct>
union RawStorage {
  RawStorage() {}
  Struct value;
};

// FromFields and Field go field by field, because after a bit_cast of the whole
// struct GCC keeps it in memory.

// The struct whose field i is field(i).
template <class V, class Struct>
Struct FromFields([[maybe_unused]] auto field) {
  if constexpr (std::is_empty_v<Struct>) {
    return Struct();
  } else {
    RawStorage<Struct> all;
    Unrolled<sizeof(Struct) / sizeof(V)>(
        [&](int i) { reinterpret_cast<V*>(&all.value)[i].raw = field(i).raw; });
    return all.value;
  }
}

template <class V, class Struct>
V Field(const Struct& all, int i) {
  return V(reinterpret_cast<const V*>(&all)[i].raw);
}

// `array` has a lane for each row. Returns one row's struct, copied to every
// lane.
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

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_FIELDS_H_
