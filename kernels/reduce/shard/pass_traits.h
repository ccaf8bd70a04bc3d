#ifndef TREEFOLD_KERNELS_REDUCE_SHARD_PASS_TRAITS_H_
#define TREEFOLD_KERNELS_REDUCE_SHARD_PASS_TRAITS_H_

#include <array>

#include "kernels/reduce/functions/reducer.h"

namespace treefold {

// One pass of a reducer over plain numbers, whose states are what shards trade.
struct PassTraits {
  int state_bytes;
  bool needs_tree;
  bool is_indexed;
  bool is_conditional;
  bool finds_lead;
  bool follows_lead;
};

template <class R>
constexpr std::array<PassTraits, kNumPasses<R>> PassTraitsOf() {
  std::array<PassTraits, kNumPasses<R>> passes = {};
  if constexpr (HasPrior<R>) {
    int pass = 0;
    for (const PassTraits& prior : PassTraitsOf<typename R::Prior>()) {
      passes[pass++] = prior;
    }
  }
  passes.back() = {sizeof(typename R::State),
                   R::kTraits.needs_tree,
                   kIsIndexed<typename R::State>,
                   IsConditional<R>,
                   FindsLead<R>,
                   FollowsLead<R>};
  return passes;
}

// First to last.
template <class R>
inline constexpr auto kPassTraitsOf = PassTraitsOf<R>();

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_SHARD_PASS_TRAITS_H_
