#ifndef TREEFOLD_TESTS_CONFORMANCE_GOLDEN_DIGEST_H_
#define TREEFOLD_TESTS_CONFORMANCE_GOLDEN_DIGEST_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "backend/golden/vectors.h"
#include "tests/support/data/call.h"
#include "tests/support/reference/oracle.h"

namespace treefold::test {

// As golden.proto defines it, for the outputs that `compute` returns.
uint64_t DigestOf(std::span<const golden::Reduction> reductions,
                  const golden::Recipe& recipe, const Method& method,
                  Outputs (*compute)(const Call&));

uint64_t DigestOfMap(const golden::Recipe& recipe, std::string_view op,
                     int num_inputs, Outputs (*compute)(const Call&));

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_CONFORMANCE_GOLDEN_DIGEST_H_
