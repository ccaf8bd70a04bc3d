// Takes a thread through a reducer's passes and out to the results, for every
// kernel. A kernel supplies a `part`: the thread's part of a row, with
//
//   int stage() const;
//   int64_t row() const;
//   bool leads() const;            // Whether it writes for its row's threads
//   bool Any(bool) const;          // Over the threads that fold together
//   R::State Fold(const R&);       // Over the block's chunk of the row
//   void Keep<R>(R::State) const;  // Saves that for a later launch
//   static constexpr bool kKeepsMapped;  // Whether Fold leaves MapIn's results

#ifndef TREEFOLD_KERNELS_CUDA_PASSES_H_
#define TREEFOLD_KERNELS_CUDA_PASSES_H_

#include <cstdint>

#include "kernels/cuda/grid.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/thread.h"
#include "kernels/inline.h"
#include "kernels/plan/plan.h"
#include "kernels/reducers/elements.h"
#include "kernels/reducers/reducer.h"
#include "ops/result.h"

namespace treefold::cuda {

// Threads past the last row repeat it, so that they meet every shuffle and
// barrier, and write nothing.
struct Place {
  TREEFOLD_INLINE Place(const Plan& plan, int64_t wanted_row)
      : exists(wanted_row < plan.num_rows),
        row(exists ? wanted_row : plan.num_rows - 1) {}

  bool exists;
  int64_t row;
};

// Most plans have one kept axis, and a short row has no time for the indexer.
TREEFOLD_INLINE int64_t RowOffset(const Arguments& arguments, int64_t row,
                                  int operand) {
  return arguments.plan.kept_rank == 1
             ? row * arguments.rows.strides[operand]
             : arguments.plan.kept().Offset(row, operand);
}

// The `out` of MapOut, for input of type T.
template <class T>
class RowResults {
 public:
  using V = AccumulatorOf<T>;

  TREEFOLD_INLINE RowResults(const Arguments& arguments, int64_t row)
      : plan_(arguments.plan) {
    TREEFOLD_UNROLLED
    for (int i = 0; i < kMaxOutputs; ++i) {
      offsets_[i] = i < plan_.num_outputs
                        ? RowOffset(arguments, row, kFirstOutput + i)
                        : 0;
    }
  }

  template <class Value>
  TREEFOLD_INLINE void Put(Result result, Value value) const {
    TREEFOLD_UNROLLED
    for (int i = 0; i < kMaxOutputs; ++i) {
      const Output& output = plan_.outputs[i];
      if (i >= plan_.num_outputs || output.result != result) continue;
      if constexpr (!std::is_same_v<Value, V>) {
        static_cast<Value*>(output.data)[offsets_[i]] = value;
      } else if (sizeof(T) == sizeof(V) || output.dtype == kDTypeOf<V>) {
        static_cast<V*>(output.data)[offsets_[i]] = Narrow<V>(value);
      } else {
        static_cast<T*>(output.data)[offsets_[i]] = Narrow<T>(value);
      }
    }
  }

 private:
  const Plan& plan_;
  int64_t offsets_[kMaxOutputs];
};

template <class R>
struct Outcome {
  R reducer;
  StateOf<R> total;
};

template <class R, class V>
TREEFOLD_INLINE Outcome<R> RunPass(const Arguments& arguments, auto& part);

// R, built from the passes before it.
template <class R, class V>
TREEFOLD_INLINE R Prepare(const Arguments& arguments, auto& part) {
  if constexpr (HasPrior<R>) {
    const auto [prior, total] = RunPass<typename R::Prior, V>(arguments, part);
    return R(prior, total, static_cast<V>(arguments.plan.row_length));
  } else {
    return R();
  }
}

template <class R>
TREEFOLD_INLINE bool IsNeeded(const R& reducer, const auto& part) {
  if constexpr (IsConditional<R>) {
    return part.Any(reducer.Needed());
  } else {
    return true;
  }
}

// A pass before this launch's stage is read from scratch; one after it is left
// at the identity.
template <class R, class V>
TREEFOLD_INLINE Outcome<R> RunPass(const Arguments& arguments, auto& part) {
  constexpr int kPass = kNumPasses<R> - 1;
  const int stage = part.stage();
  const R reducer = Prepare<R, V>(arguments, part);
  bool folds = stage == kAllStages || stage == kPass;
  if constexpr (WritesElements<R>) {
    folds |= stage > kPass && R::ElementMap::kUsesMapped && part.kKeepsMapped;
  }
  StateOf<R> total = R::Identity();
  if (folds && IsNeeded(reducer, part)) total = part.Fold(reducer);
  if (stage == kPass && part.leads()) part.template Keep<R>(total);
  if (stage > kPass) {
    total = RowScratch(arguments, part.row()).total<R>();
  }
  return {reducer, total};
}

// Whether this launch runs only a conditional pass, which the part's row does
// not need: then there is no point in reading it.
template <class R, class T>
TREEFOLD_INLINE bool StageIsIdle(const Arguments& arguments, auto& part) {
  if constexpr (IsConditional<R>) {
    return part.stage() == kNumPasses<R> - 1 &&
           !IsNeeded(Prepare<R, AccumulatorOf<T>>(arguments, part), part);
  } else {
    return false;
  }
}

template <class T, class R>
TREEFOLD_INLINE void WriteRowResults(const Arguments& arguments,
                                     const auto& part,
                                     const Outcome<R>& outcome) {
  if (!part.leads()) return;
  RowResults<T> results(arguments, part.row());
  outcome.reducer.MapOut(
      outcome.total, static_cast<AccumulatorOf<T>>(arguments.plan.row_length),
      results);
}

// The body of a kernel that reads the input. Its part also has
// Write(reducer, element_map).
template <class R, class T>
TREEFOLD_INLINE void RunStage(const Arguments& arguments, auto& part) {
  const Outcome<R> outcome = RunPass<R, AccumulatorOf<T>>(arguments, part);
  if constexpr (WritesElements<R>) {
    if (part.stage() == kAllStages || part.stage() == kNumPasses<R>) {
      part.Write(outcome.reducer, outcome.reducer.MapOut(outcome.total));
    }
  } else if (part.stage() == kAllStages) {
    WriteRowResults<T>(arguments, part, outcome);
  }
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_PASSES_H_
