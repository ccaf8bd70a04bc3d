// Shifts consecutive packs by a fraction of a pack, across the lanes that hold
// them. With kUniform, the warp's lanes agree on `skip`.

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_TUNED_REALIGN_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_TUNED_REALIGN_H_

#include "kernels/cuda/memory/pack.h"
#include "kernels/cuda/warp.h"
#include "kernels/inline.h"

namespace treefold::cuda {

// Returns shift(skip, first_word, last_word), where byte `skip` lies within
// those words. For narrow elements it branches to make them constants, so that
// the other words need no shuffle or select. That halves the instructions,
// which matters only for such elements.
template <class T, bool kUniform, int kFirst = 0, int kChoices = kPackWords>
TREEFOLD_INLINE Pack BranchOnSkip(int skip, const auto& shift) {
  constexpr int kHalf = kChoices / 2;
  if constexpr (!kUniform || sizeof(T) > 2) {
    return shift(skip, 0, kPackWords - 1);
  } else if constexpr (kChoices == 1) {
    return shift(4 * kFirst + (skip & (4 - int{sizeof(T)})), kFirst, kFirst);
  } else {
    return (skip & 4 * kHalf) == 0
               ? BranchOnSkip<T, kUniform, kFirst, kHalf>(skip, shift)
               : BranchOnSkip<T, kUniform, kFirst + kHalf, kHalf>(skip, shift);
  }
}

// Words `first` to `last` of the pack that lane `source` of the group offers.
TREEFOLD_INLINE Pack WordsFrom(Pack offer, int source, int lanes, int first,
                               int last) {
  TREEFOLD_UNROLLED
  for (int i = 0; i < kPackWords; ++i) {
    if (first <= i && i <= last) {
      offer.words[i] = ShuffleFrom(offer.words[i], source, lanes);
    }
  }
  return offer;
}

// Straddle(own, the next lane's). After the last lane's comes the first's
// `later`.
template <class T, bool kUniform>
TREEFOLD_INLINE Pack StraddleNext(const Pack& own, const Pack& later, int skip,
                                  int lane, int lanes) {
  return BranchOnSkip<T, kUniform>(skip, [&](int bytes, int /*first*/,
                                             int last) {
    const Pack offer = Choose(lane == 0, later, own);
    return Straddle<T>(own, WordsFrom(offer, lane + 1, lanes, 0, last), bytes);
  });
}

// Straddle(the previous lane's, own). Before the first lane's comes the last's
// `earlier`.
template <class T, bool kUniform>
TREEFOLD_INLINE Pack StraddlePrevious(const Pack& earlier, const Pack& own,
                                      int skip, int lane, int lanes) {
  return BranchOnSkip<T, kUniform>(skip, [&](int bytes, int first,
                                             int /*last*/) {
    const Pack offer = Choose(lane == lanes - 1, earlier, own);
    return Straddle<T>(WordsFrom(offer, lane - 1, lanes, first, kPackWords - 1),
                       own, bytes);
  });
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_TUNED_REALIGN_H_
