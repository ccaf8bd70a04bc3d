#include "backend/hosts/jax/native/handlers.h"

#include <xla/ffi/api/ffi.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "backend/api/treefold.h"
#include "backend/hosts/jax/native/dtypes.h"
#include "backend/hosts/jax/native/resources.h"

namespace treefold::jax_plugin {
namespace {

namespace ffi = xla::ffi;

using Numbers = ffi::Span<const int64_t>;

constexpr size_t kMaxTensors = TREEFOLD_MAX_ARGUMENTS;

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

// The op's attributes, as the library takes them.
class Attributes {
 public:
  // False if the program is malformed.
  bool Read(const ffi::Dictionary& given) {
    if (given.size() > attributes_.size()) return false;
    // By name: XLA's `get` of an iterator converts each value to a size_t.
    for (const std::string_view name : given) {
      names_[size_] = name;
      treefold_attribute& attribute = attributes_[size_];
      attribute.name = names_[size_++].c_str();
      if (given.contains<double>(name)) {
        attribute.type = TREEFOLD_REAL;
        attribute.value.real = *given.get<double>(name);
      } else if (given.contains<int64_t>(name)) {
        attribute.type = TREEFOLD_INTEGER;
        attribute.value.integer = *given.get<int64_t>(name);
      } else if (given.contains<bool>(name)) {
        attribute.type = TREEFOLD_BOOLEAN;
        attribute.value.integer = *given.get<bool>(name) ? 1 : 0;
      } else {
        return false;
      }
    }
    return true;
  }

  const treefold_attribute* data() const { return attributes_.data(); }
  int32_t size() const { return static_cast<int32_t>(size_); }

 private:
  size_t size_ = 0;
  std::array<treefold_attribute, TREEFOLD_MAX_ARGUMENTS> attributes_;
  std::array<std::string, TREEFOLD_MAX_ARGUMENTS> names_;  // XLA's lack a null.
};

template <class T>
std::optional<T> Find(const ffi::Dictionary& given, std::string_view name) {
  if (!given.contains(name)) return std::nullopt;  // Without making an error.
  const auto value = given.get<T>(name);
  return value ? std::optional(*value) : std::nullopt;
}

ffi::Error Malformed() {
  return ffi::Error::InvalidArgument(
      "treefold: the custom call's attributes are incomplete, or do not fit "
      "its buffers");
}

ffi::Error Run(DLDevice device, const treefold_resources& resources,
               ffi::RemainingArgs operands, ffi::RemainingRets results,
               const ffi::Dictionary& given) {
  const auto op = Find<std::string_view>(given, "op");
  const auto axes = Find<Numbers>(given, "axes");
  const auto dtype_name = Find<std::string_view>(given, "dtype");
  const auto input_numbers = Find<Numbers>(given, "inputs");
  const auto order = Find<Numbers>(given, "order");
  const auto named = Find<ffi::Dictionary>(given, "attributes");
  const auto parameter = Find<ffi::Span<const double>>(given, "parameter");
  if (!op || !axes || !dtype_name || !input_numbers || !order) {
    return Malformed();
  }

  Tensors inputs(device, *order);
  Tensors outputs(device, *order);
  Attributes attributes;
  const DType* const dtype = FindDType(&DType::name, *dtype_name);
  bool valid = (dtype != nullptr || dtype_name->empty()) &&
               IsPermutation(*order) &&
               input_numbers->size() == operands.size() &&
               (!named || attributes.Read(*named));
  for (size_t i = 0; valid && i < operands.size(); ++i) {
    const auto buffer = operands.get<ffi::AnyBuffer>(i);
    valid = buffer && inputs.Set((*input_numbers)[i], *buffer);
  }
  for (size_t i = 0; valid && i < results.size(); ++i) {
    auto buffer = results.get<ffi::AnyBuffer>(i);
    valid = buffer && outputs.Set(i, **buffer);
  }
  if (!valid) return Malformed();

  const treefold_call call = {
      .abi_version = TREEFOLD_ABI_VERSION,
      .op = treefold_find_op(std::string(*op).c_str()),
      .inputs = inputs.data(),
      .num_inputs = inputs.size(),
      .outputs = outputs.data(),
      .num_outputs = outputs.size(),
      .axes = axes->begin(),
      .num_axes = static_cast<int32_t>(axes->size()),
      .dtype = dtype == nullptr ? DLDataType{} : dtype->dlpack,
      .parameter =
          parameter && parameter->size() != 0 ? parameter->begin() : nullptr,
      .attributes = attributes.data(),
      .num_attributes = attributes.size()};
  return ErrorOf(treefold_run(&call, &resources));
}

// Appends the arguments of Run that are the same on every device.
auto WithCall(auto binding) {
  return std::move(binding).RemainingArgs().RemainingRets().Attrs();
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
