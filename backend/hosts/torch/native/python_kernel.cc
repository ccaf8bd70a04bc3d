#include "backend/hosts/torch/native/python_kernel.h"

#include <dlfcn.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <torch/csrc/stable/library.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <vector>

#include "backend/hosts/torch/native/calls/unbox.h"
#include "backend/hosts/torch/native/overrides.h"
#include "backend/hosts/torch/native/python_exception.h"
#include "backend/hosts/torch/native/tensors/tensor.h"

namespace treefold::torch_plugin {
namespace {

namespace nb = nanobind;

// Looked up at run time: the oldest supported torch lacks these functions.
template <class... Parameters>
auto Shim(const char* name) {
  return reinterpret_cast<AOTITorchError (*)(Parameters...)>(
      dlsym(RTLD_DEFAULT, name));
}

const auto kTensorFromPython =
    Shim<void*, AtenTensorHandle*>("torch_tensor_from_pyobject");
const auto kTensorToPython =
    Shim<AtenTensorHandle, void*, void**>("torch_tensor_to_pyobject");
const auto kDTypeFromPython =
    Shim<void*, int32_t*>("torch_dtype_from_pyobject");

using Boxer = StableIValue (*)(nb::handle value);

template <class T>
StableIValue BoxAs(nb::handle value) {
  return stable::from(nb::cast<T>(value));
}

template <class T, const auto& kFromPython>
StableIValue BoxByShim(nb::handle value) {
  T result = {};
  TORCH_ERROR_CODE_CHECK(kFromPython(value.ptr(), &result));
  return stable::from(result);
}

// A parameter of the schema.
struct Parameter {
  explicit Parameter(nb::handle argument)
      : name(argument.attr("name")),
        default_value(argument.attr("default_value")) {
    static const std::map<std::string, Boxer> kBoxers = {
        {"Tensor", BoxByShim<AtenTensorHandle, kTensorFromPython>},
        {"ScalarType", BoxByShim<int32_t, kDTypeFromPython>},
        {"List[int]", BoxAs<std::vector<int64_t>>},
        {"int", BoxAs<int64_t>},
        {"float", BoxAs<double>},
        {"bool", BoxAs<bool>}};
    nb::object type = argument.attr("real_type");
    is_optional = nb::cast<std::string>(type.attr("kind")()) == "OptionalType";
    if (is_optional) type = type.attr("getElementType")();
    box = kBoxers.at(nb::str(type).c_str());
  }

  bool is_tensor() const {
    return !is_optional &&
           box == BoxByShim<AtenTensorHandle, kTensorFromPython>;
  }

  StableIValue Box(nb::handle value) const {
    if (!is_optional) return box(value);
    return stable::from(value.is_none() ? nullptr
                                        : new StableIValue(box(value)));
  }

  nb::object name;
  nb::object default_value;
  bool is_optional;
  Boxer box;
};

nb::object ToPython(StableIValue value) {
  const OwnedHandle tensor(stable::to<AtenTensorHandle>(value));
  void* object = nullptr;
  TORCH_ERROR_CODE_CHECK(kTensorToPython(tensor.get(), nullptr, &object));
  return nb::steal(static_cast<PyObject*>(object));
}

// Whether a call on this tensor is over in microseconds. Getting the GIL back
// from a busy thread takes milliseconds, so such a call keeps it.
bool IsBrief(StableIValue x) {
  constexpr int64_t kMaxElements = 1 << 15;
  const auto handle = stable::to<AtenTensorHandle>(x);
  int32_t device_type = -1;
  int64_t count = 0;
  aoti_torch_get_device_type(handle, &device_type);
  aoti_torch_get_numel(handle, &count);
  return device_type == aoti_torch_device_type_cpu() && count <= kMaxElements;
}

class Function {
 public:
  Function(const std::string& overload, nb::handle schema)
      : kernel_(FindKernel(overload)),
        num_results_(nb::list(schema.attr("returns")).size()) {
    for (const nb::handle argument : schema.attr("arguments")) {
      parameters_.emplace_back(argument);
    }
  }

  // torch has checked the arguments against its own schema.
  nb::object operator()(const nb::args& args, const nb::kwargs& kwargs) const {
    std::array<StableIValue, 8> stack;
    std::array<nb::handle, stack.size()> values;
    for (size_t i = 0; i < parameters_.size(); ++i) {
      const Parameter& parameter = parameters_[i];
      values.at(i) = i < args.size()
                         ? nb::borrow(args[i])
                         : kwargs.get(parameter.name, parameter.default_value);
      if (PyComplex_Check(values[i].ptr())) {
        throw std::runtime_error("Expected a non-complex scalar");
      }
    }
    for (size_t i = 0; i < parameters_.size(); ++i) {
      stack[i] = parameters_[i].Box(values[i]);
    }
    try {
      std::optional<nb::gil_scoped_release> unlocked;
      for (size_t i = 0; i < parameters_.size() && !unlocked; ++i) {
        if (parameters_[i].is_tensor() && !IsBrief(stack[i]))
          unlocked.emplace();
      }
      kernel_.function(stack.data(), parameters_.size(), num_results_);
    } catch (PythonException& error) {
      PyErr_SetString(error.python_type(), error.what());
      throw nb::python_error();
    }
    if (num_results_ == 1) return ToPython(stack[0]);
    return nb::make_tuple(ToPython(stack[0]), ToPython(stack[1]));
  }

 private:
  Kernel kernel_;
  size_t num_results_;
  std::vector<Parameter> parameters_;
};

}  // namespace

nb::object PythonKernel(const std::string& overload, nb::handle schema) {
  if (!kTensorFromPython || !kTensorToPython || !kDTypeFromPython) {
    return nb::none();
  }
  return nb::cpp_function([function = Function(overload, schema)](
                              const nb::args& args, const nb::kwargs& kwargs) {
    return function(args, kwargs);
  });
}

}  // namespace treefold::torch_plugin
