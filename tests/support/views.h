// Shorthand for tests of the library's inner layers.

#ifndef TREEFOLD_TESTS_SUPPORT_VIEWS_H_
#define TREEFOLD_TESTS_SUPPORT_VIEWS_H_

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "ops/call.h"
#include "ops/catalog.h"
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
  mutable TensorView latest = {};  // For a Call to point to.
};

inline const Op& OpNamed(std::string_view name) {
  return *std::ranges::find(Catalog(), name, &Op::name);
}

// It borrows `input` and `others`. Inputs that are null are absent.
inline Call CallOf(std::string_view op, const OwnedView& input,
                   const std::vector<int64_t>& axes, bool keepdims = false,
                   const std::vector<const OwnedView*>& others = {}) {
  Call call(OpNamed(op));
  call.inputs[0] = &input.view();
  for (size_t i = 0; i < others.size(); ++i) {
    if (others[i] != nullptr) call.inputs[i + 1] = &others[i]->view();
  }
  EXPECT_EQ(SettleShape(call), absl::OkStatus());
  call.axes = AxisSet::Of(axes, call.rank()).value();
  call.keepdims = keepdims;
  CheckCall(call).IgnoreError();  // Some tests are of its errors.
  return call;
}

// The call borrows `output` too.
inline Call WithOutput(Call call, const TensorView& output) {
  call.outputs = {&output, 1};
  return call;
}

inline auto IsError(absl::StatusCode code, std::string_view text) {
  return testing::AllOf(
      testing::Property(&absl::Status::code, code),
      testing::Property(&absl::Status::message, testing::HasSubstr(text)));
}

}  // namespace treefold

#endif  // TREEFOLD_TESTS_SUPPORT_VIEWS_H_
