// Pass::advance_leads. Most rows stop at their first element.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_LEADS_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_LEADS_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/cpu/simd/fields.h"
#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/simd/leaves.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// Which of the `count` elements at `offset` in a line are masked.
template <class T, class R, class Count>
MaskOf<VectorOf<T>> MaskedLanes(const Panel& panel, const R& search,
                                int64_t line, int64_t offset, Count count) {
  auto inputs =
      Leaf<R, T>{line, offset, search}.template Read<R::kTraits.reads, false>(
          panel, count);
  auto masked = ElementIsMasked(search, [&](int i) { return inputs[i]; });
  if constexpr (kIsWhole<Count>) {
    return masked;
  } else {
    return masked &&
           MaskOf<VectorOf<T>>{hn::FirstN(typename VectorOf<T>::D(), count)};
  }
}

// How many of the first elements of a row's line are masked.
template <class T, class R>
int64_t CountMasked(const Panel& panel, const R& search, int64_t row) {
  const typename VectorOf<T>::D d;
  int64_t done = 0;
  for (; done + kWidth<T> <= panel.length; done += kWidth<T>) {
    auto masked = MaskedLanes<T>(panel, search, row, done, Whole());
    if (const auto lane = hn::FindFirstTrue(d, (!masked).raw); lane >= 0) {
      return done + lane;
    }
  }
  if (done == panel.length) return done;
  auto masked = MaskedLanes<T>(panel, search, row, done,
                               static_cast<int>(panel.length - done));
  return done + hn::FindKnownFirstTrue(d, (!masked).raw);
}

template <class R, class T>
int64_t AdvanceRowLeads(const Panel& panel, const R* searches, int64_t* leads) {
  int64_t furthest = panel.first;
  for (int64_t row = 0; row < panel.rows; ++row) {
    if (panel.first != 0 && leads[row] != panel.first) continue;
    R search = BroadcastRow<VectorOf<T>>(searches, row);
    leads[row] = panel.first + CountMasked<T>(panel, search, row);
    furthest = std::max(furthest, leads[row]);
  }
  return furthest;
}

template <class R, class T>
int64_t AdvanceColumnLeads(const Panel& panel, const R* search,
                           int64_t* leads) {
  using Index = IndexOf<VectorOf<T>>;
  int64_t furthest = panel.first;
  ForEachVector<kWidth<T>>(panel.rows, [&](int64_t offset, auto count) {
    if (panel.first == 0) std::fill_n(leads + offset, kWidth<T>, 0);
    Index passed(0);
    int64_t line = 0;
    auto masked = MaskedLanes<T>(panel, *search, line, offset, count);
    while (AnyLane(masked)) {
      passed = Select(masked, Index(++line), passed);
      if (line == panel.length) break;
      masked = masked && MaskedLanes<T>(panel, *search, line, offset, count);
    }
    ++search;
    if (line == 0) return;
    std::array<typename Index::Scalar, kWidth<T>> lanes;
    hn::StoreU(passed.raw, typename Index::D(), lanes.data());
    for (int64_t i = 0; i < kWidth<T>; ++i) {
      int64_t& lead = leads[offset + i];
      if (lead == panel.first) lead += lanes[i];
      furthest = std::max(furthest, lead);
    }
  });
  return furthest;
}

// Whether a kColumns panel's first line has a masked element.
template <class R, class T>
bool FirstLineHasMasked(const Panel& panel, const R* search) {
  MaskOf<VectorOf<T>> any = {hn::MaskFalse(typename VectorOf<T>::D())};
  ForEachVector<kWidth<T>>(panel.rows, [&](int64_t offset, auto count) {
    any = any || MaskedLanes<T>(panel, *search++, 0, offset, count);
  });
  return AnyLane(any);
}

// The same for the first elements of a kRows panel, which are copied into
// lines.
template <class R, class T>
bool FirstColumnHasMasked(const Panel& panel, const R* searches) {
  constexpr int64_t kAtOnce = 256;
  std::array<std::array<T, kAtOnce>, kMaxDataInputs> firsts;
  for (int64_t done = 0; done < panel.rows; done += kAtOnce) {
    const Panel line = {.rows = std::min(kAtOnce, panel.rows - done),
                        .input = LinesAt(firsts[0].data(), 0),
                        .partner = LinesAt(firsts[1].data(), 0)};
    Unrolled<R::kTraits.reads.data>([&](int input) {
      const Lines from =
          LinesFrom<T>(input == 0 ? panel.input : panel.partner, done);
#pragma GCC unroll 4
      for (int64_t row = 0; row < line.rows; ++row) {
        CopyUnaligned(&firsts[input][row], Line<T>(from, row), sizeof(T));
      }
    });
    if (FirstLineHasMasked<R, T>(line, searches + done / kWidth<T>))
      return true;
  }
  return false;
}

template <class R, class T, Layout kLayout>
TREEFOLD_ROUTINE int64_t AdvanceLeads(const Panel& panel, const void* reducers,
                                      int64_t* leads) {
  const R* searches = static_cast<const R*>(reducers);
  if constexpr (kLayout == kColumns) {
    if (panel.first == 0 && !FirstLineHasMasked<R, T>(panel, searches))
      return 0;
    return AdvanceColumnLeads<R, T>(panel, searches, leads);
  } else {
    if constexpr (R::kTraits.reads.coefficients == 0) {
      // Fewer rows would wait for the copy.
      if (panel.first == 0 && panel.rows >= kMaxLanes &&
          !FirstColumnHasMasked<R, T>(panel, searches)) {
        return 0;
      }
    }
    return AdvanceRowLeads<R, T>(panel, searches, leads);
  }
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_LEADS_H_
