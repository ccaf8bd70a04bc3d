#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_TUNED_TUNED_TILE_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_TUNED_TUNED_TILE_H_

#include <cstdint>

#include "kernels/cuda/memory/pack.h"
#include "kernels/cuda/memory/strided.h"
#include "kernels/cuda/thread.h"
#include "kernels/inline.h"
#include "kernels/reduce/cuda/device/reducer_calls.h"
#include "kernels/reduce/cuda/device/row.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/cuda/workload.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold::cuda {

// The column kernel's tile, for one input of type T, which stays in registers
// as packs.
template <class Last, class T>
class TunedTile {
 public:
  TREEFOLD_INLINE explicit TunedTile(const Arguments& arguments)
      : arguments_(arguments) {}

  TREEFOLD_INLINE void Seek(int64_t row) {
    input_ = static_cast<const Raw*>(arguments_.plan.inputs[kInput].data) +
             RowOffset(arguments_, row, kInput);
  }

  TREEFOLD_INLINE const Pack& operator[](int pack) const {
    return packs_[pack];
  }

  TREEFOLD_INLINE void Load(int64_t first, int count) {
    const Indexer reduced = arguments_.plan.reduced();
    Raw elements[kPacks][kLength] = {};
    if (reduced.rank == 1) {
      const int64_t stride = reduced.inner().strides[kInput];
      WalkSome<kTile>(input_ + first * stride, stride, count,
                      [&](int i, const Raw* element) {
                        elements[i / kLength][i % kLength] = __ldg(element);
                      });
      TREEFOLD_UNROLLED
      for (int pack = 0; pack < kPacks; ++pack) {
        packs_[pack] = PackOf(elements[pack]);
      }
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
      packs_[pack] = PackOf(elements[pack]);
    }
  }

  template <class R>
  TREEFOLD_INLINE StateOf<R> Fold(const R& reducer, int pack, int64_t /*first*/,
                                  bool whole, int count) const {
    StateOf<R> mapped[kLength];
    return FoldPack<T>(reducer, packs_[pack], whole, count, mapped);
  }

  TREEFOLD_INLINE void Write(int64_t row_offset, const Last& reducer,
                             const auto& epilogue, int64_t first,
                             int count) const {
    Pack packs[kPacks] = {};
    TREEFOLD_UNROLLED
    for (int pack = 0; pack < kPacks; ++pack) {
      if (pack * kLength >= count) break;
      packs[pack] = NarrowToPack<T>([&](int i) {
        return OutputOf(
            reducer, epilogue, [&](int) { return WidenAt<T>(packs_[pack], i); },
            first + pack * kLength + i);
      });
    }
    const DevicePlan& plan = arguments_.plan;
    ForEachElement<kTile>(
        static_cast<Raw*>(plan.outputs[0].data) + row_offset, plan.reduced(),
        kFirstOutput, first, count, [&](int i, Raw* element) {
          __stwb(element, RawAt<Raw>(packs[i / kLength], i % kLength));
        });
  }

 private:
  using Raw = RawOf<T>;
  static constexpr int kPacks = kWorkloadOf<Last, T>.column_packs();
  static constexpr int kLength = kPackLength<T>;
  static constexpr int kTile = kPacks * kLength;

  const Arguments& arguments_;
  const Raw* input_;
  Pack packs_[kPacks] = {};
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_TUNED_TUNED_TILE_H_
