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

TREEFOLD_KERNEL_SUITE(Golden);

TEST_P(Golden, BitsHaveNotChanged) {
  golden::GoldenVectors vectors;
  ASSERT_TRUE(
      google::protobuf::TextFormat::ParseFromString(kGoldenText, &vectors));
  int checked = 0;
  for (const golden::Vector& vector : vectors.vector()) {
    if (vector.recipe().dtype() != GetParam().format.name) continue;
    for (const golden::Digest& digest : vector.digest()) {
      if (digest.op() != GetParam().op) continue;
      EXPECT_EQ(DigestOf(vectors, vector.recipe(), digest.op(), Compute),
                digest.value())
          << vector.recipe().name();
      ++checked;
    }
  }
  EXPECT_GT(checked, 0) << "this kernel has no golden vector";
}

}  // namespace
}  // namespace treefold::test
