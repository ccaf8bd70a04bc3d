#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_TUNED_TUNED_SPAN_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_TUNED_TUNED_SPAN_H_

#include <cstdint>
#include <type_traits>

#include "kernels/cuda/memory/pack.h"
#include "kernels/cuda/thread.h"
#include "kernels/cuda/warp.h"
#include "kernels/inline.h"
#include "kernels/reduce/cuda/device/reducer_calls.h"
#include "kernels/reduce/cuda/device/row.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/cuda/tuned/pack_screen.h"
#include "kernels/reduce/cuda/tuned/span.h"
#include "kernels/reduce/cuda/workload.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold::cuda {

// The row kernel's span, for one input of type T, which stays in registers as
// packs. `Last` is the reducer of the last pass.
template <class Last, class T, Access kAccess>
class TunedSpan {
 public:
  static constexpr bool kKeepsMapped = kEpilogueTraitsOf<Last>.uses_term;
  static_assert(!kKeepsMapped || !IsConditional<Last>);

  TREEFOLD_INLINE TunedSpan(const Arguments& arguments, int lanes,
                            unsigned position)
      : arguments_(arguments),
        span_(lanes, position, arguments.plan.row_length) {}

  TREEFOLD_INLINE const auto& shape() const { return span_; }

  TREEFOLD_INLINE void Load(int64_t row) {
    const Raw* const input =
        static_cast<const Raw*>(plan().inputs[kInput].data) +
        RowOffset(arguments_, row, kInput);
    if constexpr (kAccess == Access::kStridedRows) {
      span_.Gather(input, plan().reduced());
    } else {
      const int distance = arguments_.launch.prefetch_bytes;
      if (kIsLong && WritesElements<Last> && distance > 0) {
        span_.PrefetchAhead(input, distance, arguments_.input_end);
      }
      span_.Load(input, arguments_.input_begin, arguments_.input_end);
    }
  }

  template <class R>
  TREEFOLD_INLINE StateOf<R> Fold(const R& reducer) {
    const auto fold = [&](auto& mapped) {
      return span_.template FoldPacks<R>([&](int i) {
        return FoldPack<T>(reducer, span_[i], span_.fills(i), span_.left(i),
                           mapped[i]);
      });
    };
    if constexpr (std::is_same_v<R, Last>) {
      return fold(mapped_);
    } else {
      StateOf<R> unused[kPacks][kPackLength<T>];
      return fold(unused);
    }
  }

  template <Screens<T> R>
  TREEFOLD_INLINE StateOf<R> Fold(const R& reducer) {
    PackScreen<R, T> screen;
    TREEFOLD_UNROLLED
    for (int i = 0; i < kPacks; ++i) {
      if (!span_.reaches(i)) break;
      screen.Offer(span_[i], i * span_.step(), span_.fills(i), span_.left(i));
    }
    const StateOf<R> found =
        screen.Search(reducer, span_.fills(kPacks - 1), span_.left(0));
    return WarpReduce<R, int>(Shifted(found, span_.start(0)), span_.lanes());
  }

  TREEFOLD_INLINE void Write(int64_t row, bool wanted, const Last& reducer,
                             const auto& epilogue) {
    const auto pack_at = [&](int i) {
      return NarrowToPack<T>([&](int k) {
        return CallEpilogue(
            epilogue, [&](int) { return WidenAt<T>(span_[i], k); },
            [&] { return TermIfAny(reducer, mapped_[i][k]); },
            span_.first() + span_.start(i) + k);
      });
    };
    Raw* const output = static_cast<Raw*>(plan().outputs[0].data) +
                        RowOffset(arguments_, row, kFirstOutput);
    if constexpr (kAccess != Access::kStridedRows) {
      span_.Store(output, wanted, pack_at);
    } else if (wanted) {
      span_.Scatter(output, plan().reduced(), pack_at);
    }
  }

 private:
  using Raw = RawOf<T>;
  static constexpr int kPacks = kWorkloadOf<Last, T>.row_packs(kAccess);
  static constexpr bool kIsLong = kAccess == Access::kLongRows;

  TREEFOLD_INLINE const DevicePlan& plan() const { return arguments_.plan; }

  const Arguments& arguments_;
  Span<T, kPacks, kIsLong> span_;
  StateOf<Last> mapped_[kPacks][kPackLength<T>];
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_TUNED_TUNED_SPAN_H_
