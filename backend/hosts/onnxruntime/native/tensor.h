#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_TENSOR_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_TENSOR_H_

#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

#include "backend/api/treefold.h"
#include "backend/hosts/onnxruntime/native/axes.h"
#include "backend/hosts/onnxruntime/native/host.h"

namespace treefold::ort {

using Type = ONNXTensorElementDataType;

template <class T>
inline constexpr Type kTypeOf = Ort::TypeToTensorType<T>::type;
inline constexpr Type kNoType = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;

// All zeros for a type that treefold does not have.
DLDataType ToDLPack(Type type);

bool IsFloat(Type type);

// The type that floats of this type are summed in.
Type AccumulatorOf(Type type);

// Calls `action` with a zero of the C++ type.
auto VisitFloat(Type type, auto action) {
  if (type == kTypeOf<float>) return action(float{});
  if (type == kTypeOf<double>) return action(double{});
  if (type == kTypeOf<Ort::Float16_t>) return action(Ort::Float16_t{});
  if (type == kTypeOf<Ort::BFloat16_t>) return action(Ort::BFloat16_t{});
  Refuse("element type " + std::to_string(type) + " is not supported");
}

// Likewise with a zero of its accumulator's type.
auto VisitAccumulator(Type type, auto action) {
  if (type == kTypeOf<double>) return action(double{});
  return action(float{});
}

// The type to convert a T through: the host's 16-bit floats convert only to and
// from float.
template <class T>
using Widened = std::conditional_t<std::is_class_v<T>, float, T>;

auto VisitNumber(Type type, auto action) {
  if (type == kTypeOf<int32_t>) return action(int32_t{});
  if (type == kTypeOf<int64_t>) return action(int64_t{});
  if (type == kTypeOf<uint32_t>) return action(uint32_t{});
  if (type == kTypeOf<uint64_t>) return action(uint64_t{});
  if (type == kTypeOf<int16_t>) return action(int16_t{});
  if (type == kTypeOf<uint16_t>) return action(uint16_t{});
  if (type == kTypeOf<int8_t>) return action(int8_t{});
  if (type == kTypeOf<uint8_t>) return action(uint8_t{});
  if (type == kTypeOf<bool>) return action(bool{});
  return VisitFloat(type, action);
}

// A view, which owns nothing. One with no type is an input or output that the
// node leaves out.
struct Tensor {
  // `value` may be null.
  static Tensor Of(const OrtValue* value);

  // A 0-d view of `value`.
  static Tensor Number(const double& value) {
    return {const_cast<double*>(&value), kTypeOf<double>};
  }
  static Tensor Number(const double&& value) = delete;

  bool present() const { return type != kNoType; }
  int64_t size() const { return NumElements(shape); }

  // The members below are for dense tensors.

  Tensor Reshaped(Shape other) const { return {data, type, other}; }

  template <class T>
  std::span<T> elements() const {
    return {static_cast<T*>(data), static_cast<size_t>(size())};
  }

  double Get(int64_t index) const;

  // An integer is rounded toward zero and saturates, and NaN becomes 0.
  void Set(int64_t index, double number) const;

  void* data = nullptr;
  Type type = kNoType;
  Shape shape;
  const int64_t* strides = nullptr;  // Null if dense.
};

DLTensor ToDLPack(const Tensor& tensor);

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_TENSOR_H_
