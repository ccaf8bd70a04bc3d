#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "gtest/gtest.h"
#include "kernels/cpu/lines.h"
#include "tests/kernels/reduce/routines_in_use.h"

namespace treefold::cpu {
namespace {

// Transposes lines with `gap` unused elements after each, on both sides.
template <class U>
void ExpectTranspose(const Routines& routines, int64_t lines, int64_t length,
                     int64_t gap) {
  std::vector<U> from(lines * (length + gap));
  std::iota(from.begin(), from.end(), 1);
  std::vector<U> expected(length * (lines + gap));
  std::vector<U> to = expected;
  for (int64_t line = 0; line < lines; ++line) {
    for (int64_t i = 0; i < length; ++i) {
      expected[i * (lines + gap) + line] = from[line * (length + gap) + i];
    }
  }
  routines.copy_table->copies[std::countr_zero(sizeof(U))](
      {reinterpret_cast<std::byte*>(from.data()), length + gap, 1},
      {reinterpret_cast<std::byte*>(to.data()), 1, lines + gap}, lines, length);
  EXPECT_TRUE(to == expected) << lines << " x " << length << " of " << sizeof(U)
                              << " bytes, gap " << gap;
}

TREEFOLD_TARGET_SUITE(Copies);

TEST_P(Copies, TransposeEveryShortSideAndLeaveGapsAlone) {
  const Routines& routines = RoutinesOf("reduce::Sum", DType::kFloat32);
  for (int64_t side = 1; side <= kMaxInterleaved + 2; ++side) {
    for (const int64_t other : {1, 7, 8, 9, 31, 32, 33, 100}) {
      for (const int64_t gap : {0, 3}) {
        for (const auto expect :
             {ExpectTranspose<uint8_t>, ExpectTranspose<uint16_t>,
              ExpectTranspose<uint32_t>, ExpectTranspose<uint64_t>}) {
          expect(routines, side, other, gap);
          expect(routines, other, side, gap);
        }
      }
    }
  }
}

}  // namespace
}  // namespace treefold::cpu
