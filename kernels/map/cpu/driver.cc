#include "kernels/map/cpu/driver.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "kernels/cpu/huge_pages.h"
#include "kernels/cpu/mover.h"
#include "kernels/cpu/share_out.h"

namespace treefold::cpu {
namespace {

using Route = MapSchedule::Route;

// One thread's blocks, and its tiles.
class BlockWorker {
 public:
  BlockWorker(const MapPlan& plan, const MapSchedule& schedule,
              const MapRoutine& routine)
      : plan_(plan), schedule_(schedule), routine_(routine) {
    std::byte* next = storage_;
    plan.ForEachOperand([&](int i) {
      tiles_[i] = {next};
      if (schedule.routes[i] != Route::kDirect) next += schedule.tile_bytes;
    });
  }

  // The block that starts at this element of this line. `slab` counts through
  // the axes after the second.
  void Compute(int64_t slab, int64_t line, int64_t first) {
    lines_ = std::min(schedule_.lines, plan_.axes[1].size - line);
    length_ = std::min(schedule_.length, plan_.axes[0].size - first);
    MapBlock block;
    block.lines = schedule_.joins_lines ? 1 : lines_;
    block.length = schedule_.joins_lines ? lines_ * length_ : length_;
    block.attributes = plan_.attributes;

    const std::array<int64_t, kMaxOperands> offsets = OffsetsOf(slab);
    std::array<Matrix, kMaxOperands> memory;
    plan_.ForEachOperand([&](int i) {
      memory[i] = Locate(i, offsets[i], line, first);
      const Route route = schedule_.routes[i];
      if (i < kFirstOutput) block.is_constant[i] = route == Route::kConstant;
      block.operands[i] = route == Route::kDirect
                              ? Lines{memory[i].data, memory[i].outer_stride}
                          : i < kFirstOutput ? Gather(i, memory[i])
                                             : Lines{tiles_[i].data, length_};
    });
    routine_.loop(block);

    for (int i = kFirstOutput; i < kFirstOutput + plan_.num_outputs; ++i) {
      if (schedule_.routes[i] == Route::kDirect) continue;
      const Mover mover(*routine_.movers, schedule_.element, plan_.dtype);
      mover({tiles_[i].data, length_, 1}, memory[i], lines_, length_);
    }
  }

 private:
  struct Tile {
    std::byte* data;
    // What it holds, so that a broadcast input is gathered once.
    const std::byte* source = nullptr;
    int64_t lines = 0;
    int64_t length = 0;
  };

  // Each operand's offset at the start of a slab, with one division an axis.
  std::array<int64_t, kMaxOperands> OffsetsOf(int64_t slab) const {
    std::array<int64_t, kMaxOperands> offsets = {};
    for (const Axis* axis = plan_.axes + 2; slab != 0; ++axis) {
      const int64_t position = slab % axis->size;
      slab /= axis->size;
      for (int i = 0; i < kMaxOperands; ++i) {
        offsets[i] += position * axis->strides[i];
      }
    }
    return offsets;
  }

  Matrix Locate(int operand, int64_t offset, int64_t line,
                int64_t first) const {
    const int64_t along = plan_.axes[0].strides[operand];
    const int64_t across = plan_.axes[1].strides[operand];
    offset += line * across + first * along;
    const MapPlan::Operand& whole = plan_.operands[operand];
    return {
        static_cast<std::byte*>(whole.data) + offset * Info(whole.dtype).bytes,
        across, along};
  }

  Lines Gather(int input, Matrix memory) {
    const DType stored = plan_.operands[input].dtype;
    const bool is_constant = schedule_.routes[input] == Route::kConstant;
    const DType wanted =
        is_constant ? Info(plan_.dtype).accumulator : schedule_.element;
    if (is_constant && stored == wanted) {
      return {memory.data, memory.outer_stride};
    }

    const bool lines_are_alike =
        memory.outer_stride == 0 && (is_constant || !schedule_.joins_lines);
    const int64_t lines = lines_are_alike ? 1 : lines_;
    const int64_t length = is_constant ? 1 : length_;
    Tile& tile = tiles_[input];
    if (tile.source != memory.data || tile.lines < lines ||
        tile.length != length) {
      const Mover mover(*routine_.movers, stored, wanted);
      mover(memory, {tile.data, length, 1}, lines, length);
      tile = {tile.data, memory.data, lines, length};
    }
    return {tile.data, lines_are_alike ? 0 : length};
  }

  const MapPlan& plan_;
  const MapSchedule& schedule_;
  const MapRoutine& routine_;
  int64_t lines_;  // Of the block at hand.
  int64_t length_;
  std::array<Tile, kMaxOperands> tiles_;
  alignas(kVectorBytes) std::byte storage_[kMapTileBytes];
};

}  // namespace

void DriveMap(const MapPlan& plan, const MapSchedule& schedule,
              const MapRoutine& routine, const Workers& workers) {
  for (int i = kFirstOutput; i < kFirstOutput + plan.num_outputs; ++i) {
    AskForHugePages(plan.operands[i].data, plan.dtype, plan.used_axes(), i);
  }
  const int64_t per_line = CeilDiv(plan.axes[0].size, schedule.length);
  const int64_t per_slab =
      per_line * CeilDiv(plan.axes[1].size, schedule.lines);
  int64_t blocks = per_slab;
  for (const Axis& axis : plan.used_axes().subspan(2)) blocks *= axis.size;

  ShareOut(workers, schedule.threads, blocks,
           [&](int64_t /*task*/, int64_t first, int64_t end) {
             BlockWorker worker(plan, schedule, routine);
             for (int64_t i = first; i < end; ++i) {
               const int64_t within = i % per_slab;
               worker.Compute(i / per_slab, within / per_line * schedule.lines,
                              within % per_line * schedule.length);
             }
           });
}

}  // namespace treefold::cpu
