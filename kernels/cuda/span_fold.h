// The tree over a span. Every lane of its group has the result, with positions
// counted from the span's start.

#ifndef TREEFOLD_KERNELS_CUDA_SPAN_FOLD_H_
#define TREEFOLD_KERNELS_CUDA_SPAN_FOLD_H_

#include "kernels/cuda/pack.h"
#include "kernels/cuda/pack_screen.h"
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

template <class R, class T, int kPacks, bool kWholeWarp>
  requires Screens<R, T>
TREEFOLD_INLINE StateOf<R> FoldSpan(
    const R& reducer, const Span<T, kPacks, kWholeWarp>& span,
    StateOf<R> (& /*mapped*/)[kPacks][kPackLength<T>]) {
  PackScreen<R, T> screen;
  TREEFOLD_UNROLLED
  for (int i = 0; i < kPacks; ++i) {
    if (!span.reaches(i)) break;
    screen.Offer(span[i], i * span.step(), span.fills(i), span.left(i));
  }
  const StateOf<R> found =
      screen.Search(reducer, span.fills(kPacks - 1), span.left(0));
  return WarpReduce<R, int>(Shifted(found, span.start(0)), span.lanes());
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_SPAN_FOLD_H_
