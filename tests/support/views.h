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

// Owns the sizes that a TensorView borrows.
struct OwnedView {
  TensorView view() const {
    return {data, dtype, device, shape,
            strides.empty() ? nullptr : strides.data()};
  }

  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  void* data = nullptr;
  DType dtype = DType::kFloat32;
  Device device = {DeviceType::kCpu, 0};
};

inline Reduction ReductionOf(std::string_view op, const OwnedView& input,
                             const std::vector<int64_t>& axes,
                             bool keepdims = false) {
  return {std::ranges::find(Catalog(), op, &Op::name), input.view(),
          AxisSet::Of(axes, input.view().rank()).value(), keepdims};
}

inline auto IsError(absl::StatusCode code, std::string_view text) {
  return testing::AllOf(
      testing::Property(&absl::Status::code, code),
      testing::Property(&absl::Status::message, testing::HasSubstr(text)));
}

}  // namespace treefold

#endif  // TREEFOLD_TESTS_SUPPORT_VIEWS_H_
