// Rows that lie side by side. Neighbouring threads take neighbouring rows,
// which coalesces their loads at any pitch, and each walks down its own. A
// slice of one tile is read once, and stays in registers for every pass.

#ifndef TREEFOLD_KERNELS_CUDA_COLUMN_KERNEL_H_
#define TREEFOLD_KERNELS_CUDA_COLUMN_KERNEL_H_

#include <cstdint>

#include "kernels/cuda/grid.h"
#include "kernels/cuda/hopper.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/pack.h"
#include "kernels/cuda/pack_screen.h"
#include "kernels/cuda/passes.h"
#include "kernels/cuda/strided.h"
#include "kernels/cuda/strip.h"
#include "kernels/cuda/workload.h"
#include "kernels/inline.h"

namespace treefold::cuda {

template <class T, int kPacks>
using ColumnStrip = Strip<kPacks * kPackLength<T>, kMaxColumnTilesLog2>;

template <class T, int kPacks>
class ColumnPart : public ColumnStrip<T, kPacks> {
 public:
  static constexpr bool kKeepsMapped = false;

  // Blocks that run at the same time read neighbouring strips.
  TREEFOLD_INLINE explicit ColumnPart(const Arguments& arguments)
      : ColumnPart(
            arguments,
            blockIdx.x % static_cast<unsigned>(arguments.launch.row_blocks),
            blockIdx.x / static_cast<unsigned>(arguments.launch.row_blocks)) {}

  TREEFOLD_INLINE int stage() const { return arguments_.stage; }

  template <class R>
  TREEFOLD_INLINE StateOf<R> Fold(const R& reducer) {
    return this->template FoldStrip<R>([&](int64_t first, int count) {
      Load(first, count, /*may_be_held=*/HasPrior<R>);
      const StateOf<R> tile = Tree<R, kPacks>([&](int pack) {
        const int start = pack * kLength;
        if (start >= count) return R::Identity();
        StateOf<R> mapped[kLength];
        return Shifted(
            FoldPack<T>(reducer, tile_[pack], count >= start + kLength,
                        count - start, mapped),
            start);
      });
      return Shifted(tile, first);
    });
  }

  template <Screens<T> R>
  TREEFOLD_INLINE StateOf<R> Fold(const R& reducer) {
    PackScreen<R, T> screen;
    this->ForEachTile([&](int64_t first, int count) {
      Load(first, count, /*may_be_held=*/HasPrior<R>);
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

  TREEFOLD_INLINE void Write(const auto& reducer, const auto& map) {
    const Plan& plan = arguments_.plan;
    Raw* const row = static_cast<Raw*>(plan.outputs[0].data) +
                     RowOffset(arguments_, this->row(), kFirstOutput);
    this->ForEachTile([&](int64_t first, int count) {
      Load(first, count, /*may_be_held=*/true);
      Pack packs[kPacks] = {};
      TREEFOLD_UNROLLED
      for (int pack = 0; pack < kPacks; ++pack) {
        if (pack * kLength >= count) break;
        packs[pack] = NarrowToPack<T>([&](int i) {
          const V x = WidenAt<T>(tile_[pack], i);
          return map(x, reducer.MapIn(x, 0));
        });
      }
      ForEachElement<kTile>(
          row, plan.reduced(), kFirstOutput, first, count,
          [&](int i, Raw* element) {
            __stwb(element, RawAt<Raw>(packs[i / kLength], i % kLength));
          });
    });
  }

 private:
  using Raw = RawOf<T>;
  using V = AccumulatorOf<T>;
  static constexpr int kLength = kPackLength<T>;
  static constexpr int kTile = kPacks * kLength;

  TREEFOLD_INLINE ColumnPart(const Arguments& arguments, unsigned strip,
                             unsigned chunk)
      : ColumnStrip<T, kPacks>(arguments.plan, arguments.launch.strips, strip,
                               chunk, arguments.plan.row_length),
        arguments_(arguments),
        chunk_(chunk),
        input_(static_cast<const Raw*>(arguments.plan.input) +
               RowOffset(arguments, this->row(), kInput)) {}

  TREEFOLD_INLINE void Load(int64_t first, int count, bool may_be_held) {
    if (may_be_held && arguments_.stage == kAllStages &&
        this->num_tiles() == 1) {
      return;
    }
    const Indexer reduced = arguments_.plan.reduced();
    Raw elements[kPacks][kLength] = {};
    if (reduced.rank == 1) {
      const int64_t stride = reduced.inner().strides[kInput];
      WalkSome<kTile>(input_ + first * stride, stride, count,
                      [&](int i, const Raw* element) {
                        elements[i / kLength][i % kLength] = __ldg(element);
                      });
      TREEFOLD_UNROLLED
      for (int pack = 0; pack < kPacks; ++pack)
        tile_[pack] = PackOf(elements[pack]);
      return;
    }
    // A pack at a time, because the indexer needs the other registers.
    TREEFOLD_UNROLLED
    for (int pack = 0; pack < kPacks; ++pack) {
      ForEachElement<kLength>(input_, reduced, kInput, first + pack * kLength,
                              count - pack * kLength,
                              [&](int i, const Raw* element) {
                                elements[pack][i] = __ldg(element);
                              });
      tile_[pack] = PackOf(elements[pack]);
    }
  }

  const Arguments& arguments_;
  unsigned chunk_;
  const Raw* input_;
  Pack tile_[kPacks] = {};
};

template <class R, class T>
__global__ void __launch_bounds__(kStripThreads,
                                  (kWorkloadOf<R, T>.column_blocks()))
    ColumnKernel(const Arguments __grid_constant__ arguments) {
  ColumnPart<T, kWorkloadOf<R, T>.column_packs()> part(arguments);
  if (arguments.stage != kAllStages) AwaitPreviousLaunch();
  RunStage<R, T>(arguments, part);
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_COLUMN_KERNEL_H_
