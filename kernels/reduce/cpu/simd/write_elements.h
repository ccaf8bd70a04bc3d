// Writes a number for each element of a block. With kKept, the terms are read
// from the block, and not computed again.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_WRITE_ELEMENTS_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_WRITE_ELEMENTS_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/cpu/simd/fields.h"
#include "kernels/cpu/simd/memory.h"
#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/simd/leaves.h"
#include "kernels/reduce/cpu/simd/narrow_columns.h"

namespace treefold::cpu::TREEFOLD_TARGET {

template <class R>
using MapOf = typename R::ElementMap;

// The outputs for some leaves, which are all read before any is written.
template <bool kKept, class R, class T, size_t kCount>
auto MapLeaves(const Block& block, const std::array<Leaf<R, T>, kCount>& leaves,
               const MapOf<R>& map, auto count) {
  auto inputs = ArrayOf<kCount>([&](int i) {
    return leaves[i].template Read<MapOf<R>::kTraits.reads, false>(block,
                                                                   count);
  });
  auto terms = [&] {
    if constexpr (kKept) {
      return ArrayOf<kCount>([&](int i) {
        return Load(leaves[i].template In<AccumulatorOf<T>>(block.terms),
                    count);
      });
    } else if constexpr (MapOf<R>::kTraits.uses_term) {
      auto mapped = MapIn(leaves, inputs);
      return ArrayOf<kCount>([&](int i) { return R::TermOf(mapped[i]); });
    } else {
      return std::array<bool, kCount>();
    }
  }();
  return ArrayOf<kCount>([&](int i) {
    return MapElementOut(
        map, [&](int input) { return inputs[i][input]; },
        [&] { return terms[i]; }, leaves[i].positions);
  });
}

// The vectors that are mapped together.
inline constexpr int kMapped = 4;

// How far ahead a row's output is prefetched. Measured 5 to 10% faster.
inline constexpr int kOutputLeadBytes = 2048;

template <class R, class T, bool kKept>
TREEFOLD_ROUTINE void MapRows(const Block block, const R* reducers,
                              const MapOf<R>* maps) {
  for (int64_t row = 0; row < block.rows; ++row) {
    R reducer = BroadcastRow<VectorOf<T>>(reducers, row);
    MapOf<R> map = BroadcastRow<VectorOf<T>>(maps, row);
    auto write = [&](auto vectors, int64_t offset, auto count) {
      auto leaves = ArrayOf<vectors>([&](int i) {
        return RowLeaf<T>(block, reducer, row, offset + i * kWidth<T>);
      });
      T* const output = Line<T>(block.output, row) + offset;
      Unrolled<vectors * kWidth<T> * sizeof(T) / kVectorBytes>([&](int i) {
        __builtin_prefetch(
            output + (kOutputLeadBytes + i * kVectorBytes) / sizeof(T),
            /*rw=*/1);
      });
      StoreAll(MapLeaves<kKept>(block, leaves, map, count), output, count);
    };
    int64_t done = 0;
    for (; done + kMapped * kWidth<T> <= block.length;
         done += kMapped * kWidth<T>) {
      write(Constant<kMapped>(), done, Whole());
    }
    ForEachVector<kWidth<T>>(block.length - done,
                             [&](int64_t offset, auto count) {
                               write(Constant<1>(), done + offset, count);
                             });
  }
}

// Maps kLines lines from `line`, each of `width` elements. positions(line,
// vector) are those of one vector.
template <bool kKept, int kLines, class T, class R>
void MapLines(const Block& block, int64_t line, int64_t width,
              const R* reducers, const MapOf<R>* maps, auto positions) {
  int64_t vector = 0;
  ForEachVector<kWidth<T>>(width, [&](int64_t offset, auto count) {
    auto leaves = ArrayOf<kLines>([&](int i) {
      return Leaf<R, T>{line + i, offset, reducers[vector],
                        positions(line + i, vector)};
    });
    auto outputs = MapLeaves<kKept>(block, leaves, maps[vector], count);
    Unrolled<kLines>([&](int i) {
      Store(outputs[i], leaves[i].template In<T>(block.output), count);
    });
    ++vector;
  });
}

// The block's first `elements`, of which the last line may have fewer.
template <class R, class T, bool kKept>
void MapAllLines(const Block& block, const R* reducers, const MapOf<R>* maps,
                 int64_t elements, auto positions) {
  int64_t line = 0;
  for (; elements >= kMapped * block.rows;
       line += kMapped, elements -= kMapped * block.rows) {
    MapLines<kKept, kMapped, T>(block, line, block.rows, reducers, maps,
                                positions);
  }
  for (; elements > 0; ++line, elements -= block.rows) {
    MapLines<kKept, 1, T>(block, line, std::min(block.rows, elements), reducers,
                          maps, positions);
  }
}

// kWidth narrow lines fill whole vectors, so they are mapped as one long line.
template <class R, class T, bool kKept>
TREEFOLD_ROUTINE void MapNarrowColumns(const Block block, const R& reducer,
                                       const MapOf<R>& map) {
  using V = VectorOf<T>;
  const int width = static_cast<int>(block.rows);
  std::array<RawStorage<R>, kWidth<T>> reducers;
  std::array<MapOf<R>, kWidth<T>> maps;
  std::array<IndexOf<V>, kWidth<T>> lines;
  for (int i = 0; i < width; ++i) {
    const Slots<V> slots(width, i * kWidth<T>);
    reducers[i].value = slots.Repeat(reducer);
    maps[i] = slots.Repeat(map);
    lines[i] = slots.numbers();
  }
  const int64_t stride = width * kWidth<T>;
  Block wide = block;
  wide.rows = stride;
  for (Lines* each : {&wide.input, &wide.partner, &wide.terms, &wide.output}) {
    each->stride = stride;
  }
  MapAllLines<R, T, kKept>(
      wide, &reducers[0].value, maps.data(), block.length * width,
      [&](int64_t line, int64_t vector) {
        return lines[vector] +
               IndexOf<V>(WithinPage(block.first) + line * kWidth<T>);
      });
}

template <class R, class T, bool kKept>
TREEFOLD_ROUTINE void MapColumns(const Block block, const R* reducers,
                                 const MapOf<R>* maps) {
  if constexpr (kWidth<T> > 1 && MapOf<R>::kTraits.reads.coefficients == 0) {
    if (IsOneStream<T>(block)) {
      return MapNarrowColumns<R, T, kKept>(block, *reducers, *maps);
    }
  }
  MapAllLines<R, T, kKept>(
      block, reducers, maps, block.rows * block.length,
      [&](int64_t line, int64_t) {
        return IndexOf<VectorOf<T>>(WithinPage(block.first) + line);
      });
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_WRITE_ELEMENTS_H_
