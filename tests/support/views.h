// Shorthand for tests of the library's inner layers.

#ifndef TREEFOLD_TESTS_SUPPORT_VIEWS_H_
#define TREEFOLD_TESTS_SUPPORT_VIEWS_H_

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "ops/catalog.h"
#include "ops/inference.h"
#include "ops/tensor_view.h"

namespace treefold {

// Owns a TensorView, and the sizes that it borrows.
struct OwnedView {
  const TensorView& view() const {
    latest = {data, dtype, device, shape,
              strides.empty() ? nullptr : strides.data()};
    return latest;
  }

  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  void* data = nullptr;
  DType dtype = DType::kFloat32;
  Device device = {DeviceType::kCpu, 0};
  mutable TensorView latest = {};  // For a Reduction to point to.
};

inline const Op& OpNamed(std::string_view name) {
  return *std::ranges::find(Catalog(), name, &Op::name);
}

// It borrows `input` and `others`. Inputs that are null are absent.
inline Reduction ReductionOf(std::string_view op, const OwnedView& input,
                             const std::vector<int64_t>& axes,
                             bool keepdims = false,
                             const std::vector<const OwnedView*>& others = {}) {
  Reduction reduction = {.op = &OpNamed(op),
                         .inputs = {&input.view()},
                         .axes = AxisSet::Of(axes, input.view().rank()).value(),
                         .keepdims = keepdims,
                         .parameter = OpNamed(op).default_parameter};
  for (size_t i = 0; i < others.size(); ++i) {
    if (others[i] != nullptr) reduction.inputs[i + 1] = &others[i]->view();
  }
  return reduction;
}

inline auto IsError(absl::StatusCode code, std::string_view text) {
  return testing::AllOf(
      testing::Property(&absl::Status::code, code),
      testing::Property(&absl::Status::message, testing::HasSubstr(text)));
}

}  // namespace treefold

#endif  // TREEFOLD_TESTS_SUPPORT_VIEWS_H_
