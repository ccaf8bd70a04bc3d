// The checks and the types of a map.

#include "ops/kinds/errors.h"
#include "ops/message.h"

namespace treefold {
namespace {

absl::Status Check(const Call& call) {
  if (call.axes.size() != 0 && call.axes.size() != call.rank()) {
    return absl::InvalidArgumentError(
        Message("%s works on each element, and takes no axes", call.op->name));
  }
  for (int i = 0; i < std::ssize(call.op->inputs); ++i) {
    if (IsComplex(call.inputs[i]->dtype)) {
      return WrongInputType(call, i, "real");
    }
  }
  return absl::OkStatus();
}

}  // namespace

constinit const KindRules kMapRules = {
    .name = "map",
    .runs_in_place = true,
    .takes_host_numbers = true,
    .check = Check,
    .kernel_dtype = [](const Call& call) { return call.dtype(); },
    .least_outputs =
        [](const Op& op) { return static_cast<int>(op.outputs.size()); },
    .output_dtype = [](const Call& call,
                       int /*output*/) { return call.dtype(); },
    .accepts_dtype = [](const Call& call, int /*output*/,
                        DType dtype) { return dtype == call.dtype(); }};

}  // namespace treefold
