#ifndef TREEFOLD_TESTS_KERNELS_REDUCE_ROUTINES_IN_USE_H_
#define TREEFOLD_TESTS_KERNELS_REDUCE_ROUTINES_IN_USE_H_

#include <array>
#include <cstdlib>
#include <string>
#include <string_view>

#include "gtest/gtest.h"
#include "kernels/cpu/target_list.h"
#include "kernels/cpu/targets.h"
#include "kernels/reduce/cpu/routines.h"

TREEFOLD_DECLARE_TABLES(Routines, reduce_cpu_extremes)
TREEFOLD_DECLARE_TABLES(Routines, reduce_cpu_logits)
TREEFOLD_DECLARE_TABLES(Routines, reduce_cpu_sums)

namespace treefold::cpu {

inline std::array<Tables<Routines>, 3> SomeUnits() {
  return {{TREEFOLD_TABLES(reduce_cpu_extremes),
           TREEFOLD_TABLES(reduce_cpu_logits),
           TREEFOLD_TABLES(reduce_cpu_sums)}};
}

inline const Routines& RoutinesInUse(std::string_view reducer, DType dtype) {
  for (const Tables<Routines>& unit : SomeUnits()) {
    for (const Routines& routines : unit[TargetInUse().value()]) {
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

#endif  // TREEFOLD_TESTS_KERNELS_REDUCE_ROUTINES_IN_USE_H_
