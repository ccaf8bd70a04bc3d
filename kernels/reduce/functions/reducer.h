// The contract between reducers and the drivers of both devices.
//
// A reducer is a class template over V, the lanes of lanes.h:
//
//   using State = ...;                   // V, Indexed<V>, or a struct of Vs
//   static constexpr ReducerTraits kTraits;
//   static State Identity();             // Reduce(s, Identity()) is s
//   State MapIn(V x, ...) const;         // One V for each of kTraits.reads
//   static State Reduce(State earlier, State later);  // Commutes, or Indexed
//   void MapOut(State total, V count, auto& row) const;
//
// `row` takes the results, and has what the call gives beside the elements:
//
//   void Put(Result, V);   void PutIndex(IndexOf<V>);
//   V parameter() const;   V input(int i) const;  // The i-th per_row input
//   Label<V> label() const;
//
// A reducer's data members are all Vs. It is default-constructed, unless it has
//
//   static Reducer For(const auto& row);
//
// or, if it needs an earlier pass over the row, from that pass's outcome:
//
//   using Prior = ...;
//   Reducer(const Prior& prior, Prior::State total, V count);
//   MaskOf<V> Needed() const;  // Optional
//
// A driver may skip a pass that is not Needed. Its total is then the prior's if
// that has the same type, and else means nothing.
//
// A reducer whose state is Indexed takes the element's position as MapIn's last
// argument. It also names its screen: the reducer that finds the same value
// without a position. Drivers run the screen first, and look for the position
// only where it found the value.
//
//   using Screen = ...;
//
// A reducer that skips a row's leading masked elements has a search from lead.h
// as the Prior of its last pass. In place of MapIn, the search says which
// elements are masked. Those must add nothing to the last pass.
//
//   MaskOf<V> IsMasked(V x, ...) const;  // One V for each of kTraits.reads
//
// A reducer whose State has a part that few rows need may name a shortcut: a
// cheaper pass with the same data members, which a driver may try first. The
// results are the same either way.
//
//   using Shortcut = ...;
//   MaskOf<V> NeedsMoreThan(Shortcut::State total) const;
//   static State Completed(Shortcut::State total);  // Where it does not
//
// A reducer that writes a number for each element, as softmax does, returns an
// epilogue from MapOut. The driver calls that on each element of the row.
//
//   struct Epilogue {                    // Its members are Vs or positions
//     static constexpr EpilogueTraits kTraits;
//     V operator()(V x, ...) const;      // The arguments that kTraits lists
//   };
//   static V TermOf(State mapped);       // If the epilogue uses_term

#ifndef TREEFOLD_KERNELS_REDUCE_FUNCTIONS_REDUCER_H_
#define TREEFOLD_KERNELS_REDUCE_FUNCTIONS_REDUCER_H_

#include <cstdint>
#include <type_traits>

#include "kernels/inline.h"
#include "kernels/math/lanes.h"
#include "kernels/math/state.h"

namespace treefold {

// How many of the op's first inputs a pass or an epilogue takes for each
// element.
struct Reads {
  int data = 1;
  int coefficients = 0;  // If there are any, `data` is all that the op has.

  constexpr int size() const { return data + coefficients; }
};

struct ReducerTraits {
  // The time that this pass takes for an element, in units of a sum's.
  int cost;
  // Whether the grouping can change the bits, so that drivers keep to the tree.
  bool needs_tree;
  // Whether the result depends only on a row's extremes and NaNs, so that a
  // driver can find those without widening the input.
  bool only_extremes;
  Reads reads;
};

// An epilogue's arguments, in order.
struct EpilogueTraits {
  Reads reads;
  bool uses_term;      // TermOf what MapIn gives for this element; 0 if masked.
  bool uses_position;  // An IndexOf<V>.
};

// What a row's label picks.
template <class V>
struct Label {
  static constexpr int kIgnored = -1;
  static constexpr int kAbsent = -2;

  TREEFOLD_INLINE MaskOf<V> is_ignored() const {
    return position == IndexOf<V>(kIgnored);
  }
  TREEFOLD_INLINE MaskOf<V> is_absent() const {
    return position == IndexOf<V>(kAbsent);
  }

  // kIgnored if the label is the call's parameter, and kAbsent if the call has
  // no labels. If it is out of range, this is 0 and the element is NaN.
  IndexOf<V> position;
  V element;
};

// The state of a search for the lead. Shifted moves its position, as it does an
// Indexed state's.
template <class V>
struct FirstLive {
  IndexOf<V> index;
};

// FirstLive's position if every element is masked. Shifting it cannot overflow.
inline constexpr int64_t kNoneLive = int64_t{1} << 62;

// Where the next pass starts to number a row.
TREEFOLD_INLINE int64_t LeadOf(int64_t first_live, int64_t row_length) {
  return 0 <= first_live && first_live < row_length ? first_live : 0;
}

template <class State, class Index>
TREEFOLD_INLINE State Shifted(State state, [[maybe_unused]] Index offset) {
  if constexpr (requires { state.index; }) state.index = state.index + offset;
  return state;
}

template <class R>
concept HasPrior = requires { typename R::Prior; };

template <class R>
concept FindsLead = requires { &R::IsMasked; };

template <class R>
concept FollowsLead = FindsLead<typename R::Prior>;

template <class R>
concept IsConditional = requires(const R reducer) { reducer.Needed(); };

template <class R>
concept WritesElements = requires { typename R::Epilogue; };

// A reducer that has no Prior.
template <class R>
TREEFOLD_INLINE R FirstReducer([[maybe_unused]] const auto& row) {
  if constexpr (requires { R::For(row); }) {
    return R::For(row);
  } else {
    return R();
  }
}

// Calls IsMasked on one element. input(i) is that of the op's input number i.
template <class R>
TREEFOLD_INLINE auto ElementIsMasked(const R& search, const auto& input,
                                     const auto&... inputs) {
  if constexpr (constexpr int kNext = sizeof...(inputs);
                kNext < R::kTraits.reads.size()) {
    return ElementIsMasked(search, input, inputs...,
                           input(std::integral_constant<int, kNext>()));
  } else {
    return search.IsMasked(inputs...);
  }
}

// Calls MapIn likewise. For a search for the lead, returns the element's
// position unless it is masked.
template <class R>
TREEFOLD_INLINE typename R::State CallMapIn(
    const R& reducer, const auto& input, [[maybe_unused]] const auto& position,
    const auto&... inputs) {
  if constexpr (FindsLead<R>) {
    return {ElementIsMasked(reducer, input) ? kNoneLive : position};
  } else if constexpr (constexpr int kNext = sizeof...(inputs);
                       kNext < R::kTraits.reads.size()) {
    return CallMapIn(reducer, input, position, inputs...,
                     input(std::integral_constant<int, kNext>()));
  } else if constexpr (kIsIndexed<typename R::State>) {
    return reducer.MapIn(inputs..., position);
  } else {
    return reducer.MapIn(inputs...);
  }
}

// Calls an epilogue likewise, and term() only if the epilogue uses it.
template <class Epilogue>
TREEFOLD_INLINE auto CallEpilogue(const Epilogue& epilogue, const auto& input,
                                  [[maybe_unused]] const auto& term,
                                  [[maybe_unused]] const auto& position,
                                  const auto&... inputs) {
  if constexpr (constexpr int kNext = sizeof...(inputs);
                kNext < Epilogue::kTraits.reads.size()) {
    return CallEpilogue(epilogue, input, term, position, inputs...,
                        input(std::integral_constant<int, kNext>()));
  } else if constexpr (Epilogue::kTraits.uses_term &&
                       Epilogue::kTraits.uses_position) {
    return epilogue(inputs..., term(), position);
  } else if constexpr (Epilogue::kTraits.uses_term) {
    return epilogue(inputs..., term());
  } else if constexpr (Epilogue::kTraits.uses_position) {
    return epilogue(inputs..., position);
  } else {
    return epilogue(inputs...);
  }
}

// All that the passes and the epilogue of R read for an element.
template <class R>
inline constexpr Reads kAllReads = R::kTraits.reads;
template <WritesElements R>
inline constexpr Reads kAllReads<R> = R::Epilogue::kTraits.reads.size() >
                                              R::kTraits.reads.size()
                                          ? R::Epilogue::kTraits.reads
                                          : R::kTraits.reads;

// The passes over a row that R takes, its own included.
template <class R>
inline constexpr int kNumPasses = 1;
template <HasPrior R>
inline constexpr int kNumPasses<R> = kNumPasses<typename R::Prior> + 1;

// Whether no pass of R depends on the order or the positions of the elements.
template <class R>
inline constexpr bool kIgnoresOrder =
    !HasPrior<R> && !R::kTraits.needs_tree && !kIsIndexed<typename R::State>;

// The same reducer over other lanes.
template <class R, class Lanes>
struct Rebinder;
template <template <class> class R, class V, class Lanes>
struct Rebinder<R<V>, Lanes> {
  using Type = R<Lanes>;
};
template <class R, class Lanes>
using Rebind = typename Rebinder<R, Lanes>::Type;

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_REDUCE_FUNCTIONS_REDUCER_H_
