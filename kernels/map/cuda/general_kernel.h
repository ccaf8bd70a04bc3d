// The kernel for any strides and types. Neighbouring threads take neighbouring
// elements of the first output, and each takes kMapUnroll in all.

#ifndef TREEFOLD_KERNELS_MAP_CUDA_GENERAL_KERNEL_H_
#define TREEFOLD_KERNELS_MAP_CUDA_GENERAL_KERNEL_H_

#include <cstdint>

#include "kernels/cuda/memory/fragment.h"
#include "kernels/cuda/memory/pack.h"
#include "kernels/inline.h"
#include "kernels/map/cuda/arguments.h"
#include "kernels/map/cuda/element.h"
#include "kernels/math/type_choice.h"

namespace treefold::cuda {

// offset(i) says where element i lies.
template <class V>
TREEFOLD_INLINE Fragment<V, kMapUnroll> LoadScattered(
    const MapArguments::Operand& operand, const auto& offset) {
  if (operand.data == nullptr) {
    return FragmentOf<V, kMapUnroll>(
        [&](int /*i*/) { return static_cast<V>(operand.number); });
  }
  return AnyType::Visit(operand.dtype, [&]<class T>(T) {
    const auto* const data = reinterpret_cast<const T*>(operand.data);
    return FragmentOf<V, kMapUnroll>([&](int i) {
      return static_cast<V>(
          Widen(LoadElement<Memory::kWritable>(data + offset(i))));
    });
  });
}

template <class F, class V>
__global__ void __launch_bounds__(kMapThreads)
    GeneralMapKernel(const MapArguments __grid_constant__ arguments) {
  const int64_t first = arguments.first +
                        int64_t{blockIdx.x} * (kMapThreads * kMapUnroll) +
                        threadIdx.x;
  if (first >= arguments.end) return;
  const auto exists = [&](int i) {
    return first + int64_t{i} * kMapThreads < arguments.end;
  };
  // Past the end, a thread reads its first element again, and writes nothing.
  Offsets<F> offsets[kMapUnroll];
  TREEFOLD_UNROLLED
  for (int i = 0; i < kMapUnroll; ++i) {
    offsets[i] =
        OffsetsOf<F>(arguments, first + (exists(i) ? i * kMapThreads : 0));
  }

  Fragment<V, kMapUnroll> inputs[F::kInputs];
  Fragment<V, kMapUnroll> outputs[F::kOutputs];
  TREEFOLD_UNROLLED
  for (int input = 0; input < F::kInputs; ++input) {
    inputs[input] = LoadScattered<V>(arguments.operands[input], [&](int i) {
      return offsets[i].inputs[input];
    });
  }
  ComputeFragments<F>(arguments, inputs, outputs);
  TREEFOLD_UNROLLED
  for (int output = 0; output < F::kOutputs; ++output) {
    const auto& operand = arguments.operands[kFirstOutput + output];
    PlanTypes<V>::Visit(operand.dtype, [&]<class T>(T) {
      TREEFOLD_UNROLLED
      for (int i = 0; i < kMapUnroll; ++i) {
        if (!exists(i)) break;
        StoreElement(
            reinterpret_cast<T*>(operand.data) + offsets[i].outputs[output],
            Narrow<T>(outputs[output].at[i]));
      }
    });
  }
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_MAP_CUDA_GENERAL_KERNEL_H_
