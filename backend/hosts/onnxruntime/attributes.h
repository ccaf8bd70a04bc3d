// A node's attributes, from the graph or as its kernel is made.

#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_ATTRIBUTES_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_ATTRIBUTES_H_

#include <cstdint>
#include <vector>

#include "backend/hosts/onnxruntime/host.h"

namespace treefold::ort {

using Integers = std::vector<int64_t>;

// T is int64_t, float or Integers.
template <class T>
T AttributeOr(Ort::ConstKernelInfo node, const char* name, T if_absent) {
  try {
    if constexpr (std::is_same_v<T, Integers>) {
      return node.GetAttributes<int64_t>(name);
    } else {
      return node.GetAttribute<T>(name);
    }
  } catch (const Ort::Exception&) {  // The API has no other way to ask.
    return if_absent;
  }
}

template <class T>
T AttributeOr(Ort::ConstNode node, const char* name, T if_absent) {
  Ort::ConstOpAttr attribute;
  if (!node.GetAttributeByName(name, attribute).IsOK() || !attribute) {
    return if_absent;
  }
  T value{};
  if constexpr (std::is_same_v<T, Integers>) {
    Ort::ThrowOnError(attribute.GetValueArray(value));
  } else {
    Ort::ThrowOnError(attribute.GetValue(value));
  }
  return value;
}

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_ATTRIBUTES_H_
