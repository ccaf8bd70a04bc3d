#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_STRIP_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_STRIP_H_

#include <cstdint>

#include "kernels/cuda/block.h"
#include "kernels/cuda/thread.h"
#include "kernels/inline.h"
#include "kernels/reduce/cuda/device/passes.h"
#include "kernels/reduce/cuda/device/shared_slots.h"
#include "kernels/reduce/cuda/launch.h"

namespace treefold::cuda {

// A thread's slice of a block's strip (see StripShape), taken in at most
// 2^kMaxTilesLog2 tiles of kTile items.
template <int kTile, int kMaxTilesLog2>
class Strip {
 public:
  // The block has strip number `strip` of the rows, and chunk number
  // `chunk` of their `length` items.
  TREEFOLD_INLINE Strip(const DevicePlan& plan, StripShape shape, int64_t strip,
                        int64_t chunk, int64_t length)
      : width_(1 << shape.width_log2),
        place_(plan, strip * width_ + (threadIdx.x & (width_ - 1))),
        first_(((chunk * kStripThreads + threadIdx.x) >> shape.width_log2)
               << shape.slice_log2),
        length_(place_.exists
                    ? CountBefore(length, first_, 1 << shape.slice_log2)
                    : 0) {}

  TREEFOLD_INLINE int64_t row() const { return place_.row; }

  TREEFOLD_INLINE bool is_writer() const {
    return place_.exists && static_cast<int>(threadIdx.x) < width_;
  }

  TREEFOLD_INLINE bool Any(bool condition) const {
    return AnyInBlock(condition && place_.exists);
  }

 protected:
  TREEFOLD_INLINE bool is_one_tile() const { return length_ <= kTile; }

  TREEFOLD_INLINE int64_t first() const { return first_; }
  TREEFOLD_INLINE int length() const { return length_; }

  // Folds the slices' states over the block.
  template <class R>
  TREEFOLD_INLINE StateOf<R> JoinSlices(StateOf<R> slice) const {
    return StripReduce<R>(slice, width_);
  }

  // Calls visit(first, count) for each tile; only the last has count under
  // kTile.
  TREEFOLD_INLINE void ForEachTile(const auto& visit) const {
    TREEFOLD_ROLLED
    for (int done = 0; done < length_; done += kTile) {
      visit(first_ + done, length_ - done);
    }
  }

  // Folds fold_tile(first, count) over the `length` items from `first`, which
  // stand for the slice, and then over the block.
  template <class R>
  TREEFOLD_INLINE StateOf<R> FoldStrip(int64_t first, int length,
                                       const auto& fold_tile) const {
    const StateOf<R> slice = FoldTiles<R, kMaxTilesLog2>(
        (length + kTile - 1) / kTile, [&](int tile) {
          return fold_tile(first + tile * kTile, length - tile * kTile);
        });
    return JoinSlices<R>(slice);
  }

 private:
  int width_;
  Place place_;
  int64_t first_;
  int length_;
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_STRIP_H_
