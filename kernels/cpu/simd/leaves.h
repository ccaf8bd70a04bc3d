// The bottom of the tree: elements in memory become a vector of states.

#ifndef TREEFOLD_KERNELS_CPU_SIMD_LEAVES_H_
#define TREEFOLD_KERNELS_CPU_SIMD_LEAVES_H_

#include <cstdint>
#include <type_traits>

#include "kernels/cpu/routines.h"
#include "kernels/cpu/simd/fields.h"
#include "kernels/cpu/simd/memory.h"
#include "kernels/reducers/reducer.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// Whether arithmetic, not memory, bounds R's pass. Such a pass has time to
// prefetch, and its terms are worth keeping.
template <class R>
inline constexpr bool kIsCostly = R::kTraits.cost >= 4;

template <class R, class T>
inline constexpr bool kKeepsTerms =
    kIsCostly<R> && std::is_same_v<typename R::State, VectorOf<T>>;

// One line of a block, as R's pass reads it.
template <class R, class T>
class Leaves {
 public:
  using V = VectorOf<T>;
  using State = typename R::State;

  Leaves(const Block& block, int64_t line)
      : input_(Line<T>(block.input, line)),
        terms_(Line<ScalarOf<V>>(block.terms, line)),
        keeps_terms_(block.terms.data != nullptr),
        ahead_(block.ahead) {}

  // A state for each element from `offset`. Lanes past `count` mean nothing.
  State Map(const R& reducer, int64_t offset, IndexOf<V> positions,
            auto count) const {
    const State state = reducer.MapIn(Load(input_ + offset, count), positions);
    if constexpr (kIsCostly<R>) {
      __builtin_prefetch(
          reinterpret_cast<const char*>(input_ + offset) + ahead_,
          /*rw=*/0, /*locality=*/2);
    }
    if constexpr (kKeepsTerms<R, T>) {
      if (keeps_terms_)
        StoreLanes(state.raw, typename V::D(), terms_ + offset, count);
    }
    return state;
  }

  // Lanes past `count` become the identity.
  template <class Count>
  static State Padded(State state, Count count) {
    if constexpr (kIsWhole<Count>) {
      return state;
    } else {
      return Splice<V>(count, state, R::Identity());
    }
  }

  const T* input() const { return input_; }

 private:
  const T* input_;
  ScalarOf<V>* terms_;
  bool keeps_terms_;
  int64_t ahead_;
};

// One row of a kRows block. Each lane of a leaf is a subtree, in order.
template <class R, class T>
class RowLeaves {
 public:
  using V = VectorOf<T>;
  using State = typename R::State;

  // Widening bfloat16 in pairs gives the tree's first level without a shuffle.
  static constexpr bool kInPairs =
      std::is_same_v<T, BFloat16> && kWidth<T> > 1 && !kIsCostly<R>;
  static constexpr int kLength = kInPairs ? 2 * kWidth<T> : kWidth<T>;

  RowLeaves(const Block& block, const R* reducers, int64_t row)
      : line_(block, row),
        reducer_(BroadcastRow<V>(reducers, row)),
        first_(WithinPage(block.first)) {}

  template <class Count>
  State operator()(int64_t offset, Count count) const {
    using Index = IndexOf<V>;
    const Index positions = Index::From(first_ + offset);
    if constexpr (kInPairs) {
      const auto [even, odd] = LoadPairs(line_.input() + offset, count);
      const Index even_positions = positions + Index::From(0);
      State earlier = reducer_.MapIn(even, even_positions);
      State later = reducer_.MapIn(odd, even_positions + Index(1));
      if constexpr (!kIsWhole<Count>) {
        earlier = line_.Padded(earlier, (count + 1) / 2);
        later = line_.Padded(later, count / 2);
      }
      return R::Reduce(earlier, later);
    } else {
      return line_.Padded(line_.Map(reducer_, offset, positions, count), count);
    }
  }

 private:
  Leaves<R, T> line_;
  R reducer_;
  int64_t first_;
};

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_CPU_SIMD_LEAVES_H_
