// The second layer: lanes of a warp exchange by shuffles. All 32 lanes must
// call these functions together, with the same sizes.

#ifndef TREEFOLD_KERNELS_CUDA_WARP_H_
#define TREEFOLD_KERNELS_CUDA_WARP_H_

#include <bit>
#include <cstdint>

#include "kernels/cuda/launch.h"
#include "kernels/cuda/thread.h"
#include "kernels/inline.h"
#include "kernels/reducers/reducer.h"

namespace treefold::cuda {

inline constexpr unsigned kAllLanes = 0xffffffffU;

TREEFOLD_INLINE int LaneIndex() {
  return static_cast<int>(threadIdx.x % kWarpLanes);
}

TREEFOLD_INLINE bool AnyInWarp(bool condition) {
  return __any_sync(kAllLanes, condition ? 1 : 0) != 0;
}

// Sends a plain value, a tuple or a key-value pair, a word at a time.
template <class Value>
TREEFOLD_INLINE Value ShuffleWords(const Value& value, auto shuffle) {
  if constexpr (kIsIndexed<Value>) {
    return {ShuffleWords(value.value, shuffle),
            ShuffleWords(value.index, shuffle)};
  } else {
    struct Words {
      uint32_t at[sizeof(Value) / 4];
    };
    auto words = std::bit_cast<Words>(value);
    TREEFOLD_UNROLLED
    for (uint32_t& word : words.at) word = shuffle(word);
    return std::bit_cast<Value>(words);
  }
}

// The value of lane `source`, modulo `lanes`, of this lane's group of `lanes`.
template <class Value>
TREEFOLD_INLINE Value ShuffleFrom(const Value& value, int source, int lanes) {
  return ShuffleWords(value, [&](uint32_t word) {
    return __shfl_sync(kAllLanes, word, source, lanes);
  });
}

// Folds each of `states` over the lanes that are `spacing` apart in an aligned
// group of `lanes`; both are powers of two. Each of those holds the results.
template <class R, int N>
TREEFOLD_INLINE void WarpReduceEach(StateOf<R> (&states)[N], int lanes,
                                    int spacing = 1) {
  TREEFOLD_UNROLLED
  for (int distance = 1; distance < kWarpLanes; distance *= 2) {
    if (distance >= lanes) break;
    if (distance < spacing) continue;
    TREEFOLD_UNROLLED
    for (StateOf<R>& state : states) {
      state = ReduceInterleaved<R>(
          state, ShuffleWords(state, [&](uint32_t word) {
            return __shfl_xor_sync(kAllLanes, word, distance);
          }));
    }
  }
}

template <class R>
TREEFOLD_INLINE StateOf<R> WarpReduce(StateOf<R> state, int lanes,
                                      int spacing = 1) {
  StateOf<R> states[] = {state};
  WarpReduceEach<R>(states, lanes, spacing);
  return states[0];
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_WARP_H_
