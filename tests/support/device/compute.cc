#include "tests/support/device/compute.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/debugging/failure_signal_handler.h"
#include "absl/log/check.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backend/api/treefold.h"
#include "tests/support/device/attributes.h"
#include "tests/support/device/backend.h"
#include "tests/support/device/lender.h"
#include "tests/support/device/shards.h"

namespace treefold::test {
namespace {

// On the side of an output that has no guard. It keeps the alignment.
constexpr size_t kOutputMargin = 256;

std::string running_call;

void ReportCrashes() {
  absl::FailureSignalHandlerOptions options;
  options.writerfn = [](const char* text) {
    if (text == nullptr) std::fprintf(stderr, "In %s\n", running_call.c_str());
  };
  absl::InstallFailureSignalHandler(options);
}

// A copy of a tensor on the device, with `margin` bytes of poison beside it.
class DeviceTensor {
 public:
  DeviceTensor(const Tensor& tensor, Guard guard, size_t margin)
      : bytes_(tensor.memory().size()),
        margin_(margin),
        memory_(backend::Allocate(bytes_ + margin, guard == Guard::kBefore)),
        data_(memory_.get() + (guard == Guard::kBefore ? 0 : margin)),
        margin_data_(memory_.get() + (guard == Guard::kBefore ? bytes_ : 0)),
        view_(ViewOf(tensor.format(), tensor.shape(), tensor.strides(), data_,
                     backend::Device())) {
    backend::Upload(data_, tensor.memory().data(), bytes_);
    backend::Upload(margin_data_, std::vector(margin, kPoison).data(), margin);
    // DLPack has two ways to say where data starts and that it is dense.
    if (guard == Guard::kBefore) {
      view_.data = data_ + tensor.origin();
      if (tensor.is_dense()) view_.strides = nullptr;
    } else {
      view_.byte_offset = tensor.origin();
    }
  }

  const DLTensor& view() const { return view_; }

  // False if anything but the elements was written.
  bool CopyTo(Tensor& tensor) const {
    std::vector<std::byte> margin(margin_);
    backend::Download(tensor.memory().data(), data_, bytes_);
    backend::Download(margin.data(), margin_data_, margin_);
    return margin == std::vector(margin_, kPoison) && tensor.GapsAreUntouched();
  }

 private:
  size_t bytes_;
  size_t margin_;
  DeviceMemory memory_;
  std::byte* data_;
  std::byte* margin_data_;
  DLTensor view_;
};

absl::StatusOr<Outputs> MakeOutputs(const Call& call,
                                    const treefold_call& abi) {
  treefold_op_info info;
  if (treefold_describe_op(abi.op, &info) != TREEFOLD_OK) {
    return absl::UnknownError(treefold_last_error());
  }
  const bool writes_elements = info.writes_elements != 0;
  const int count = writes_elements
                        ? std::min(info.num_outputs, call.max_outputs)
                        : info.num_outputs;
  Outputs outputs;
  for (int i = 0; i < count; ++i) {
    treefold_output_spec spec;
    if (treefold_infer_output(&abi, i, &spec) != TREEFOLD_OK) {
      return absl::UnknownError(treefold_last_error());
    }
    const Format& usual = FindFormat(spec.dtype);
    const Format format =
        writes_elements && i == 0 ? usual : call.RowFormat(usual);
    Layout layout = call.output;
    if (abi.inputs->device.device_type != kDLCPU) {
      layout.offset -= layout.offset % format.bytes;
    }
    outputs.emplace_back(format, Shape(spec.shape, spec.shape + spec.ndim),
                         layout);
  }
  return outputs;
}

std::string Describe(const Call& call, const std::string& target) {
  constexpr std::array kPools = {"in turn", "spawned", "of the library"};
  std::string text = absl::StrFormat(
      "%s on %s of %s over axes [%s]%s, guarded %s, with %d threads %s%s",
      call.op, target, call.input.Describe(), absl::StrJoin(call.axes, ", "),
      call.keepdims ? ", keepdims" : "",
      call.guard == Guard::kBefore ? "before" : "after", call.threads,
      kPools[static_cast<int>(call.pool)],
      call.odd_float_mode ? " that flush and round up" : "");
  if (call.dtype.has_value()) absl::StrAppend(&text, ", as ", call.dtype->name);
  if (call.parameter.has_value()) {
    absl::StrAppend(&text, ", with parameter ", *call.parameter);
  }
  if (!call.attributes.empty()) {
    absl::StrAppend(&text, ", with attributes ",
                    absl::StrJoin(call.attributes, ", "));
  }
  if (!call.shards.empty()) {
    absl::StrAppend(&text, ", in shards of ", absl::StrJoin(call.shards, ", "));
  }
  for (const std::optional<Tensor>& other : call.others) {
    absl::StrAppend(&text, "\n  and ",
                    other.has_value() ? other->Describe() : "an absent input");
  }
  return text;
}

absl::StatusOr<Outputs> ComputeOn(const Call& call, const std::string& target) {
  static std::once_flag once;
  std::call_once(once, ReportCrashes);
  running_call = Describe(call, target);
  backend::UseTarget(target);

  std::vector<DeviceTensor> copies;
  const auto upload = [&](const Tensor& tensor) {
    return copies.emplace_back(tensor, call.guard, /*margin=*/0).view();
  };
  std::vector<DLTensor> inputs = {upload(call.input)};
  for (const std::optional<Tensor>& other : call.others) {
    inputs.push_back(other.has_value() ? upload(*other)
                                       : DLTensor{.ndim = TREEFOLD_ABSENT});
  }
  // There are two ways to leave out the last inputs.
  while (call.guard == Guard::kBefore &&
         inputs.back().ndim == TREEFOLD_ABSENT) {
    inputs.pop_back();
  }
  treefold_call abi = {.abi_version = TREEFOLD_ABI_VERSION,
                       .op = treefold_find_op(std::string(call.op).c_str()),
                       .inputs = inputs.data(),
                       .num_inputs = static_cast<int32_t>(inputs.size()),
                       .axes = call.axes.data(),
                       .num_axes = call.axes == AllAxes(call.input.shape())
                                       ? TREEFOLD_ALL_AXES
                                       : static_cast<int32_t>(call.axes.size()),
                       .keepdims = call.keepdims ? 1 : 0};
  if (call.dtype.has_value()) abi.dtype = call.dtype->dlpack();
  if (call.parameter.has_value()) abi.parameter = &*call.parameter;
  const std::vector attributes = NamedAttributes(abi.op, call.attributes);
  abi.attributes = attributes.data();
  abi.num_attributes = static_cast<int32_t>(attributes.size());
  absl::StatusOr<Outputs> outputs = MakeOutputs(call, abi);
  if (!outputs.ok()) return outputs;

  std::vector<DeviceTensor> buffers;
  std::vector<DLTensor> views;
  for (const Tensor& output : *outputs) {
    views.push_back(
        buffers.emplace_back(output, call.guard, kOutputMargin).view());
    running_call += "\n  into " + output.Describe();
  }
  abi.outputs = views.data();
  abi.num_outputs = static_cast<int32_t>(views.size());

  Lender lender(call);
  const absl::Status status =
      call.shards.empty() ? lender.Run(abi) : RunInShards(call, abi);
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (!buffers[i].CopyTo((*outputs)[i])) {
      return absl::InternalError(
          absl::StrFormat("bytes beside output %d were written", i));
    }
    const std::span<const std::byte> memory = (*outputs)[i].memory();
    if (!status.ok() &&
        std::ranges::count(memory, kPoison) != std::ssize(memory)) {
      return absl::InternalError(absl::StrCat(
          "output ", i, " was written before the error: ", status.message()));
    }
  }
  if (!status.ok()) return status;
  return outputs;
}

// Empty if there is none.
std::string Difference(const Tensor& actual, const Tensor& expected) {
  const Format& format = expected.format();
  if (actual.format() != format || actual.shape() != expected.shape()) {
    return "should have the type and shape of " + expected.Describe();
  }
  if (actual.strides() == expected.strides() &&
      actual.origin() == expected.origin() &&
      std::ranges::equal(actual.memory(), expected.memory())) {
    return "";
  }
  const std::vector<uint64_t> got = actual.Read();
  const std::vector<uint64_t> wanted = expected.Read();
  if (got == wanted) return "";
  std::vector<int64_t> wrong;
  for (int64_t i = 0; i < std::ssize(got); ++i) {
    if (got[i] != wanted[i]) wrong.push_back(i);
  }
  const int64_t first = wrong.front();
  Shape index = expected.shape();
  for (int64_t axis = std::ssize(index) - 1, rest = first; axis >= 0; --axis) {
    index[axis] = rest % expected.shape()[axis];
    rest /= expected.shape()[axis];
  }
  return absl::StrFormat(
      "differs in %d of %d elements, from number %d to %d. At [%s] it is %.17g "
      "(%#x), not %.17g (%#x)",
      wrong.size(), got.size(), first, wrong.back(), absl::StrJoin(index, ", "),
      format.Decode(got[first]), got[first], format.Decode(wanted[first]),
      wanted[first]);
}

testing::AssertionResult GivesOn(std::span<const std::string> targets,
                                 const Call& call, const Outputs& expected) {
  const auto failure = [] {
    return testing::AssertionFailure() << "\n" << running_call << "\n  ";
  };
  for (const std::string& target : targets) {
    const absl::StatusOr<Outputs> actual = ComputeOn(call, target);
    if (!actual.ok()) return failure() << actual.status().message();
    if (actual->size() != expected.size()) {
      return failure() << "should have " << expected.size() << " outputs";
    }
    for (size_t i = 0; i < expected.size(); ++i) {
      const std::string difference = Difference((*actual)[i], expected[i]);
      if (difference.empty()) continue;
      return failure() << "output " << i << " " << difference;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace

testing::AssertionResult Gives(const Call& call, const Outputs& expected) {
  return GivesOn(backend::Targets(), call, expected);
}

testing::AssertionResult FailsWith(const Call& call, std::string_view cause) {
  for (const std::string& target : backend::Targets()) {
    const absl::Status status = ComputeOn(call, target).status();
    if (absl::IsUnknown(status) && absl::StrContains(status.message(), cause)) {
      continue;
    }
    return testing::AssertionFailure() << running_call << "\n  gave " << status;
  }
  return testing::AssertionSuccess();
}

Outputs Compute(const Call& call) {
  const std::vector<std::string> targets = backend::Targets();
  absl::StatusOr<Outputs> best = ComputeOn(call, targets.front());
  CHECK_OK(best.status());
  EXPECT_TRUE(GivesOn(std::span(targets).subspan(1), call, *best));
  return *std::move(best);
}

}  // namespace treefold::test
