#include "kernels/map/cpu/driver.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "kernels/cpu/copier.h"
#include "kernels/cpu/huge_pages.h"
#include "kernels/cpu/share_out.h"

namespace treefold::cpu {
namespace {

using Route = MapSchedule::Route;

// One thread's panels, and its tiles.
class PanelWorker {
 public:
  PanelWorker(const MapPlan& plan, const MapSchedule& schedule,
              const MapRoutine& routine)
      : plan_(plan), schedule_(schedule), routine_(routine) {
    std::byte* next = storage_;
    plan.ForEachOperand([&](int i) {
      tiles_[i] = {next};
      if (schedule.routes[i] != Route::kDirect) next += schedule.tile_bytes;
    });
  }

  // The panel that starts at this element of this line. `plane` counts through
  // the axes after the second.
  void Compute(int64_t plane, int64_t line, int64_t first) {
    lines_ = std::min(schedule_.lines, plan_.axes[1].size - line);
    length_ = std::min(schedule_.length, plan_.axes[0].size - first);
    MapPanel panel;
    panel.lines = schedule_.joins_lines ? 1 : lines_;
    panel.length = schedule_.joins_lines ? lines_ * length_ : length_;
    panel.attributes = plan_.attributes;

    const std::array<int64_t, kMaxOperands> offsets = OffsetsOf(plane);
    std::array<Matrix, kMaxOperands> memory;
    plan_.ForEachOperand([&](int i) {
      memory[i] = Locate(i, offsets[i], line, first);
      const Route route = schedule_.routes[i];
      if (i < kFirstOutput) panel.is_constant[i] = route == Route::kConstant;
      panel.operands[i] = route == Route::kDirect
                              ? Lines{memory[i].data, memory[i].outer_stride}
                          : i < kFirstOutput ? Gather(i, memory[i])
                                             : Lines{tiles_[i].data, length_};
    });
    routine_.loop(panel);

    for (int i = kFirstOutput; i < kFirstOutput + plan_.num_outputs; ++i) {
      if (schedule_.routes[i] == Route::kDirect) continue;
      const Copier copier(*routine_.copy_table, schedule_.element, plan_.dtype);
      copier({tiles_[i].data, length_, 1}, memory[i], lines_, length_);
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

  // Each operand's offset at the start of a plane, with one division an axis.
  std::array<int64_t, kMaxOperands> OffsetsOf(int64_t plane) const {
    std::array<int64_t, kMaxOperands> offsets = {};
    for (const Axis* axis = plan_.axes + 2; plane != 0; ++axis) {
      const int64_t position = plane % axis->size;
      plane /= axis->size;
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
      const Copier copier(*routine_.copy_table, stored, wanted);
      copier(memory, {tile.data, length, 1}, lines, length);
      tile = {tile.data, memory.data, lines, length};
    }
    return {tile.data, lines_are_alike ? 0 : length};
  }

  const MapPlan& plan_;
  const MapSchedule& schedule_;
  const MapRoutine& routine_;
  int64_t lines_;  // Of the panel at hand.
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
  const int64_t per_plane =
      per_line * CeilDiv(plan.axes[1].size, schedule.lines);
  int64_t panels = per_plane;
  for (const Axis& axis : plan.used_axes().subspan(2)) panels *= axis.size;

  ShareOut(workers, schedule.threads, panels,
           [&](int64_t /*task*/, int64_t first, int64_t end) {
             PanelWorker worker(plan, schedule, routine);
             for (int64_t i = first; i < end; ++i) {
               const int64_t within = i % per_plane;
               worker.Compute(i / per_plane, within / per_line * schedule.lines,
                              within % per_line * schedule.length);
             }
           });
}

}  // namespace treefold::cpu
