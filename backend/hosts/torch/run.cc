#include "backend/hosts/torch/run.h"

#include <dlfcn.h>
#include <torch/csrc/stable/c/shim.h>
#include <torch/headeronly/util/shim_utils.h>

#include <cstddef>
#include <cstdint>
#include <utility>

#include "backend/api/treefold.h"
#include "backend/hosts/torch/aten.h"
#include "backend/hosts/torch/refusal.h"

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
    } catch (const Refusal&) {
      return nullptr;
    }
  }

  DLDevice device;
  OwnedHandle tensor;
};

treefold_status RunOnStream(const treefold_call& call) {
  CudaScratch scratch = {.device = call.inputs->device};
  treefold_resources resources = {.context = &scratch,
                                  .get_scratch = CudaScratch::Get};
  TORCH_ERROR_CODE_CHECK(
      CurrentStreamGetter()(scratch.device.device_id, &resources.stream));
  return treefold_run(&call, &resources);
}

// Returns how many there are, up to the last that is present.
int32_t ToDLPack(const auto& tensors, DLTensor* views) {
  int32_t count = 0;
  for (int32_t i = 0; const Tensor* tensor : tensors) {
    DLTensor& view = views[i++];
    view.ndim = TREEFOLD_ABSENT;
    if (tensor == nullptr || !*tensor) continue;
    Require(tensor->dtype.code != kDLOpaqueHandle,
            "the dtype is not supported");
    view = {.data = tensor->data,
            .device = tensor->device,
            .ndim = tensor->rank(),
            .dtype = tensor->dtype.ToDLPack(),
            .shape = const_cast<int64_t*>(tensor->shape.begin()),
            .strides = const_cast<int64_t*>(tensor->strides.begin())};
    count = i;
  }
  return count;
}

treefold_status TryToRun(const Reduction& reduction,
                         std::initializer_list<const Tensor*> outputs) {
  const Tensor& x = *reduction.inputs[0];
  Ints axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (reduction.axes.contains(axis)) axes.push_back(axis);
  }
  std::array<DLTensor, std::tuple_size_v<decltype(reduction.inputs)>> read;
  std::array<DLTensor, kMaxResults> written;
  const treefold_call call = {
      .abi_version = TREEFOLD_ABI_VERSION,
      .op = reduction.op,
      .inputs = read.data(),
      .num_inputs = ToDLPack(reduction.inputs, read.data()),
      .outputs = written.data(),
      .num_outputs = ToDLPack(outputs, written.data()),
      .axes = axes.begin(),
      .num_axes = axes.size(),
      .keepdims = reduction.keepdim ? 1 : 0,
      .dtype = reduction.dtype ? reduction.dtype->ToDLPack() : DLDataType{},
      .parameter = reduction.parameter ? &*reduction.parameter : nullptr};
  return x.device.device_type == kDLCUDA ? RunOnStream(call)
                                         : RunOnThreads(call);
}

void RequireOk(treefold_status status) {
  if (status != TREEFOLD_OK) throw Refusal(treefold_last_error());
}

Tensor CheckedOut(const Call& call, int number, const Tensor& x, DType dtype) {
  if (number >= call.num_results()) return {};
  Tensor out = call.out(number);
  Require(out.dtype == dtype, "out has another dtype");
  RequireSameDevice(x, out);
  for (int axis = 0; axis < out.rank(); ++axis) {
    Require(out.shape[axis] <= 1 || out.strides[axis] != 0, "out is expanded");
  }
  return out;
}

// As far as torch tells: only of contiguous tensors.
bool Overlap(const Tensor& a, const Tensor& b) {
  const auto starts_in = [](const Tensor& inner, const Tensor& outer) {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(inner.data) -
                             reinterpret_cast<uintptr_t>(outer.data);
    return std::cmp_less(offset, outer.shape.Product() * outer.dtype.bits / 8);
  };
  return a.is_contiguous() && b.is_contiguous() &&
         (starts_in(a, b) || starts_in(b, a));
}

std::array<Tensor, 2> RunIntoNew(Call& call, const Reduction& reduction,
                                 const Ints& shape,
                                 std::array<DType, 2> dtypes) {
  const Tensor& x = *reduction.inputs[0];
  std::array results = {
      call.Result(0, x, shape, dtypes[0]),
      call.num_results() > 1 ? call.Result(1, x, shape, dtypes[1]) : Tensor{}};
  Run(reduction, {&results[0], &results[1]});
  return results;
}

}  // namespace

void Run(const Reduction& reduction,
         std::initializer_list<const Tensor*> outputs) {
  RequireOk(TryToRun(reduction, outputs));
}

void RunIntoResults(Call& call, const Reduction& reduction, const Ints& shape,
                    std::array<DType, 2> dtypes) {
  if (!call.has_outs()) {
    RunIntoNew(call, reduction, shape, dtypes);
    return;
  }
  const Tensor& x = *reduction.inputs[0];
  const Tensor first = CheckedOut(call, 0, x, dtypes[0]);
  const Tensor second = CheckedOut(call, 1, x, dtypes[1]);
  if (second && Overlap(first, second)) return call.PassToStock();
  if (first.shape == shape && (!second || second.shape == shape)) {
    const treefold_status status = TryToRun(reduction, {&first, &second});
    if (status != TREEFOLD_OVERLAP) return RequireOk(status);
  }
  // An `out` that must be resized, or that overlaps, is filled from a copy.
  const std::array copies = RunIntoNew(call, reduction, shape, dtypes);
  ResizeAndCopy(first, copies[0]);
  if (second) ResizeAndCopy(second, copies[1]);
}

bool HasCudaStreams() { return CurrentStreamGetter() != nullptr; }

}  // namespace treefold::torch_plugin
