// Rows that lie side by side. Neighbouring threads take neighbouring rows,
// which coalesces their loads at any pitch, and each walks down its own.

#ifndef TREEFOLD_KERNELS_CUDA_COLUMN_KERNEL_H_
#define TREEFOLD_KERNELS_CUDA_COLUMN_KERNEL_H_

#include <bit>
#include <cstdint>

#include "kernels/cuda/grid.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/pack.h"
#include "kernels/cuda/passes.h"
#include "kernels/cuda/strided.h"
#include "kernels/cuda/strip.h"
#include "kernels/inline.h"

namespace treefold::cuda {

template <class T>
inline constexpr int kColumnTile = kColumnPacks * kPackLength<T>;

template <class T>
class ColumnPart : public Strip<kColumnTile<T>> {
 public:
  static constexpr bool kKeepsMapped = false;

  // Blocks that run at the same time read neighbouring strips.
  TREEFOLD_INLINE explicit ColumnPart(const Arguments& arguments)
      : ColumnPart(
            arguments,
            blockIdx.x % static_cast<unsigned>(arguments.launch.row_blocks),
            blockIdx.x / static_cast<unsigned>(arguments.launch.row_blocks)) {}

  template <class R>
  TREEFOLD_INLINE StateOf<R> Fold(const R& reducer) const {
    return this->template FoldStrip<R>([&](int64_t first, int count) {
      V x[kTile];
      Load(first, count, x);
      StateOf<R> mapped[kTile];
      TREEFOLD_UNROLLED
      for (int i = 0; i < kTile; ++i) mapped[i] = reducer.MapIn(x[i], i);
      return Shifted(FoldStates<R>(mapped, count), first);
    });
  }

  template <class R>
  TREEFOLD_INLINE void Keep(StateOf<R> state) const {
    RowScratch(arguments_, this->place().row).template partial<R>(chunk_) =
        state;
  }

  TREEFOLD_INLINE void Write(const auto& reducer, const auto& map) const {
    const Plan& plan = arguments_.plan;
    Raw* const row = static_cast<Raw*>(plan.outputs[0].data) +
                     plan.kept().Offset(this->place().row, kFirstOutput);
    TREEFOLD_ROLLED
    for (int tile = 0; tile < this->num_tiles(); ++tile) {
      this->VisitTile(tile, [&](int64_t first, int count) {
        V x[kTile];
        Load(first, count, x);
        Pack packs[kColumnPacks];
        TREEFOLD_UNROLLED
        for (int i = 0; i < kColumnPacks; ++i) {
          packs[i] = NarrowToPack<T>([&](int k) {
            const V element = x[i * kLength + k];
            return map(element, reducer.MapIn(element, 0));
          });
        }
        ForEachElement<kTile>(
            row, plan.reduced(), kFirstOutput, first, count,
            [&](int i, Raw* element) {
              __stwb(element, RawAt<Raw>(packs[i / kLength], i % kLength));
            });
      });
    }
  }

 private:
  using Raw = RawOf<T>;
  using V = AccumulatorOf<T>;
  static constexpr int kTile = kColumnTile<T>;
  static constexpr int kLength = kPackLength<T>;

  TREEFOLD_INLINE ColumnPart(const Arguments& arguments, unsigned strip,
                             unsigned chunk)
      : Strip<kTile>(arguments.plan, arguments.launch.strips, strip, chunk,
                     arguments.plan.row_length),
        arguments_(arguments),
        chunk_(chunk),
        row_(static_cast<const Raw*>(arguments.plan.input) +
             arguments.plan.kept().Offset(this->place().row, kInput)) {}

  TREEFOLD_INLINE void Load(int64_t first, int count, V (&x)[kTile]) const {
    // Widened afterwards, so that no load waits for the one before it.
    Raw raw[kTile] = {};
    ForEachElement<kTile>(
        row_, arguments_.plan.reduced(), kInput, first, count,
        [&](int i, const Raw* element) { raw[i] = __ldg(element); });
    TREEFOLD_UNROLLED
    for (int i = 0; i < kTile; ++i) x[i] = Widen(std::bit_cast<T>(raw[i]));
  }

  const Arguments& arguments_;
  unsigned chunk_;
  const Raw* row_;
};

template <class R, class T>
__global__ void __launch_bounds__(kStripThreads, 4)
    ColumnKernel(const Arguments __grid_constant__ arguments) {
  ColumnPart<T> part(arguments);
  RunStage<R, T>(arguments, part);
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_COLUMN_KERNEL_H_
