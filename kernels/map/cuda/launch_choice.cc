#include "kernels/map/cuda/launch_choice.h"

#include <algorithm>
#include <cstring>

#include "kernels/math/type_choice.h"

namespace treefold::cuda {
namespace {

// With fewer, a second launch for the last few costs more than packs gain.
constexpr int64_t kLeastForTwoLaunches = 1 << 18;

bool SuitsPackedKernel(const MapPlan& plan, int number) {
  const MapPlan::Operand& operand = plan.operands[number];
  if (operand.is_host_number) return true;
  const DTypeInfo& info = Info(operand.dtype);
  if (info.accumulator != Info(plan.dtype).accumulator) return false;
  const int64_t stride = plan.axes[0].strides[number];
  if (stride == 0) return true;
  const auto keeps_alignment = [&](const Axis& axis) {
    return axis.strides[number] * info.bytes % kPackBytes == 0;
  };
  return stride == 1 &&
         reinterpret_cast<uintptr_t>(operand.data) % kPackBytes == 0 &&
         std::ranges::all_of(plan.used_axes().subspan(1), keeps_alignment);
}

// As the accumulator has it, so that it is rounded once.
double HostNumber(const MapPlan::Operand& operand, DType accumulator) {
  return AnyType::Visit(operand.dtype, [&]<class T>(T element) -> double {
    std::memcpy(&element, operand.data, sizeof(T));
    return accumulator == DType::kFloat32 ? Convert<float>(element)
                                          : Convert<double>(element);
  });
}

}  // namespace

int64_t PackedElements(const MapPlan& plan) {
  const int64_t left_over = plan.axes[0].size % kFragmentLength;
  bool suits =
      left_over == 0 || (plan.rank == 1 && plan.count >= kLeastForTwoLaunches);
  plan.ForEachOperand([&](int i) { suits &= SuitsPackedKernel(plan, i); });
  return suits ? plan.count - left_over : 0;
}

MapArguments MapArgumentsOf(const MapPlan& plan) {
  MapArguments arguments;
  arguments.first = 0;
  arguments.end = plan.count;
  plan.ForEachOperand([&](int i) {
    const MapPlan::Operand& operand = plan.operands[i];
    arguments.operands[i] = {static_cast<std::byte*>(operand.data), 0,
                             operand.dtype};
    if (operand.is_host_number) {
      arguments.operands[i].data = nullptr;
      arguments.operands[i].number =
          HostNumber(operand, Info(plan.dtype).accumulator);
    }
  });
  std::ranges::copy(plan.attributes, arguments.attributes);
  arguments.rank = plan.rank;
  std::ranges::copy(plan.used_axes(), arguments.axes);
  for (int i = 0; i < plan.rank - 1; ++i) {
    arguments.sizes[i] = Divisor::Of(plan.axes[i].size);
  }
  return arguments;
}

}  // namespace treefold::cuda
