// Rows that lie side by side. Neighbouring threads take neighbouring rows,
// which coalesces their loads at any pitch, and each walks down its own. A
// slice of one tile is read once, and stays in registers for every pass.

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_COLUMN_KERNEL_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_COLUMN_KERNEL_H_

#include <cstdint>
#include <type_traits>

#include "kernels/cuda/grid.h"
#include "kernels/inline.h"
#include "kernels/reduce/cuda/device/lead.h"
#include "kernels/reduce/cuda/device/passes.h"
#include "kernels/reduce/cuda/device/row_scratch.h"
#include "kernels/reduce/cuda/device/strip.h"
#include "kernels/reduce/cuda/general/general_fragments.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/cuda/tuned/pack_screen.h"
#include "kernels/reduce/cuda/tuned/tuned_tile.h"
#include "kernels/reduce/cuda/workload.h"

namespace treefold::cuda {

template <class Last, class T>
using ColumnStrip = Strip<kWorkloadOf<Last, T>.column_packs() *
                              kWorkloadOf<Last, T>.pack_length(),
                          kWorkloadOf<Last, T>.column_tiles_log2()>;

// T is the element type, or General.
template <class Last, class T>
class ColumnPart : public ColumnStrip<Last, T> {
 public:
  static constexpr bool kKeepsMapped = false;

  // Blocks that run at the same time read neighbouring strips.
  TREEFOLD_INLINE explicit ColumnPart(const Arguments& arguments)
      : ColumnPart(
            arguments,
            blockIdx.x % static_cast<unsigned>(arguments.launch.row_blocks),
            blockIdx.x / static_cast<unsigned>(arguments.launch.row_blocks)) {}

  TREEFOLD_INLINE int stage() const { return arguments_.stage; }
  TREEFOLD_INLINE unsigned chunk() const { return chunk_; }

  TREEFOLD_INLINE bool Searches(const auto& search) const {
    return this->Any(StartsMasked<T>(arguments_, this->row(), search));
  }

  template <class R>
  TREEFOLD_INLINE StateOf<R> Fold(const R& reducer) {
    return FoldSlice(reducer, this->first(), this->length());
  }

  template <class R>
  TREEFOLD_INLINE StateOf<R> FoldFrom(const R& reducer, int64_t lead) {
    has_moved_ = lead != 0 && !arguments_.is_shard;
    const int64_t first = this->first() + (has_moved_ ? lead : 0);
    return FoldSlice(
        reducer, first,
        CountBefore(arguments_.plan.row_length, first, this->length()));
  }

  template <Screens<T> R>
  TREEFOLD_INLINE StateOf<R> Fold(const R& reducer) {
    PackScreen<R, T> screen;
    this->ForEachTile([&](int64_t first, int count) {
      Load(first, count, /*may_be_held=*/kFollowsARead<R>);
      TREEFOLD_UNROLLED
      for (int pack = 0; pack < kPacks; ++pack) {
        const int left = count - pack * kLength;
        if (left <= 0) break;
        screen.Offer(tile_[pack], this->length() - left, left >= kLength, left);
      }
    });
    const StateOf<R> found =
        screen.Search(reducer, /*all_whole=*/false, this->length());
    return this->template JoinSlices<R>(Shifted(found, this->first()));
  }

  template <class R>
  TREEFOLD_INLINE void Keep(StateOf<R> state) const {
    RowScratch(arguments_, this->row()).template partial<R>(chunk_) = state;
  }

  TREEFOLD_INLINE void Write(const Last& reducer, const auto& epilogue) {
    const int64_t offset = RowOffset(arguments_, this->row(), kFirstOutput);
    this->ForEachTile([&](int64_t first, int count) {
      Load(first, count, /*may_be_held=*/true);
      tile_.Write(offset, reducer, epilogue, first, count);
    });
  }

 private:
  static constexpr int kLength = kWorkloadOf<Last, T>.pack_length();
  static constexpr int kPacks = kWorkloadOf<Last, T>.column_packs();
  using Tile =
      std::conditional_t<kIsGeneral<T>,
                         GeneralFragments<Last, kPacks, StridedFragment>,
                         TunedTile<Last, T>>;

  TREEFOLD_INLINE ColumnPart(const Arguments& arguments, unsigned strip,
                             unsigned chunk)
      : ColumnStrip<Last, T>(arguments.plan, arguments.launch.strips, strip,
                             chunk, arguments.plan.row_length),
        arguments_(arguments),
        chunk_(chunk),
        tile_(arguments) {
    tile_.Seek(this->row());
  }

  template <class R>
  TREEFOLD_INLINE StateOf<R> FoldSlice(const R& reducer, int64_t from,
                                       int length) {
    return this->template FoldStrip<R>(
        from, length, [&](int64_t first, int count) {
          Load(first, count, /*may_be_held=*/kFollowsARead<R>);
          const StateOf<R> tile = Tree<R, kPacks>([&](int pack) {
            const int start = pack * kLength;
            if (start >= count) return R::Identity();
            return Shifted(tile_.Fold(reducer, pack, first + start,
                                      count >= start + kLength, count - start),
                           start);
          });
          return Shifted(tile, first);
        });
  }

  TREEFOLD_INLINE void Load(int64_t first, int count, bool may_be_held) {
    if (may_be_held && !has_moved_ && arguments_.stage == kAllStages &&
        this->is_one_tile()) {
      return;
    }
    tile_.Load(first, count);
  }

  const Arguments& arguments_;
  unsigned chunk_;
  bool has_moved_ = false;  // Whether the tile was loaded from a lead.
  Tile tile_;
};

template <class R, class T>
__global__ void __launch_bounds__(kStripThreads,
                                  (kWorkloadOf<R, T>.column_blocks()))
    ColumnKernel(const Arguments __grid_constant__ arguments) {
  ColumnPart<R, T> part(arguments);
  if (arguments.stage != kAllStages) AwaitPreviousLaunch();
  RunStage<R>(arguments, part);
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_COLUMN_KERNEL_H_
