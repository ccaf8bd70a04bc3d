#include "absl/log/check.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"
#include "tests/conformance/golden/digest.h"
#include "tests/conformance/kernel_test.h"
#include "tests/support/compute.h"

namespace treefold::test {
namespace {

// Compiled in, so that a test binary runs wherever it is copied.
constexpr char kGoldenText[] =
#include "tests/conformance/golden/golden_text.inc"
    ;

const golden::GoldenVectors& Vectors() {
  static const golden::GoldenVectors kVectors = [] {
    golden::GoldenVectors vectors;
    CHECK(google::protobuf::TextFormat::ParseFromString(kGoldenText, &vectors));
    return vectors;
  }();
  return kVectors;
}

bool IsOf(const golden::Digest& digest, const Method& method) {
  return digest.op() == method.op &&
         (digest.has_parameter() ? method.parameter == digest.parameter()
                                 : !method.parameter.has_value());
}

TREEFOLD_KERNEL_SUITE(Golden);

TEST_P(Golden, BitsHaveNotChanged) {
  const Method method = GetParam().method();
  int checked = 0;
  for (const golden::Vector& vector : Vectors().vector()) {
    if (vector.recipe().dtype() != GetParam().format.name) continue;
    for (const golden::Digest& digest : vector.digest()) {
      if (!IsOf(digest, method)) continue;
      EXPECT_EQ(DigestOf(Vectors(), vector.recipe(), method, Compute),
                digest.value())
          << vector.recipe().name();
      ++checked;
    }
  }
  EXPECT_GT(checked, 0) << "this kernel has no golden vector";
}

}  // namespace
}  // namespace treefold::test
