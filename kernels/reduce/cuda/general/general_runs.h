#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_GENERAL_RUNS_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_GENERAL_RUNS_H_

#include <cstdint>

#include "kernels/cuda/thread.h"
#include "kernels/inline.h"
#include "kernels/reduce/cuda/device/reducer_calls.h"
#include "kernels/reduce/cuda/device/row.h"
#include "kernels/reduce/cuda/general/conversion.h"
#include "kernels/reduce/cuda/general/indexed_run.h"
#include "kernels/reduce/cuda/general/run_memory.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/cuda/workload.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold::cuda {

// What a thread of the general kernels holds: kRuns runs of each data input, in
// the lanes of `Last`, the last pass's reducer. Coefficients are mostly shared
// between rows, so it reads them from cache, a run at a time. `Memory` is the
// class of run_memory.h that moves direct operands.
//
// In each function `first` is a position in the row, and `count` is how far the
// thread's stretch goes on from there. Runs begin `step` apart.
template <class Last, int kRuns, template <class> class Memory>
class GeneralRuns {
 public:
  TREEFOLD_INLINE explicit GeneralRuns(const Arguments& arguments)
      : arguments_(arguments) {}

  TREEFOLD_INLINE void Seek(int64_t row) {
    row_offsets_ = RunOf<int64_t, kInputs>(
        [&](int input) { return RowOffset(arguments_, row, input); });
  }

  TREEFOLD_INLINE void Load(int64_t first, int count, int step = kRunLength) {
    if (LoadDirectly(first, count, step, 0, data_)) return;
    TREEFOLD_UNROLLED
    for (int input = 0; input < kData; ++input) {
      TREEFOLD_UNROLLED
      for (int i = 0; i < kRuns; ++i) {
        data_[input][i] = Gather(input, first + i * step, count - i * step);
      }
    }
  }

  // Run `i`, which begins at `first`. The rest is as for FoldPack.
  template <class R>
  TREEFOLD_INLINE StateOf<R> Fold(const R& reducer, int i, int64_t first,
                                  bool whole, int count) const {
    const auto inputs = InputsOf<R::kTraits.reads.size()>(i, first, count);
    const auto mapped = RunOf<StateOf<R>>([&](int k) {
      return MapElementIn(
          reducer, [&](int input) { return inputs.at[input].at[k]; }, k);
    });
    return FoldStates<R>(mapped.at, whole, count);
  }

  // `row_offset` is the output's.
  TREEFOLD_INLINE void Write(int64_t row_offset, const Last& reducer,
                             const auto& map, int64_t first, int count,
                             int step = kRunLength) const {
    static_assert(kIsFloat<V>, "Element maps work on floats.");
    TREEFOLD_UNROLLED
    for (int i = 0; i < kRuns; ++i, first += step, count -= step) {
#ifdef __CUDACC__
      // Or the compiler keeps every run's position in registers, and spills.
      asm volatile("" : "+l"(first), "+r"(count));
#endif
      if (count <= 0) break;
      const auto inputs = InputsOf<kInputs>(i, first, count);
      Store(row_offset, first, count, RunOf<V>([&](int k) {
              return MapElement(
                  reducer, map,
                  [&](int input) { return inputs.at[input].at[k]; }, first + k);
            }));
    }
  }

 private:
  using V = LanesOf<Last>;
  static constexpr int kData = kAllReads<Last>.data;
  static constexpr int kInputs = kAllReads<Last>.size();

  TREEFOLD_INLINE const DevicePlan& plan() const { return arguments_.plan; }

  TREEFOLD_INLINE int64_t stride(int operand) const {
    return plan().reduced().inner().strides[operand];
  }

  // Fills `runs` from the inputs from `number` on, if their route and their
  // addresses allow. The host gives data inputs one route, and if that is
  // direct they have one type. So nothing comes between the loads.
  template <int kCount, int kEach>
  TREEFOLD_INLINE bool LoadDirectly(int64_t first, int count, int step,
                                    int number,
                                    Run<V> (&runs)[kCount][kEach]) const {
    if (arguments_.routes[number] != Route::kDirect) return false;
    return DirectTypes<V>::Visit(plan().inputs[number].dtype, [&]<class T>(T) {
      const T* starts[kCount];
      TREEFOLD_UNROLLED
      for (int n = 0; n < kCount; ++n) {
        const int input = number + n;
        starts[n] = static_cast<const T*>(plan().inputs[input].data) +
                    (row_offsets_.at[input] + first * stride(input));
        if (!Memory<T>::Suits(starts[n], stride(input), count)) return false;
      }
      Memory<T> loaded[kCount][kEach];
      ForEachOf(loaded, [&](int n, int i) {
        loaded[n][i].Load(starts[n] + i * step * stride(number + n),
                          stride(number + n), count - i * step);
      });
      const bool as_bool = !kIsInteger<T> || plan().dtype == DType::kBool;
      ForEachOf(loaded, [&](int n, int i) {
        runs[n][i] = ToLanes<V>(as_bool, loaded[n][i]);
      });
      return true;
    });
  }

  template <class Item, int kRows, int kColumns>
  TREEFOLD_INLINE static void ForEachOf(
      const Item (& /*table*/)[kRows][kColumns], const auto& visit) {
    TREEFOLD_UNROLLED
    for (int i = 0; i < kRows * kColumns; ++i) {
      visit(i / kColumns, i % kColumns);
    }
  }

  TREEFOLD_INLINE Run<V> Gather(int input, int64_t first, int count) const {
    if (count <= 0) return {};
    return GatherRun<V>(plan(), input, row_offsets_.at[input], first, count);
  }

  TREEFOLD_INLINE Run<V> Coefficients(int input, int64_t first,
                                      int count) const {
    if (arguments_.routes[input] == Route::kConstant) {
      const V value = ReadNumber<V, PlanTypes<V>>(plan().inputs[input],
                                                  row_offsets_.at[input]);
      return RunOf<V>([&](int) { return value; });
    }
    Run<V> run[1][1];
    return LoadDirectly(first, count, 0, input, run)
               ? run[0][0]
               : Gather(input, first, count);
  }

  // Run `i` of the op's first kCount inputs.
  template <int kCount>
  TREEFOLD_INLINE Run<Run<V>, kCount> InputsOf(int i, int64_t first,
                                               int count) const {
    return RunOf<Run<V>, kCount>([&](int input) {
      if constexpr (kCount > kData) {
        if (input >= kData) return Coefficients(input, first, count);
      }
      return data_[input][i];
    });
  }

  TREEFOLD_INLINE void Store(int64_t row_offset, int64_t first, int count,
                             const Run<V>& run) const {
    const Output& output = plan().outputs[0];
    const auto store_directly = [&]<class T>(T) {
      const int64_t step = stride(kFirstOutput);
      T* const start =
          static_cast<T*>(output.data) + (row_offset + first * step);
      if (!Memory<T>::Suits(start, step, count)) return false;
      Memory<T>::Store(start, step, run, count);
      return true;
    };
    if (arguments_.routes[kFirstOutput] != Route::kDirect ||
        !PlanTypes<V>::Visit(output.dtype, store_directly)) {
      ScatterRun(plan(), row_offset, first, count, run);
    }
  }

  const Arguments& arguments_;
  Run<int64_t, kInputs> row_offsets_;
  Run<V> data_[kData][kRuns] = {};
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_GENERAL_RUNS_H_
