// The kernel for floats that lie in aligned packs, or are broadcast along them.
// Each thread takes kFragmentLength neighbours.

#ifndef TREEFOLD_KERNELS_MAP_CUDA_PACKED_KERNEL_H_
#define TREEFOLD_KERNELS_MAP_CUDA_PACKED_KERNEL_H_

#include <cstdint>

#include "kernels/cuda/grid.h"
#include "kernels/cuda/memory/fragment.h"
#include "kernels/cuda/memory/pack.h"
#include "kernels/inline.h"
#include "kernels/map/cuda/arguments.h"
#include "kernels/map/cuda/element.h"
#include "kernels/math/type_choice.h"

namespace treefold::cuda {

// One input's part of a thread's elements. Loading is apart from widening, so
// that the loads of all the inputs are in flight together.
template <class V>
class PackedInput {
 public:
  TREEFOLD_INLINE void Load(const MapArguments& arguments, int input,
                            int64_t offset) {
    const MapArguments::Operand& operand = arguments.operands[input];
    is_constant_ =
        operand.data == nullptr || arguments.axes[0].strides[input] == 0;
    dtype_ = operand.dtype;
    number_ = static_cast<V>(operand.number);
    if (operand.data == nullptr) return;
    PlanTypes<V>::Visit(dtype_, [&]<class T>(T) {
      const T* first = reinterpret_cast<const T*>(operand.data) + offset;
      if (is_constant_) {
        number_ = Widen(LoadElement(first));
        return;
      }
      TREEFOLD_UNROLLED
      for (int i = 0; i < kFragmentLength / kPackLength<T>; ++i) {
        packs_[i] = LoadPack<Memory::kWritable>(
            reinterpret_cast<uintptr_t>(first + i * kPackLength<T>));
      }
    });
  }

  TREEFOLD_INLINE Fragment<V> Widened() const {
    if (is_constant_) return FragmentOf<V>([&](int /*i*/) { return number_; });
    return PlanTypes<V>::Visit(dtype_, [&]<class T>(T) {
      return FragmentOf<V>([&](int i) {
        return WidenAt<T>(packs_[i / kPackLength<T>], i % kPackLength<T>);
      });
    });
  }

 private:
  bool is_constant_;
  DType dtype_;
  V number_;
  Pack packs_[kFragmentLength / kPackLength<V>] = {};
};

template <class V>
TREEFOLD_INLINE void StorePacks(const MapArguments::Operand& operand,
                                int64_t offset, const Fragment<V>& fragment) {
  PlanTypes<V>::Visit(operand.dtype, [&]<class T>(T) {
    auto* const first = reinterpret_cast<RawOf<T>*>(operand.data) + offset;
    TREEFOLD_UNROLLED
    for (int done = 0; done < kFragmentLength; done += kPackLength<T>) {
      StorePack(first + done,
                NarrowToPack<T>([&](int i) { return fragment.at[done + i]; }),
                0, kPackLength<T>);
    }
  });
}

template <class F, class V>
__global__ void __launch_bounds__(kMapThreads)
    PackedMapKernel(const MapArguments __grid_constant__ arguments) {
  const int64_t first =
      arguments.first + ThreadInGrid<kMapThreads>() * kFragmentLength;
  if (first >= arguments.end) return;
  const Offsets<F> offsets = OffsetsOf<F>(arguments, first);

  PackedInput<V> packed[F::kInputs];
  Fragment<V> inputs[F::kInputs];
  Fragment<V> outputs[F::kOutputs];
  TREEFOLD_UNROLLED
  for (int i = 0; i < F::kInputs; ++i) {
    packed[i].Load(arguments, i, offsets.inputs[i]);
  }
  TREEFOLD_UNROLLED
  for (int i = 0; i < F::kInputs; ++i) inputs[i] = packed[i].Widened();
  ComputeFragments<F>(arguments, inputs, outputs);
  TREEFOLD_UNROLLED
  for (int i = 0; i < F::kOutputs; ++i) {
    StorePacks(arguments.operands[kFirstOutput + i], offsets.outputs[i],
               outputs[i]);
  }
}

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_MAP_CUDA_PACKED_KERNEL_H_
