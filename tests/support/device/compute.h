// Makes calls through the C ABI, on the device of backend.h. Buffers touch a
// guard, and outputs and scratch start as poison. If the process crashes, it
// first prints the call that was running.

#ifndef TREEFOLD_TESTS_SUPPORT_DEVICE_COMPUTE_H_
#define TREEFOLD_TESTS_SUPPORT_DEVICE_COMPUTE_H_

#include <string_view>

#include "gtest/gtest.h"
#include "tests/support/data/call.h"

namespace treefold::test {

// Whether every target returns these types, shapes and bits, and writes nothing
// else.
testing::AssertionResult Gives(const Call& call, const Outputs& expected);

// Whether every target refuses the call, names this cause, and writes nothing.
testing::AssertionResult FailsWith(const Call& call, std::string_view cause);

// What the best target returns. Fails the test unless the others agree.
Outputs Compute(const Call& call);

}  // namespace treefold::test

#endif  // TREEFOLD_TESTS_SUPPORT_DEVICE_COMPUTE_H_
