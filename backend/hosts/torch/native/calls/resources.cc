#include "backend/hosts/torch/native/calls/resources.h"

#include <dlfcn.h>
#include <torch/csrc/stable/c/shim.h>
#include <torch/headeronly/util/shim_utils.h>

#include <cstddef>
#include <cstdint>

#include "backend/hosts/torch/native/tensors/invalid_call.h"
#include "backend/hosts/torch/native/tensors/tensor.h"

namespace treefold::torch_plugin {
namespace {

using Task = void (*)(void* argument, int64_t index);

void ParallelFor(void* /*context*/, int64_t num_tasks, Task task,
                 void* argument) {
  struct Job {
    Task task;
    void* argument;
  } job = {task, argument};
  const auto run_range = [](int64_t begin, int64_t end, void* context) {
    const Job& job = *static_cast<Job*>(context);
    for (int64_t i = begin; i < end; ++i) job.task(job.argument, i);
  };
  torch_parallel_for(0, num_tasks, /*grain_size=*/1, run_range, &job);
}

treefold_status RunOnThreads(const treefold_call& call) {
  uint32_t num_threads = 1;
  torch_get_num_threads(&num_threads);
  const treefold_resources resources = {
      .parallel_for = ParallelFor,
      .num_threads = static_cast<int32_t>(num_threads)};
  return treefold_run(&call, &resources);
}

using StreamGetter = AOTITorchError (*)(int32_t device_index, void** stream);

// Looked up, not linked, since CPU builds of torch have no such library.
StreamGetter CurrentStreamGetter() {
  static const auto kGetter = []() -> StreamGetter {
    void* const library = dlopen("libtorch_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) return nullptr;
    return reinterpret_cast<StreamGetter>(
        dlsym(library, "aoti_torch_get_current_cuda_stream"));
  }();
  return kGetter;
}

// Freeing it once the kernels are enqueued is safe: torch reuses the block only
// for later work on the same stream.
struct CudaScratch {
  static void* Get(void* context, size_t bytes) {
    CudaScratch& scratch = *static_cast<CudaScratch*>(context);
    try {
      scratch.tensor =
          Allocate(scratch.device, {static_cast<int64_t>(bytes)}, {1}, kByte);
      return Tensor::ToWrite(scratch.tensor.get()).data;
    } catch (const InvalidCall&) {
      return nullptr;
    }
  }

  DLDevice device;
  OwnedHandle tensor;
};

treefold_status RunOnStream(const treefold_call& call) {
  CudaScratch scratch = {.device = call.outputs->device};
  treefold_resources resources = {.context = &scratch,
                                  .get_scratch = CudaScratch::Get};
  TORCH_ERROR_CODE_CHECK(
      CurrentStreamGetter()(scratch.device.device_id, &resources.stream));
  return treefold_run(&call, &resources);
}

}  // namespace

treefold_status RunWithResources(const treefold_call& call) {
  return call.outputs->device.device_type == kDLCUDA ? RunOnStream(call)
                                                     : RunOnThreads(call);
}

bool HasCudaStreams() { return CurrentStreamGetter() != nullptr; }

}  // namespace treefold::torch_plugin
