#include <cstdint>

#include "kernels/cuda/grid.h"
#include "kernels/cuda/label_kernels.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/row.h"
#include "kernels/cuda/variant.h"

namespace treefold::cuda {

template <class V>
__global__ void PickLabelsKernel(const Arguments __grid_constant__ arguments) {
  const int64_t row = RowOfLoneThread();
  if (row >= arguments.plan.num_rows) return;
  reinterpret_cast<V*>(arguments.scratch)[row] =
      Row<V>(arguments, row, /*writes=*/false).label().element;
}

template <class Bits>
__global__ void MergeLabelsKernel(const Arguments __grid_constant__ arguments) {
  const int64_t row = RowOfLoneThread();
  if (row >= arguments.plan.num_rows) return;
  const Gathered& gathered = arguments.gathered;
  Bits bits = 0;
  for (int64_t i = 0; i < gathered.num_shards; ++i) {
    bits |= reinterpret_cast<const Bits*>(gathered.partials +
                                          i * gathered.partial_bytes)[row];
  }
  reinterpret_cast<Bits*>(arguments.label_elements)[row] = bits;
}

template <class V>
LabelKernels LabelKernelsOf() {
  return {Erased(&PickLabelsKernel<V>), Erased(&MergeLabelsKernel<BitsOf<V>>)};
}

LabelKernels LabelKernelsFor(DType lanes) {
  return lanes == DType::kFloat32 ? LabelKernelsOf<float>()
                                  : LabelKernelsOf<double>();
}

}  // namespace treefold::cuda
