#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_SPAN_SHAPE_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_SPAN_SHAPE_H_

#include <cstdint>

#include "kernels/cuda/thread.h"
#include "kernels/cuda/warp.h"
#include "kernels/inline.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold::cuda {

// Where a span lies: the subtree of a row that a group of lanes holds, as
// kPacks packs of kLength elements each. Pack i of lane l is the span's pack
// number i * lanes + l, so each load is coalesced.
template <int kLength, int kPacks>
class SpanShape {
 public:
  // The span at `position` among those of a row.
  TREEFOLD_INLINE SpanShape(int lanes, unsigned position, int64_t row_length)
      : lanes_(lanes),
        first_(int64_t{position} * kPacks * step()),
        length_(CountBefore(row_length, first_, kPacks * step())) {}

  TREEFOLD_INLINE int lanes() const { return lanes_; }
  TREEFOLD_INLINE int lane() const { return LaneIndex() & (lanes_ - 1); }
  TREEFOLD_INLINE int step() const { return lanes_ * kLength; }
  TREEFOLD_INLINE int64_t first() const { return first_; }
  TREEFOLD_INLINE int length() const { return length_; }

  // Whether every lane's pack `i` is whole, and whether any has elements.
  TREEFOLD_INLINE bool fills(int i) const {
    return (i + 1) * step() <= length_;
  }
  TREEFOLD_INLINE bool reaches(int i) const { return i * step() < length_; }

  // Where this lane's pack `i` begins in the span, and how many of the span's
  // elements are left from there. That may exceed a pack, or be negative.
  TREEFOLD_INLINE int start(int i) const {
    return lane() * kLength + i * step();
  }
  TREEFOLD_INLINE int left(int i) const {
    return length_ - start(0) - i * step();
  }

  // The tree over fold_pack(i), for the packs that the span reaches. Every lane
  // has the result, with positions counted from the span's start.
  template <class R>
  TREEFOLD_INLINE StateOf<R> FoldPacks(const auto& fold_pack) const {
    // Enough to hide a shuffle's latency, and few enough to keep in registers.
    constexpr int kAtOnce = kPacks < 4 ? kPacks : 4;
    const StateOf<R> state = Tree<R, kPacks / kAtOnce>([&](int round) {
      if (round > 0 && !reaches(round * kAtOnce)) return R::Identity();
      StateOf<R> states[kAtOnce];
      TREEFOLD_UNROLLED
      for (int k = 0; k < kAtOnce; ++k) {
        const int i = round * kAtOnce + k;
        states[k] =
            reaches(i) ? Shifted(fold_pack(i), start(i)) : R::Identity();
      }
      // A pack's neighbour in the row is in the next lane, so lanes fold first.
      if constexpr (R::kTraits.needs_tree) WarpReduceEach<R>(states, lanes_);
      return Tree<R, kAtOnce>([&](int k) { return states[k]; });
    });
    return R::kTraits.needs_tree ? state : WarpReduce<R, int>(state, lanes_);
  }

 protected:
  int lanes_;
  int64_t first_;
  int length_;
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_SPAN_SHAPE_H_
