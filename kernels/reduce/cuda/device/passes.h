// Takes a thread through a reducer's passes and out to the results, for every
// kernel. A kernel supplies a `part`: the thread's part of a row, with
//
//   int stage() const;
//   int64_t row() const;
//   unsigned chunk() const;              // Of the row, that its block has
//   bool is_writer() const;              // Whether it writes for that chunk
//   bool Any(bool) const;                // Over the threads that fold together
//   R::State Fold(const R&);             // Over the block's chunk of the row
//   R::State FoldFrom(const R&, lead);   // The same, numbered from the lead
//   bool Searches(const R&) const;       // Whether a lead may be over 0
//   void Keep<R>(R::State) const;        // Saves that for a later launch
//   static constexpr bool kKeepsMapped;  // Whether Write needs a Fold first

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_PASSES_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_PASSES_H_

#include <cstdint>
#include <type_traits>

#include "kernels/cuda/thread.h"
#include "kernels/inline.h"
#include "kernels/reduce/cuda/device/row.h"
#include "kernels/reduce/cuda/device/row_scratch.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/cuda/workload.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold::cuda {

// Threads past the last row repeat it, so that they meet every shuffle and
// barrier, and write nothing.
struct Place {
  TREEFOLD_INLINE Place(const DevicePlan& plan, int64_t wanted_row)
      : exists(wanted_row < plan.num_rows),
        row(exists ? wanted_row : plan.num_rows - 1) {}

  bool exists;
  int64_t row;
};

template <class R>
struct Outcome {
  R reducer;
  StateOf<R> total;
  int64_t lead = 0;  // If R follows one.
};

// Constructs R from prior_pass(), the Outcome of the pass before it. The total
// returned is the one to use if R's own pass does not run.
template <class R>
TREEFOLD_INLINE Outcome<R> Prepare(const Arguments& arguments,
                                   [[maybe_unused]] int64_t row,
                                   [[maybe_unused]] const auto& prior_pass) {
  if constexpr (HasPrior<R>) {
    using Prior = typename R::Prior;
    const Outcome<Prior> prior = prior_pass(std::type_identity<Prior>());
    const R reducer(prior.reducer, prior.total,
                    static_cast<NumberOf<R>>(arguments.whole_length));
    if constexpr (FollowsLead<R>) {
      return {reducer, R::Identity(),
              LeadOf(prior.total.index, arguments.whole_length)};
    } else if constexpr (IsConditional<R> &&
                         std::is_same_v<StateOf<R>, StateOf<Prior>>) {
      return {reducer, prior.total};
    } else {
      return {reducer, R::Identity()};
    }
  } else {
    return {FirstReducer<R>(Row<NumberOf<R>>(arguments, row, /*writes=*/false)),
            R::Identity()};
  }
}

// A pass before this launch's stage is read from scratch; one after it does not
// run.
template <class R, bool kWantsMapped = false>
TREEFOLD_INLINE Outcome<R> RunPass(const Arguments& arguments, auto& part) {
  constexpr int kPass = kNumPasses<R> - 1;
  const int stage = part.stage();
  Outcome<R> outcome = Prepare<R>(arguments, part.row(),
                                  [&]<class Prior>(std::type_identity<Prior>) {
                                    return RunPass<Prior>(arguments, part);
                                  });
  const R& reducer = outcome.reducer;
  if (stage == kAllStages || stage == kPass ||
      (kWantsMapped && stage > kPass)) {
    if constexpr (FindsLead<R>) {
      outcome.total =
          part.Searches(reducer) ? part.Fold(reducer) : StateOf<R>{0};
    } else if constexpr (FollowsLead<R>) {
      outcome.total = part.FoldFrom(reducer, outcome.lead);
    } else if constexpr (!IsConditional<R>) {
      outcome.total = part.Fold(reducer);
    } else if (part.Any(reducer.Needed())) {
      // A row that does not need the pass folds only because its neighbour
      // does. Its partials may be unwritten, so its total is dropped.
      const StateOf<R> total = part.Fold(reducer);
      if (reducer.Needed()) outcome.total = total;
    }
  }
  if (stage == kPass && part.is_writer()) part.template Keep<R>(outcome.total);
  if (stage > kPass) {
    outcome.total = RowScratch(arguments, part.row()).total<R>();
  }
  return outcome;
}

// The outcome of a pass that an earlier launch has run.
template <class R>
TREEFOLD_INLINE Outcome<R> Recall(const Arguments& arguments, int64_t row) {
  const auto recall = [&]<class Prior>(std::type_identity<Prior>) {
    return Recall<Prior>(arguments, row);
  };
  Outcome<R> outcome = Prepare<R>(arguments, row, recall);
  outcome.total = RowScratch(arguments, row).total<R>();
  return outcome;
}

// Whether the thread can return at once, because this launch's one pass need
// not read its row: a conditional pass that is not needed, or a search for a
// lead that is 0. In the second case this records the lead.
template <class R>
TREEFOLD_INLINE bool SkipStage([[maybe_unused]] const Arguments& arguments,
                               [[maybe_unused]] const auto& part) {
  if constexpr (IsConditional<R> || FindsLead<R>) {
    if (part.stage() == kNumPasses<R> - 1) {
      const R reducer = Recall<R>(arguments, part.row()).reducer;
      if constexpr (IsConditional<R>) {
        return !part.Any(reducer.Needed());
      } else {
        if (part.Searches(reducer)) return false;
        if (part.is_writer()) part.template Keep<R>({0});
        return true;
      }
    }
  }
  if constexpr (HasPrior<R>) {
    return SkipStage<typename R::Prior>(arguments, part);
  } else {
    return false;
  }
}

// Writes the row's results, and returns any epilogue.
template <class R>
TREEFOLD_INLINE auto Finish(const Arguments& arguments, int64_t row_number,
                            bool writes, const Outcome<R>& outcome) {
  using V = NumberOf<R>;
  Row<V> row(arguments, row_number, writes);
  return outcome.reducer.MapOut(outcome.total,
                                static_cast<V>(arguments.whole_length), row);
}

// The body of a kernel that reads the input. Its part also has
// Write(reducer, epilogue).
template <class R, class Part>
TREEFOLD_INLINE void RunStage(const Arguments& arguments, Part& part) {
  const Outcome<R> outcome = RunPass<R, Part::kKeepsMapped>(arguments, part);
  if constexpr (WritesElements<R>) {
    if (part.stage() == kAllStages || part.stage() == kNumPasses<R>) {
      const bool writes = part.is_writer() && part.chunk() == 0;
      part.Write(outcome.reducer,
                 Finish(arguments, part.row(), writes, outcome));
    }
  } else if (part.stage() == kAllStages && part.is_writer()) {
    Finish(arguments, part.row(), /*writes=*/true, outcome);
  }
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_DEVICE_PASSES_H_
