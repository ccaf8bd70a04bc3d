// Fills in the Routines of a reducer.

#ifndef TREEFOLD_KERNELS_REDUCE_CPU_SIMD_ROUTINES_OF_H_
#define TREEFOLD_KERNELS_REDUCE_CPU_SIMD_ROUTINES_OF_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "kernels/cpu/simd/copy_table.h"
#include "kernels/reduce/cpu/routines.h"
#include "kernels/reduce/cpu/simd/epilogue.h"
#include "kernels/reduce/cpu/simd/fold_columns.h"
#include "kernels/reduce/cpu/simd/fold_from_leads.h"
#include "kernels/reduce/cpu/simd/fold_rows.h"
#include "kernels/reduce/cpu/simd/leads.h"
#include "kernels/reduce/cpu/simd/per_row.h"
#include "kernels/reduce/cpu/simd/pick_columns.h"
#include "kernels/reduce/cpu/simd/pick_rows.h"
#include "kernels/reduce/cpu/simd/search_rows.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold::cpu::TREEFOLD_TARGET {

template <auto kAddress>
struct Address;

template <class Base, class State, class... Arguments>
Base DeclarerOf(State (Base::*)(Arguments...) const);

// The class that R inherits its whole pass from, or else R. Reducers that
// differ only in MapOut then share their folds.
template <class R, class Base = decltype(DeclarerOf(&R::MapIn))>
using FolderOf = std::conditional_t<
    sizeof(Base) == sizeof(R) && !kIsIndexed<typename R::State> &&
        std::is_same_v<Address<&Base::Reduce>, Address<&R::Reduce>> &&
        std::is_same_v<Address<&Base::Identity>, Address<&R::Identity>>,
    Base, R>;

template <class R, class T, Layout kLayout>
void Fold(const Panel& panel, const void* reducers, void* totals) {
  const auto* typed_reducers = static_cast<const R*>(reducers);
  auto* typed_totals = static_cast<TotalOf<R>*>(totals);
  auto run = [&](auto by_rows, auto by_columns) {
    kLayout == kRows ? by_rows(panel, typed_reducers, typed_totals)
                     : by_columns(panel, typed_reducers, typed_totals);
  };
  if constexpr (kIsIndexed<typename R::State>) {
    using Screen = FolderOf<typename R::Screen>;
    run(SearchRows<R, Screen, T>, SearchColumns<R, Screen, T>);
  } else if constexpr (R::kTraits.only_extremes) {
    run(PickFromRows<R, T>, PickFromColumns<R, T>);
  } else {
    run(FoldRows<R, T>, FoldColumns<R, T>);
  }
}

template <class R>
inline constexpr bool kReusesTerms =
    R::Epilogue::kTraits.uses_term && kKeepsTerms<R>;

template <class R, class T, Layout kLayout>
void RunEpilogue(const Panel& panel, const void* reducers,
                 const void* epilogues) {
  auto run = [&]<bool kKept>() {
    (kLayout == kRows
         ? WriteRows<R, T, kKept>
         : WriteColumns<R, T, kKept>)(panel, static_cast<const R*>(reducers),
                                      static_cast<const typename R::Epilogue*>(
                                          epilogues));
  };
  if constexpr (kReusesTerms<R>) {
    if (panel.terms.data != nullptr) return run.template operator()<true>();
  }
  run.template operator()<false>();
}

template <class R, class T>
constexpr Pass PassOf();

template <class R, class T>
inline constexpr Pass kPassOf = PassOf<R, T>();

template <class R, class T>
constexpr Pass PassOf() {
  Pass pass = {.start = Start<R, T>,
               .reads = R::kTraits.reads,
               .keeps_terms = kKeepsTerms<R>,
               .reducer_fields = sizeof(R) / sizeof(VectorOf<T>),
               .state_fields = sizeof(TotalOf<R>) / sizeof(VectorOf<T>)};
  if constexpr (FindsLead<R>) {
    pass.advance_leads = {AdvanceLeads<R, T, kRows>,
                          AdvanceLeads<R, T, kColumns>};
  } else {
    using Folder = FolderOf<R>;
    pass.fold = {Fold<Folder, T, kRows>, Fold<Folder, T, kColumns>};
    pass.merge = Merge<Folder, T>;
    if constexpr (FollowsLead<R>) {
      pass.fold_from_leads = {FoldRowsFromLeads<Folder, T>,
                              FoldColumnsFromLeads<Folder, T>};
    }
  }
  if constexpr (requires { typename R::Shortcut; }) {
    static_assert(sizeof(typename R::Shortcut) == sizeof(R));
    pass.shortcut = &kPassOf<typename R::Shortcut, T>;
    pass.complete = Complete<FolderOf<R>, T>;
  }
  return pass;
}

// R's passes, first to last.
template <class R, class T>
constexpr std::array<Pass, kNumPasses<R>> PassesOf() {
  std::array<Pass, kNumPasses<R>> passes = {};
  if constexpr (HasPrior<R>) {
    std::ranges::copy(PassesOf<typename R::Prior, T>(), passes.begin());
  }
  passes.back() = kPassOf<R, T>;
  return passes;
}

template <class R, class T>
constexpr Footprint FootprintOf() {
  auto per_row = [](size_t bytes) {
    return static_cast<int>(bytes / sizeof(VectorOf<T>) *
                            sizeof(AccumulatorOf<T>));
  };
  Footprint footprint = {kDTypeOf<T>};
  footprint.walks_runs = true;
  if constexpr (HasPrior<R>) footprint = FootprintOf<typename R::Prior, T>();
  footprint.reducer_bytes =
      std::max(footprint.reducer_bytes, per_row(sizeof(R)));
  footprint.state_bytes =
      std::max(footprint.state_bytes, per_row(sizeof(TotalOf<R>)));
  footprint.ignores_order = kIgnoresOrder<R>;
  footprint.only_picks = kIgnoresOrder<R> && R::kTraits.only_extremes;
  footprint.walks_runs &= kWalksRuns<R>;
  footprint.has_leads = FollowsLead<R>;
  if (R::kTraits.reads.size() > footprint.fold_reads.size()) {
    footprint.fold_reads = R::kTraits.reads;
  }
  if constexpr (!IsConditional<R> && !FindsLead<R>) {
    footprint.num_passes += 1;
    footprint.cost += R::kTraits.cost;
  }
  if constexpr (WritesElements<R>) {
    footprint.reducer_bytes = std::max(footprint.reducer_bytes,
                                       per_row(sizeof(typename R::Epilogue)));
    footprint.num_passes += 1;
    footprint.cost += 2;  // A read and a write.
    footprint.writes_elements = true;
    footprint.reuses_terms = kReusesTerms<R>;
    footprint.epilogue_reads = R::Epilogue::kTraits.reads;
  }
  return footprint;
}

template <class R, class T>
inline constexpr auto kPassesOf = PassesOf<R, T>();

// Not kPassTraitsOf, which would be a symbol outside this target's namespace.
template <class R>
inline constexpr auto kOwnPassTraitsOf = PassTraitsOf<R>();

template <template <class> class Reducer, class T,
          class R = Reducer<VectorOf<T>>>
constexpr Routines RoutinesOf(std::string_view name) {
  Routines routines = {
      .reducer = name,
      .footprint = FootprintOf<R, T>(),
      .passes = kPassesOf<R, T>,
      .pass_traits = kOwnPassTraitsOf<Reducer<AccumulatorOf<T>>>,
      .copy_table = &kCopyTable,
      .lanes = kWidth<T>,
      .finish = Finish<R, T>};
  if constexpr (WritesElements<R>) {
    routines.epilogue = {RunEpilogue<R, T, kRows>, RunEpilogue<R, T, kColumns>};
  }
  return routines;
}

}  // namespace treefold::cpu::TREEFOLD_TARGET

#endif  // TREEFOLD_KERNELS_REDUCE_CPU_SIMD_ROUTINES_OF_H_
