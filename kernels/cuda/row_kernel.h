// Rows whose elements lie closest together: a group of lanes, a block, a
// cluster or many blocks for each. A launch reads an element once, into a
// register, and runs all of its passes from there.

#ifndef TREEFOLD_KERNELS_CUDA_ROW_KERNEL_H_
#define TREEFOLD_KERNELS_CUDA_ROW_KERNEL_H_

#include <cstdint>
#include <type_traits>

#include "kernels/cuda/block.h"
#include "kernels/cuda/grid.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/passes.h"
#include "kernels/cuda/span.h"
#include "kernels/inline.h"

namespace treefold::cuda {

template <class Last, class T, Access kAccess>
class RowPart {
 public:
  static constexpr bool kKeepsMapped = true;

  TREEFOLD_INLINE explicit RowPart(const Arguments& arguments)
      : arguments_(arguments),
        block_(BlockOf(arguments.launch)),
        place_(Locate()),
        span_(1 << lanes_log2(),
              has_block()
                  ? int64_t{block_.chunk} * launch().rows.warps + WarpIndex()
                  : 0,
              plan().row_length) {}

  TREEFOLD_INLINE Place place() const { return place_; }

  // A row that has several warps has them to itself, so they all agree.
  TREEFOLD_INLINE bool Any(bool condition) const {
    return AnyInWarp(condition);
  }

  template <class R>
  TREEFOLD_INLINE StateOf<R> Fold(const R& reducer) {
    StateOf<R> state = Shifted(FoldSpan(reducer), span_.first());
    if (has_block()) state = BlockReduce<R>(state, launch().rows.warps);
    if (has_cluster()) {
      state = ClusterReduce<R>(state, static_cast<int>(block_.chunk),
                               static_cast<int>(launch().chunks));
    }
    return state;
  }

  template <class R>
  TREEFOLD_INLINE void Keep(StateOf<R> state) const {
    RowScratch(arguments_, place_.row).partial<R>(block_.chunk) = state;
  }

  TREEFOLD_INLINE void Load() {
    const Raw* const row = static_cast<const Raw*>(plan().input) +
                           plan().kept().Offset(place_.row, kInput);
    if constexpr (kAccess == Access::kStridedRows) {
      span_.Gather(row, plan().reduced());
    } else {
      span_.Load(row, arguments_.input_begin, arguments_.input_end);
    }
    if (has_cluster()) WaitForCluster();
  }

  TREEFOLD_INLINE void Write(const Last& /*reducer*/, const auto& map) {
    TREEFOLD_UNROLLED
    for (int i = 0; i < kPacks; ++i) {
      const auto result = [&](int k) {
        return map(WidenAt<T>(span_[i], k), mapped_[i][k]);
      };
      span_[i] = span_.reaches(i) ? NarrowToPack<T>(result) : Pack{};
    }
    Raw* const row = static_cast<Raw*>(plan().outputs[0].data) +
                     plan().kept().Offset(place_.row, kFirstOutput);
    if constexpr (kAccess != Access::kStridedRows) {
      span_.Store(row, place_.exists);
    } else if (place_.exists) {
      span_.Scatter(row, plan().reduced());
    }
  }

 private:
  using Raw = RawOf<T>;
  static constexpr int kPacks = RowPacks(kAccess, sizeof(T));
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

  TREEFOLD_INLINE const Launch& launch() const { return arguments_.launch; }
  TREEFOLD_INLINE const Plan& plan() const { return arguments_.plan; }

  // A constant where it can be: then packs lie at constant offsets.
  TREEFOLD_INLINE int lanes_log2() const {
    return kAccess == Access::kLongRows ? kWarpLanesLog2
                                        : launch().rows.lanes_log2;
  }
  TREEFOLD_INLINE bool has_block() const {
    return !kIsShort && launch().rows.warps > 1;
  }
  TREEFOLD_INLINE bool has_cluster() const {
    return !kIsShort && launch().meeting == Meeting::kCluster;
  }

  TREEFOLD_INLINE Place Locate() const {
    if (has_block()) {
      return {plan(), block_.rows,
              threadIdx.x == 0 && (block_.chunk == 0 || !has_cluster())};
    }
    const int64_t thread = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    return {plan(), thread >> lanes_log2(),
            threadIdx.x % (1U << lanes_log2()) == 0};
  }

  template <class R>
  TREEFOLD_INLINE StateOf<R> FoldSpan(const R& reducer) {
    StateOf<R> states[kPacks];
    TREEFOLD_UNROLLED
    for (int i = 0; i < kPacks; ++i) {
      StateOf<R> mapped[kPackLength<T>] = {};
      states[i] = R::Identity();
      if (span_.reaches(i)) {
        states[i] =
            Shifted(FoldPack<T>(reducer, span_[i], span_.left(i), mapped),
                    span_.start(i));
      }
      if constexpr (std::is_same_v<R, Last> && WritesElements<R>) {
        TREEFOLD_UNROLLED
        for (int k = 0; k < kPackLength<T>; ++k) mapped_[i][k] = mapped[k];
      }
    }
    const auto state_at = [&](int i) { return states[i]; };
    if constexpr (R::kTraits.needs_tree) {
      // A pack's neighbour in the row is in the next lane, so lanes fold first.
      WarpReduceEach<R>(states, span_.lanes());
      return Tree<R, kPacks>(state_at);
    } else {
      return WarpReduce<R>(Tree<R, kPacks>(state_at), span_.lanes());
    }
  }

  const Arguments& arguments_;
  Block block_;
  Place place_;
  Span<T, kPacks> span_;
  StateOf<Last> mapped_[kPacks][kPackLength<T>];
};

template <class R, class T, Access kAccess>
__global__ void __launch_bounds__(MaxRowWarps(kAccess) * kWarpLanes)
    RowKernel(const Arguments __grid_constant__ arguments) {
  RowPart<R, T, kAccess> part(arguments);
  if (StageIsIdle<R, T>(arguments, part)) return;
  part.Load();
  RunStage<R, T>(arguments, part);
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_ROW_KERNEL_H_
