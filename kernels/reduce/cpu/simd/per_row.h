// The work that is done once for each row, a vector of rows at a time.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_PER_ROW_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_PER_ROW_H_

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernels/cpu/simd/memory.h"
#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/simd/row.h"
#include "kernels/reduce/cpu/simd/totals.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// The lanes of vector number `i` that have one of `rows` rows.
template <class T>
MaskOf<VectorOf<T>> LanesWithRows(int64_t rows, int64_t i) {
  return {hn::FirstN(typename VectorOf<T>::D(),
                     std::min<int64_t>(rows - i * kWidth<T>, kWidth<T>))};
}

// These are the Pass and Routines members of the same names.

template <class R, class T>
TREEFOLD_ROUTINE bool Start(const void* priors, const void* prior_totals,
                            const RowFacts& facts, void* reducers) {
  using V = VectorOf<T>;
  bool needed = !IsConditional<R>;
  const int64_t rows = facts.rows;
  const V count(static_cast<ScalarOf<V>>(facts.length));
  for (int64_t i = 0; !std::is_empty_v<R> && i < VectorsFor<T>(rows); ++i) {
    if constexpr (HasPrior<R>) {
      using Prior = typename R::Prior;
      const R reducer(static_cast<const Prior*>(priors)[i],
                      static_cast<const TotalOf<Prior>*>(prior_totals)[i].state,
                      count);
      if constexpr (IsConditional<R>) {
        needed |= AnyLane(reducer.Needed() && LanesWithRows<T>(rows, i));
      }
      static_cast<R*>(reducers)[i] = reducer;
    } else {
      static_cast<R*>(reducers)[i] = FirstReducer<R>(RowInputs<T>(facts, i));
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
TREEFOLD_ROUTINE bool Complete(const void* reducers, void* totals,
                               int64_t rows) {
  // From the end, since the totals grow in place.
  for (int64_t i = VectorsFor<T>(rows) - 1; i >= 0; --i) {
    auto total =
        static_cast<const TotalOf<typename R::Shortcut>*>(totals)[i].state;
    if (AnyLane(static_cast<const R*>(reducers)[i].NeedsMoreThan(total) &&
                LanesWithRows<T>(rows, i))) {
      return false;
    }
    static_cast<TotalOf<R>*>(totals)[i] = {R::Completed(total)};
  }
  return true;
}

template <class R, class T>
TREEFOLD_ROUTINE void Finish(const void* reducers, const void* totals,
                             const RowFacts& shared_facts,
                             const Destinations& shared_destinations,
                             [[maybe_unused]] void* epilogues) {
  using V = VectorOf<T>;
  // No store can change these copies.
  const RowFacts facts = shared_facts;
  const Destinations destinations = shared_destinations;
  const V length(static_cast<ScalarOf<V>>(facts.length));
  int64_t i = 0;
  ForEachVector<kWidth<T>>(facts.rows, [&](int64_t first, auto count) {
    const R& reducer = static_cast<const R*>(reducers)[i];
    const TotalOf<R>& total = static_cast<const TotalOf<R>*>(totals)[i];
    IndexOf<V> page(0);
    if constexpr (kIsIndexed<typename R::State>) page = total.page;
    const Row<T, decltype(count)> row(facts, destinations, first, count, page);
    if constexpr (WritesElements<R>) {
      static_cast<typename R::Epilogue*>(epilogues)[i] =
          reducer.MapOut(total.state, length, row);
    } else {
      reducer.MapOut(total.state, length, row);
    }
    ++i;
  });
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_PER_ROW_H_
