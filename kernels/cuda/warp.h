// The second layer: lanes of a warp exchange by shuffles. All 32 lanes must
// call these functions together, with the same sizes.

#ifndef TREEFOLD_KERNELS_CUDA_WARP_H_
#define TREEFOLD_KERNELS_CUDA_WARP_H_

#include <bit>
#include <cstdint>
#include <limits>

#include "kernels/cuda/hardware.h"
#include "kernels/cuda/thread.h"
#include "kernels/inline.h"
#include "kernels/math/state.h"

namespace treefold::cuda {

inline constexpr unsigned kAllLanes = 0xffffffffU;

TREEFOLD_INLINE int LaneIndex() {
  return static_cast<int>(threadIdx.x % kWarpLanes);
}

TREEFOLD_INLINE bool AnyInWarp(bool condition) {
  return __any_sync(kAllLanes, condition ? 1 : 0) != 0;
}

// A plain value, a tuple or a key-value pair, as it travels between threads.
template <class Value>
struct Words {
  static constexpr int kCount = sizeof(Value) / sizeof(uint32_t);
  uint32_t at[kCount];
};

template <class Value>
TREEFOLD_INLINE Words<Value> WordsOf(const Value& value) {
  return std::bit_cast<Words<Value>>(value);
}

template <class Value>
TREEFOLD_INLINE Value ShuffleWords(const Value& value, auto shuffle) {
  Words<Value> words = WordsOf(value);
  TREEFOLD_UNROLLED
  for (uint32_t& word : words.at) word = shuffle(word);
  return std::bit_cast<Value>(words);
}

// The value of lane `source`, modulo `lanes`, of this lane's group of `lanes`.
template <class Value>
TREEFOLD_INLINE Value ShuffleFrom(const Value& value, int source, int lanes) {
  return ShuffleWords(value, [&](uint32_t word) {
    return __shfl_sync(kAllLanes, word, source, lanes);
  });
}

// Folds each of `values` over the lanes that are `spacing` apart in an aligned
// group of `lanes`; both are powers of two. Each of those holds the results, so
// `combine` must commute.
template <class Value, int N>
TREEFOLD_INLINE void Butterfly(Value (&values)[N], int lanes, int spacing,
                               auto combine) {
  TREEFOLD_UNROLLED
  for (int distance = 1; distance < kWarpLanes; distance *= 2) {
    if (distance >= lanes) break;
    if (distance < spacing) continue;
    TREEFOLD_UNROLLED
    for (Value& value : values) {
      value = combine(value, ShuffleWords(value, [&](uint32_t word) {
                        return __shfl_xor_sync(kAllLanes, word, distance);
                      }));
    }
  }
}

template <class R, int N>
TREEFOLD_INLINE void WarpReduceEach(StateOf<R> (&states)[N], int lanes,
                                    int spacing = 1) {
  Butterfly(states, lanes, spacing,
            [](StateOf<R> a, StateOf<R> b) { return R::Reduce(a, b); });
}

// The same for one state. Key-value pairs settle on the value first and then on
// the least position that has it, which must fit a Position.
template <class R, class Position = int64_t>
TREEFOLD_INLINE StateOf<R> WarpReduce(StateOf<R> state, int lanes,
                                      int spacing = 1) {
  if constexpr (kIsIndexed<StateOf<R>>) {
    const auto best =
        WarpReduce<typename R::Screen>(state.value, lanes, spacing);
    constexpr Position kNowhere = std::numeric_limits<Position>::max();
    Position first[] = {
        static_cast<Position>(R::Reduce(state, {best, kNowhere}).index)};
    Butterfly(first, lanes, spacing,
              [](Position a, Position b) { return a < b ? a : b; });
    return {best, first[0]};
  } else {
    StateOf<R> states[] = {state};
    WarpReduceEach<R>(states, lanes, spacing);
    return states[0];
  }
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_WARP_H_
