#include "backend/hosts/jax/native/handlers.h"

#include <xla/ffi/api/ffi.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "backend/api/treefold.h"
#include "backend/hosts/jax/native/dtypes.h"
#include "backend/hosts/jax/native/resources.h"

namespace treefold::jax_plugin {
namespace {

namespace ffi = xla::ffi;

using Numbers = ffi::Span<const int64_t>;

// More inputs, and more outputs, than any op has.
constexpr size_t kMaxTensors = 8;

// A call's inputs or its outputs.
class Tensors {
 public:
  Tensors(DLDevice device, Numbers order) : device_(device), order_(order) {}

  // Those that it skips are absent. False if the program is malformed.
  bool Set(size_t number, const ffi::AnyBuffer& buffer) {
    const DType* const dtype = FindDType(
        &DType::xla, static_cast<XLA_FFI_DataType>(buffer.element_type()));
    const Numbers sizes = buffer.dimensions();
    if (dtype == nullptr || number >= kMaxTensors ||
        sizes.size() > TREEFOLD_MAX_RANK) {
      return false;
    }
    while (size_ <= number) tensors_[size_++] = {.ndim = TREEFOLD_ABSENT};
    int64_t* const shape = shapes_[number].data();
    for (size_t i = 0; i < sizes.size(); ++i) {
      shape[sizes.size() == order_.size() ? order_[i] : i] = sizes[i];
    }
    tensors_[number] = {.data = buffer.untyped_data(),
                        .device = device_,
                        .ndim = static_cast<int32_t>(sizes.size()),
                        .dtype = dtype->dlpack,
                        .shape = shape};
    return true;
  }

  const DLTensor* data() const { return tensors_.data(); }
  int32_t size() const { return static_cast<int32_t>(size_); }

 private:
  DLDevice device_;
  Numbers order_;
  size_t size_ = 0;
  std::array<DLTensor, kMaxTensors> tensors_;
  std::array<std::array<int64_t, TREEFOLD_MAX_RANK>, kMaxTensors> shapes_;
};

bool IsPermutation(Numbers order) {
  for (int64_t axis = 0; axis < std::ssize(order); ++axis) {
    if (std::ranges::find(order, axis) == order.end()) return false;
  }
  return true;
}

ffi::Error ErrorOf(treefold_status status) {
  const auto error = [](ffi::ErrorCode code) {
    return ffi::Error(code, std::string("treefold: ") + treefold_last_error());
  };
  switch (status) {
    case TREEFOLD_OK:
      return ffi::Error::Success();
    case TREEFOLD_OUT_OF_MEMORY:
      return error(ffi::ErrorCode::kResourceExhausted);
    case TREEFOLD_DEVICE_ERROR:
    case TREEFOLD_INTERNAL_ERROR:
      return error(ffi::ErrorCode::kInternal);
    default:
      return error(ffi::ErrorCode::kInvalidArgument);
  }
}

ffi::Error Run(DLDevice device, const treefold_resources& resources,
               ffi::RemainingArgs operands, ffi::RemainingRets results,
               std::string_view op, Numbers axes,
               ffi::Span<const double> parameter, std::string_view dtype_name,
               Numbers input_numbers, Numbers order) {
  Tensors inputs(device, order);
  Tensors outputs(device, order);
  const DType* const dtype = FindDType(&DType::name, dtype_name);
  bool valid = (dtype != nullptr || dtype_name.empty()) &&
               IsPermutation(order) && input_numbers.size() == operands.size();
  for (size_t i = 0; valid && i < operands.size(); ++i) {
    const auto buffer = operands.get<ffi::AnyBuffer>(i);
    valid = buffer && inputs.Set(input_numbers[i], *buffer);
  }
  for (size_t i = 0; valid && i < results.size(); ++i) {
    auto buffer = results.get<ffi::AnyBuffer>(i);
    valid = buffer && outputs.Set(i, **buffer);
  }
  if (!valid) {
    return ffi::Error::InvalidArgument(
        "treefold: the custom call's buffers do not fit its attributes");
  }
  const treefold_call call = {
      .abi_version = TREEFOLD_ABI_VERSION,
      .op = treefold_find_op(std::string(op).c_str()),
      .inputs = inputs.data(),
      .num_inputs = inputs.size(),
      .outputs = outputs.data(),
      .num_outputs = outputs.size(),
      .axes = axes.begin(),
      .num_axes = static_cast<int32_t>(axes.size()),
      .dtype = dtype == nullptr ? DLDataType{} : dtype->dlpack,
      .parameter = parameter.size() == 0 ? nullptr : parameter.begin()};
  return ErrorOf(treefold_run(&call, &resources));
}

// Appends the arguments of Run that are the same on every device.
auto WithCall(auto binding) {
  return std::move(binding)
      .RemainingArgs()
      .RemainingRets()
      .template Attr<std::string_view>("op")
      .template Attr<Numbers>("axes")
      .template Attr<ffi::Span<const double>>("parameter")
      .template Attr<std::string_view>("dtype")
      .template Attr<Numbers>("inputs")
      .template Attr<Numbers>("order");
}

constexpr auto kRunOnCpu = [](ffi::ThreadPool pool, auto... call) {
  return Run({kDLCPU, 0}, CpuResources(pool), call...);
};

constexpr auto kRunOnCuda = [](int32_t device, void* stream,
                               ffi::ScratchAllocator allocator, auto... call) {
  return Run({kDLCUDA, device}, CudaResources(stream, allocator), call...);
};

}  // namespace

XLA_FFI_Handler* CpuHandler() {
  XLA_FFI_DEFINE_HANDLER(kHandler, kRunOnCpu,
                         WithCall(ffi::Ffi::Bind().Ctx<ffi::ThreadPool>()));
  return kHandler;
}

XLA_FFI_Handler* CudaHandler() {
  XLA_FFI_DEFINE_HANDLER(kHandler, kRunOnCuda,
                         WithCall(ffi::Ffi::Bind()
                                      .Ctx<ffi::DeviceOrdinal>()
                                      .Ctx<ffi::PlatformStream<void*>>()
                                      .Ctx<ffi::ScratchAllocator>()));
  return kHandler;
}

}  // namespace treefold::jax_plugin
