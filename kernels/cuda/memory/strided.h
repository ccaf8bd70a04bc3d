// How one thread finds elements that do not lie in packs.

#ifndef TREEFOLD_KERNELS_CUDA_MEMORY_STRIDED_H_
#define TREEFOLD_KERNELS_CUDA_MEMORY_STRIDED_H_

#include <cstdint>

#include "kernels/cuda/memory/divisor.h"
#include "kernels/inline.h"
#include "kernels/plan/indexer.h"

namespace treefold::cuda {

// `dividend` is not negative.
TREEFOLD_INLINE int64_t Quotient(int64_t dividend, Divisor divisor) {
  const auto n = static_cast<uint64_t>(dividend);
  return static_cast<int64_t>((__umul64hi(n, divisor.multiplier) + n) >>
                              divisor.shift);
}

// Calls visit(i, pointer + i * stride) for i from 0 to N - 1.
template <int N, class Pointer>
TREEFOLD_INLINE void Walk(Pointer pointer, int64_t stride, const auto& visit) {
  TREEFOLD_UNROLLED
  for (int i = 0; i < N; ++i, pointer += stride) {
#ifdef __CUDACC__
    // Or the compiler keeps all N multiples of the stride in registers.
    asm volatile("" : "+l"(pointer));
#endif
    visit(i, pointer);
  }
}

// The same for i under `count`. The test for each element is made only if
// `count` is under N.
template <int N, class Pointer>
TREEFOLD_INLINE void WalkSome(Pointer pointer, int64_t stride, int count,
                              const auto& visit) {
  if (count >= N) return Walk<N>(pointer, stride, visit);
  Walk<N>(pointer, stride, [&](int i, Pointer element) {
    if (i < count) visit(i, element);
  });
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
    const Pointer start = row + (offset - done * stride);
    if (end - done == N) return Walk<N>(start, stride, visit);
    Walk<N>(start, stride, [&](int i, Pointer element) {
      if (done <= i && i < end) visit(i, element);
    });
    done = end;
  }
}

// The next kReach elements of an input row that has two axes, as a channel of a
// batch of images has. Finds each with a multiplication, and no branch.
template <class Raw>
class TwoAxisWalk {
 public:
  static constexpr int kReach = 1 << 12;

  TREEFOLD_INLINE TwoAxisWalk(const Raw* row, Indexer indexer, int64_t first) {
    const Axis& inner = indexer.inner();
    const auto [offset, left] = Indexer{indexer.axes, 2}.Locate(first, kInput);
    // Within reach, a longer inner axis starts over at the same places.
    const auto clamped = [](int64_t n) {
      return static_cast<uint32_t>(n < kReach ? n : kReach);
    };
    first_ = row + offset;
    stride_ = inner.strides[kInput];
    jump_ = indexer.axes[1].strides[kInput] - inner.size * stride_;
    phase_ = clamped(inner.size) - clamped(left);
    reciprocal_ = UINT32_MAX / clamped(inner.size) + 1;
  }

  // As ForEachElement, with `first` counted from the constructor's `first`.
  template <int N>
  TREEFOLD_INLINE void ForEach(int first, int count, const auto& visit) const {
    Walk<N>(first_ + first * stride_, stride_,
            [&](int i, const Raw* unwrapped) {
              const uint32_t wraps = __umulhi(phase_ + first + i, reciprocal_);
              if (i < count) visit(i, unwrapped + wraps * jump_);
            });
  }

 private:
  const Raw* first_;
  int64_t stride_;
  int64_t jump_;         // What starting over adds to a step.
  uint32_t phase_;       // The first element's place on the inner axis.
  uint32_t reciprocal_;  // 2^32 over the inner size, rounded up.
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_CUDA_MEMORY_STRIDED_H_
