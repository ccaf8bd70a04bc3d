// The tree over a span. Every lane of its group has the result, with positions
// counted from the span's start.

#ifndef TREEFOLD_KERNELS_CUDA_SPAN_FOLD_H_
#define TREEFOLD_KERNELS_CUDA_SPAN_FOLD_H_

#include "kernels/cuda/pack.h"
#include "kernels/cuda/span.h"
#include "kernels/cuda/thread.h"
#include "kernels/cuda/warp.h"
#include "kernels/inline.h"
#include "kernels/reducers/reducer.h"

namespace treefold::cuda {

// `mapped` receives what FoldPack gives it, for the packs that the span
// reaches.
template <class R, class T, int kPacks, bool kWholeWarp>
TREEFOLD_INLINE StateOf<R> FoldSpan(
    const R& reducer, const Span<T, kPacks, kWholeWarp>& span,
    StateOf<R> (&mapped)[kPacks][kPackLength<T>]) {
  // Enough to hide a shuffle's latency, and few enough to keep in registers.
  constexpr int kBatch = 4;
  const StateOf<R> state = Tree<R, kPacks / kBatch>([&](int batch) {
    if (batch > 0 && !span.reaches(batch * kBatch)) return R::Identity();
    StateOf<R> states[kBatch];
    TREEFOLD_UNROLLED
    for (int k = 0; k < kBatch; ++k) {
      const int i = batch * kBatch + k;
      states[k] = span.reaches(i)
                      ? Shifted(FoldPack<T>(reducer, span[i], span.fills(i),
                                            span.left(i), mapped[i]),
                                span.start(i))
                      : R::Identity();
    }
    // A pack's neighbour in the row is in the next lane, so lanes fold first.
    if constexpr (R::kTraits.needs_tree)
      WarpReduceEach<R>(states, span.lanes());
    return Tree<R, kBatch>([&](int k) { return states[k]; });
  });
  return R::kTraits.needs_tree ? state
                               : WarpReduce<R, int>(state, span.lanes());
}

// For a position among 16-bit elements, a lane finds its best pack without
// widening any, and searches only that one.
template <class R, class T, int kPacks, bool kWholeWarp>
  requires(kIsIndexed<StateOf<R>> && sizeof(T) == 2)
TREEFOLD_INLINE StateOf<R> FoldSpan(
    const R& reducer, const Span<T, kPacks, kWholeWarp>& span,
    StateOf<R> (&mapped)[kPacks][kPackLength<T>]) {
  StateOf<R> best = R::Identity();  // Its index counts packs.
  Pack winner = span[0];
  TREEFOLD_UNROLLED
  for (int i = 0; i < kPacks; ++i) {
    if (!span.reaches(i)) break;
    float widened[kPackLength<T>];
    const float value = FoldPack<T>(typename R::Screen(), span[i],
                                    span.fills(i), span.left(i), widened);
    best = R::Reduce(best, {value, i});
    winner = Choose(static_cast<int>(best.index) == i, span[i], winner);
  }
  const auto i = static_cast<int>(best.index);
  best.index =
      span.start(i) + FoldPack<T>(reducer, winner, span.fills(kPacks - 1),
                                  span.left(i), mapped[0])
                          .index;
  return WarpReduce<R, int>(best, span.lanes());
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_SPAN_FOLD_H_
