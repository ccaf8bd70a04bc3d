#ifndef TREEFOLD_KERNELS_CUDA_STRIDED_H_
#define TREEFOLD_KERNELS_CUDA_STRIDED_H_

#include <cstdint>

#include "kernels/inline.h"
#include "kernels/plan/indexer.h"

namespace treefold::cuda {

// Hides a pointer's origin. Otherwise the compiler keeps all N multiples of the
// stride in registers, and spills to do so.
template <class Pointer>
TREEFOLD_INLINE Pointer Opaque(Pointer pointer) {
#ifdef __CUDACC__
  asm volatile("" : "+l"(pointer));
#endif
  return pointer;
}

// Calls visit(i, pointer) for elements [first, first + min(count, N)) of `row`,
// where i counts from 0. It divides only where the inner axis starts over.
template <int N, class Pointer>
TREEFOLD_INLINE void ForEachElement(Pointer row, Indexer indexer, int operand,
                                    int64_t first, int count,
                                    const auto& visit) {
  const int64_t stride = indexer.inner().strides[operand];
  count = count < N ? count : N;
  TREEFOLD_ROLLED
  for (int done = 0; done < count;) {
    const auto [offset, left] = indexer.Locate(first + done, operand);
    const int end = left < count - done ? done + static_cast<int>(left) : count;
    Pointer element = row + (offset - done * stride);
    if (end - done == N) {
      TREEFOLD_UNROLLED
      for (int i = 0; i < N; ++i, element = Opaque(element + stride)) {
        visit(i, element);
      }
      return;
    }
    TREEFOLD_UNROLLED
    for (int i = 0; i < N; ++i, element = Opaque(element + stride)) {
      if (done <= i && i < end) visit(i, element);
    }
    done = end;
  }
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_STRIDED_H_
