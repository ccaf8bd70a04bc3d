// Prints the largest error of maps with one input, over all 2^32 float32
// values. Fails if any exceeds its bound. The arguments name ops; with none,
// all run.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backend/api/treefold.h"
#include "tests/conformance/map/map_ops.h"
#include "tests/conformance/map/textbook.h"
#include "tests/support/data/tensor.h"
#include "tests/support/device/attributes.h"

namespace treefold::test {
namespace {

// Of neighbouring floats, which are evenly spaced.
constexpr int kBlock = 2048;
using Block = std::array<float, kBlock>;

// In ulp. The search may miss the worst error by twice this.
constexpr double kResolution = 0.002;

// The formula would take minutes over every input. So it is evaluated at a few
// points of a block, and a parabola through them screens the other results. If
// no parabola fits, as for the sine of huge angles, each gets the formula.
class Search {
 public:
  Search(const MapOp& op, const std::vector<double>& attributes)
      : op_(treefold_find_op(std::string(op.name).c_str())),
        formula_(*FindMapFormula(op.name)),
        attributes_(NamedAttributes(op_, attributes)),
        arguments_(attributes) {
    arguments_.insert(arguments_.begin(), 0);
  }

  void CheckBlock(uint32_t first) {
    for (int i = 0; i < kBlock; ++i) x_[i] = std::bit_cast<float>(first + i);
    RunKernel();
    if (PassesScreen()) return;
    for (int i = 0; i < kBlock; ++i) {
      const double error = UlpError(y_[i], ExactAt(i), kFloat32);
      if (error <= worst_) continue;
      worst_ = error;
      worst_input_ = x_[i];
    }
  }

  double worst() const { return worst_; }
  float worst_input() const { return worst_input_; }

 private:
  void RunKernel() {
    const DLTensor input = ViewOf(kFloat32, shape_, strides_, x_.data());
    const DLTensor output = ViewOf(kFloat32, shape_, strides_, y_.data());
    const treefold_call call = {
        .abi_version = TREEFOLD_ABI_VERSION,
        .op = op_,
        .inputs = &input,
        .num_inputs = 1,
        .outputs = &output,
        .num_outputs = 1,
        .attributes = attributes_.data(),
        .num_attributes = static_cast<int32_t>(attributes_.size())};
    CHECK(treefold_run(&call, nullptr) == TREEFOLD_OK) << treefold_last_error();
  }

  ExactElement ExactAt(int i) {
    arguments_.front() = x_[i];
    return formula_.evaluate(arguments_).front();
  }

  // Whether no error in the block can be above the worst so far.
  bool PassesScreen() {
    const auto at = [&](int i) {
      return static_cast<double>(ExactAt(i).value);
    };
    constexpr int kMiddle = kBlock / 2;
    constexpr int kLast = kBlock - 1;
    const double first = at(0);
    const double last = at(kLast);
    if (!std::isfinite(static_cast<float>(first))) {
      const uint64_t bits = kFloat32.Encode(first);
      return kFloat32.Encode(last) == bits &&
             std::ranges::count(y_, bits, [](float y) {
               return std::bit_cast<uint32_t>(y);
             }) == kBlock;
    }

    const double slope = (at(kMiddle) - first) / kMiddle;
    const double bend = ((last - first) / kLast - slope) / (kLast - kMiddle);
    const auto parabola = [=](double i) {
      return first + i * (slope + bend * (i - kMiddle));
    };
    const double ulp = kFloat32.Ulp(
        first * last > 0 ? std::min(std::abs(first), std::abs(last)) : 0);
    for (const int i : {kBlock / 5, kBlock * 4 / 5}) {
      if (!(std::abs(parabola(i) - at(i)) <= kResolution / 2 * ulp))
        return false;
    }
    const double limit = (worst_ + kResolution) * ulp;
    int passed = 0;
    for (int i = 0; i < kBlock; ++i)
      passed += std::abs(y_[i] - parabola(i)) <= limit ? 1 : 0;
    return passed == kBlock;
  }

  int32_t op_;
  const MapFormula& formula_;
  std::vector<treefold_attribute> attributes_;
  std::vector<double> arguments_;
  Shape shape_ = {kBlock};
  std::vector<int64_t> strides_ = {1};
  Block x_;
  Block y_;
  double worst_ = 0;
  float worst_input_ = 0;
};

bool IsWithinBound(const MapOp& op, const std::vector<double>& attributes) {
  Search search(op, attributes);
  // An odd stride visits every block, and meets large errors early.
  for (uint32_t i = 0; i < (uint64_t{1} << 32) / kBlock; ++i)
    search.CheckBlock(i * 0x9e3779b9 * kBlock);
  const bool passes = search.worst() <= op.max_ulp;
  std::cout << absl::StrFormat("%s(%s): %.3f ulp at %.9g%s\n", op.name,
                               absl::StrJoin(attributes, ", "), search.worst(),
                               search.worst_input(),
                               passes ? "" : ", over its bound")
            << std::flush;
  return passes;
}

bool AreWithinBounds(std::vector<std::string_view> names) {
  if (names.empty()) {
    for (const MapOp& op : AllMapOps()) {
      if (op.num_inputs == 1) names.push_back(op.name);
    }
  }
  bool passes = true;
  for (const std::string_view name : names) {
    const auto op = std::ranges::find(AllMapOps(), name, &MapOp::name);
    QCHECK(op != AllMapOps().end() && op->num_inputs == 1)
        << name << " is not a map with one input";
    for (const std::vector<double>& attributes : AttributesToTry(*op, kFloat32))
      passes &= IsWithinBound(*op, attributes);
  }
  return passes;
}

}  // namespace
}  // namespace treefold::test

int main(int argc, char** argv) {
  return treefold::test::AreWithinBounds({argv + 1, argv + argc})
             ? EXIT_SUCCESS
             : EXIT_FAILURE;
}
