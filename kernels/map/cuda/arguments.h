// A map on the GPU: plain data that the host fills in and the kernels read.

#ifndef TREEFOLD_KERNELS_MAP_CUDA_ARGUMENTS_H_
#define TREEFOLD_KERNELS_MAP_CUDA_ARGUMENTS_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "kernels/cuda/hardware.h"
#include "kernels/cuda/memory/divisor.h"
#include "kernels/plan/indexer.h"
#include "ops/dtype.h"
#include "ops/limits.h"

namespace treefold::cuda {

inline constexpr int kMapThreads = 256;

// The elements that a thread of the general kernel has in flight.
inline constexpr int kMapUnroll = 4;

// The one parameter of both kernels. MapPlan describes most of it.
struct MapArguments {
  struct Operand {
    std::byte* data;  // Null for a number from the host, which is this:
    double number;
    DType dtype;
  };

  // The elements of this launch, numbered in the order of the axes.
  int64_t first;
  int64_t end;
  Operand operands[kMaxOperands];
  double attributes[kMaxAttributes];
  int rank;
  Divisor sizes[kMaxAxes];
  Axis axes[kMaxAxes];
};
static_assert(sizeof(MapArguments) <= 4096);

// The __global__ functions of one map, for one accumulator.
struct MapKernels {
  std::string_view function;
  DType accumulator;
  const void* packed;
  const void* general;
};

}  // namespace treefold::cuda

#endif  // TREEFOLD_KERNELS_MAP_CUDA_ARGUMENTS_H_
