// The tree across the lanes of vectors.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_TREE_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_TREE_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "kernels/cpu/simd/fields.h"
#include "kernels/cpu/simd/shuffle.h"
#include "kernels/math/counter.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// A quad is 16 bytes of a vector. Shuffles are cheapest within one.
template <class V>
inline constexpr int kLanesPerQuad =
    std::min<int>(kLanes<ScalarOf<V>>, 16 / sizeof(ScalarOf<V>));

// One level of the tree at full width: reduces the neighbours in two vectors,
// to make one. Join<k> is the level that completes a fold of k vectors.
//
// The low levels stay within quads and the next move whole quads, which leaves
// lanes out of order until k reaches the number of lanes. Then lane i is the
// total of vector i, and later levels keep that order.
template <class R, class V>
struct LaneJoiner {
  using State = typename R::State;
  static constexpr int kAll = kLanes<ScalarOf<V>>;
  static constexpr int kQuad = kLanesPerQuad<V>;

  template <int kVectors>
  State Join(State a, State b) const {
    if constexpr (kAll == 1) {
      return R::Reduce(a, b);
    } else if constexpr (kVectors <= kQuad) {
      return Level<1, kQuad>(a, b);
    } else if constexpr (kVectors <= kAll) {
      return Level<kQuad, kAll>(a, b);
    } else {
      return Level<1, kAll>(a, b);
    }
  }

  template <int kTogether, int kWithin>
  static State Level(State a, State b) {
    return R::Reduce(Alternate<kTogether, kWithin, 0>(a, b),
                     Alternate<kTogether, kWithin, 1>(a, b));
  }

  // Within each kWithin lanes: takes every other kTogether lanes of a's, and
  // then the same of b's.
  template <int kTogether, int kWithin, int kParity>
  static State Alternate(State a, State b) {
    constexpr auto kSource = [](int lane) {
      const int from_b = lane % kWithin / (kWithin / 2);
      const int taken = lane % (kWithin / 2) / kTogether * 2 + kParity;
      return from_b * kAll + lane / kWithin * kWithin + taken * kTogether +
             lane % kTogether;
    };
    return FromFields<V, State>([&](int i) {
      return V(Shuffle<kSource>(Field<V>(a, i).raw, Field<V>(b, i).raw));
    });
  }
};

// The same tree in every lane, with no shuffle.
template <class R>
struct VerticalJoiner {
  template <int kVectors>
  auto Join(auto a, auto b) const {
    return R::Reduce(a, b);
  }
};

// Joins part(first) to part(first + kParts - 1), each a fold of kFolded
// vectors.
template <int kParts, int kFolded = 1>
auto FoldParts(const auto& joiner, const auto& part, int first = 0) {
  if constexpr (kParts == 1) {
    return part(first);
  } else {
    auto earlier = FoldParts<kParts / 2, kFolded>(joiner, part, first);
    auto later =
        FoldParts<kParts / 2, kFolded>(joiner, part, first + kParts / 2);
    return joiner.template Join<kParts * kFolded>(earlier, later);
  }
}

template <int kFolded = 1, class State, size_t kParts>
State FoldArray(const auto& joiner, const std::array<State, kParts>& parts) {
  return FoldParts<kParts, kFolded>(joiner, [&](int i) { return parts[i]; });
}

// The tree over subtrees of one size that arrive in order, in every lane.
template <class R, int kMaxDepth>
class SubtreeStack {
 public:
  // Adds the one numbered `index`. The last may be smaller, and for that one
  // this returns the total.
  typename R::State Push(uint64_t index, typename R::State state,
                         bool is_last) {
    int depth = std::popcount(index);
    for (int carries = CarriesAt(index, depth, is_last); carries > 0;
         --carries) {
      state = R::Reduce(pending_[--depth], state);
    }
    return pending_[depth] = state;
  }

 private:
  std::array<typename R::State, kMaxDepth> pending_;
};

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_TREE_H_
