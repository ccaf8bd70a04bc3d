// The general kernels' way to any run: through the indexer, and with any
// conversion. That is much code, so they call it.

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_INDEXED_RUN_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_INDEXED_RUN_H_

#include <cstdint>

#include "kernels/inline.h"
#include "kernels/reduce/cuda/general/conversion.h"
#include "kernels/reduce/cuda/general/run_memory.h"
#include "kernels/reduce/cuda/launch.h"

#ifdef __CUDACC__
#define TREEFOLD_OUTLINED __device__ __noinline__
#else
#define TREEFOLD_OUTLINED [[gnu::noinline]]
#endif

namespace treefold::cuda {

// The elements [begin, end) of a run, which lie on one line of the inner axis.
struct LinePart {
  // The one that begins there, of the `count` elements from `first` on.
  TREEFOLD_INLINE LinePart(Indexer indexer, int operand, int64_t first,
                           int begin, int count)
      : stride(indexer.inner().strides[operand]), begin(begin) {
    const auto location = indexer.Locate(first + begin, operand);
    const int most = count < kRunLength ? count : kRunLength;
    end = location.left < most - begin ? begin + static_cast<int>(location.left)
                                       : most;
    offset = location.offset - begin * stride;
  }

  // Integers have many types, and seldom come this way.
  template <class T>
  TREEFOLD_INLINE bool SuitsVectors(const T* row) const {
    return !kIsInteger<T> && end - begin == kRunLength &&
           ContiguousRun<T>::Suits(row + offset, stride, kRunLength);
  }

  int64_t offset;  // Where element 0 would be on that line.
  int64_t stride;
  int begin;
  int end;
};

template <class V>
TREEFOLD_OUTLINED Run<V> GatherRun(const DevicePlan& plan, int input,
                                   int64_t row_offset, int64_t first,
                                   int count) {
  Run<V> run = {};
  TREEFOLD_ROLLED
  for (int done = 0; done < count && done < kRunLength;) {
    const LinePart part(plan.reduced(), input, first, done, count);
    const auto fetch = [&]<class T>(const T* data) {
      const T* const start = data + (row_offset + part.offset);
      Run<AccumulatorOf<T>> wide;
      if (part.SuitsVectors(data + row_offset)) {
        ContiguousRun<T> vectors;
        vectors.Load(start, 1, kRunLength);
        wide = RunOf<AccumulatorOf<T>>(vectors);
      } else {
        SpacedRun<T> elements;
        elements.Load(start, part.stride, part.end, part.begin);
        wide = RunOf<AccumulatorOf<T>>(elements);
      }
      return [wide](int i) { return wide.at[i]; };
    };
    const Run<V> read =
        ReadConverted<V, kRunLength>(plan, plan.inputs[input], fetch);
    run = RunOf<V>(
        [&](int i) { return Select(i < done, run.at[i], read.at[i]); });
    done = part.end;
  }
  return run;
}

// To the output that has a number for each element.
template <class V>
TREEFOLD_OUTLINED void ScatterRun(const DevicePlan& plan, int64_t row_offset,
                                  int64_t first, int count, Run<V> run) {
  TREEFOLD_ROLLED
  for (int done = 0; done < count && done < kRunLength;) {
    const LinePart part(plan.reduced(), kFirstOutput, first, done, count);
    PlanTypes<V>::Visit(plan.outputs[0].dtype, [&]<class T>(T) {
      T* const row = static_cast<T*>(plan.outputs[0].data) + row_offset;
      if (part.SuitsVectors(row)) {
        ContiguousRun<T>::Store(row + part.offset, 1, run, kRunLength);
      } else {
        SpacedRun<T>::Store(row + part.offset, part.stride, run, part.end,
                            part.begin);
      }
    });
    done = part.end;
  }
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_INDEXED_RUN_H_
