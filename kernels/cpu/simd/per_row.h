// The work that is done once for each row, a vector of rows at a time.

#ifndef TREEFOLD_KERNELS_CPU_SIMD_PER_ROW_H_
#define TREEFOLD_KERNELS_CPU_SIMD_PER_ROW_H_

#include <array>
#include <cstdint>
#include <cstring>

#include "kernels/cpu/routines.h"
#include "kernels/cpu/simd/memory.h"
#include "kernels/cpu/simd/totals.h"
#include "kernels/reducers/reducer.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// These are the Pass and Routines members of the same names.

template <class R, class T>
TREEFOLD_ROUTINE bool Start(const void* priors, const void* prior_totals,
                            int64_t rows, int64_t row_length, void* reducers) {
  bool needed = !IsConditional<R>;
  if constexpr (HasPrior<R>) {
    using Prior = typename R::Prior;
    const VectorOf<T> count(static_cast<AccumulatorOf<T>>(row_length));
    for (int64_t i = 0; i < VectorsFor<T>(rows); ++i) {
      const R reducer(static_cast<const Prior*>(priors)[i],
                      static_cast<const TotalOf<Prior>*>(prior_totals)[i].state,
                      count);
      if constexpr (IsConditional<R>) needed |= AnyLane(reducer.Needed());
      static_cast<R*>(reducers)[i] = reducer;
    }
  }
  return needed;
}

template <class R, class T>
TREEFOLD_ROUTINE void Merge(void* earlier, const void* later, int64_t rows) {
  for (int64_t i = 0; i < VectorsFor<T>(rows); ++i) {
    TotalOf<R>& total = static_cast<TotalOf<R>*>(earlier)[i];
    total = TotalOf<R>::template Merge<R>(
        total, static_cast<const TotalOf<R>*>(later)[i]);
  }
}

template <class R, class T>
TREEFOLD_ROUTINE void StartMap(const void* reducers, const void* totals,
                               int64_t rows, void* maps) {
  for (int64_t i = 0; i < VectorsFor<T>(rows); ++i) {
    static_cast<typename R::ElementMap*>(maps)[i] =
        static_cast<const R*>(reducers)[i].MapOut(
            static_cast<const TotalOf<R>*>(totals)[i].state);
  }
}

// What MapOut puts its results in. It keeps the one that is wanted.
template <class V>
struct Picker {
  void Put(Result result, V lanes) {
    if (result == wanted) value = lanes;
  }
  void Put(Result /*result*/, IndexOf<V> lanes) { index = lanes; }

  Result wanted;
  V value = V(0);
  IndexOf<V> index = IndexOf<V>(0);
};

template <class T>
void StorePositions(Positions<T> within_page, Positions<T> page, int64_t* to,
                    auto count) {
  const Tag<int64_t> d;
  const auto join = [&](auto low, auto high) {
    return hn::Or(low, hn::ShiftLeft<kPageBits>(high));
  };
  if constexpr (sizeof(T) == 8) {
    StoreLanes(join(within_page.raw, page.raw), d, to, count);
  } else if constexpr (kLanes<T> == 1) {
    StoreLanes(
        join(hn::PromoteTo(d, within_page.raw), hn::PromoteTo(d, page.raw)), d,
        to, count);
  } else {
    const auto lower = join(hn::PromoteLowerTo(d, within_page.raw),
                            hn::PromoteLowerTo(d, page.raw));
    // Found by argument, as the one-lane target has no such function.
    const auto upper =
        join(PromoteUpperTo(d, within_page.raw), PromoteUpperTo(d, page.raw));
    constexpr int kHalf = kLanes<int64_t>;
    StoreLanes(lower, d, to, count);
    if constexpr (kIsWhole<decltype(count)>) {
      StoreLanes(upper, d, to + kHalf, count);
    } else if (count > kHalf) {
      StoreLanes(upper, d, to + kHalf, count - kHalf);
    }
  }
}

template <class R, class T>
TREEFOLD_ROUTINE void Finish(const void* reducers, const void* totals,
                             int64_t rows, int64_t row_length,
                             const Output output) {
  using V = VectorOf<T>;
  const V length(static_cast<ScalarOf<V>>(row_length));
  const auto* reducer = static_cast<const R*>(reducers);
  const auto* next = static_cast<const TotalOf<R>*>(totals);
  ForEachVector<kWidth<T>>(rows, [&](int64_t row, auto count) {
    const TotalOf<R>& total = *next++;
    Picker<V> picker = {output.result};
    reducer++->MapOut(total.state, length, picker);
    if constexpr (kIsIndexed<typename R::State>) {
      if (output.result == Result::kIndex) {
        return StorePositions(picker.index, total.page,
                              static_cast<int64_t*>(output.data) + row, count);
      }
    }
    if (output.dtype == kDTypeOf<T>) {
      Store(picker.value, static_cast<T*>(output.data) + row, count);
    } else {
      Store(picker.value, static_cast<ScalarOf<V>*>(output.data) + row, count);
    }
  });
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_PER_ROW_H_
