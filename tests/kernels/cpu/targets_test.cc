#include "kernels/cpu/targets.h"

#include <cstdlib>
#include <iostream>
#include <set>
#include <string_view>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "kernels/cpu/dispatch.h"
#include "tests/support/views.h"

namespace treefold::cpu {
namespace {

TEST(Targets, EndWithThePortableOne) {
  EXPECT_EQ(CpuTargets().back(), "portable");
}

TEST(Targets, HaveRoutinesOfTheirOwnAndOneFootprint) {
  for (int reducer = 0; reducer < std::ssize(kReducerNames); ++reducer) {
    for (const DType dtype : kElementTypes) {
      std::set<const Routines*> seen;
      for (const std::string_view target : CpuTargets()) {
        ASSERT_TRUE(UseCpuTarget(target).ok());
        EXPECT_EQ(CpuTargetInUse().value(), target);
        const Routines* routines = RoutinesInUse(reducer, dtype).value();
        EXPECT_TRUE(seen.insert(routines).second);
        EXPECT_EQ(routines->footprint.element_bytes, Info(dtype).bytes);
        EXPECT_TRUE(routines->footprint == FootprintOf(reducer, dtype));
      }
    }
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
              << RoutinesInUse(0, DType::kFloat32).status();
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
