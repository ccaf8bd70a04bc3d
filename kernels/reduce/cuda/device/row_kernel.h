// Rows whose elements lie closest together: a group of lanes, a block, a
// cluster or many blocks for each. A launch reads an element once, into a
// register, and runs all of its passes from there.

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_ROW_KERNEL_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_ROW_KERNEL_H_

#include <cstdint>
#include <type_traits>

#include "kernels/cuda/block.h"
#include "kernels/cuda/cluster.h"
#include "kernels/cuda/grid.h"
#include "kernels/inline.h"
#include "kernels/reduce/cuda/device/lead.h"
#include "kernels/reduce/cuda/device/passes.h"
#include "kernels/reduce/cuda/device/row_scratch.h"
#include "kernels/reduce/cuda/device/shared_slots.h"
#include "kernels/reduce/cuda/general/general_span.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/cuda/tuned/tuned_span.h"
#include "kernels/reduce/cuda/workload.h"

namespace treefold::cuda {

// T is the element type, or General.
template <class Last, class T, Access kAccess>
class RowPart {
  using Holder = std::conditional_t<kIsGeneral<T>, GeneralSpan<Last>,
                                    TunedSpan<Last, T, kAccess>>;

 public:
  static constexpr bool kKeepsMapped = Holder::kKeepsMapped;

  TREEFOLD_INLINE explicit RowPart(const Arguments& arguments)
      : arguments_(arguments),
        block_(BlockOf(arguments.launch)),
        warp_(kIsShort ? 0 : ShuffledWarpIndex(launch().rows.warps)),
        place_(plan(), WantedRow()),
        span_(arguments, 1 << lanes_log2(),
              has_block() ? block_.chunk * launch().rows.warps + warp_ : 0) {}

  TREEFOLD_INLINE int stage() const {
    return kIsShort ? kAllStages : arguments_.stage;
  }

  // Whether the whole warp is past the last row, so that none will wait for it.
  TREEFOLD_INLINE bool is_spare() const { return kIsLong && !place_.exists; }

  TREEFOLD_INLINE int64_t row() const {
    return kIsLong ? WantedRow() : place_.row;
  }

  TREEFOLD_INLINE unsigned chunk() const { return block_.chunk; }

  TREEFOLD_INLINE bool is_writer() const {
    if (has_block()) {
      return threadIdx.x == 0 && (block_.chunk == 0 || !has_cluster());
    }
    return place_.exists && (threadIdx.x & (span_.shape().lanes() - 1)) == 0;
  }

  // A warp that shares a row with others has no second row, so all of them get
  // the same answer.
  TREEFOLD_INLINE bool Any(bool condition) const {
    return AnyInWarp(condition);
  }

  TREEFOLD_INLINE bool Searches(const auto& search) const {
    return Any(StartsMasked<T>(arguments_, row(), search));
  }

  template <class R>
  TREEFOLD_INLINE StateOf<R> Fold(const R& reducer) {
    return JoinSpans<R>(Shifted(span_.Fold(reducer), span_.shape().first()));
  }

  template <FindsLead R>
  TREEFOLD_INLINE StateOf<R> Fold(const R& search) {
    return JoinSpans<R>(FoldFromMemory<T, kAccess>(arguments_, row(), search,
                                                   span_.shape(), 0));
  }

  // Where a lead is not 0, the tree needs other spans than those in registers.
  template <class R>
  TREEFOLD_INLINE StateOf<R> FoldFrom(const R& reducer, int64_t lead) {
    const bool moves =
        !arguments_.is_shard && stage() != kNumPasses<R> && Any(lead != 0);
    StateOf<R> state = R::Identity();
    if (moves) {
      state = FoldFromMemory<T, kAccess>(arguments_, row(), reducer,
                                         span_.shape(), lead);
    }
    if (!moves || kKeepsMapped) {
      const StateOf<R> in_place = span_.Fold(reducer);
      if (!moves) state = in_place;
    }
    return JoinSpans<R>(state);
  }

  template <class R>
  TREEFOLD_INLINE void Keep(StateOf<R> state) const {
    RowScratch(arguments_, row()).partial<R>(block_.chunk) = state;
  }

  TREEFOLD_INLINE void Load() {
    if (has_cluster()) JoinCluster(kNumPasses<Last>);
    span_.Load(row());
    if (has_cluster()) AwaitCluster();
  }

  TREEFOLD_INLINE void Write(const Last& reducer, const auto& epilogue) {
    span_.Write(row(), kIsLong || place_.exists, reducer, epilogue);
  }

 private:
  static constexpr bool kIsLong = kAccess == Access::kLongRows;
  static constexpr bool kIsShort = kAccess == Access::kShortRows;

  struct Block {
    unsigned rows;
    unsigned chunk;
  };

  // A row's chunks are neighbours in the grid, as a cluster's blocks must be.
  TREEFOLD_INLINE static Block BlockOf(const Launch& launch) {
    const auto chunks = static_cast<unsigned>(launch.chunks);
    if (kIsShort || chunks == 1) return {blockIdx.x, 0};
    return {blockIdx.x / chunks, blockIdx.x % chunks};
  }

  template <class R>
  TREEFOLD_INLINE StateOf<R> JoinSpans(StateOf<R> state) const {
    if (has_block()) {
      state = BlockReduce<R>(state, warp_, launch().rows.warps,
                             SharedSlots<R>(kRowSlots));
    }
    if (has_cluster()) {
      static_assert(kNumPasses<R> <= kMaxPasses);
      state = ClusterReduce<R>(state, static_cast<int>(block_.chunk),
                               static_cast<int>(launch().chunks),
                               SharedSlots<R>(kRowSlots) + kMaxBlockWarps,
                               InboxOf(kNumPasses<R> - 1));
    }
    return state;
  }

  TREEFOLD_INLINE const Launch& launch() const { return arguments_.launch; }
  TREEFOLD_INLINE const DevicePlan& plan() const { return arguments_.plan; }

  // A compile-time constant for long rows, so that their packs lie at constant
  // offsets.
  TREEFOLD_INLINE int lanes_log2() const {
    return kIsLong ? kWarpLanesLog2 : launch().rows.lanes_log2;
  }
  TREEFOLD_INLINE bool has_block() const {
    return !kIsShort && launch().rows.warps > 1;
  }
  TREEFOLD_INLINE bool has_cluster() const {
    return !kIsShort && launch().merge_site == MergeSite::kCluster;
  }

  TREEFOLD_INLINE int64_t WantedRow() const {
    if (has_block()) return block_.rows;
    if (kIsLong) return blockIdx.x * kRowBlockWarps + warp_;
    return (int64_t{blockIdx.x} * kRowBlockWarps * kWarpLanes + threadIdx.x) >>
           lanes_log2();
  }

  const Arguments& arguments_;
  Block block_;
  int warp_;
  Place place_;
  Holder span_;
};

template <class R, class T, Access kAccess>
inline constexpr int kMaxRowThreads =
    kWorkloadOf<R, T>.max_warps(kAccess) * kWarpLanes;

template <class R, class T, Access kAccess>
__global__ void __launch_bounds__((kMaxRowThreads<R, T, kAccess>),
                                  (kWorkloadOf<R, T>.min_row_blocks(kAccess)))
    RowKernel(const Arguments __grid_constant__ arguments) {
  RowPart<R, T, kAccess> part(arguments);
  if (part.stage() != kAllStages) AwaitPreviousLaunch();
  if (part.is_spare() || SkipStage<R>(arguments, part)) return;
  part.Load();
  RunStage<R>(arguments, part);
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_ROW_KERNEL_H_
