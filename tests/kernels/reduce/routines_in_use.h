#ifndef TREEFOLD_TESTS_KERNELS_CPU_EVERY_TARGET_H_
#define TREEFOLD_TESTS_KERNELS_CPU_EVERY_TARGET_H_

#include <array>
#include <cstdlib>
#include <string>
#include <string_view>

#include "gtest/gtest.h"
#include "kernels/cpu/family.h"
#include "kernels/cpu/targets.h"

TREEFOLD_FOR_EACH_TARGET(TREEFOLD_DECLARE_TABLE, extremes)
TREEFOLD_FOR_EACH_TARGET(TREEFOLD_DECLARE_TABLE, logits)
TREEFOLD_FOR_EACH_TARGET(TREEFOLD_DECLARE_TABLE, sums)

namespace treefold::cpu {

inline std::array<Tables, 3> SomeFamilies() {
  return {Tables{TREEFOLD_FOR_EACH_TARGET(TREEFOLD_NAME_TABLE, extremes)},
          Tables{TREEFOLD_FOR_EACH_TARGET(TREEFOLD_NAME_TABLE, logits)},
          Tables{TREEFOLD_FOR_EACH_TARGET(TREEFOLD_NAME_TABLE, sums)}};
}

inline const Routines& RoutinesInUse(std::string_view reducer, DType dtype) {
  for (const Tables& family : SomeFamilies()) {
    for (const Routines& routines : family[TargetInUse().value()]) {
      if (routines.reducer == reducer && routines.footprint.element == dtype) {
        return routines;
      }
    }
  }
  std::abort();
}

class EveryTarget : public testing::TestWithParam<std::string_view> {
 protected:
  static const Routines& RoutinesOf(std::string_view reducer, DType dtype) {
    EXPECT_TRUE(UseCpuTarget(GetParam()).ok());
    return RoutinesInUse(reducer, dtype);
  }
};

#define TREEFOLD_TARGET_SUITE(Name)              \
  using Name = EveryTarget;                      \
  INSTANTIATE_TEST_SUITE_P(                      \
      On, Name, testing::ValuesIn(CpuTargets()), \
      [](const auto& each) { return std::string(each.param); })

}  // namespace treefold::cpu

#endif  // TREEFOLD_TESTS_KERNELS_CPU_EVERY_TARGET_H_
