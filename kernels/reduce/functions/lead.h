// A row's lead is the position of its first element that is not masked. The
// pass after the search for it numbers the row from there, so padding on the
// left changes no bit.

#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_LEAD_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_LEAD_H_

#include "kernels/reduce/functions/extreme.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold {

// A logit this far under the maximum is masked. Masks of -1e4 are in use.
inline constexpr float kMaskedDepth = 0x1p13F;

// A base for the searches. Each adds IsMasked, which reducer.h describes.
template <class V>
struct LeadSearch {
  using State = FirstLive<V>;
  // It costs nothing in a row whose first element is live.
  static constexpr ReducerTraits kTraits = {.cost = 0};

  TREEFOLD_INLINE static State Identity() { return {kNoneLive}; }
  TREEFOLD_INLINE static State Reduce(State a, State b) {
    return {MinOrNaN(a.index, b.index)};
  }
};

template <class V>
class LogitLead : public LeadSearch<V> {
 public:
  using Prior = Max<V>;

  TREEFOLD_INLINE LogitLead(const Prior& /*prior*/, V maximum, V /*count*/)
      : maximum_(maximum) {}

  TREEFOLD_INLINE MaskOf<V> IsMasked(V x) const {
    return maximum_ - x >= V(kMaskedDepth);
  }

  TREEFOLD_INLINE V maximum() const { return maximum_; }

 private:
  V maximum_;
};

// Makes a pass that has no Prior follow `Search`.
template <class Pass, class Search>
struct FromLead : Pass {
  using Prior = Search;

  FromLead() = default;
  TREEFOLD_INLINE FromLead(const Prior& /*prior*/, auto /*lead*/,
                           auto /*count*/) {}
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_LEAD_H_
