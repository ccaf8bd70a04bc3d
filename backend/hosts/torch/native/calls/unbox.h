// Reads an operator's arguments off torch's stack, by the C++ signature of the
// function that serves it.

#ifndef TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_UNBOX_H_
#define TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_UNBOX_H_

#include <torch/csrc/stable/library.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "backend/hosts/torch/native/calls/call.h"
#include "backend/hosts/torch/native/tensors/tensor.h"

namespace treefold::torch_plugin {

namespace stable = torch::stable::detail;

// `Tensor?`, which reads None as an absent tensor.
struct OptionalTensor : Tensor {};

// `bool[N] output_mask`: which of a backward kernel's results are wanted.
struct OutputMask {
  bool input = false;
  bool weight = false;
  bool bias = false;
};

// A T on the stack. Read only borrows it, so the stack can still go to the
// stock kernel; Release frees it. The primary template is for `int`, `SymInt`,
// `float` and `bool`.
template <class T>
struct Boxed {
  static T Read(StableIValue value) { return stable::to<T>(value); }
  static void Release(StableIValue /*value*/) {}
};

template <>
struct Boxed<DType> : Boxed<int32_t> {
  static DType Read(StableIValue value) {
    return DType::FromTorch(stable::to<int32_t>(value));
  }
};

template <>
struct Boxed<Tensor> {
  static Tensor Read(StableIValue value) {
    return Tensor::ToRead(stable::to<AtenTensorHandle>(value));
  }
  static void Release(StableIValue value) {
    TensorDeleter()(stable::to<AtenTensorHandle>(value));
  }
};

template <>
struct Boxed<Ints> {
  template <class Item = int64_t>
  static Ints Read(StableIValue value) {
    const auto list = stable::to<StableListHandle>(value);
    size_t size = 0;
    torch_list_size(list, &size);
    // A call with a longer list goes to stock anyway: the list repeats an axis,
    // or its tensor has more axes than treefold takes.
    size = std::min<size_t>(size, TREEFOLD_MAX_RANK);
    Ints items;
    for (size_t i = 0; i < size; ++i) {
      StableIValue item = 0;
      torch_list_get_item(list, i, &item);
      items.push_back(stable::to<Item>(item));
    }
    return items;
  }
  static void Release(StableIValue value) {
    torch_delete_list(stable::to<StableListHandle>(value));
  }
};

template <>
struct Boxed<OutputMask> : Boxed<Ints> {
  static OutputMask Read(StableIValue value) {
    const Ints items = Boxed<Ints>::Read<bool>(value);
    const auto is_set = [&](int i) { return i < items.size() && items[i]; };
    return {is_set(0), is_set(1), is_set(2)};
  }
};

template <>
struct Boxed<std::string_view> {
  static std::string_view Read(StableIValue value) {
    const char* text = "";
    torch_string_c_str(stable::to<StringHandle>(value), &text);
    return text;
  }
  static void Release(StableIValue value) {
    torch_delete_string(stable::to<StringHandle>(value));
  }
};

// Such a value is null, or points to the real one.
template <class T>
struct Boxed<std::optional<T>> {
  static std::optional<T> Read(StableIValue value) {
    const auto* inner = stable::to<StableIValue*>(value);
    if (inner == nullptr) return std::nullopt;
    return Boxed<T>::Read(*inner);
  }
  static void Release(StableIValue value) {
    const auto* inner = stable::to<StableIValue*>(value);
    if (inner != nullptr) Boxed<T>::Release(*inner);
    delete inner;
  }
};

template <>
struct Boxed<OptionalTensor> : Boxed<std::optional<Tensor>> {
  static OptionalTensor Read(StableIValue value) {
    const auto* inner = stable::to<StableIValue*>(value);
    return {inner == nullptr ? Tensor{} : Boxed<Tensor>::Read(*inner)};
  }
};

// Why treefold cannot read an argument, or null.
template <class T>
const char* ObstacleIn(const T& argument) {
  if constexpr (std::is_base_of_v<Tensor, T>) {
    return argument.obstacle;
  } else if constexpr (std::is_convertible_v<T, std::optional<DType>>) {
    return std::optional<DType>(argument).value_or(kFloat32).obstacle();
  } else {
    return nullptr;
  }
}

// Servers see only arguments that treefold can read.
template <auto kFunction>
void ServeIfReadable(Call& call, const auto&... arguments) {
  for (const char* obstacle : {ObstacleIn(arguments)...}) {
    if (obstacle != nullptr) return call.Decline(obstacle);
  }
  kFunction(call, arguments...);
}

// A function `void (Call&, parameters...)`, as seen from the stack. The `out`
// tensors, if there are any, follow its parameters there.
struct Server {
  size_t num_parameters;
  void (*serve)(Call& call, const StableIValue* stack);
  void (*release)(const StableIValue* stack);
};

template <auto kFunction>
inline constexpr Server kServer = []<class... Parameters>(
                                      void (*)(Call&, Parameters...)) {
  return []<size_t... kIndices>(std::index_sequence<kIndices...>) {
    return Server{
        sizeof...(Parameters),
        [](Call& call, const StableIValue* stack) {
          ServeIfReadable<kFunction>(
              call, Boxed<std::decay_t<Parameters>>::Read(stack[kIndices])...);
        },
        [](const StableIValue* stack) {
          (Boxed<std::decay_t<Parameters>>::Release(stack[kIndices]), ...);
        }};
  }(std::index_sequence_for<Parameters...>());
}(kFunction);

}  // namespace treefold::torch_plugin

#endif  // TREEFOLD_BACKEND_HOSTS_TORCH_NATIVE_CALLS_UNBOX_H_
