#include "kernels/map/cpu/schedule.h"

#include <algorithm>
#include <cstdlib>

#include "kernels/cpu/lines.h"

namespace treefold::cpu {
namespace {

using Route = MapSchedule::Route;

// Enough to hide the cost of finding a panel and calling its loop.
constexpr int64_t kPanelElements = 1 << 14;

// A panel of fewer elements spends most of its time on those two.
constexpr int64_t kSmallPanelElements = 256;

// Shorter lines would leave many lanes idle.
constexpr int64_t kMinLineLength = 2 * int64_t{kMaxLanes};

// A transposed operand then uses whole cache lines, even of 16-bit elements.
constexpr int64_t kTransposedLines = 32;

// Whether some operand is contiguous along `axis`, and scattered along lines.
bool TransposesAlong(const MapPlan& plan, const Axis& axis) {
  bool found = false;
  plan.ForEachOperand([&](int i) {
    found |= axis.strides[i] == 1 && std::abs(plan.axes[0].strides[i]) > 1;
  });
  return found;
}

void ChooseSecondAxis(MapPlan& plan) {
  if (plan.rank == 1) plan.axes[plan.rank++] = {1};
  if (plan.rank == 2) return;
  const std::span<Axis> outer(plan.axes + 1, plan.rank - 1);
  auto best = std::ranges::find_if(
      outer, [&](const Axis& axis) { return TransposesAlong(plan, axis); });
  if (best == outer.end()) best = outer.begin();
  if (plan.axes[0].size * best->size < kSmallPanelElements) {
    best = std::ranges::max_element(outer, {}, &Axis::size);
  }
  std::rotate(outer.begin(), best, best + 1);
}

// Sets the element type, the routes and the size of a tile. Returns whether any
// operand is tiled.
bool ChooseRoutes(const MapPlan& plan, bool is_tuned, MapSchedule& schedule) {
  const Axis& along = plan.axes[0];
  const Axis& across = plan.axes[1];
  const auto is_constant = [&](int i) {
    return along.strides[i] == 0 &&
           (!schedule.joins_lines || across.strides[i] == 0);
  };
  // No input may be rounded on its way to the loop.
  for (int i = 0; i < plan.num_inputs; ++i) {
    is_tuned &= is_constant(i) || plan.operands[i].dtype == plan.dtype;
  }
  schedule.element = is_tuned ? plan.dtype : Info(plan.dtype).accumulator;

  int tiles = 0;
  bool has_tiled = false;
  plan.ForEachOperand([&](int i) {
    const bool is_direct =
        plan.operands[i].dtype == schedule.element && along.strides[i] == 1 &&
        (!schedule.joins_lines || across.strides[i] == along.size);
    schedule.routes[i] = is_direct        ? Route::kDirect
                         : is_constant(i) ? Route::kConstant
                                          : Route::kTiled;
    tiles += is_direct ? 0 : 1;
    has_tiled |= schedule.routes[i] == Route::kTiled;
  });
  schedule.tile_bytes =
      kMapTileBytes >> std::bit_width(std::max(tiles, 2) - 1U);
  return has_tiled;
}

}  // namespace

MapSchedule MakeMapSchedule(MapPlan& plan, bool is_tuned, int cost,
                            int max_threads) {
  ChooseSecondAxis(plan);
  const Axis& along = plan.axes[0];
  const Axis& across = plan.axes[1];
  MapSchedule schedule;
  schedule.joins_lines = along.size < kMinLineLength && across.size > 1;
  const bool has_tiled = ChooseRoutes(plan, is_tuned, schedule);

  const int64_t grains = std::min(plan.count, kGrain << 20) * cost / kGrain;
  schedule.threads =
      static_cast<int>(std::clamp<int64_t>(grains, 1, max_threads));
  int64_t elements = has_tiled
                         ? schedule.tile_bytes / Info(schedule.element).bytes
                         : kPanelElements;
  if (schedule.threads > 1) {
    const int64_t part = plan.count / (schedule.threads * kPartsPerThread);
    elements = std::clamp(BitFloor(part), kSmallPanelElements, elements);
  }

  const int64_t least_lines =
      has_tiled && !schedule.joins_lines && TransposesAlong(plan, across)
          ? BitFloor(std::min(
                {across.size, kTransposedLines, elements / kMinLineLength}))
          : 1;
  schedule.length = std::min(along.size, elements / least_lines);
  // A constant operand has a number in its tile for each line.
  const int64_t most_lines =
      has_tiled ? elements : schedule.tile_bytes / int64_t{sizeof(double)};
  schedule.lines =
      across.size == 1
          ? 1
          : std::min({across.size, elements / schedule.length, most_lines});
  return schedule;
}

}  // namespace treefold::cpu
