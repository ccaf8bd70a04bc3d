// No reduction enters the catalog without what the other tests need to check
// it.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/support/reference/ops.h"

namespace treefold::test {
namespace {

constexpr const char* kTable = "tests/support/reference/ops.cc";

size_t NumElementInputs(const Signature& signature) {
  return 1 + std::ranges::count_if(signature.others,
                                   &Signature::Input::is_for_each_element);
}

// Whether the oracle gives other results for a row with `filler` after it, in
// every input.
bool ChangesAResult(const Reference& op, std::vector<double> values,
                    double filler) {
  const size_t live = values.size();
  const auto results = [&] {
    std::vector<std::vector<uint64_t>> all;
    const Tensor row = Tensor::Of(kFloat32, {std::ssize(values)}, values);
    Call call = {.op = op.name, .input = row, .axes = {0}};
    for (const Signature::Input& input : op.signature.others) {
      // Unlike the first input, or a difference of the two would be 0.
      std::vector<double> other = values;
      std::rotate(other.data(), other.data() + 1, other.data() + live);
      call.others.emplace_back(input.is_for_each_element()
                                   ? Tensor::Of(kFloat32, row.shape(), other)
                                   : Tensor::Full(kInt64, {}, 1));
    }
    for (const Tensor& output : Oracle(call)) {
      std::vector<uint64_t>& bits = all.emplace_back(output.Read());
      bits.resize(std::min(live, bits.size()));
    }
    return all;
  };
  const auto unpadded = results();
  values.push_back(filler);
  return results() != unpadded;
}

TEST(EveryReduction, HasAReference) {
  for (const std::string& op : Reductions()) {
    EXPECT_EQ(std::ranges::count(References(), op, &Reference::name), 1)
        << "Add an entry for " << op << " to " << kTable
        << ", with its .definition, .bound and .padding.";
  }
}

TEST(EveryReduction, HasAnAccuracyBound) {
  for (const Reference& op : References()) {
    EXPECT_TRUE(op.bound.formula)
        << "Give " << op.name << " a .bound in " << kTable
        << ": its textbook formula and the error that is allowed, or Exact().";
  }
}

TEST(EveryReduction, SaysHowItsRowsArePadded) {
  for (const Reference& op : References()) {
    if (op.padding.place == Padding::Place::kNowhere) continue;
    EXPECT_TRUE(op.padding.place != Padding::Place::kUnstated &&
                op.padding.values.size() == NumElementInputs(op.signature))
        << "Give " << op.name << " a .padding in " << kTable
        << ": After() or BeforeOrAfter(), with a value for each of its "
        << NumElementInputs(op.signature)
        << " inputs of the row's length, or no_padding if every value changes "
           "a result.";
  }
}

TEST(EveryReduction, ThatClaimsToHaveNoPaddingHasNone) {
  for (const Reference& op : References()) {
    if (op.padding.place != Padding::Place::kNowhere) continue;
    for (const double filler : {0.0, 1.0, HUGE_VAL, -HUGE_VAL, std::nan("")}) {
      EXPECT_TRUE(ChangesAResult(op, {0.75, 3, 2.5}, filler) ||
                  ChangesAResult(op, {-0.75, -3, -2.5}, filler))
          << "Give " << op.name << " the padding " << filler << " in "
          << kTable;
    }
  }
}

}  // namespace
}  // namespace treefold::test
