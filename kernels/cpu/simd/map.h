// Writes a number for each element of a block. With kKept, MapIn's results are
// read from the block's terms, and not computed again.

#ifndef TREEFOLD_KERNELS_CPU_SIMD_MAP_H_
#define TREEFOLD_KERNELS_CPU_SIMD_MAP_H_

#include <array>
#include <cstdint>

#include "kernels/cpu/routines.h"
#include "kernels/cpu/simd/fields.h"
#include "kernels/cpu/simd/leaves.h"
#include "kernels/cpu/simd/memory.h"
#include "kernels/cpu/simd/narrow_columns.h"

namespace treefold::cpu::TREEFOLD_TARGET {

template <class R>
using MapOf = typename R::ElementMap;

// leaf_at(offset) and map_at(offset) describe each vector of `size` elements.
template <class T, bool kKept>
void MapLine(const Block& block, int64_t size, auto leaf_at, auto map_at) {
  const auto map_vectors = [&]<int kCount>(Constant<kCount>, int64_t offset,
                                           auto count) {
    const auto leaves =
        ArrayOf<kCount>([&](int i) { return leaf_at(offset + i * kWidth<T>); });
    const auto x = ArrayOf<kCount>([&](int i) {
      return Load(leaves[i].template In<T>(block.input), count);
    });
    const auto terms = [&] {
      if constexpr (kKept) {
        return ArrayOf<kCount>([&](int i) {
          return Load(leaves[i].template In<AccumulatorOf<T>>(block.terms),
                      count);
        });
      } else {
        return MapIn(leaves, x);
      }
    }();
    StoreAll(ArrayOf<kCount>([&](int i) {
               return map_at(offset + i * kWidth<T>)(x[i], terms[i]);
             }),
             leaves[0].template In<T>(block.output), count);
  };
  constexpr int kAtOnce = 4;
  int64_t done = 0;
  for (; done + kAtOnce * kWidth<T> <= size; done += kAtOnce * kWidth<T>) {
    map_vectors(Constant<kAtOnce>(), done, Whole());
  }
  ForEachVector<kWidth<T>>(size - done, [&](int64_t offset, auto count) {
    map_vectors(Constant<1>(), done + offset, count);
  });
}

template <class R, class T, bool kKept>
TREEFOLD_ROUTINE void MapRows(const Block block, const R* reducers,
                              const MapOf<R>* maps) {
  for (int64_t row = 0; row < block.rows; ++row) {
    const R reducer = BroadcastRow<VectorOf<T>>(reducers, row);
    const MapOf<R> map = BroadcastRow<VectorOf<T>>(maps, row);
    MapLine<T, kKept>(
        block, block.length,
        [&](int64_t offset) { return RowLeaf<T>(block, reducer, row, offset); },
        [&](int64_t) { return map; });
  }
}

// positions(line, vector) are those of a vector of a line.
template <class R, class T, bool kKept>
void MapLines(const Block& block, const R* reducers, const MapOf<R>* maps,
              int64_t elements, auto positions) {
  for (int64_t line = 0; line < block.length; ++line, elements -= block.rows) {
    MapLine<T, kKept>(
        block, std::min(block.rows, elements),
        [&](uint64_t offset) {
          const uint64_t vector = offset / kWidth<T>;
          return Leaf<R, T>{line, static_cast<int64_t>(offset),
                            reducers[vector], positions(line, vector)};
        },
        [&](uint64_t offset) { return maps[offset / kWidth<T>]; });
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
  const Block wide = {stride,
                      block.first,
                      VectorsFor<T>(block.length),
                      {block.input.data, stride},
                      {block.terms.data, stride},
                      {block.output.data, stride}};
  MapLines<R, T, kKept>(
      wide, &reducers[0].value, maps.data(), block.length * width,
      [&](int64_t line, uint64_t vector) {
        return lines[vector] +
               IndexOf<V>(WithinPage(block.first) + line * kWidth<T>);
      });
}

template <class R, class T, bool kKept>
TREEFOLD_ROUTINE void MapColumns(const Block block, const R* reducers,
                                 const MapOf<R>* maps) {
  if constexpr (kWidth<T> > 1) {
    if (IsOneStream<T>(block))
      return MapNarrowColumns<R, T, kKept>(block, *reducers, *maps);
  }
  MapLines<R, T, kKept>(
      block, reducers, maps, block.rows * block.length,
      [&](int64_t line, uint64_t) {
        return IndexOf<VectorOf<T>>(WithinPage(block.first) + line);
      });
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_MAP_H_
