// Writes a number for each element of a block.

#ifndef TREEFOLD_KERNELS_CPU_SIMD_MAP_H_
#define TREEFOLD_KERNELS_CPU_SIMD_MAP_H_

#include <algorithm>
#include <cstdint>

#include "kernels/cpu/routines.h"
#include "kernels/cpu/simd/fields.h"
#include "kernels/cpu/simd/memory.h"
#include "kernels/cpu/simd/narrow_columns.h"
#include "kernels/cpu/simd/totals.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// One line of a block. With kKept, MapIn's results are read and not redone.
template <class R, class T, bool kKept>
class LineMapper {
 public:
  using V = VectorOf<T>;

  LineMapper(const Block& block, int64_t line)
      : input_(Line<T>(block.input, line)),
        terms_(Line<ScalarOf<V>>(block.terms, line)),
        output_(Line<T>(block.output, line)) {}

  void operator()(const R& reducer, const typename R::ElementMap& map,
                  int64_t offset, IndexOf<V> positions, auto count) const {
    const V x = Load(input_ + offset, count);
    if constexpr (kKept) {
      Store(map(x, Load(terms_ + offset, count)), output_ + offset, count);
    } else {
      Store(map(x, reducer.MapIn(x, positions)), output_ + offset, count);
    }
  }

 private:
  const T* input_;
  const ScalarOf<V>* terms_;
  T* output_;
};

template <class R, class T, bool kKept>
TREEFOLD_ROUTINE void MapRows(const Block block, const R* reducers,
                              const typename R::ElementMap* maps) {
  using V = VectorOf<T>;
  for (int64_t row = 0; row < block.rows; ++row) {
    const LineMapper<R, T, kKept> line(block, row);
    const R reducer = BroadcastRow<V>(reducers, row);
    const auto map = BroadcastRow<V>(maps, row);
    ForEachVector<kWidth<T>>(block.length, [&](int64_t offset, auto count) {
      line(reducer, map, offset,
           IndexOf<V>::From(WithinPage(block.first) + offset), count);
    });
  }
}

template <class R, class T, bool kKept>
void MapNarrowColumns(const Block& block, const R& first_reducer,
                      const typename R::ElementMap& first_map) {
  using V = VectorOf<T>;
  const int width = static_cast<int>(block.rows);
  const Slots<V> slots(width);
  const R reducer = slots.Repeat(first_reducer);
  const auto map = slots.Repeat(first_map);
  const LineMapper<R, T, kKept> stream(block, 0);
  const int used = kWidth<T> / width;
  for (int64_t line = 0; line < block.length; line += used) {
    const int count =
        static_cast<int>(std::min<int64_t>(used, block.length - line)) * width;
    stream(reducer, map, line * width,
           slots.numbers() + IndexOf<V>(WithinPage(block.first) + line), count);
  }
}

template <class R, class T, bool kKept>
TREEFOLD_ROUTINE void MapColumns(const Block block, const R* reducers,
                                 const typename R::ElementMap* maps) {
  if constexpr (kWidth<T> > 1) {
    if (IsOneStream<T>(block))
      return MapNarrowColumns<R, T, kKept>(block, *reducers, *maps);
  }
  for (int64_t i = 0; i < block.length; ++i) {
    const LineMapper<R, T, kKept> line(block, i);
    const IndexOf<VectorOf<T>> position(WithinPage(block.first) + i);
    int64_t vector = 0;
    ForEachVector<kWidth<T>>(block.rows, [&](int64_t offset, auto count) {
      line(reducers[vector], maps[vector], offset, position, count);
      ++vector;
    });
  }
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_MAP_H_
