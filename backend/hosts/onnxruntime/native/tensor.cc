#include "backend/hosts/onnxruntime/native/tensor.h"

#include <cmath>
#include <limits>
#include <type_traits>

namespace treefold::ort {

DLDataType ToDLPack(Type type) {
  switch (type) {
    case kTypeOf<float>:
      return {kDLFloat, 32, 1};
    case kTypeOf<double>:
      return {kDLFloat, 64, 1};
    case kTypeOf<Ort::Float16_t>:
      return {kDLFloat, 16, 1};
    case kTypeOf<Ort::BFloat16_t>:
      return {kDLBfloat, 16, 1};
    case kTypeOf<int8_t>:
      return {kDLInt, 8, 1};
    case kTypeOf<int16_t>:
      return {kDLInt, 16, 1};
    case kTypeOf<int32_t>:
      return {kDLInt, 32, 1};
    case kTypeOf<int64_t>:
      return {kDLInt, 64, 1};
    case kTypeOf<uint8_t>:
      return {kDLUInt, 8, 1};
    case kTypeOf<uint16_t>:
      return {kDLUInt, 16, 1};
    case kTypeOf<uint32_t>:
      return {kDLUInt, 32, 1};
    case kTypeOf<uint64_t>:
      return {kDLUInt, 64, 1};
    case kTypeOf<bool>:
      return {kDLBool, 8, 1};
    default:
      return {};
  }
}

bool IsFloat(Type type) {
  const uint8_t kind = ToDLPack(type).code;
  return kind == kDLFloat || kind == kDLBfloat;
}

Type AccumulatorOf(Type type) {
  return type == kTypeOf<double> ? type : kTypeOf<float>;
}

Tensor Tensor::Of(const OrtValue* value) {
  Tensor tensor;
  if (value == nullptr) return tensor;
  const int64_t* sizes = nullptr;
  size_t rank = 0;
  Ort::ThrowOnError(Ort::GetApi().GetTensorElementTypeAndShapeDataReference(
      value, &tensor.type, &sizes, &rank));
  if (rank > TREEFOLD_MAX_RANK) {
    Refuse("rank " + std::to_string(rank) + " is above treefold's limit of " +
           std::to_string(TREEFOLD_MAX_RANK));
  }
  tensor.shape = {sizes, rank};
  tensor.data = const_cast<void*>(Ort::ConstValue(value).GetTensorRawData());
  return tensor;
}

double Tensor::Get(int64_t index) const {
  return VisitNumber(type, [&]<class T>(T) {
    return static_cast<double>(
        static_cast<Widened<T>>(static_cast<const T*>(data)[index]));
  });
}

void Tensor::Set(int64_t index, double number) const {
  VisitNumber(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    T& element = static_cast<T*>(data)[index];
    if constexpr (!std::is_integral_v<T>) {
      element = static_cast<T>(static_cast<Widened<T>>(number));
    } else if (number <= static_cast<double>(Limits::min())) {
      element = Limits::min();
    } else if (number >= static_cast<double>(Limits::max())) {
      element = Limits::max();
    } else {
      element = std::isnan(number) ? T{} : static_cast<T>(number);
    }
  });
}

DLTensor ToDLPack(const Tensor& tensor) {
  return {.data = tensor.data,
          .device = {kDLCPU, 0},
          .ndim = tensor.present() ? static_cast<int32_t>(tensor.shape.size())
                                   : TREEFOLD_ABSENT,
          .dtype = ToDLPack(tensor.type),
          .shape = const_cast<int64_t*>(tensor.shape.data()),
          .strides = const_cast<int64_t*>(tensor.strides)};
}

}  // namespace treefold::ort
