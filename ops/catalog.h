#ifndef TREEFOLD_OPS_CATALOG_H_
#define TREEFOLD_OPS_CATALOG_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "ops/dtype.h"
#include "ops/limits.h"
#include "ops/result.h"
#include "ops/role.h"

namespace treefold {

// Ops of one kind share their checks, their plan and their loops, and differ
// only in arithmetic.
enum class Kind : uint8_t { kReduce, kMap };

// A row of the catalog; catalog/schema.bzl describes each field. The strings
// end in a null.
struct Op {
  // The type of a result for each row. A dtype that the call names overrules
  // the first three.
  enum class Returns : uint8_t {
    kInputType,
    kWideIntegers,  // Floats keep their type; integers get 64 bits.
    kAccumulator,   // 16-bit floats give float32.
    kBool,
    kInt64,
  };

  struct Method {
    // What a kernel sees of a call's dtype.
    constexpr DType ReadsAs(DType dtype) const {
      return reads_as_bool ? DType::kBool : PartOf(dtype);
    }

    std::string_view function;  // As in "reduce::Sum".
    bool reads_as_bool;
    bool rejects_empty_rows;
    double when;
    int id;  // Counts through the methods of the whole catalog.
  };

  struct Input {
    std::string_view name;
    Role role;
    std::optional<double> if_absent;
  };

  struct Attribute {
    enum Type : uint8_t { kReal, kInteger, kBoolean };

    std::string_view name;
    Type type;
    double if_absent;
  };

  struct Output {
    std::string_view name;
    Result result;
  };

  constexpr bool writes_elements() const {
    return outputs[0].result == Result::kElements;
  }

  constexpr bool is_within_limits() const {
    const auto count = [&](Role role) {
      return std::ranges::count(inputs, role, &Input::role);
    };
    return inputs.size() <= kMaxInputs && outputs.size() <= kMaxOutputs &&
           attributes.size() <= kMaxAttributes &&
           (kind != Kind::kReduce ||
            (count(Role::kData) <= kMaxDataInputs &&
             count(Role::kCoefficient) <= kMaxCoefficients &&
             count(Role::kLabels) <= 1 && count(Role::kRow) <= kMaxRowInputs));
  }

  std::string_view name;
  std::string_view summary;
  Kind kind;
  std::span<const Method> methods;
  std::span<const DType> dtypes;
  std::span<const Input> inputs;
  std::span<const Attribute> attributes;
  std::span<const Output> outputs;
  Returns returns;
  bool one_axis_or_all;
};

// An op's position here is its id. catalog/table.bzl generates the definition.
std::span<const Op> Catalog();

}  // namespace treefold

#endif  // TREEFOLD_OPS_CATALOG_H_
