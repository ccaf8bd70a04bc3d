// How a fragment of elements of type T moves between memory and registers. Both
// classes take `count` elements, `stride` apart, and leave zeros for any more.

#ifndef TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_FRAGMENT_MEMORY_H_
#define TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_FRAGMENT_MEMORY_H_

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernels/cuda/memory/pack.h"
#include "kernels/cuda/memory/strided.h"
#include "kernels/inline.h"
#include "kernels/math/elements.h"
#include "kernels/reduce/cuda/general/conversion.h"
#include "kernels/reduce/cuda/launch.h"

namespace treefold::cuda {

// In the widest loads and stores.
template <class T>
class ContiguousFragment {
 public:
  // Whether this fragment, and so each later one of the `count` elements, is
  // contiguous, whole and aligned.
  TREEFOLD_INLINE static bool Suits(const T* first, int64_t stride, int count) {
    return stride == 1 && count % kFragmentLength == 0 &&
           reinterpret_cast<uintptr_t>(first) %
                   std::min(kBytes, int{kPackBytes}) ==
               0;
  }

  TREEFOLD_INLINE void Load(const T* first, int64_t /*stride*/, int count) {
    if (count <= 0) return;
    if constexpr (kBytes < kPackBytes) {
      const uint64_t bytes = __ldg(reinterpret_cast<const uint64_t*>(first));
      packs_[0] = PackOf<uint64_t>({bytes, 0});
    } else {
      TREEFOLD_UNROLLED
      for (int i = 0; i < kPacks; ++i) {
        packs_[i] = LoadPack(reinterpret_cast<uintptr_t>(first + i * kLength));
      }
    }
  }

  TREEFOLD_INLINE AccumulatorOf<T> operator()(int i) const {
    return WidenAt<T>(packs_[i / kLength], i % kLength);
  }

  TREEFOLD_INLINE static void Store(T* first, int64_t /*stride*/,
                                    const Fragment<AccumulatorOf<T>>& fragment,
                                    int /*count*/) {
    TREEFOLD_UNROLLED
    for (int i = 0; i < kPacks; ++i) {
      StorePack(
          reinterpret_cast<RawOf<T>*>(first) + i * kLength,
          NarrowToPack<T>([&](int k) { return fragment.at[i * kLength + k]; }),
          0, kLength);
    }
  }

 private:
  static constexpr int kBytes = kFragmentLength * sizeof(T);
  static constexpr int kLength = kPackLength<T>;
  static constexpr int kPacks = (kBytes + kPackBytes - 1) / kPackBytes;

  Pack packs_[kPacks] = {};
};

// An element at a time, which coalesces where threads have neighbouring rows.
// It can leave out the first `skip`.
template <class T>
class StridedFragment {
 public:
  TREEFOLD_INLINE static bool Suits(const T* /*first*/, int64_t /*stride*/,
                                    int /*count*/) {
    return true;
  }

  TREEFOLD_INLINE void Load(const T* first, int64_t stride, int count,
                            int skip = 0) {
    Walk<kFragmentLength>(first, stride, [&](int i, const T* element) {
      if (skip <= i && i < count) elements_[i] = LoadElement(element);
    });
  }

  TREEFOLD_INLINE AccumulatorOf<T> operator()(int i) const {
    return Widen(elements_[i]);
  }

  TREEFOLD_INLINE static void Store(T* first, int64_t stride,
                                    const Fragment<AccumulatorOf<T>>& fragment,
                                    int count, int skip = 0) {
    Walk<kFragmentLength>(first, stride, [&](int i, T* element) {
      if (skip <= i && i < count)
        StoreElement(element, Narrow<T>(fragment.at[i]));
    });
  }

 private:
  T elements_[kFragmentLength] = {};
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_REDUCE_CUDA_GENERAL_FRAGMENT_MEMORY_H_
