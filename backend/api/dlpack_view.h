#ifndef TREEFOLD_BACKEND_API_DLPACK_VIEW_H_
#define TREEFOLD_BACKEND_API_DLPACK_VIEW_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dlpack/dlpack.h"
#include "ops/dtype.h"
#include "ops/tensor_view.h"

namespace treefold {

// Checks all but the data pointer, the sizes and the strides. `view` borrows
// from `tensor`.
absl::Status FromDLPack(const DLTensor& tensor, TensorView& view);

absl::StatusOr<Device> FromDLPack(DLDevice device);
absl::StatusOr<DType> FromDLPack(DLDataType type);

}  // namespace treefold

#endif  // TREEFOLD_BACKEND_API_DLPACK_VIEW_H_
