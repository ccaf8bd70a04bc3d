// Pass::fold_from_leads, for short rows whose leads differ. Each takes about
// twice as long as the plain fold, and is far less code.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_FOLD_FROM_LEADS_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_FOLD_FROM_LEADS_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "kernels/cpu/simd/fields.h"
#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/simd/leaves.h"
#include "kernels/reduce/cpu/simd/totals.h"
#include "kernels/reduce/cpu/simd/tree.h"

namespace treefold::cpu::TREEFOLD_TARGET {

// A vector's worth of rows side by side, each read from its own lead.
template <class R, class T>
TREEFOLD_ROUTINE void FoldRowsFromLeads(const Panel& shared_panel,
                                        const void* reducers,
                                        const int64_t* leads, void* totals) {
  using V = VectorOf<T>;
  constexpr int kStep = kRowLeafLength<R, T>;
  const Panel panel = shared_panel;  // No store can change this copy.
  auto* total = static_cast<TotalOf<R>*>(totals);
  for (int64_t first = 0; first < panel.rows; first += kWidth<T>) {
    const int64_t rows = std::min<int64_t>(kWidth<T>, panel.rows - first);
    const int64_t longest =
        panel.length - *std::min_element(leads + first, leads + first + rows);
    auto leaves = ArrayOf<kWidth<T>>([](int) { return R::Identity(); });
    SubtreeStack<R, kPageBits + 1> stack;
    for (int64_t done = 0; done < longest; done += kStep) {
      for (int64_t i = 0; i < rows; ++i) {
        R reducer = BroadcastRow<V>(static_cast<const R*>(reducers), first + i);
        const int64_t offset = std::min(leads[first + i] + done, panel.length);
        leaves[i] = ReadRowLeaves(
            panel, std::array{RowLeaf<T>(panel, reducer, first + i, offset)},
            static_cast<int>(
                std::min<int64_t>(kStep, panel.length - offset)))[0];
      }
      *total = {stack.Push(done / kStep, FoldArray(LaneJoiner<R, V>(), leaves),
                           done + kStep >= longest)};
    }
    ++total;
  }
}

// Builds the tree over states that arrive in order, numbering each lane's from
// that lane's lead. No state changes lane: where bit k of a lead is set, level
// k drops its first node, and pairs each odd node with the next one instead of
// the previous one.
template <class R, class V>
class StaggeredTree {
 public:
  using State = typename R::State;

  StaggeredTree(IndexOf<V> leads, uint64_t length)
      : top_(std::bit_width(length - 1)) {
    for (int level = 0; level < top_; ++level) {
      levels_[level].pairs_back =
          IndexOf<V>(hn::And(leads.raw, IndexOf<V>(int64_t{1} << level).raw)) ==
          IndexOf<V>(0);
    }
  }

  // Adds the node numbered `index` of a level.
  void Push(uint64_t index, State node, int level = 0) {
    for (; index % 2 == 0 && index > 0; index = index / 2 - 1, ++level) {
      State pair = Pair(levels_[level], levels_[level].odd, node);
      levels_[level].even = node;
      node = pair;
    }
    (index == 0 ? levels_[level].even : levels_[level].odd) = node;
  }

  // After the state numbered `last`.
  State Total(uint64_t last) {
    for (int level = 0; level < top_; ++level, last /= 2) {
      State odd = last % 2 == 1 ? levels_[level].odd : R::Identity();
      Push(last / 2, Pair(levels_[level], odd, R::Identity()), level + 1);
    }
    return levels_[top_].even;
  }

 private:
  struct Level {
    State even;  // The latest node of each parity.
    State odd;
    MaskOf<V> pairs_back;
  };

  static State Pair(const Level& level, State odd, State next) {
    return R::Reduce(odd, FromFields<V, State>([&](int i) {
                       return Select(level.pairs_back, Field<V>(level.even, i),
                                     Field<V>(next, i));
                     }));
  }

  int top_;
  std::array<Level, kPageBits + 1> levels_;
};

template <class R, class T>
TREEFOLD_ROUTINE void FoldColumnsFromLeads(const Panel& shared_panel,
                                           const void* reducers,
                                           const int64_t* leads, void* totals) {
  using V = VectorOf<T>;
  using Index = IndexOf<V>;
  const Panel panel = shared_panel;  // No store can change this copy.
  for (int64_t i = 0; i < VectorsFor<T>(panel.rows); ++i) {
    const int64_t first = i * kWidth<T>;
    const int count =
        static_cast<int>(std::min<int64_t>(kWidth<T>, panel.rows - first));
    std::array<typename Index::Scalar, kWidth<T>> narrow = {};
    std::copy_n(leads + first, count, narrow.begin());
    StaggeredTree<R, V> tree(
        Index(hn::LoadU(typename Index::D(), narrow.data())), panel.length);
    R reducer = static_cast<const R*>(reducers)[i];
    for (int64_t line = 0; line < panel.length; ++line) {
      tree.Push(line,
                ReadLeaves(panel, std::array{Leaf<R, T>{line, first, reducer}},
                           count)[0]);
    }
    static_cast<TotalOf<R>*>(totals)[i] = {tree.Total(panel.length - 1)};
  }
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_FOLD_FROM_LEADS_H_
