#ifndef TREEFOLD_TESTS_CONFORMANCE_GOLDEN_DIGEST_H_
#define TREEFOLD_TESTS_CONFORMANCE_GOLDEN_DIGEST_H_

#include <cstdint>
#include <string_view>

#include "tests/conformance/golden/golden.pb.h"
#include "tests/support/call.h"

namespace treefold::test {

// As golden.proto defines it, for the outputs that `compute` returns.
uint64_t DigestOf(const golden::GoldenVectors& vectors,
                  const golden::Recipe& recipe, std::string_view op,
                  Outputs (*compute)(const Call&));

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_CONFORMANCE_GOLDEN_DIGEST_H_
