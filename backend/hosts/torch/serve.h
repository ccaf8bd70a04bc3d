// torch's conventions for a reduction, in terms of the C ABI.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_SERVE_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_SERVE_H_

#include <cstdint>
#include <span>

#include "backend/hosts/torch/arguments.h"
#include "backend/hosts/torch/overrides.h"
#include "backend/hosts/torch/tensors.h"

namespace treefold::torch_plugin {

// Why a call is left to the stock kernel, or null if it was served. Valid until
// this thread's next call.
using Refusal = const char*;

// Fills the call's `out` tensors if it has them, and `results` if not. Refuses
// an invalid call with nothing written, so that stock raises its own error.
[[nodiscard]] Refusal Serve(const Override& row, int32_t op,
                            const Arguments& arguments,
                            std::span<OwnedTensor> results);

// Whether the call is a sum of bools into a new int64 tensor. torch's own
// gradients make these, as amax's does to count its ties.
bool CountsMask(const Override& row, const Arguments& arguments);

// Serves such a call exactly, from a float64 copy. Stock's kernel is faster.
[[nodiscard]] Refusal ServeCount(const Override& row, int32_t op,
                                 Arguments arguments,
                                 std::span<OwnedTensor> results);

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_SERVE_H_
