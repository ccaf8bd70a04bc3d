// Runs the epilogue, which writes a number for each element of a panel. With
// kKept, the terms are read from the panel instead of being computed again.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_EPILOGUE_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_EPILOGUE_H_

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
using EpilogueOf = typename R::Epilogue;

// The outputs for some leaves, which are all read before any is written.
template <bool kKept, class R, class T, size_t kCount>
auto OutputsOf(const Panel& panel, const std::array<Leaf<R, T>, kCount>& leaves,
               const EpilogueOf<R>& epilogue, auto count) {
  auto inputs = ArrayOf<kCount>([&](int i) {
    return leaves[i].template Read<EpilogueOf<R>::kTraits.reads, false>(panel,
                                                                        count);
  });
  auto terms = [&] {
    if constexpr (kKept) {
      return ArrayOf<kCount>([&](int i) {
        return Load(leaves[i].template In<AccumulatorOf<T>>(panel.terms),
                    count);
      });
    } else if constexpr (EpilogueOf<R>::kTraits.uses_term) {
      auto mapped = MapIn(leaves, inputs);
      return ArrayOf<kCount>([&](int i) { return R::TermOf(mapped[i]); });
    } else {
      return std::array<bool, kCount>();
    }
  }();
  return ArrayOf<kCount>([&](int i) {
    return CallEpilogue(
        epilogue, [&](int input) { return inputs[i][input]; },
        [&] { return terms[i]; }, leaves[i].positions);
  });
}

// The vectors that go through the epilogue together.
inline constexpr int kEpilogueUnroll = 4;

// How far ahead a row's output is prefetched. Measured 5 to 10% faster.
inline constexpr int kOutputPrefetchBytes = 2048;

template <class R, class T, bool kKept>
TREEFOLD_ROUTINE void WriteRows(const Panel panel, const R* reducers,
                                const EpilogueOf<R>* epilogues) {
  for (int64_t row = 0; row < panel.rows; ++row) {
    R reducer = BroadcastRow<VectorOf<T>>(reducers, row);
    EpilogueOf<R> epilogue = BroadcastRow<VectorOf<T>>(epilogues, row);
    auto write = [&](auto vectors, int64_t offset, auto count) {
      auto leaves = ArrayOf<vectors>([&](int i) {
        return RowLeaf<T>(panel, reducer, row, offset + i * kWidth<T>);
      });
      T* const output = Line<T>(panel.output, row) + offset;
      Unrolled<vectors * kWidth<T> * sizeof(T) / kVectorBytes>([&](int i) {
        __builtin_prefetch(
            output + (kOutputPrefetchBytes + i * kVectorBytes) / sizeof(T),
            /*rw=*/1);
      });
      StoreAll(OutputsOf<kKept>(panel, leaves, epilogue, count), output, count);
    };
    int64_t done = 0;
    for (; done + kEpilogueUnroll * kWidth<T> <= panel.length;
         done += kEpilogueUnroll * kWidth<T>) {
      write(Constant<kEpilogueUnroll>(), done, Whole());
    }
    ForEachVector<kWidth<T>>(panel.length - done,
                             [&](int64_t offset, auto count) {
                               write(Constant<1>(), done + offset, count);
                             });
  }
}

// Writes kLines lines from `line`, each of `width` elements. positions(line,
// vector) gives one vector's positions in its rows.
template <bool kKept, int kLines, class T, class R>
void WriteLines(const Panel& panel, int64_t line, int64_t width,
                const R* reducers, const EpilogueOf<R>* epilogues,
                auto positions) {
  int64_t vector = 0;
  ForEachVector<kWidth<T>>(width, [&](int64_t offset, auto count) {
    auto leaves = ArrayOf<kLines>([&](int i) {
      return Leaf<R, T>{line + i, offset, reducers[vector],
                        positions(line + i, vector)};
    });
    auto outputs = OutputsOf<kKept>(panel, leaves, epilogues[vector], count);
    Unrolled<kLines>([&](int i) {
      Store(outputs[i], leaves[i].template In<T>(panel.output), count);
    });
    ++vector;
  });
}

// Writes the panel's first `elements`, which may end inside a line.
template <class R, class T, bool kKept>
void WriteAllLines(const Panel& panel, const R* reducers,
                   const EpilogueOf<R>* epilogues, int64_t elements,
                   auto positions) {
  int64_t line = 0;
  for (; elements >= kEpilogueUnroll * panel.rows;
       line += kEpilogueUnroll, elements -= kEpilogueUnroll * panel.rows) {
    WriteLines<kKept, kEpilogueUnroll, T>(panel, line, panel.rows, reducers,
                                          epilogues, positions);
  }
  for (; elements > 0; ++line, elements -= panel.rows) {
    WriteLines<kKept, 1, T>(panel, line, std::min(panel.rows, elements),
                            reducers, epilogues, positions);
  }
}

// kWidth narrow lines fill whole vectors, so they are written as one long line.
template <class R, class T, bool kKept>
TREEFOLD_ROUTINE void WriteNarrowColumns(const Panel panel, const R& reducer,
                                         const EpilogueOf<R>& epilogue) {
  using V = VectorOf<T>;
  const int width = static_cast<int>(panel.rows);
  std::array<RawStorage<R>, kWidth<T>> reducers;
  std::array<EpilogueOf<R>, kWidth<T>> epilogues;
  std::array<IndexOf<V>, kWidth<T>> lines;
  for (int i = 0; i < width; ++i) {
    const Slots<V> slots(width, i * kWidth<T>);
    reducers[i].value = slots.Repeat(reducer);
    epilogues[i] = slots.Repeat(epilogue);
    lines[i] = slots.numbers();
  }
  const int64_t stride = width * kWidth<T>;
  Panel wide = panel;
  wide.rows = stride;
  for (Lines* each : {&wide.input, &wide.partner, &wide.terms, &wide.output}) {
    each->stride = stride;
  }
  WriteAllLines<R, T, kKept>(
      wide, &reducers[0].value, epilogues.data(), panel.length * width,
      [&](int64_t line, int64_t vector) {
        return lines[vector] +
               IndexOf<V>(WithinPage(panel.first) + line * kWidth<T>);
      });
}

template <class R, class T, bool kKept>
TREEFOLD_ROUTINE void WriteColumns(const Panel panel, const R* reducers,
                                   const EpilogueOf<R>* epilogues) {
  if constexpr (kWidth<T> > 1 &&
                EpilogueOf<R>::kTraits.reads.coefficients == 0) {
    if (IsOneStream<T>(panel)) {
      return WriteNarrowColumns<R, T, kKept>(panel, *reducers, *epilogues);
    }
  }
  WriteAllLines<R, T, kKept>(
      panel, reducers, epilogues, panel.rows * panel.length,
      [&](int64_t line, int64_t) {
        return IndexOf<VectorOf<T>>(WithinPage(panel.first) + line);
      });
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_EPILOGUE_H_
