#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_TUNED_PACK_SCREEN_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_TUNED_PACK_SCREEN_H_

#include "kernels/cuda/memory/pack.h"
#include "kernels/cuda/thread.h"
#include "kernels/inline.h"
#include "kernels/reduce/cuda/device/reducer_calls.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold::cuda {

// Whether a thread does better to screen packs than to fold their elements.
template <class R, class T>
concept Screens = kIsIndexed<StateOf<R>> && kIsHalf<T>;

// Finds a thread's best pack without widening any, and searches only that one.
template <class R, class T>
class PackScreen {
 public:
  // In order, from position 0. `whole` and `count` are as for FoldPack.
  TREEFOLD_INLINE void Offer(const Pack& pack, int position, bool whole,
                             int count) {
    float widened[kPackLength<T>];
    const float value =
        FoldPack<T>(typename R::Screen(), pack, whole, count, widened);
    best_ = R::Reduce(best_, {value, position});
    winner_ = Choose(this->position() == position, pack, winner_);
  }

  // `end` is the position after the last element.
  TREEFOLD_INLINE StateOf<R> Search(const R& reducer, bool all_whole,
                                    int end) const {
    StateOf<R> mapped[kPackLength<T>];
    const StateOf<R> found =
        FoldPack<T>(reducer, winner_, all_whole, end - position(), mapped);
    // The value is best_'s, since a later pack may have had a zero of the
    // better sign.
    return {best_.value, position() + found.index};
  }

 private:
  TREEFOLD_INLINE int position() const { return static_cast<int>(best_.index); }

  StateOf<R> best_ = R::Identity();
  Pack winner_ = {};
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_TUNED_PACK_SCREEN_H_
