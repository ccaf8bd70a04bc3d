// How a map is cut into panels on the CPU. No choice here changes a bit.

#ifndef TREEFOLD_KERNELS_MAP_CPU_SCHEDULE_H_
#define TREEFOLD_KERNELS_MAP_CPU_SCHEDULE_H_

#include <array>
#include <cstdint>

#include "kernels/cpu/sizes.h"
#include "kernels/map/plan.h"
#include "ops/dtype.h"

namespace treefold::cpu {

// Of all the tiles of a thread, which live on its stack.
inline constexpr int64_t kMapTileBytes = 2 * kL1Bytes;

// A panel is some lines. Each runs along the plan's first axis, and they follow
// one another along its second.
struct MapSchedule {
  enum class Route : uint8_t {
    kDirect,    // The loop reads or writes it where it lies.
    kConstant,  // The loop takes one number for each line.
    kTiled,     // It is copied or converted, to or from a tile.
  };

  DType element;  // Of the loop to run.
  std::array<Route, kMaxOperands> routes;
  int64_t tile_bytes;  // For each operand that is not direct.
  int64_t lines;       // Of a panel. Those at an edge may be smaller.
  int64_t length;
  // Whether the lines are so short that the loop takes them all as one.
  bool joins_lines;
  int threads;
};

// Also gives the plan a second axis: the one along which panels do best.
// `is_tuned` says whether there is a loop for the plan's dtype. There is always
// one for its accumulator.
MapSchedule MakeMapSchedule(MapPlan& plan, bool is_tuned, int cost,
                            int max_threads);

}  // namespace treefold::cpu

#endif  // TREEFOLD_KERNELS_MAP_CPU_SCHEDULE_H_
