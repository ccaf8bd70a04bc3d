#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_GENERAL_FRAGMENTS_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_GENERAL_FRAGMENTS_H_

#include <cstdint>

#include "kernels/cuda/thread.h"
#include "kernels/inline.h"
#include "kernels/reduce/cuda/device/reducer_calls.h"
#include "kernels/reduce/cuda/device/row.h"
#include "kernels/reduce/cuda/general/conversion.h"
#include "kernels/reduce/cuda/general/fragment_memory.h"
#include "kernels/reduce/cuda/general/indexed_fragment.h"
#include "kernels/reduce/cuda/launch.h"
#include "kernels/reduce/cuda/workload.h"
#include "kernels/reduce/functions/reducer.h"

namespace treefold::cuda {

// What a thread of the general kernels holds: kFragments fragments of each data
// input, as the accumulators of `Last`, the last pass's reducer. Coefficients
// are mostly shared between rows, so they are read from cache, a fragment at a
// time. `Memory` is the class of fragment_memory.h that loads and stores direct
// operands.
//
// In each function `first` is a position in the row, and `count` is how many of
// the thread's positions are left from there. Fragments begin `step` apart.
template <class Last, int kFragments, template <class> class Memory>
class GeneralFragments {
 public:
  TREEFOLD_INLINE explicit GeneralFragments(const Arguments& arguments)
      : arguments_(arguments) {}

  TREEFOLD_INLINE void Seek(int64_t row) {
    row_offsets_ = FragmentOf<int64_t, kInputs>(
        [&](int input) { return RowOffset(arguments_, row, input); });
  }

  TREEFOLD_INLINE void Load(int64_t first, int count,
                            int step = kFragmentLength) {
    if (LoadDirectly(first, count, step, 0, data_)) return;
    TREEFOLD_UNROLLED
    for (int input = 0; input < kData; ++input) {
      TREEFOLD_UNROLLED
      for (int i = 0; i < kFragments; ++i) {
        data_[input][i] = Gather(input, first + i * step, count - i * step);
      }
    }
  }

  // Fragment `i`, which begins at `first`. The rest is as for FoldPack.
  template <class R>
  TREEFOLD_INLINE StateOf<R> Fold(const R& reducer, int i, int64_t first,
                                  bool whole, int count) const {
    const auto inputs = InputsOf<R::kTraits.reads.size()>(i, first, count);
    const auto mapped = FragmentOf<StateOf<R>>([&](int k) {
      return CallMapIn(
          reducer, [&](int input) { return inputs.at[input].at[k]; }, k);
    });
    return FoldStates<R>(mapped.at, whole, count);
  }

  // `row_offset` is the output's.
  TREEFOLD_INLINE void Write(int64_t row_offset, const Last& reducer,
                             const auto& epilogue, int64_t first, int count,
                             int step = kFragmentLength) const {
    static_assert(kIsFloat<V>, "Epilogues work on floats.");
    TREEFOLD_UNROLLED
    for (int i = 0; i < kFragments; ++i, first += step, count -= step) {
#ifdef __CUDACC__
      // Or the compiler keeps every fragment's position in registers, and
      // spills.
      asm volatile("" : "+l"(first), "+r"(count));
#endif
      if (count <= 0) break;
      const auto inputs = InputsOf<kInputs>(i, first, count);
      Store(row_offset, first, count, FragmentOf<V>([&](int k) {
              return OutputOf(
                  reducer, epilogue,
                  [&](int input) { return inputs.at[input].at[k]; }, first + k);
            }));
    }
  }

 private:
  using V = NumberOf<Last>;
  static constexpr int kData = kAllReads<Last>.data;
  static constexpr int kInputs = kAllReads<Last>.size();

  TREEFOLD_INLINE const DevicePlan& plan() const { return arguments_.plan; }

  TREEFOLD_INLINE int64_t stride(int operand) const {
    return plan().reduced().inner().strides[operand];
  }

  // Loads `fragments` from the inputs numbered from `number`, and returns true,
  // if their route is direct and their addresses suit Memory. Direct data
  // inputs all have one type, so no branch separates their loads.
  template <int kCount, int kEach>
  TREEFOLD_INLINE bool LoadDirectly(
      int64_t first, int count, int step, int number,
      Fragment<V> (&fragments)[kCount][kEach]) const {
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
        fragments[n][i] = ToAccumulators<V>(as_bool, loaded[n][i]);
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

  TREEFOLD_INLINE Fragment<V> Gather(int input, int64_t first,
                                     int count) const {
    if (count <= 0) return {};
    return GatherFragment<V>(plan(), input, row_offsets_.at[input], first,
                             count);
  }

  TREEFOLD_INLINE Fragment<V> Coefficients(int input, int64_t first,
                                           int count) const {
    if (arguments_.routes[input] == Route::kConstant) {
      const V value = ReadNumber<V, PlanTypes<V>>(plan().inputs[input],
                                                  row_offsets_.at[input]);
      return FragmentOf<V>([&](int) { return value; });
    }
    Fragment<V> fragment[1][1];
    return LoadDirectly(first, count, 0, input, fragment)
               ? fragment[0][0]
               : Gather(input, first, count);
  }

  // Fragment `i` of the op's first kCount inputs.
  template <int kCount>
  TREEFOLD_INLINE Fragment<Fragment<V>, kCount> InputsOf(int i, int64_t first,
                                                         int count) const {
    return FragmentOf<Fragment<V>, kCount>([&](int input) {
      if constexpr (kCount > kData) {
        if (input >= kData) return Coefficients(input, first, count);
      }
      return data_[input][i];
    });
  }

  TREEFOLD_INLINE void Store(int64_t row_offset, int64_t first, int count,
                             const Fragment<V>& fragment) const {
    const Output& output = plan().outputs[0];
    const auto store_directly = [&]<class T>(T) {
      const int64_t step = stride(kFirstOutput);
      T* const start =
          static_cast<T*>(output.data) + (row_offset + first * step);
      if (!Memory<T>::Suits(start, step, count)) return false;
      Memory<T>::Store(start, step, fragment, count);
      return true;
    };
    if (arguments_.routes[kFirstOutput] != Route::kDirect ||
        !PlanTypes<V>::Visit(output.dtype, store_directly)) {
      ScatterFragment(plan(), row_offset, first, count, fragment);
    }
  }

  const Arguments& arguments_;
  Fragment<int64_t, kInputs> row_offsets_;
  Fragment<V> data_[kData][kFragments] = {};
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_GENERAL_FRAGMENTS_H_
