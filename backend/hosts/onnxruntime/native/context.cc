#include "backend/hosts/onnxruntime/native/context.h"

#include <sched.h>

#include <algorithm>
#include <array>

#include "backend/api/treefold.h"

namespace treefold::ort {
namespace {

// The most inputs or outputs of a call: the outputs of batch_norm.
constexpr size_t kMaxTensors = 4;

// A few microseconds of work: enough to be worth handing to a thread.
constexpr int64_t kElementsPerRange = 1 << 15;

// The host does not tell the size of its pool, so work is cut for the most
// threads that could help. A smaller pool takes the parts in turn.
int32_t UsableCpus() {
  static const int32_t count = [] {
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus)
                                                         : CPU_SETSIZE;
  }();
  return count;
}

template <class Task>
void ParallelFor(Ort::KernelContext host, int64_t num_tasks, Task task) {
  const auto run = [](void* erased, size_t index) {
    (*static_cast<Task*>(erased))(static_cast<int64_t>(index));
  };
  host.ParallelFor(run, num_tasks, /*num_batch=*/0, &task);
}

void LendThreads(void* host, int64_t num_tasks, void (*task)(void*, int64_t),
                 void* argument) {
  ParallelFor(Ort::KernelContext(static_cast<OrtKernelContext*>(host)),
              num_tasks, [&](int64_t index) { task(argument, index); });
}

std::array<DLTensor, kMaxTensors> Translate(std::span<const Tensor> tensors) {
  std::array<DLTensor, kMaxTensors> translated;
  std::ranges::transform(tensors, translated.begin(),
                         [](const Tensor& tensor) { return ToDLPack(tensor); });
  return translated;
}

OrtErrorCode ErrorCode(treefold_status status) {
  switch (status) {
    case TREEFOLD_INVALID_ARGUMENT:
    case TREEFOLD_AXIS_OUT_OF_RANGE:
      return ORT_INVALID_ARGUMENT;
    case TREEFOLD_UNSUPPORTED:
      return ORT_NOT_IMPLEMENTED;
    default:
      return ORT_FAIL;
  }
}

}  // namespace

Tensor Context::Input(int index) const {
  if (index < 0 || static_cast<size_t>(index) >= host_.GetInputCount()) {
    return {};
  }
  return Tensor::Of(host_.GetInput(index));
}

Tensor Context::Output(int index, Shape shape) const {
  if (index < 0 || static_cast<size_t>(index) >= host_.GetOutputCount()) {
    return {};
  }
  return Tensor::Of(host_.GetOutput(index, shape.data(), shape.size()));
}

Tensor Context::Temporary(Type type, Shape shape) {
  if (allocator_ == nullptr) {
    allocator_ = host_.GetAllocator(
        *Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault));
  }
  temporaries_.push_back(
      allocator_.GetAllocation(NumElements(shape) * (ToDLPack(type).bits / 8)));
  return {.data = temporaries_.back().get(), .type = type, .shape = shape};
}

void Context::Run(const Call& call, std::span<const Tensor> inputs,
                  std::span<const Tensor> outputs) const {
  const std::array read = Translate(inputs);
  const std::array written = Translate(outputs);
  const PerAxis axes = call.axes.List();
  const treefold_call translated = {
      .abi_version = TREEFOLD_ABI_VERSION,
      .op = call.op,
      .inputs = read.data(),
      .num_inputs = static_cast<int32_t>(inputs.size()),
      .outputs = written.data(),
      .num_outputs = static_cast<int32_t>(outputs.size()),
      .axes = axes.begin(),
      .num_axes = static_cast<int32_t>(std::ranges::size(axes)),
      .keepdims = call.keepdims,
      .dtype = ToDLPack(call.read_as),
      .parameter = call.parameter};
  const treefold_resources resources = {.context = host_.GetOrtKernelContext(),
                                        .parallel_for = LendThreads,
                                        .num_threads = UsableCpus()};
  if (const treefold_status status = treefold_run(&translated, &resources);
      status != TREEFOLD_OK) {
    throw Ort::Exception(treefold_last_error(), ErrorCode(status));
  }
}

void Context::ForRanges(
    int64_t count, int64_t item_size,
    const std::function<void(int64_t, int64_t)>& action) const {
  const int64_t step = kElementsPerRange / std::max<int64_t>(item_size, 1) + 1;
  ParallelFor(host_, (count + step - 1) / step, [&](int64_t range) {
    action(range * step, std::min(count, (range + 1) * step));
  });
}

}  // namespace treefold::ort
