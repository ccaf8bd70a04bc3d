#include "kernels/cpu/targets.h"

#include <cstdlib>
#include <iostream>
#include <set>
#include <string_view>
#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/kernels/reduce/routines_in_use.h"
#include "tests/support/views.h"

namespace treefold::cpu {
namespace {

TEST(Targets, EndWithThePortableOne) {
  EXPECT_EQ(CpuTargets().back(), "portable");
}

TEST(Targets, HaveRoutinesOfTheirOwnAndOneFootprint) {
  for (const std::string_view reducer :
       {"reduce::Sum", "reduce::ArgMax", "reduce::Softmax",
        "reduce::Standardize"}) {
    std::set<const Routines*> seen;
    std::set<std::pair<int, int>> sizes;
    for (const std::string_view target : CpuTargets()) {
      ASSERT_TRUE(UseCpuTarget(target).ok());
      EXPECT_EQ(CpuTargetInUse().value(), target);
      const Routines& routines = RoutinesInUse(reducer, DType::kBFloat16);
      EXPECT_TRUE(seen.insert(&routines).second);
      sizes.emplace(routines.footprint.reducer_bytes,
                    routines.footprint.state_bytes);
    }
    EXPECT_EQ(sizes.size(), 1) << reducer;
  }
}

TEST(Targets, RefuseAnUnknownNameAndStayAsTheyWere) {
  const std::string_view before = CpuTargetInUse().value();
  EXPECT_THAT(UseCpuTarget("mmx"),
              IsError(absl::StatusCode::kInvalidArgument, "'mmx'"));
  EXPECT_EQ(CpuTargetInUse().value(), before);
}

// The variable is read once, so each case starts the program afresh.
void ExpectWithVariable(const char* value, const std::string& outcome) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  setenv("TREEFOLD_CPU_TARGET", value, /*replace=*/1);
  const auto report = [] {
    std::cerr << CpuTargetInUse().value_or("none") << ": "
              << TargetInUse().status();
    std::exit(0);
  };
  EXPECT_EXIT(report(), testing::ExitedWithCode(0), outcome);
  unsetenv("TREEFOLD_CPU_TARGET");
}

TEST(TargetVariable, PicksATarget) {
  ExpectWithVariable("portable", "portable: OK");
}

TEST(TargetVariable, MeansTheBestIfEmpty) {
  ExpectWithVariable("", std::string(CpuTargets().front()) + ": OK");
}

TEST(TargetVariable, FailsEveryCallIfWrong) {
  ExpectWithVariable("mmx", "none: .*TREEFOLD_CPU_TARGET.*'mmx'.*portable");
}

}  // namespace
}  // namespace treefold::cpu
