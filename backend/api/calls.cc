// The functions of the C ABI that take a treefold_call.

#include <algorithm>
#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"
#include "backend/api/dlpack_types.h"
#include "backend/api/errors.h"
#include "backend/api/request.h"
#include "backend/api/shard_calls.h"
#include "backend/api/treefold.h"
#include "backend/runtime/runtime.h"
#include "backend/runtime/thread_pool.h"
#include "ops/call.h"
#include "ops/status_macros.h"

namespace treefold {
namespace {

constexpr treefold_resources kNoResources = {};

// Checks and translates the arguments, and hands them to `action`.
absl::Status WithCall(const treefold_call* given,
                      const treefold_resources& lent, auto action) {
  TREEFOLD_RETURN_IF_ERROR(CheckHeader(given));
  Request request(*given);
  TREEFOLD_RETURN_IF_ERROR(request.ReadArguments(lent.stream));
  TREEFOLD_RETURN_IF_ERROR(request.ReadOutputs());
  const Resources resources = {
      .workers = lent.parallel_for == nullptr
                     ? DefaultWorkers()
                     : Workers{lent.parallel_for, lent.context,
                               std::max(lent.num_threads, 1)},
      .device_index = request.call().device.index,
      .stream = lent.stream};
  return action(request.call(), resources);
}

absl::Status InferOutput(const treefold_call* given, int output,
                         treefold_output_spec* spec) {
  TREEFOLD_RETURN_IF_ERROR(CheckHeader(given));
  Request request(*given);
  TREEFOLD_RETURN_IF_ERROR(request.ReadArguments());
  const Call& call = request.call();
  TREEFOLD_RETURN_IF_ERROR(
      CheckRange("output", output, 0, std::ssize(call.op->outputs) - 1));
  TREEFOLD_RETURN_IF_ERROR(CheckNotNull(spec, "spec"));
  const Shape shape = OutputShape(call, output);
  spec->dtype = ToDLPack(OutputDType(call, output));
  spec->ndim = static_cast<int32_t>(shape.size());
  std::ranges::copy(shape, spec->shape);
  return absl::OkStatus();
}

absl::Status InferShard(const treefold_call* given,
                        treefold_shard_sizes* sizes) {
  TREEFOLD_RETURN_IF_ERROR(CheckHeader(given));
  Request request(*given);
  TREEFOLD_RETURN_IF_ERROR(request.ReadArguments());
  TREEFOLD_RETURN_IF_ERROR(CheckNotNull(given->shard, "shard"));
  TREEFOLD_RETURN_IF_ERROR(CheckNotNull(sizes, "sizes"));
  return InferSizes(*given->shard, request.call(), *sizes);
}

absl::Status CountScratch(const treefold_call* given,
                          const treefold_resources& lent, size_t* bytes) {
  TREEFOLD_RETURN_IF_ERROR(CheckNotNull(bytes, "bytes"));
  return WithCall(given, lent,
                  [&](const Call& call, const Resources& resources) {
                    const absl::StatusOr<size_t> needed =
                        given->shard == nullptr
                            ? ScratchBytes(call, resources)
                            : ShardScratchBytes(*given->shard, call, resources);
                    if (needed.ok()) *bytes = *needed;
                    return needed.status();
                  });
}

// The caller's scratch if it lends any, and else the heap's.
class Scratch {
 public:
  explicit Scratch(const treefold_resources& lent) : lent_(lent) {}

  void* Get(size_t bytes) {
    if (lent_.get_scratch != nullptr) {
      return lent_.get_scratch(lent_.context, bytes);
    }
    heap_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
    return heap_.get();
  }

 private:
  const treefold_resources& lent_;
  std::unique_ptr<std::byte[]> heap_;
};

absl::Status RunCall(const treefold_call* given,
                     const treefold_resources& lent) {
  Scratch scratch(lent);
  const auto get_scratch = [&](size_t bytes) { return scratch.Get(bytes); };
  return WithCall(
      given, lent, [&](const Call& call, const Resources& resources) {
        if (call.device.type != DeviceType::kCpu) {
          TREEFOLD_RETURN_IF_ERROR(
              CheckNotNull(lent.get_scratch, "get_scratch"));
        }
        return given->shard == nullptr
                   ? Run(call, resources, get_scratch)
                   : RunShardStep(*given->shard, call, resources, get_scratch);
      });
}

const treefold_resources& OrNone(const treefold_resources* resources) {
  return resources == nullptr ? kNoResources : *resources;
}

}  // namespace
}  // namespace treefold

treefold_status treefold_infer_output(const treefold_call* call, int32_t output,
                                      treefold_output_spec* spec) {
  return treefold::Guarded(
      [&] { return treefold::InferOutput(call, output, spec); });
}

treefold_status treefold_infer_shard(const treefold_call* call,
                                     treefold_shard_sizes* sizes) {
  return treefold::Guarded([&] { return treefold::InferShard(call, sizes); });
}

treefold_status treefold_scratch_bytes(const treefold_call* call,
                                       const treefold_resources* resources,
                                       size_t* bytes) {
  return treefold::Guarded([&] {
    return treefold::CountScratch(call, treefold::OrNone(resources), bytes);
  });
}

treefold_status treefold_run(const treefold_call* call,
                             const treefold_resources* resources) {
  return treefold::Guarded(
      [&] { return treefold::RunCall(call, treefold::OrNone(resources)); });
}
