// What every kind's planner does to a call's axes.

#ifndef TREEFOLD_KERNELS_PLAN_OPERANDS_H_
#define TREEFOLD_KERNELS_PLAN_OPERANDS_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "kernels/plan/address.h"
#include "kernels/plan/indexer.h"
#include "ops/call.h"

namespace treefold {

// The tensors that a call was given, under the numbers of indexer.h.
class Operands {
 public:
  struct Operand {
    const TensorView* tensor;
    int number;
  };

  explicit Operands(const Call& call) {
    for (int i = 0; i < std::ssize(call.op->inputs); ++i) {
      if (call.inputs[i] != nullptr) Add(*call.inputs[i], i);
    }
    for (int i = 0; i < std::ssize(call.outputs); ++i) {
      Add(call.outputs[i], kFirstOutput + i);
    }
  }

  absl::Span<const Operand> all() const { return {operands_.data(), size_}; }

  // The address of the operand's first element, in the order that SortByAddress
  // left.
  void* address(int number) const { return addresses_[number]; }

  // Orders the axes, innermost first, by the strides of operand `key`, and
  // walks any whose stride there is negative from its other end.
  void SortByAddress(absl::Span<Axis> axes, int key) {
    for (Axis& axis : axes) {
      if (axis.strides[key] < 0) Reverse(axis);
    }
    if (axes.size() < 2) return;
    // Broadcast axes go outermost, which leaves the inner one contiguous.
    std::ranges::sort(axes, {}, [&](const Axis& axis) {
      return static_cast<uint64_t>(axis.strides[key] - 1);
    });
  }

  // Joins neighbours that step evenly in every operand, in place, and returns
  // how many axes are left. If there were none, it adds one of size 1.
  int Merge(absl::Span<Axis> axes) const {
    Axis* last = axes.data();
    if (axes.empty()) {
      *last = DenseAxis(1);
      return 1;
    }
    for (const Axis& axis : axes.subspan(1)) {
      if (Continues(*last, axis)) {
        last->size *= axis.size;
      } else {
        *++last = axis;
      }
    }
    return static_cast<int>(last - axes.data()) + 1;
  }

  // With a stride of 1 in every operand.
  Axis DenseAxis(int64_t size) const {
    Axis axis = {size};
    for (const Operand& operand : all()) axis.strides[operand.number] = 1;
    return axis;
  }

 private:
  void Add(const TensorView& tensor, int number) {
    operands_[size_++] = {&tensor, number};
    addresses_[number] = tensor.data;
  }

  void Reverse(Axis& axis) {
    for (const auto& [tensor, number] : all()) {
      addresses_[number] =
          MovedBy(addresses_[number], (axis.size - 1) * axis.strides[number] *
                                          Info(PartOf(tensor->dtype)).bytes);
      axis.strides[number] *= -1;
    }
  }

  bool Continues(const Axis& inner, const Axis& outer) const {
    return std::ranges::all_of(all(), [&](const Operand& operand) {
      return outer.strides[operand.number] ==
             inner.strides[operand.number] * inner.size;
    });
  }

  std::array<Operand, kMaxOperands> operands_;
  std::array<void*, kMaxOperands> addresses_;
  size_t size_ = 0;
};

}  // namespace treefold

#endif  // TREEFOLD_KERNELS_PLAN_OPERANDS_H_
