// A node's attributes, from the graph or as its kernel is made.

#ifndef TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_ATTRIBUTES_H_
#define TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_ATTRIBUTES_H_

#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "backend/hosts/onnxruntime/native/host.h"

namespace treefold::ort {

using Integers = std::vector<int64_t>;

// T is int64_t, float, std::string or Integers.
template <class T>
std::optional<T> Attribute(Ort::ConstKernelInfo node, const char* name) {
  try {
    if constexpr (std::is_same_v<T, Integers>) {
      return node.GetAttributes<int64_t>(name);
    } else {
      return node.GetAttribute<T>(name);
    }
  } catch (const Ort::Exception&) {  // The API has no other way to ask.
    return std::nullopt;
  }
}

template <class T>
std::optional<T> Attribute(Ort::ConstNode node, const char* name) {
  Ort::ConstOpAttr attribute;
  if (!node.GetAttributeByName(name, attribute).IsOK() || !attribute) {
    return std::nullopt;
  }
  T value{};
  if constexpr (std::is_same_v<T, Integers>) {
    Ort::ThrowOnError(attribute.GetValueArray(value));
  } else {
    Ort::ThrowOnError(attribute.GetValue(value));
  }
  return value;
}

template <class T>
T AttributeOr(auto node, const char* name, T if_absent) {
  return Attribute<T>(node, name).value_or(std::move(if_absent));
}

}  // namespace treefold::ort

#endif  // TREEFOLD_BACKEND_HOSTS_ONNXRUNTIME_NATIVE_ATTRIBUTES_H_
