#ifndef TREEFOLD_TESTS_KERNELS_CPU_EVERY_TARGET_H_
#define TREEFOLD_TESTS_KERNELS_CPU_EVERY_TARGET_H_

#include <algorithm>
#include <string>
#include <string_view>

#include "gtest/gtest.h"
#include "kernels/cpu/dispatch.h"
#include "kernels/cpu/targets.h"

namespace treefold::cpu {

inline int ReducerNumber(std::string_view name) {
  return static_cast<int>(std::ranges::find(kReducerNames, name) -
                          kReducerNames.begin());
}

class EveryTarget : public testing::TestWithParam<std::string_view> {
 protected:
  static const Routines& RoutinesOf(std::string_view reducer, DType dtype) {
    EXPECT_TRUE(UseCpuTarget(GetParam()).ok());
    return *RoutinesInUse(ReducerNumber(reducer), dtype).value();
  }
};

#define TREEFOLD_TARGET_SUITE(Name)              \
  using Name = EveryTarget;                      \
  INSTANTIATE_TEST_SUITE_P(                      \
      On, Name, testing::ValuesIn(CpuTargets()), \
      [](const auto& each) { return std::string(each.param); })

}  // namespace treefold::cpu

#endif  // TREEFOLD_TESTS_KERNELS_CPU_EVERY_TARGET_H_
