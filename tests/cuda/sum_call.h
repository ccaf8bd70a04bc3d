#ifndef TREEFOLD_TESTS_CUDA_SUM_CALL_H_
#define TREEFOLD_TESTS_CUDA_SUM_CALL_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "backend/api/treefold.h"

namespace treefold::test {

// Sums floats on a CUDA device, with no scratch to be had. Every stride is 1.
inline treefold_status SumOnCuda(int device, void* input, int64_t length,
                                 void* output, int rank = 1) {
  std::vector<int64_t> shape(rank, length);
  std::vector<int64_t> strides(rank, 1);
  const DLTensor in = {input,        {kDLCUDA, device}, rank, {kDLFloat, 32, 1},
                       shape.data(), strides.data()};
  const DLTensor out = {output, in.device, 0, in.dtype};
  const treefold_call call = {.abi_version = TREEFOLD_ABI_VERSION,
                              .op = treefold_find_op("sum"),
                              .inputs = &in,
                              .num_inputs = 1,
                              .outputs = &out,
                              .num_outputs = 1,
                              .num_axes = TREEFOLD_ALL_AXES};
  const treefold_resources resources = {
      .get_scratch = [](void*, size_t) -> void* { return nullptr; }};
  return treefold_run(&call, &resources);
}

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_CUDA_SUM_CALL_H_
