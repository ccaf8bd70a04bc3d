// The indexed route: loads or stores any fragment, through the indexer and with
// any conversion. That is much code, so it is not inlined.

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_INDEXED_FRAGMENT_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_INDEXED_FRAGMENT_H_

#include <cstdint>

#include "kernels/inline.h"
#include "kernels/reduce/cuda/general/conversion.h"
#include "kernels/reduce/cuda/general/fragment_memory.h"
#include "kernels/reduce/cuda/launch.h"

#ifdef __CUDACC__
#define TREEFOLD_OUTLINED __device__ __noinline__
#else
#define TREEFOLD_OUTLINED [[gnu::noinline]]
#endif

namespace treefold::cuda {

// The elements [begin, end) of a fragment that lie in one run, and so are
// evenly spaced.
struct RunPart {
  // The part from element `begin` of the fragment at position `first`, which
  // has `count` elements.
  TREEFOLD_INLINE RunPart(Indexer indexer, int operand, int64_t first,
                          int begin, int count)
      : stride(indexer.inner().strides[operand]), begin(begin) {
    const auto location = indexer.Locate(first + begin, operand);
    const int most = count < kFragmentLength ? count : kFragmentLength;
    end = location.left < most - begin ? begin + static_cast<int>(location.left)
                                       : most;
    offset = location.offset - begin * stride;
  }

  // Integers have many types, and seldom come this way.
  template <class T>
  TREEFOLD_INLINE bool SuitsVectors(const T* row) const {
    return !kIsInteger<T> && end - begin == kFragmentLength &&
           ContiguousFragment<T>::Suits(row + offset, stride, kFragmentLength);
  }

  int64_t offset;  // Where element 0 would be, if that run reached it.
  int64_t stride;
  int begin;
  int end;
};

template <class V>
TREEFOLD_OUTLINED Fragment<V> GatherFragment(const DevicePlan& plan, int input,
                                             int64_t row_offset, int64_t first,
                                             int count) {
  Fragment<V> fragment = {};
  TREEFOLD_ROLLED
  for (int done = 0; done < count && done < kFragmentLength;) {
    const RunPart part(plan.reduced(), input, first, done, count);
    const auto fetch = [&]<class T>(const T* data) {
      const T* const start = data + (row_offset + part.offset);
      Fragment<AccumulatorOf<T>> wide;
      if (part.SuitsVectors(data + row_offset)) {
        ContiguousFragment<T> vectors;
        vectors.Load(start, 1, kFragmentLength);
        wide = FragmentOf<AccumulatorOf<T>>(vectors);
      } else {
        StridedFragment<T> elements;
        elements.Load(start, part.stride, part.end, part.begin);
        wide = FragmentOf<AccumulatorOf<T>>(elements);
      }
      return [wide](int i) { return wide.at[i]; };
    };
    const Fragment<V> read =
        ReadConverted<V, kFragmentLength>(plan, plan.inputs[input], fetch);
    fragment = FragmentOf<V>(
        [&](int i) { return Select(i < done, fragment.at[i], read.at[i]); });
    done = part.end;
  }
  return fragment;
}

// To the output that has a number for each element.
template <class V>
TREEFOLD_OUTLINED void ScatterFragment(const DevicePlan& plan,
                                       int64_t row_offset, int64_t first,
                                       int count, Fragment<V> fragment) {
  TREEFOLD_ROLLED
  for (int done = 0; done < count && done < kFragmentLength;) {
    const RunPart part(plan.reduced(), kFirstOutput, first, done, count);
    PlanTypes<V>::Visit(plan.outputs[0].dtype, [&]<class T>(T) {
      T* const row = static_cast<T*>(plan.outputs[0].data) + row_offset;
      if (part.SuitsVectors(row)) {
        ContiguousFragment<T>::Store(row + part.offset, 1, fragment,
                                     kFragmentLength);
      } else {
        StridedFragment<T>::Store(row + part.offset, part.stride, fragment,
                                  part.end, part.begin);
      }
    });
    done = part.end;
  }
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_INDEXED_FRAGMENT_H_
