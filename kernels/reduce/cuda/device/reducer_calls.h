// A reducer's functions, called on the elements that one thread holds.

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_REDUCER_CALLS_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_REDUCER_CALLS_H_

#include <cstdint>

#include "kernels/cuda/memory/half_pair.h"
#include "kernels/cuda/memory/pack.h"
#include "kernels/cuda/thread.h"
#include "kernels/inline.h"
#include "kernels/math/elements.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold::cuda {

// FoldStates for a pack's elements, at positions counted from 0. Unless the
// reducer is only_extremes, `mapped` receives each element's MapIn.
template <class T, class R>
TREEFOLD_INLINE StateOf<R> FoldPack(const R& reducer, const Pack& pack,
                                    bool whole, int count,
                                    StateOf<R> (&mapped)[kPackLength<T>]) {
  if constexpr (kIsHalf<T> && R::kTraits.only_extremes) {
    if (whole) {
      using OnPairs = Rebind<R, HalfPair<T>>;
      const HalfPair<T> pair = Tree<OnPairs, kPackWords>(
          [&](int i) { return OnPairs().MapIn(HalfPair<T>(pack.words[i])); });
      return R::Reduce(pair.low(), pair.high());
    }
  }
  TREEFOLD_UNROLLED
  for (int i = 0; i < kPackLength<T>; ++i) {
    mapped[i] = CallMapIn(reducer, [&](int) { return WidenAt<T>(pack, i); }, i);
  }
  return FoldStates<R>(mapped, whole, count);
}

template <class R>
TREEFOLD_INLINE auto TermIfAny(const R& /*reducer*/,
                               [[maybe_unused]] StateOf<R> mapped) {
  if constexpr (R::Epilogue::kTraits.uses_term) return R::TermOf(mapped);
}

// An element's output, from its inputs alone.
TREEFOLD_INLINE auto OutputOf(const auto& reducer, const auto& epilogue,
                              const auto& input, int64_t position) {
  return CallEpilogue(
      epilogue, input,
      [&] { return TermIfAny(reducer, CallMapIn(reducer, input, position)); },
      position);
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_REDUCER_CALLS_H_
