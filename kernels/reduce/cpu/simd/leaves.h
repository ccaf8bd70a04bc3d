// The bottom of the tree. A leaf is one vector's load of elements, which MapIn
// turns into a vector of states.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_LEAVES_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_LEAVES_H_

#include <array>
#include <cstdint>
#include <type_traits>

#include "kernels/cpu/simd/bundle.h"
#include "kernels/cpu/simd/fields.h"
#include "kernels/cpu/simd/memory.h"
#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/functions/reducer.h"
#include "kernels/reduce/functions/sum.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// Whether arithmetic, not memory, bounds R's pass. Such a pass runs in bundles,
// prefetches for the next batch, and its terms are worth keeping.
template <class R>
inline constexpr bool kIsCostly = R::kTraits.cost >= 4;

// Whether R's own pass may join elements in any order.
template <class R>
inline constexpr bool kIsUnordered =
    !R::kTraits.needs_tree && !kIsIndexed<typename R::State>;

// Whether R's pass is about as cheap as a float sum, and runs on every row. Any
// overhead shows in such a pass, so it gets more specialised code.
template <class R>
inline constexpr bool kIsLean =
    R::kTraits.cost == 1 && R::kTraits.needs_tree && !HasPrior<R>;

template <class R>
inline constexpr bool kKeepsTerms = kIsCostly<R> && requires { &R::TermOf; };

// Where a vector's elements are in a panel, and what MapIn needs with them.
template <class R, class T>
struct Leaf {
  template <class Element>
  Element* In(Lines lines) const {
    return Line<Element>(lines, line) + offset;
  }

  // The leaf's address in data input number kNumber. Issues one prefetch for
  // each load, because a burst of prefetches is slower than none.
  template <int kNumber, bool kPrefetches = true>
  const T* Data(const Panel& panel) const {
    const T* data = In<T>(kNumber == 0 ? panel.input : panel.partner);
    if (!kPrefetches || !starts_cache_line) return data;
    if constexpr (kIsCostly<R> || HasPrior<R>) {
      __builtin_prefetch(data + panel.ahead.far, /*rw=*/0, /*locality=*/2);
    } else {
      __builtin_prefetch(data + panel.ahead.near);
    }
    return data;
  }

  // A vector of each input.
  template <Reads kReads, bool kPrefetches = true>
  auto Read(const Panel& panel, auto count) const {
    return ArrayOf<kReads.size()>([&]<int kNumber>(Constant<kNumber>) {
      if constexpr (kNumber < kReads.data) {
        return Load(Data<kNumber, kPrefetches>(panel), count);
      } else {
        const auto [lines, mask] = panel.coefficients[kNumber - kReads.data];
        return Load(Line<AccumulatorOf<T>>(lines, line) + (offset & mask),
                    count);
      }
    });
  }

  int64_t line;
  int64_t offset;
  const R& reducer;
  IndexOf<VectorOf<T>> positions;
  bool starts_cache_line = true;  // False if a neighbour prefetches for it.
};

// `inputs` has what Read gave for each leaf.
template <class R, class T, size_t kCount>
auto MapIn(const std::array<Leaf<R, T>, kCount>& leaves, const auto& inputs) {
  using V = VectorOf<T>;
  if constexpr (kIsCostly<R> && kCount > 1) {
    using Lanes = Bundle<V, kCount>;
    auto reducer = FromFields<V, Rebind<R, Lanes>>([&](int i) {
      return Field<V>(leaves[i % kCount].reducer, i / kCount);
    });
    auto bundles = ArrayOf<R::kTraits.reads.size()>([&](int input) {
      return Bundled<kCount>([&](int i) { return inputs[i][input]; });
    });
    auto states = CallMapIn(
        reducer, [&](int input) -> const Lanes& { return bundles[input]; },
        Bundled<kCount>([&](int i) { return leaves[i].positions; }));
    return ArrayOf<kCount>([&](int part) {
      return FromFields<V, typename R::State>(
          [&](int i) { return Field<V>(states, i * kCount + part); });
    });
  } else {
    return ArrayOf<kCount>([&](int i) {
      return CallMapIn(
          leaves[i].reducer, [&](int input) { return inputs[i][input]; },
          leaves[i].positions);
    });
  }
}

// A state for each element of each leaf. Lanes past `count` mean nothing.
template <class R, class T, size_t kCount>
auto ReadLeaves(const Panel& panel,
                const std::array<Leaf<R, T>, kCount>& leaves, auto count) {
  auto states =
      MapIn(leaves, ArrayOf<kCount>([&](int i) {
              return leaves[i].template Read<R::kTraits.reads>(panel, count);
            }));
  if constexpr (kKeepsTerms<R>) {
    using Term = AccumulatorOf<T>;
    if (panel.terms.data == nullptr) return states;
    Unrolled<kCount>([&](int i) {
      StoreLanes(R::TermOf(states[i]).raw, Tag<Term>(),
                 leaves[i].template In<Term>(panel.terms), count);
    });
  }
  return states;
}

// Lanes past `count` become the identity.
template <class R, class T, class Count>
typename R::State Padded(const typename R::State& state, Count count) {
  if constexpr (kIsWhole<Count>) {
    return state;
  } else {
    return Splice<VectorOf<T>>(count, state, R::Identity());
  }
}

// Along a row, widening bfloat16 in pairs gives the tree's first level without
// a shuffle.
template <class R, class T>
inline constexpr bool kReadsPairs =
    std::is_same_v<T, BFloat16> && kWidth<T> > 1 && !kIsCostly<R> &&
    R::kTraits.reads.coefficients == 0;

// Likewise, one instruction gives three levels of a sum of bytes.
template <class R, class T>
inline constexpr bool kReadsOctets =
    std::is_same_v<IntegerOf<T>, uint8_t> && kWidth<T> > 1 &&
    std::is_same_v<R, Sum<VectorOf<T>>>;

template <class R, class T>
inline constexpr int kRowLeafLength = (kReadsOctets<R, T>  ? 8
                                       : kReadsPairs<R, T> ? 2
                                                           : 1) *
                                      kWidth<T>;

template <class T, class R>
Leaf<R, T> RowLeaf(const Panel& panel, const R& reducer, int64_t row,
                   int64_t offset, bool starts_cache_line = true) {
  return {row, offset, reducer,
          IndexOf<VectorOf<T>>::From(WithinPage(panel.first) + offset),
          starts_cache_line};
}

// Reads leaves of kRowLeafLength elements each. The lanes of each state are
// subtrees, in order.
template <class R, class T, size_t kCount, class Count>
auto ReadRowLeaves(const Panel& panel,
                   const std::array<Leaf<R, T>, kCount>& leaves, Count count) {
  if constexpr (kReadsOctets<R, T>) {
    return ArrayOf<kCount>([&](int i) {
      return LoadSumsOfEight(leaves[i].template Data<0>(panel), count);
    });
  } else if constexpr (kReadsPairs<R, T>) {
    return ArrayOf<kCount>([&](int i) {
      using Index = IndexOf<VectorOf<T>>;
      const Leaf<R, T>& leaf = leaves[i];
      auto pairs = ArrayOf<R::kTraits.reads.data>([&](auto input) {
        return LoadPairs(leaf.template Data<input>(panel), count);
      });
      const Index positions = leaf.positions + Index::From(0);
      auto earlier = CallMapIn(
          leaf.reducer, [&](int input) { return pairs[input].even; },
          positions);
      auto later = CallMapIn(
          leaf.reducer, [&](int input) { return pairs[input].odd; },
          positions + Index(1));
      if constexpr (!kIsWhole<Count>) {
        earlier = Padded<R, T>(earlier, (count + 1) / 2);
        later = Padded<R, T>(later, count / 2);
      }
      return R::Reduce(earlier, later);
    });
  } else {
    auto states = ReadLeaves(panel, leaves, count);
    return ArrayOf<kCount>(
        [&](int i) { return Padded<R, T>(states[i], count); });
  }
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_LEAVES_H_
