// The contract between reducers and the drivers of both devices.
//
// A reducer is a class template over V, the lanes of lanes.h:
//
//   using State = ...;                   // V, Indexed<V>, or a struct of Vs
//   static constexpr ReducerTraits kTraits;
//   static State Identity();             // Reduce(s, Identity()) is s
//   State MapIn(V x, IndexOf<V> position) const;
//   static State Reduce(State earlier, State later);  // Commutes, or Indexed
//   void MapOut(State total, V count, auto& out) const;  // out.Put(Result, v)
//
// One that needs an earlier pass over the row names that pass's reducer, and is
// built from its outcome. Its data members are all Vs.
//
//   using Prior = ...;
//   Reducer(const Prior& prior, Prior::State total, V count);
//   MaskOf<V> Needed() const;  // Optional: where false, any total will do
//
// One whose state is Indexed names the reducer that finds the same value
// without its position. Drivers run that, and search only where it succeeds.
//
//   using Screen = ...;
//
// One that yields a number for each element has this MapOut instead:
//
//   struct ElementMap {                  // Its data members are all Vs
//     static constexpr bool kUsesMapped; // Whether it reads `mapped`
//     V operator()(V x, State mapped) const;  // mapped is MapIn(x)
//   };
//   ElementMap MapOut(State total) const;

#ifndef TREEFOLD_KERNELS_REDUCERS_REDUCER_H_
#define TREEFOLD_KERNELS_REDUCERS_REDUCER_H_

#include <type_traits>

#include "kernels/inline.h"
#include "kernels/reducers/lanes.h"

namespace treefold {

struct ReducerTraits {
  // The time that this pass takes for an element, in units of a sum's.
  int cost;
  // Whether the grouping can change the bits, so that drivers keep to the tree.
  bool needs_tree;
  // Whether it only compares and picks, so that 16-bit input can stay packed.
  bool stays_packed;
};

// A state that knows where in the row its value is. Drivers may count positions
// from the start of a run, and move them with Shifted afterwards.
template <class V>
struct Indexed {
  V value;
  IndexOf<V> index;
};

template <class State>
inline constexpr bool kIsIndexed = false;
template <class V>
inline constexpr bool kIsIndexed<Indexed<V>> = true;

template <class State, class Index>
TREEFOLD_INLINE State Shifted(State state, [[maybe_unused]] Index offset) {
  if constexpr (kIsIndexed<State>) state.index = state.index + offset;
  return state;
}

template <class R>
concept HasPrior = requires { typename R::Prior; };

template <class R>
concept IsConditional = requires(const R reducer) { reducer.Needed(); };

template <class R>
concept WritesElements = requires { typename R::ElementMap; };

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

#endif  // TREEFOLD_KERNELS_REDUCERS_REDUCER_H_
